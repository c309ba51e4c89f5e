//! Deciding, for each file, whether to scan it, go on with it, or leave it.

use std::path::{Path, PathBuf};
use std::thread;

use castlist_vision::{Resume, Settings, has_cached_models, probe_within};

use super::batch::Batch;
use super::boxes;
use super::inputs::ScanRequest;
use super::job::{Job, person_detector};
use super::outcome::{Outcome, Status};
use crate::engine::MODELS_VARIABLE;
use crate::files::{FilmFile, fingerprint};
use crate::model::resolved;
use crate::store::films::{self, ScanRecord, StoredFilm, StoredScan};
use crate::{Error, FilmId, Result, store};

/// ffprobe takes longer to start than all other planning.
const PROBES_AT_ONCE: usize = 6;

/// A scan that is to be made or finished.
pub(super) struct Task {
    pub given: PathBuf,
    pub in_folder: bool,
    pub file: FilmFile,
    pub right: Option<PathBuf>,
    pub record: ScanRecord,
    /// The film that this may be another form of.
    pub replaces: Option<FilmId>,
    /// Its rows, once it has them.
    pub film: Option<FilmId>,
    pub scan: Option<i64>,
    pub resume: Resume,
}

impl Task {
    fn probe(&self, request: &ScanRequest) -> Result<Job> {
        let settings = self.record.settings.clone();
        let mut film =
            probe_within(&self.file.path, self.right.as_deref(), settings.stereo, settings.stall_seconds)?;
        settings.hwaccel.iter().for_each(|name| film.use_hwaccel(name, settings.stall_seconds));
        let boxes = request.boxes.as_deref().map(|table| boxes::read(table, &mut film)).transpose()?;
        Ok(Job { film, settings, boxes, resume: self.resume })
    }
}

/// What is asked now, and where nothing is, what the film's `last` scan had.
fn record(request: &ScanRequest, file: &FilmFile, last: ScanRecord) -> Result<ScanRecord> {
    let (asked, print) =
        (&request.settings, |path: &Option<PathBuf>| path.as_deref().map(fingerprint).transpose());
    Ok(ScanRecord {
        video: file.fingerprint.clone(),
        // A layout says that the film is one file.
        right: print(&request.right)?.or(last.right.filter(|_| asked.stereo.is_none())),
        boxes: print(&request.boxes)?.or(last.boxes.filter(|_| !request.rescan)),
        people: None,
        settings: Settings {
            stereo: asked.stereo.or(last.settings.stereo.filter(|_| request.right.is_none())),
            samples_per_second: asked
                .samples_per_second
                .map(store::for_json)
                .or(last.settings.samples_per_second),
            min_face: asked.min_face.or(last.settings.min_face),
            ..asked.clone()
        },
    })
}

/// Whether the scan is, or is the start of, the one that is `wanted`. One with people will do for faces.
fn serves(scan: &StoredScan, wanted: &ScanRecord, space: &str) -> bool {
    let essence = |ScanRecord { video, right, boxes, settings, .. }: &ScanRecord| {
        (
            video.clone(),
            right.clone(),
            boxes.clone(),
            settings.stereo,
            settings.samples_per_second,
            settings.min_face,
        )
    };
    scan.space == space
        && essence(&scan.record) == essence(wanted)
        && (scan.record.people == wanted.people || scan.complete && wanted.people.is_none())
}

impl Batch<'_> {
    /// The task for a file, unless it needs none. `earlier` is the film that it replaces or was at its path.
    pub(super) fn plan(
        &mut self,
        given: &Path,
        in_folder: bool,
        earlier: Option<FilmId>,
    ) -> Result<Option<Task>> {
        let (request, path) = (self.request, given.display());
        let mut file = FilmFile::read(given)?;
        let (mut own, mut replaced) = (None, None);
        if let Some(db) = &self.db {
            own = films::holding(db, &mut file, &self.home)?;
            match own.as_ref().map(|own| (own.reserve_of, own.is_former)) {
                None if request.right.is_none() && films::is_right_eye(db, &file.fingerprint)? => {
                    return self.conclude(given, Ok(Status::Known(None))).map(|()| None);
                }
                Some((Some(FilmId(film)), true)) if earlier.is_none() => {
                    let note = format!("{path} was passed over: another file has replaced it as film {film}");
                    return self.note([note]).map(|()| None);
                }
                Some((film @ Some(_), is_former)) if is_former || film != earlier => own = None,
                _ => {}
            }
            // A file that is a film in its own right takes another's place only if the user says so.
            let own_film = own.as_ref().filter(|own| own.reserve_of.is_none()).map(|own| own.id);
            let earlier =
                earlier.filter(|&film| own_film.is_none_or(|own| own != film && request.replaces.is_some()));
            replaced = earlier.map(|film| films::stored(db, film, &self.home)).transpose()?;
        }
        let before = own.as_ref().or(replaced.as_ref());
        let last =
            before.and_then(|film| film.scans.last()).map(|scan| scan.record.clone()).unwrap_or_default();
        let record = record(request, &file, last)?;
        let right = request.right.as_deref().map(resolved).transpose()?;
        let mut task = Task {
            given: given.into(),
            in_folder,
            right: right.or_else(|| before?.right_path.clone()).filter(|_| record.right.is_some()),
            replaces: replaced.as_ref().map(|film| film.id),
            film: own.as_ref().map(|film| film.id),
            scan: None,
            resume: Resume::default(),
            file,
            record,
        };
        if let Some(scan) = replaced.as_ref().and_then(|film| film.scans.first())
            && scan.space != self.scanner()?.space()
        {
            return Err(Error::Invalid(format!(
                "{path} is not the file that was scanned, and the two can be compared only by the engine of that \
                 scan: use that one first"
            )));
        }
        if let Some(own) = own
            && self.is_done(&mut task, own)?
        {
            return self.conclude(given, Ok(Status::Known(task.film))).map(|()| None);
        }
        if task.record.boxes.is_some() && request.boxes.is_none() {
            return Err(Error::Invalid(format!(
                "{path} was scanned from a table of boxes: give --boxes again, or --rescan to detect faces"
            )));
        }
        Ok(Some(task))
    }

    /// Whether the film has the scan that the task asks for. If it has a part, the task goes on from there.
    fn is_done(&mut self, task: &mut Task, film: StoredFilm) -> Result<bool> {
        let is_fresh =
            |outcome: &Outcome| matches!(outcome.status, Status::Scanned { film: id, .. } if id == film.id);
        let anew = task.replaces.is_some() || self.request.rescan && !self.outcomes.iter().any(is_fresh);
        let space = self.equip(task)?;
        let is_wanted = |scan: &&StoredScan| !(anew && scan.complete) && serves(scan, &task.record, &space);
        let Some(scan) = film.scans.iter().rfind(is_wanted) else { return Ok(false) };
        if !scan.complete {
            (task.scan, task.resume) = (Some(scan.id), scan.resume);
            return Ok(false);
        }
        // A copy does not take the place of a file that is still there.
        let stays = task.file.path != film.file.path
            && FilmFile::read(&film.file.path).and_then(|mut now| now.is(&film.file)).unwrap_or(false);
        let file = if stays { &film.file } else { &task.file };
        let right_moved = task.right.is_some() && task.right != film.right_path;
        if (&file.path, file.stamp) != (&film.file.path, film.file.stamp)
            || right_moved
            || film.scans.len() > 1
        {
            self.write(|db, home| {
                films::set_file(db, film.id, file, task.right.as_deref(), home)?;
                films::finish(db, scan.id)
            })?;
        }
        Ok(true)
    }

    /// Gives the task the engine, and returns the space of its features.
    fn equip(&mut self, Task { record, .. }: &mut Task) -> Result<String> {
        let (scanner, Settings { stereo, samples_per_second, min_face, .. }) =
            (self.scanner()?, record.settings.clone());
        let detector = person_detector(&scanner);
        let faces_only = detector.is_none();
        record.settings =
            Settings { stereo, samples_per_second, min_face, faces_only, ..scanner.settings().clone() };
        record.people = detector.filter(|_| record.boxes.is_none());
        Ok(scanner.space())
    }

    /// The tasks whose files prove to be films, and the job of each.
    pub(super) fn probe(&mut self, tasks: Vec<Task>) -> Result<(Vec<Task>, Vec<Job>)> {
        let (request, mut jobs, mut ready) = (self.request, Vec::new(), Vec::new());
        let needs_no_download = request.settings.models.is_some()
            || std::env::var_os(MODELS_VARIABLE).is_some()
            || has_cached_models();
        for few in tasks.chunks(PROBES_AT_ONCE) {
            // Not on rayon's global threads, which a process that forks later would wait for in vain.
            thread::scope(|scope| {
                let probes = Vec::from_iter(few.iter().map(|task| scope.spawn(|| task.probe(request))));
                // The engine loads meanwhile. A failure comes again, and is told, once a file has proved to be a film.
                let _ = needs_no_download.then(|| self.scanner());
                jobs.extend(probes.into_iter().map(|probe| probe.join().expect("a probe does not panic")));
            });
        }
        for (mut task, job) in tasks.into_iter().zip(jobs) {
            match job {
                Ok(job) if job.film.coding.exported && task.in_folder && task.film.is_none() => {
                    self.note([format!("{} was passed over: castlist wrote it", task.given.display())])?
                }
                Ok(job) => {
                    self.equip(&mut task)?;
                    let job = Job { settings: task.record.settings.clone(), ..job };
                    ready.push((task, job));
                }
                Err(error) => self.conclude(&task.given, Err(error))?,
            }
        }
        Ok(ready.into_iter().unzip())
    }
}
