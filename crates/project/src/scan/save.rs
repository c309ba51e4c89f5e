//! Running the tasks, here or on a cluster, and saving each segment as it comes.

use std::ops::ControlFlow;
use std::path::Path;

use castlist_vision::{Event, Segment};
use rusqlite::Connection;

use super::ahead;
use super::batch::Batch;
use super::job::{self, Cluster, Job, JobResult};
use super::outcome::{Report, Status};
use super::plan::Task;
use crate::films::replace;
use crate::store::films::{self, ScanRecord};
use crate::store::{scans, to_json};
use crate::{Error, FilmId, Result, engine, moment};

impl Task {
    /// The film's row, which is added if it has none.
    fn register(&mut self, db: &Connection, home: &Path) -> Result<FilmId> {
        // Another command may have added it since it was planned.
        let added =
            self.film.is_none().then(|| films::holding(db, &mut self.file, home)).transpose()?.flatten();
        let known = self.film.or(added.filter(|film| film.reserve_of.is_none()).map(|film| film.id));
        let id = known
            .map_or_else(|| films::put_film(db, &self.file.fingerprint, &self.file.path, None, home), Ok)?;
        if known.is_none() {
            films::set_reserve(db, id, self.replaces, None)?;
        }
        films::set_file(db, id, &self.file, self.right.as_deref(), home)?;
        Ok(*self.film.insert(id))
    }
}

impl Batch<'_> {
    fn announce(&mut self, task: &Task, job: &Job) -> Result<()> {
        let resumed = task.scan.map(|_| format!("going on from {}", moment(task.resume.time)));
        self.note(
            job.film.notes.iter().chain(&resumed).map(|note| format!("{}: {note}", task.given.display())),
        )
    }

    fn save(&mut self, task: &mut Task, job: &Job, segment: &Segment) -> Result<()> {
        let (scanner, asked) = (self.scanner()?, &self.request.settings);
        task.scan = Some(self.write(|db, home| {
            let scan = match task.scan {
                Some(scan) => scan,
                None => {
                    engine::remember(db, asked, scanner.settings())?;
                    let record =
                        to_json(&ScanRecord { settings: job.settings.for_storing(), ..task.record.clone() })?;
                    films::begin(db, task.register(db, home)?, &job.film, &record, &scanner.space())?
                }
            };
            scans::append(db, scan, segment).map(|()| scan)
        })?);
        Ok(())
    }

    fn finish(&mut self, task: &mut Task, digest: String) -> Result<Status> {
        let path = task.given.display().to_string();
        let scan =
            task.scan.ok_or_else(|| Error::Invalid(format!("{path} has no frame that can be decoded")))?;
        let (kind, asked) = (self.scanner()?.feature_kind(), self.request.replaces.is_some());
        task.file.digest = Some(digest);
        let (mut film, (tracks, seconds, missing), difference) = self.write(|db, home| {
            let film = task.register(db, home)?;
            films::finish(db, scan)?;
            let summary = films::summary(db, scan)?;
            let difference =
                task.replaces.map(|old| replace(db, old, film, kind, home)).transpose()?.flatten();
            if difference.is_some() && films::stored(db, film, home)?.reserve_of.is_some() {
                if asked { films::delete_film(db, film)? } else { films::set_reserve(db, film, None, None)? }
            }
            Ok((film, summary, difference))
        })?;
        if let Some(FilmId(old)) = task.replaces {
            let note = match difference {
                Some(why) if asked => {
                    return Err(Error::Invalid(format!("{path} cannot replace film {old}: {why}")));
                }
                Some(why) => format!(
                    "{path} has changed since it was scanned as film {old}: {why}. It is now film {}, and film {old} \
                     stays in the project with its answers",
                    film.0
                ),
                None => {
                    film = FilmId(old);
                    format!(
                        "{path} matches film {old} and takes over its answers; `castlist undo` takes that back"
                    )
                }
            };
            self.note([note])?;
        }
        Ok(Status::Scanned { film, tracks, seconds, missing })
    }

    pub(super) fn scan_here(&mut self, tasks: &mut [Task], jobs: &[Job]) -> Result<()> {
        let (scanner, total, mut done) = (self.scanner()?, jobs.iter().map(Job::seconds).sum(), 0.0);
        ahead::in_turn(jobs, &scanner, |index, started| {
            let (task, job) = (&mut tasks[index], &jobs[index]);
            self.announce(task, job)?;
            let mut reached = job.resume.time;
            let digest = started.follow(|event| {
                reached = reached.max(match &event {
                    Event::Segment(segment) => segment.end,
                    Event::Progress(time) => *time,
                });
                // Asking first keeps a decoder that the same Ctrl-C ended from passing for a damaged film.
                self.tell(Report::Progress {
                    path: &task.given,
                    done: done + reached - job.resume.time,
                    total,
                })?;
                if let Event::Segment(segment) = event { self.save(task, job, &segment) } else { Ok(()) }
            });
            done += job.seconds();
            let status = digest.and_then(|digest| self.finish(task, digest));
            self.conclude(&task.given, status)
        })
    }

    pub(super) fn scan_on(&mut self, cluster: &dyn Cluster, tasks: &mut [Task], jobs: &[Job]) -> Result<()> {
        let (scanner, total, mut done) = (self.scanner()?, jobs.iter().map(Job::seconds).sum(), 0.0);
        let packed = jobs.iter().map(|job| job.pack(&scanner)).collect::<Result<_>>()?;
        tasks.iter().zip(jobs).try_for_each(|(task, job)| self.announce(task, job))?;
        let (mut stopped_by, mut numbered, mut last) = (Ok(()), false, 0);
        let mut take = |result: Option<JobResult>| {
            if let Some((index, result)) = result {
                let (segments, digest) = job::unpack(result);
                // Films are numbered in the order given, whichever is done first.
                if !segments.is_empty() && !std::mem::replace(&mut numbered, true) {
                    self.write(|db, home| {
                        tasks.iter_mut().try_for_each(|task| task.register(db, home).map(drop))
                    })?;
                }
                let (task, job) = (&mut tasks[index], &jobs[index]);
                let digest = digest.map_err(|why| Error::Cluster(format!("{}: {why}", task.given.display())));
                let saved = segments.iter().try_for_each(|segment| self.save(task, job, segment));
                let status = saved.and(digest).and_then(|digest| self.finish(task, digest));
                (done, last) = (done + job.seconds(), index);
                self.conclude(&task.given, status)?;
            }
            self.tell(Report::Progress { path: &tasks[last].given, done, total })
        };
        let ran = cluster.run(packed, &mut |result| {
            stopped_by = take(result);
            if stopped_by.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        stopped_by.and(ran)
    }
}
