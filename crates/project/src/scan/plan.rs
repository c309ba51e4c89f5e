//! Deciding, for each file, whether to scan it, go on with it, or leave it.

use std::path::{Path, PathBuf};
use std::thread;

use castlist_vision::{Layout, Resume, Settings, probe_within};
use serde::{Deserialize, Serialize};

use super::inputs::fingerprint;
use super::job::Job;
use super::{Batch, ScanOptions, boxes};
use crate::model::resolved;
use crate::store::{self, films};
use crate::{Error, FilmId, Result};

/// What the user asked of a film's scan, besides the engine. A later scan keeps it unless told otherwise.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Recipe {
    layout: Option<Layout>,
    /// The fingerprints of the video, of the right eye's file and of the table of boxes.
    video: String,
    right: Option<String>,
    boxes: Option<String>,
    samples_per_second: Option<f64>,
    min_face: Option<f32>,
}

/// A scan that is to be made or finished.
pub(super) struct Task {
    pub given: PathBuf,
    pub fingerprint: String,
    pub recipe: Recipe,
    pub job: Job,
    /// Its row, once it has one.
    pub scan: Option<i64>,
}

/// A task whose film has not been probed yet.
pub(super) struct Unprobed {
    given: PathBuf,
    path: PathBuf,
    right: Option<PathBuf>,
    recipe: Recipe,
    resume: Resume,
    scan: Option<i64>,
}

pub(super) enum Plan<T> {
    Scan(Box<T>),
    Known(FilmId),
    /// The right eye of a film that the project has.
    RightEye,
}

type Planned<T> = (PathBuf, Result<Plan<T>>);

impl Batch<'_> {
    pub(super) fn plan(&mut self, given: &Path) -> Result<Plan<Unprobed>> {
        let options = self.options;
        let print = fingerprint(given)?;
        let path = resolved(given)?;
        let stored = match (&self.db, self.replaced) {
            (Some(db), Some(film)) => films::stored_by_id(db, film, &self.home)?,
            (Some(db), None) => films::stored_by_fingerprint(db, &print, &self.home)?,
            (None, _) => None,
        };
        if let (Some(db), None, None) = (&self.db, &stored, &options.right)
            && films::is_right_eye(db, &print)?
        {
            return Ok(Plan::RightEye);
        }
        if let (Some(db), Some(replaced)) = (&self.db, self.replaced)
            && let Some(other) =
                films::stored_by_fingerprint(db, &print, &self.home)?.filter(|film| film.id != replaced)
        {
            let (path, number) = (given.display(), other.id.0);
            return Err(Error::Invalid(format!(
                "{path} is film {number} of the project: `castlist forget --film {number}` first"
            )));
        }
        let mut right = options.right.as_deref().map(resolved).transpose()?;
        let last: Recipe = match stored.as_ref().and_then(|film| film.scans.last()) {
            Some(scan) => store::from_json(&scan.recipe)?,
            None => Recipe::default(),
        };
        // A layout says that the film is one file.
        let (last_right, last_layout) =
            (last.right.filter(|_| options.layout.is_none()), last.layout.filter(|_| right.is_none()));
        let recipe = Recipe {
            video: print.clone(),
            layout: options.layout.or(last_layout),
            right: right.as_deref().map(fingerprint).transpose()?.or(last_right),
            boxes: options
                .boxes
                .as_deref()
                .map(fingerprint)
                .transpose()?
                .or(last.boxes.filter(|_| !options.rescan)),
            samples_per_second: options.samples_per_second.map(store::for_json).or(last.samples_per_second),
            min_face: options.min_face.or(last.min_face),
        };

        let (mut scan, mut resume) = (None, Resume::default());
        if let Some(film) = &stored {
            let space = self.engine()?.scanner.space();

            let is_wanted = |scan: &&films::StoredScan| {
                !(options.rescan && scan.complete)
                    && scan.space == space
                    && store::from_json::<Recipe>(&scan.recipe).is_ok_and(|its| its == recipe)
            };
            // A copy does not take the place of a file that is still there.
            let moved = film.path != path && fingerprint(&film.path).ok().as_ref() != Some(&print);
            let right_moved = right.is_some() && right != film.right_path;
            let wanted = film.scans.iter().rfind(is_wanted);
            if let Some(done) = wanted.filter(|scan| scan.complete) {
                if moved || right_moved || film.scans.len() > 1 {
                    let path = if moved { &path } else { &film.path };
                    self.write(|db, home| {
                        films::put_film(db, &print, path, right.as_deref(), home)?;
                        films::finish(db, done.id)
                    })?;
                }
                return Ok(Plan::Known(film.id));
            }
            (scan, resume) = wanted.map_or((None, resume), |scan| (Some(scan.id), scan.resume));
            right = right.or(film.right_path.clone()).filter(|_| recipe.right.is_some());
        }
        if recipe.boxes.is_some() && options.boxes.is_none() {
            return Err(Error::Invalid(format!(
                "{} was scanned from a table of boxes: give --boxes again, or --rescan to detect faces",
                given.display()
            )));
        }

        Ok(Plan::Scan(Box::new(Unprobed { given: given.into(), path, right, recipe, resume, scan })))
    }

    /// Starting ffprobe takes longer than all other planning, so files are probed at once, beside the engine's loading.
    pub(super) fn probe(&mut self, plans: Vec<Planned<Unprobed>>) -> Vec<Planned<Task>> {
        let options = self.options;
        let needs_engine = plans.iter().any(|(_, plan)| matches!(plan, Ok(Plan::Scan(_))));
        // Not on rayon's global threads, which a process that forks later would wait for in vain.
        thread::scope(|scope| {
            let probe = |(path, plan): Planned<Unprobed>| {
                scope.spawn(move || (path, plan.and_then(|plan| plan.probed(options))))
            };
            let probes = Vec::from_iter(plans.into_iter().map(probe));
            if needs_engine && options.engine.is_at_hand() {
                // A failure comes again, and is told, once a film has proved to be one.
                let _ = self.engine();
            }
            probes.into_iter().map(|probe| probe.join().expect("a probe does not panic")).collect()
        })
    }

    /// Gives the task its engine.
    pub(super) fn equip(&mut self, Task { recipe, job, .. }: &mut Task) -> Result<()> {
        let engine = self.engine()?.scanner.settings().clone();
        job.settings = Settings {
            samples_per_second: recipe.samples_per_second.unwrap_or(engine.samples_per_second),
            min_face: recipe.min_face,
            ..engine
        };
        Ok(())
    }
}

impl Plan<Unprobed> {
    fn probed(self, options: &ScanOptions) -> Result<Plan<Task>> {
        let Unprobed { given, path, right, recipe, resume, scan } = match self {
            Self::Scan(unprobed) => *unprobed,
            Self::Known(film) => return Ok(Plan::Known(film)),
            Self::RightEye => return Ok(Plan::RightEye),
        };
        let settings = Settings::default();
        let stall_seconds = options.stall_seconds.unwrap_or(settings.stall_seconds);
        let mut film = probe_within(&path, right.as_deref(), recipe.layout, stall_seconds)?;
        let boxes = options.boxes.as_deref().map(|table| boxes::read(table, &mut film)).transpose()?;
        let job = Job { film, settings, boxes, resume };
        Ok(Plan::Scan(Box::new(Task { given, fingerprint: recipe.video.clone(), recipe, job, scan })))
    }
}
