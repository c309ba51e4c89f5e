//! Deciding, for each file, whether to scan it, go on with it, or leave it.

use std::path::{Path, PathBuf};
use std::thread;

use castlist_vision::{Resume, Settings, probe_within};
use rusqlite::Connection;

use crate::batch::ScanRun;
use crate::boxes;
use crate::identify::{Identity, identify};
use crate::inputs::{Input, ScanRequest};
use crate::job::{Job, person_detector};
use crate::outcome::{Outcome, Status};
use castlist_project::{Error, FilmId, Result, engine};
use castlist_store::files::{FilmFile, fingerprint};
use castlist_store::films::{self, ScanRecord, StoredFilm};
use castlist_store::for_json;
use castlist_store::model::resolved;

/// ffprobe takes longer to start than all other planning.
const PROBES_AT_ONCE: usize = 6;

/// A scan that is to be made or finished.
pub(crate) struct Task {
    pub given: PathBuf,
    pub in_folder: bool,
    pub file: FilmFile,
    pub right: Option<PathBuf>,
    pub record: ScanRecord,
    /// The film that this may be another form of.
    pub replaces: Option<FilmId>,
    /// Its row, once it has one.
    pub film: Option<FilmId>,
    /// The row of its scan, and where that stood when it was planned or begun.
    pub scan: Option<(i64, Resume)>,
}

impl Task {
    /// What is asked now, and where nothing is, what the last scan of the film `before` had.
    fn new(
        request: &ScanRequest,
        input: &Input,
        file: FilmFile,
        before: Option<&StoredFilm>,
    ) -> Result<Self> {
        let last =
            before.and_then(|film| film.scans.last()).map(|scan| scan.record.clone()).unwrap_or_default();
        let mut settings = request.settings.clone();
        // A layout says that the film is one file.
        let kept_right = before.filter(|_| last.right.is_some() && settings.stereo.is_none());
        let right =
            request.right.as_deref().map(resolved).transpose()?.or_else(|| kept_right?.right_path.clone());
        settings.stereo = settings.stereo.or(last.settings.stereo.filter(|_| right.is_none()));
        settings.samples_per_second =
            settings.samples_per_second.map(for_json).or(last.settings.samples_per_second);
        settings.min_face = settings.min_face.or(last.settings.min_face);
        let print = |path: &Option<PathBuf>| path.as_deref().map(fingerprint).transpose();
        let record = ScanRecord {
            video: file.fingerprint.clone(),
            right: if request.right.is_some() { print(&right)? } else { print(&right).unwrap_or(last.right) },
            boxes: print(&request.boxes)?.or(last.boxes.filter(|_| !request.rescan)),
            people: None,
            settings,
        };
        let (given, in_folder) = (input.path.clone(), input.in_folder);
        Ok(Self { given, in_folder, file, right, record, replaces: None, film: None, scan: None })
    }

    /// Stores where the film's files are, and returns its row.
    pub fn register(&mut self, db: &Connection, home: &Path) -> Result<FilmId> {
        let id = self.film.map_or_else(|| films::add(db, &mut self.file, self.replaces, home), Ok)?;
        films::set_file(db, id, &self.file, self.right.as_deref(), home)?;
        Ok(*self.film.insert(id))
    }

    fn probe(&self, request: &ScanRequest) -> Result<Job> {
        let settings = self.record.settings.clone();
        let mut film =
            probe_within(&self.file.path, self.right.as_deref(), settings.stereo, settings.stall_seconds)?;
        settings.hwaccel.iter().for_each(|name| film.use_hwaccel(name, settings.stall_seconds));
        let boxes = request.boxes.as_deref().map(|table| boxes::read(table, &mut film)).transpose()?;
        Ok(Job { film, settings, boxes, resume: self.scan.unwrap_or_default().1 })
    }
}

impl ScanRun<'_> {
    /// The task for a file, unless it needs none. `earlier` is the film that it replaces or was at its path.
    pub(crate) fn plan(&mut self, input: &Input, earlier: Option<FilmId>) -> Result<Option<Task>> {
        let (request, given, path) = (self.request, &input.path, input.path.display());
        let mut file = FilmFile::read(given)?;
        let identify = |db| identify(db, &mut file, earlier, request.replaces.is_some(), &self.home);
        let (own, replaced) = match self.db.as_ref().map(identify).transpose()? {
            Some(Identity::RightEye) if request.right.is_none() => {
                return self.conclude(given, Ok(Status::Known(None))).map(|()| None);
            }
            Some(Identity::Former(FilmId(film))) => {
                let note = format!("{path} was passed over: another file has replaced it as film {film}");
                return self.note([note]).map(|()| None);
            }
            Some(Identity::Film { own, replaces }) => (own, replaces),
            _ => (None, None),
        };
        if let Some(scan) = replaced.as_ref().and_then(|film| film.scans.first())
            && scan.space != self.scanner()?.space()
        {
            let why = "the two can be compared only by the engine of that scan: use that one first";
            return Err(Error::Invalid(format!("{path} is not the file that was scanned, and {why}")));
        }
        let mut task = Task::new(request, input, file, own.as_deref().or(replaced.as_deref()))?;
        (task.film, task.replaces) = (own.as_ref().map(|film| film.id), replaced.map(|film| film.id));
        if own.map(|film| self.is_done(&mut task, &film)).transpose()? == Some(true) {
            return self.conclude(given, Ok(Status::Known(task.film))).map(|()| None);
        }
        if task.record.boxes.is_some() && request.boxes.is_none() {
            let advice = "give --boxes again, or --rescan to detect faces";
            return Err(Error::Invalid(format!("{path} was scanned from a table of boxes: {advice}")));
        }
        Ok(Some(task))
    }

    /// Whether the film has the scan that the task asks for. If it has a part, the task goes on from there.
    fn is_done(&mut self, task: &mut Task, film: &StoredFilm) -> Result<bool> {
        let is_fresh =
            |outcome: &Outcome| matches!(outcome.status, Status::Scanned { film: id, .. } if id == film.id);
        let anew = task.replaces.is_some() || self.request.rescan && !self.outcomes.iter().any(is_fresh);
        let space = self.equip(task)?;
        let wanted =
            film.scans.iter().rfind(|scan| !(anew && scan.complete) && scan.serves(&task.record, &space));
        let Some(scan) = wanted.filter(|scan| scan.complete) else {
            task.scan = wanted.map(|scan| (scan.id, scan.resume));
            return Ok(false);
        };
        let moved = task.file.path != film.file.path || task.right.is_some() && task.right != film.right_path;
        if moved || task.file.stamp != film.file.stamp || film.scans.len() > 1 {
            self.write(|db, home| task.register(db, home).and_then(|_| films::finish(db, scan.id)))?;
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
    pub(crate) fn probe(&mut self, tasks: Vec<Task>) -> Result<(Vec<Task>, Vec<Job>)> {
        let (request, mut jobs, mut ready) = (self.request, Vec::new(), Vec::new());
        for few in tasks.chunks(PROBES_AT_ONCE) {
            // Not on rayon's global threads, which a process that forks later would wait for in vain.
            thread::scope(|scope| {
                let probes = Vec::from_iter(few.iter().map(|task| scope.spawn(|| task.probe(request))));
                // The engine loads meanwhile. A failure comes again, and is told, once a file has proved to be a film.
                let _ = engine::is_at_hand(&request.settings).then(|| self.scanner());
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
