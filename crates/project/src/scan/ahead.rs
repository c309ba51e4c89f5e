//! Scanning on other threads, so that short clips overlap: one alone leaves cores idle while FFmpeg starts.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, ScopedJoinHandle};

use castlist_vision::{Event, Scanner};

use super::plan::Task;
use crate::Result;

/// Longer films keep every core busy by themselves.
const CLIP_SECONDS: f64 = 60.0;
const MOST_AT_ONCE: usize = 4;
/// Enough for a clip to finish before its turn to be saved.
const EVENTS_KEPT: usize = 1024;

/// A scan under way. Dropping its events stops it.
pub(super) struct Started<'scope> {
    events: Receiver<Event>,
    thread: ScopedJoinHandle<'scope, Result<()>>,
}

impl Started<'_> {
    /// Hands on the events, past and future, until the scan ends or `on` fails.
    pub fn follow(self, on: impl FnMut(Event) -> Result<()>) -> Result<()> {
        let followed = self.events.into_iter().try_for_each(on);
        followed.and(self.thread.join().expect("a scan does not panic"))
    }
}

/// Gives `each` the tasks in order, already started. `usual` serves those that have its settings.
pub(super) fn in_turn(
    tasks: Vec<Task>,
    usual: &Scanner,
    mut each: impl FnMut(Task, Started) -> Result<()>,
) -> Result<()> {
    let at_once = thread::available_parallelism().map_or(1, usize::from).min(MOST_AT_ONCE);
    let is_clip = |task: &Task| task.job.film.duration > 0.0 && task.seconds() <= CLIP_SECONDS;
    thread::scope(|scope| {
        let (mut tasks, mut running) = (tasks.into_iter().peekable(), VecDeque::new());
        loop {
            while let Some(task) = tasks.next_if(|next| {
                running
                    .back()
                    .is_none_or(|(last, _)| running.len() < at_once && is_clip(last) && is_clip(next))
            }) {
                let (job, (sender, events)) = (task.job.clone(), sync_channel(EVENTS_KEPT));
                let thread = scope.spawn(move || {
                    let own = (*usual.settings() != job.settings).then(|| Scanner::new(&job.settings));
                    job.run(own.transpose()?.as_ref().unwrap_or(usual), &mut |event| {
                        sender.send(event).map_or(ControlFlow::Break(()), ControlFlow::Continue)
                    })
                });
                running.push_back((task, Started { events, thread }));
            }
            let Some((task, started)) = running.pop_front() else { return Ok(()) };
            each(task, started)?;
        }
    })
}
