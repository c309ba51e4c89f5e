//! Scanning films into a project. Each segment is saved as it comes, so that an interrupted scan resumes.
//!
//! A scan has a connection of its own and no snapshot, so its cost does not grow with the project.

mod ahead;
mod boxes;
pub(crate) mod inputs;
mod job;
mod outcome;
mod plan;

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use castlist_vision::{Engine, Error as VisionError, Event, Layout, Segment, Settings};
use rusqlite::Connection;

use self::ahead::Started;
use self::job::Harvest;
pub use self::job::{Cluster, JobResult, run_job};
pub use self::outcome::{Outcome, Report, Scanned, Status};
use self::plan::{Plan, Task};
use crate::engine::{self, EngineOptions, Loaded};
use crate::model::resolved;
use crate::portraits::Portraits;
use crate::store::{self, films, scans};
use crate::{Error, FilmId, Project, Result};

/// What is left out stays as the project, or the film's last scan, has it.
#[derive(Clone, Debug, Default)]
pub struct ScanOptions {
    pub engine: EngineOptions,
    pub layout: Option<Layout>,
    /// The right eye's file.
    pub right: Option<PathBuf>,
    /// A MOT table of boxes, in place of detection.
    pub boxes: Option<PathBuf>,
    pub samples_per_second: Option<f64>,
    /// The smallest face to find, as a share of the picture's height.
    pub min_face: Option<f32>,
    pub stall_seconds: Option<f64>,
    /// A folder with a photograph, or a folder of them, for each name.
    pub portraits: Option<PathBuf>,
    /// Scan even a film that has been scanned in just this way.
    pub rescan: bool,
    /// The project's film of which the video is another copy, and whose answers it takes over.
    pub replaces: Option<String>,
}

const PROBES_AT_ONCE: usize = 6;

const ADVICE: &str = "this project has the classic engine, which finds and tells apart far fewer faces: with a connection \
    to Hugging Face, or with --models DIR, scan again with --engine neural; every answer is kept";

type Observer<'a> = dyn FnMut(Report) -> ControlFlow<()> + 'a;

struct Batch<'a> {
    project: &'a Path,
    home: PathBuf,
    /// `None` until there is a project: a scan that finds nothing to save makes none.
    db: Option<Connection>,
    options: &'a ScanOptions,
    replaced: Option<FilmId>,
    engine: Option<Loaded>,
    observer: &'a mut Observer<'a>,
    outcomes: Vec<Outcome>,
    /// Seconds of film: scanned so far, and to be scanned in all.
    done: f64,
    total: f64,
}

/// Scans videos, and folders of them, into the project at `project`, which is made if need be.
///
/// A film that fails is an [`Outcome`]; an error is something that would fail them all. When `observer`
/// breaks, the scan stops with [`castlist_vision::Error::Stopped`], and the next one goes on from there.
pub fn scan<'a>(
    project: &'a Path,
    videos: &[PathBuf],
    options: &'a ScanOptions,
    cluster: Option<&dyn Cluster>,
    observer: &'a mut Observer<'a>,
) -> Result<Scanned> {
    let files: Vec<_> = videos
        .iter()
        .flat_map(|path| inputs::videos(path).into_iter().map(move |file| (path, file)))
        .collect();
    if files.len() != 1 && (options.right.is_some() || options.boxes.is_some() || options.replaces.is_some())
    {
        return Err(Error::Invalid("--right, --boxes and --replaces go with one video at a time".into()));
    }
    let replaced = options
        .replaces
        .as_deref()
        .map(|film| Project::open(project)?.find_film(Some(film)).map(|film| film.id));
    let mut batch = Batch {
        project,
        home: resolved(project)?.parent().map(Path::to_owned).unwrap_or_default(),
        db: project.exists().then(|| store::connect(project, false)).transpose()?,
        options,
        replaced: replaced.transpose()?,
        engine: None,
        observer,
        outcomes: Vec::new(),
        done: 0.0,
        total: 0.0,
    };
    let (mut tasks, mut seen) = (Vec::new(), HashSet::new());
    let mut copies = Vec::new();
    let mut files = files.into_iter().peekable();
    while files.peek().is_some() {
        let few = files.by_ref().take(PROBES_AT_ONCE).map(|(given, file)| {
            (file.as_ref().map_or(given, |path| path).clone(), file.and_then(|path| batch.plan(&path)))
        });
        let few = few.collect();
        for (path, plan) in batch.probe(few) {
            match plan {
                Ok(Plan::Scan(task)) if seen.insert(task.fingerprint.clone()) => tasks.push(*task),
                Ok(Plan::Scan(task)) => copies.push(task),
                Ok(Plan::Known(film)) => batch.conclude(path, Ok(Status::Known(Some(film))))?,
                Ok(Plan::RightEye) => batch.conclude(path, Ok(Status::Known(None)))?,
                Err(error) => batch.conclude(path, Err(error))?,
            }
        }
    }
    if tasks.is_empty() && !batch.any_succeeded() {
        return Ok(Scanned { outcomes: batch.outcomes, advice: None });
    }
    // Bad portraits are told of now, not after an hour.
    let portraits = options
        .portraits
        .as_deref()
        .map(|folder| Portraits::read(folder, &batch.engine()?.scanner))
        .transpose()?;
    portraits
        .iter()
        .flat_map(|portraits| &portraits.notes)
        .try_for_each(|note| batch.tell(Report::Note(note)))?;

    tasks.iter_mut().try_for_each(|task| batch.equip(task))?;
    batch.total = tasks.iter().map(Task::seconds).sum();
    let scanned_any = !tasks.is_empty();
    match cluster {
        Some(cluster) if scanned_any => batch.scan_on(cluster, tasks)?,
        None if scanned_any => {
            let usual = batch.engine()?.scanner.clone();
            ahead::in_turn(tasks, &usual, |task, started| batch.follow(task, started))?;
        }
        _ => {}
    }
    for copy in copies {
        let status = match batch.plan(&copy.given) {
            Ok(Plan::Known(film)) => Ok(Status::Known(Some(film))),
            _ => Err(Error::Invalid(format!("{} is a copy of a film that failed", copy.given.display()))),
        };
        batch.conclude(copy.given, status)?;
    }
    let succeeded = batch.any_succeeded();
    // An engine that was asked for holds from now on, even if every film had it already.
    if succeeded && options.engine != EngineOptions::default() {
        let settings = batch.engine()?.scanner.settings().clone();
        batch.write(|db, _| engine::remember(db, &settings))?;
    }
    if let (Some(engine), Some(db), true) = (&batch.engine, &batch.db, succeeded)
        && (portraits.is_some() || store::samples::any_undescribed(db, &engine.scanner.space())?)
    {
        let mut project = Project::open(project)?;
        let notes = project.describe_samples(&engine.scanner)?;
        portraits.map(|portraits| project.store_portraits(&portraits)).transpose()?;
        notes.iter().try_for_each(|note| batch.tell(Report::Note(note)))?;
    }
    let classic = batch.engine.is_some_and(|engine| engine.scanner.settings().engine == Engine::Classic);
    let advice = (succeeded && classic && options.engine.engine != Some(Engine::Classic)).then_some(ADVICE);
    Ok(Scanned { outcomes: batch.outcomes, advice })
}

impl Task {
    fn seconds(&self) -> f64 {
        (self.job.film.duration - self.job.resume.time).max(0.0)
    }
}

/// Whether the error would be the same for every film.
fn stops_the_batch(error: &Error) -> bool {
    use VisionError::{Model, NoFfmpeg, Stopped};
    matches!(
        error,
        Error::Storage(_)
            | Error::Damaged(_)
            | Error::NotAProject(_)
            | Error::TooNew { .. }
            | Error::Engine(_)
            | Error::Vision(NoFfmpeg { .. } | Model { .. } | Stopped)
    )
}

impl Batch<'_> {
    fn any_succeeded(&self) -> bool {
        self.outcomes.iter().any(|outcome| !matches!(outcome.status, Status::Failed(_)))
    }

    fn tell(&mut self, report: Report) -> Result<()> {
        (self.observer)(report).continue_value().ok_or(VisionError::Stopped.into())
    }

    fn engine(&mut self) -> Result<&Loaded> {
        let engine = match self.engine.take() {
            Some(engine) => engine,
            None => {
                let usual = Settings::default();
                let base = Settings {
                    samples_per_second: self.options.samples_per_second.unwrap_or(usual.samples_per_second),
                    min_face: self.options.min_face,
                    stall_seconds: self.options.stall_seconds.unwrap_or(usual.stall_seconds),
                    ..usual
                };
                let engine = self.options.engine.load(self.db.as_ref(), base)?;
                if let Some(why) = &engine.fallback {
                    self.tell(Report::Note(&format!("{why}; going on with the classic engine")))?;
                }
                engine
            }
        };
        Ok(self.engine.insert(engine))
    }

    /// One transaction, in a project that is made if there is none yet. `work` also gets the project's folder.
    fn write<T>(&mut self, work: impl FnOnce(&Connection, &Path) -> Result<T>) -> Result<T> {
        let db = self.db.take().map_or_else(|| store::connect(self.project, true), Ok)?;
        let transaction = store::write(self.db.insert(db))?;
        let value = work(&transaction, &self.home)?;
        transaction.commit()?;
        Ok(value)
    }

    fn conclude(&mut self, path: PathBuf, status: Result<Status>) -> Result<()> {
        let status = match status {
            Err(error) if stops_the_batch(&error) => return Err(error),
            status => status.unwrap_or_else(Status::Failed),
        };
        let outcome = Outcome { path, status };
        let told = self.tell(Report::Finished(&outcome));
        self.outcomes.push(outcome);
        told
    }

    fn save(&mut self, task: &mut Task, segment: &Segment) -> Result<()> {
        let (space, replaced) = (self.engine()?.scanner.space(), self.replaced);
        let film = &task.job.film;
        let (scan, overwritten) = self.write(|db, home| {
            if let Some(scan) = task.scan {
                return scans::append(db, scan, segment).map(|()| (scan, None));
            }
            let id = match replaced {
                Some(id) => id,
                None => films::put_film(db, &task.fingerprint, &film.path, film.right_path.as_deref(), home)?,
            };
            let scan = films::begin(db, id, film, &store::to_json(&task.recipe)?, &space)?;
            engine::remember(db, &task.job.settings)?;
            scans::append(db, scan, segment)?;
            Ok((scan, films::other_film_at(db, &film.path, id)?))
        })?;
        task.scan = Some(scan);
        match overwritten {
            Some(FilmId(old)) => self.tell(Report::Note(&format!(
                "{} has changed since it was scanned as film {old}, which stays in the project with its answers: \
                 `castlist forget --film {old}` removes it",
                task.given.display()
            ))),
            None => Ok(()),
        }
    }

    fn finish(&mut self, task: &Task) -> Result<Status> {
        let empty = || Error::Invalid(format!("{} has no frame that can be decoded", task.given.display()));
        let (scan, film, replaced) = (task.scan.ok_or_else(empty)?, &task.job.film, self.replaced);
        self.write(|db, home| {
            replaced.map(|id| films::set_fingerprint(db, id, &task.fingerprint)).transpose()?;
            let id = films::put_film(db, &task.fingerprint, &film.path, film.right_path.as_deref(), home)?;
            films::finish(db, scan)?;
            let (tracks, seconds, missing) = films::summary(db, scan)?;
            Ok(Status::Scanned { film: id, tracks, seconds, missing })
        })
    }

    fn announce(&mut self, task: &Task) -> Result<()> {
        let resumed = task.scan.map(|_| format!("going on from {}", crate::moment(task.job.resume.time)));
        for note in task.job.film.notes.iter().chain(&resumed) {
            self.tell(Report::Note(&format!("{}: {note}", task.given.display())))?;
        }
        Ok(())
    }

    fn follow(&mut self, mut task: Task, started: Started) -> Result<()> {
        self.announce(&task)?;
        let (from, before) = (task.job.resume.time, self.done);
        let mut reached = from;
        let scanned = started.follow(|event| {
            reached = reached.max(match &event {
                Event::Segment(segment) => segment.end,
                Event::Progress(time) => *time,
            });
            // Asking first keeps a decoder that the same Ctrl-C ended from passing for a damaged film.
            self.tell(Report::Progress {
                path: &task.given,
                done: before + reached - from,
                total: self.total,
            })?;
            if let Event::Segment(segment) = event { self.save(&mut task, &segment) } else { Ok(()) }
        });
        self.done += task.seconds();
        let status = scanned.and_then(|()| self.finish(&task));
        self.conclude(task.given, status)
    }

    fn scan_on(&mut self, cluster: &dyn Cluster, mut tasks: Vec<Task>) -> Result<()> {
        let space = self.engine()?.scanner.space();
        let jobs = tasks.iter().map(|task| task.job.pack(&space)).collect::<Result<_>>()?;
        tasks.iter().try_for_each(|task| self.announce(task))?;
        let (mut stopped_by, mut numbered, mut last) = (Ok(()), self.replaced.is_some(), 0);
        let mut take = |result: Option<JobResult>| {
            if let Some((index, result)) = result {
                let harvest = Harvest::unpack(result);
                // Films are numbered in the order given, whichever is done first.
                if !harvest.segments.is_empty() && !std::mem::replace(&mut numbered, true) {
                    self.write(|db, home| {
                        let put = |task: &Task| {
                            films::put_film(db, &task.fingerprint, &task.job.film.path, None, home)
                        };
                        tasks.iter().try_for_each(|task| put(task).map(drop))
                    })?;
                }
                let task = &mut tasks[index];
                let saved = harvest.segments.iter().try_for_each(|segment| self.save(task, segment));
                let failure =
                    harvest.failure.map(|why| Error::Cluster(format!("{}: {why}", task.given.display())));
                let status = saved.and_then(|()| failure.map_or_else(|| self.finish(task), Err));
                (self.done, last) = (self.done + task.seconds(), index);
                self.conclude(task.given.clone(), status)?;
            }
            self.tell(Report::Progress { path: &tasks[last].given, done: self.done, total: self.total })
        };
        let ran = cluster.run(jobs, &mut |result| {
            stopped_by = take(result);
            if stopped_by.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        stopped_by.and(ran)
    }
}
