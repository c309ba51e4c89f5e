//! Scanning on other threads, so that short clips overlap: one alone leaves cores idle while FFmpeg starts.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, ScopedJoinHandle};

use castlist_vision::{Event, Scanner, Settings};

use crate::job::Job;
use castlist_project::Result;

/// Longer films keep every core busy by themselves.
const CLIP_SECONDS: f64 = 60.0;
const MOST_AT_ONCE: usize = 4;
/// Enough for a clip to finish before its turn to be saved.
const EVENTS_KEPT: usize = 1024;

/// A scan under way. Dropping its events stops it.
pub(crate) struct Started<'scope> {
    events: Receiver<Event>,
    thread: ScopedJoinHandle<'scope, Result<String>>,
}

impl Started<'_> {
    /// Hands on the events, past and future, until the scan ends or `on` fails. Returns the file's digest.
    pub fn follow(self, on: impl FnMut(Event) -> Result<()>) -> Result<String> {
        let followed = self.events.into_iter().try_for_each(on);
        followed.and(self.thread.join().expect("a scan does not panic"))
    }
}

/// Gives `each` the jobs' indices in order, already started. `usual` serves those that search as it does.
pub(crate) fn in_turn(
    jobs: &[Job],
    usual: &Scanner,
    mut each: impl FnMut(usize, Started) -> Result<()>,
) -> Result<()> {
    let at_once = thread::available_parallelism().map_or(1, usize::from).min(MOST_AT_ONCE);
    let is_clip = |job: &Job| job.film.duration > 0.0 && job.seconds() <= CLIP_SECONDS;
    let search = |settings: &Settings| (settings.samples_per_second, settings.min_face);
    thread::scope(|scope| {
        let (mut waiting, mut running) = (jobs.iter().enumerate().peekable(), VecDeque::new());
        loop {
            while let Some((index, job)) = waiting.next_if(|&(index, job)| {
                running.is_empty() || running.len() < at_once && is_clip(&jobs[index - 1]) && is_clip(job)
            }) {
                let (sender, events) = sync_channel(EVENTS_KEPT);
                let thread = scope.spawn(move || {
                    let own = (search(usual.settings()) != search(&job.settings))
                        .then(|| Scanner::new(&job.settings));
                    job.run(own.transpose()?.as_ref().unwrap_or(usual), &mut |event| {
                        sender.send(event).map_or(ControlFlow::Break(()), ControlFlow::Continue)
                    })
                });
                running.push_back((index, Started { events, thread }));
            }
            let Some((index, started)) = running.pop_front() else { return Ok(()) };
            each(index, started)?;
        }
    })
}
