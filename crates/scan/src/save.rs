//! Running the tasks, here or on a cluster, and saving each segment as it comes.

use std::ops::ControlFlow;

use castlist_vision::{Event, Resume, Segment, TurnCheck};

use crate::ahead;
use crate::batch::ScanRun;
use crate::job::{self, ComputeCluster, Job, JobResult};
use crate::outcome::{Report, Status};
use crate::plan::Task;
use crate::replace::replace;
use castlist_project::{Error, Result, engine, moment};
use castlist_store::films::{self, ScanRecord};
use castlist_store::{scans, to_json};

impl ScanRun<'_> {
    fn announce(&mut self, task: &Task, job: &Job) -> Result<()> {
        let resumed = task.scan.map(|(_, resume)| format!("going on from {}", moment(resume.time)));
        self.note(
            job.film.notes.iter().chain(&resumed).map(|note| format!("{}: {note}", task.given.display())),
        )
    }

    fn save(&mut self, task: &mut Task, job: &Job, segment: &Segment) -> Result<()> {
        let (scanner, asked) = (self.scanner()?, &self.request.settings);
        let scan = self.write(|db, home| {
            if let Some((scan, _)) = task.scan {
                return scans::append(db, scan, segment).map(|()| scan);
            }
            engine::remember(db, asked, scanner.settings())?;
            let record =
                to_json(&ScanRecord { settings: job.settings.for_storing(), ..task.record.clone() })?;
            let scan = films::begin(db, task.register(db, home)?, &job.film, &record, &scanner.space())?;
            scans::append(db, scan, segment).map(|()| scan)
        })?;
        task.scan.get_or_insert((scan, Resume::default()));
        Ok(())
    }

    fn finish(&mut self, task: &mut Task, digest: String) -> Result<Status> {
        let path = task.given.display().to_string();
        let empty = || Error::Invalid(format!("{path} has no frame that can be decoded"));
        let (scan, kind) = (task.scan.ok_or_else(empty)?.0, self.scanner()?.feature_kind());
        let asked = self.request.replaces.is_some();
        task.file.digest = Some(digest);
        let ((tracks, seconds, missing), film, replaced) = self.write(|db, home| {
            let film = task.register(db, home)?;
            films::finish(db, scan)?;
            let summary = films::summary(db, scan)?;
            Ok((
                summary,
                film,
                task.replaces.map(|old| replace(db, old, film, kind, asked, home)).transpose()?,
            ))
        })?;
        let (film, note) = match replaced {
            Some((None, why)) => return Err(Error::Invalid(format!("{path} {why}"))),
            Some((Some(film), note)) => (film, Some(format!("{path} {note}"))),
            None => (film, None),
        };
        self.note(note).map(|()| Status::Scanned { film, tracks, seconds, missing })
    }

    pub(crate) fn scan_here(&mut self, tasks: &mut [Task], jobs: &[Job]) -> Result<()> {
        let (scanner, total, mut done) = (self.scanner()?, jobs.iter().map(Job::seconds).sum(), 0.0);
        ahead::in_turn(jobs, &scanner, |index, started| {
            let (task, job) = (&mut tasks[index], &jobs[index]);
            self.announce(task, job)?;
            let (mut reached, mut turn) = (job.resume.time, TurnCheck::default());
            let digest = started.follow(|event| {
                reached = reached.max(match &event {
                    Event::Segment(segment) => segment.end,
                    Event::Progress(time) => *time,
                });
                // Asking first keeps a decoder that the same Ctrl-C ended from passing for a damaged film.
                let done = done + reached - job.resume.time;
                self.tell(Report::Progress { path: &task.given, done, total })?;
                let Event::Segment(segment) = event else { return Ok(()) };
                turn.add(&segment);
                self.save(task, job, &segment)
            });
            if digest.is_ok() && job.boxes.is_none() {
                let advice = turn.advice(&job.film, |picture| scanner.upright_turns(picture));
                self.note(advice.map(|advice| format!("{}: {advice}", task.given.display())))?;
            }
            done += job.seconds();
            let status = digest.and_then(|digest| self.finish(task, digest));
            self.conclude(&task.given, status)
        })
    }

    pub(crate) fn scan_on(
        &mut self,
        cluster: &dyn ComputeCluster,
        tasks: &mut [Task],
        jobs: &[Job],
    ) -> Result<()> {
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
