//! The threads of a scan: one reads shots from the decoder, one on each core follows a shot, and the caller's
//! puts their results in order. A shot depends on no other, so the result is the same on any number of cores.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, unbounded};

use crate::media::{DecodedShot, Sampling, ShotEvent, VideoDecoder, read_shots};
use crate::shot::{Models, ShotTracker, ShotTracks};
use crate::{Error, Film, GivenBox, Rect, Result, Resume, Segment, Settings};

/// How far the decoder may run ahead, so that other cores find later shots to work on.
const QUEUE_BYTES: usize = 128 << 20;
/// Beyond this the decoder, which has threads of its own, is the limit, and more workers only take memory.
const MOST_WORKERS: usize = 8;
const SEGMENT_SECONDS: f64 = 10.0;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

pub enum Event {
    /// The seconds of film that have been looked at.
    Progress(f64),
    Segment(Segment),
}

type ShotOutcome = Result<(DecodedShot, ShotTracks)>;

/// One shot: its steps as they are decoded, and where its outcome goes.
struct ShotJob {
    steps: Receiver<ShotEvent>,
    outcome: Sender<ShotOutcome>,
}

struct Workers<'a> {
    models: &'a Models,
    film: &'a Film,
    given: Option<&'a [GivenBox]>,
    /// The latest time that a worker has reached, in milliseconds.
    reached: AtomicU64,
    stopping: AtomicBool,
}

pub fn run(
    models: &Models,
    settings: &Settings,
    film: &Film,
    resume: Resume,
    given: Option<&[GivenBox]>,
    on: &mut dyn FnMut(Event) -> ControlFlow<()>,
) -> Result<()> {
    let sampling =
        if given.is_some() { Sampling::EveryFrame } else { Sampling::PerSecond(settings.sampling_rate()) };
    let mut decoder = VideoDecoder::start(film, resume.time, sampling, settings.stall_seconds)?;
    let ffmpeg = decoder.watch();
    let reached = AtomicU64::new((resume.time * 1000.0) as u64);
    let shared = &Workers { models, film, given, reached, stopping: AtomicBool::new(false) };
    // Each queued step holds a place, which the worker that takes it gives back.
    let (take_place, places) = bounded((QUEUE_BYTES / decoder.sample_bytes()).clamp(4, 512));
    let (jobs, waiting_jobs) = unbounded();
    let (in_order, outcomes) = unbounded();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS) {
            let (waiting_jobs, places): (Receiver<ShotJob>, Receiver<()>) =
                (waiting_jobs.clone(), places.clone());
            scope.spawn(move || {
                for job in waiting_jobs.iter().take_while(|_| !shared.stopping.load(Relaxed)) {
                    let steps = job.steps.iter().inspect(|_| places.recv().unwrap_or(()));
                    let _ = job.outcome.send(shared.follow(steps));
                }
            });
        }
        let reader = scope.spawn(move || {
            let mut current: Option<Sender<ShotEvent>> = None;
            read_shots(&mut decoder, film, resume, |step| {
                let sender = current.take().unwrap_or_else(|| {
                    let ((sender, steps), (outcome, result)) = (unbounded(), bounded(1));
                    let _ = (jobs.send(ShotJob { steps, outcome }), in_order.send(result));
                    sender
                });
                let ends = matches!(step, ShotEvent::End(_));
                let sent = !shared.stopping.load(Relaxed)
                    && take_place.send(()).is_ok()
                    && sender.send(step).is_ok();
                current = (!ends).then_some(sender);
                if sent { Ok(()) } else { Err(Error::Stopped) }
            })
        });
        let gathered = shared.gather(&outcomes, on);
        shared.stopping.store(true, Relaxed);
        if gathered.is_err() {
            ffmpeg.kill();
        }
        // Frees a reader that waits for a place.
        places.iter().for_each(drop);
        let read = reader.join().expect("the reader does not panic");
        let last = gathered?;
        // What was read before the decoder failed is kept too.
        if let Some(segment) = last {
            tell(on, Event::Segment(segment))?;
        }
        read
    })
}

fn tell(on: &mut dyn FnMut(Event) -> ControlFlow<()>, event: Event) -> Result<()> {
    if on(event).is_break() { Err(Error::Stopped) } else { Ok(()) }
}

impl Workers<'_> {
    fn follow(&self, steps: impl Iterator<Item = ShotEvent>) -> ShotOutcome {
        let picture = Rect { x: 0.0, y: 0.0, width: self.film.width as f32, height: self.film.height as f32 };
        let mut tracker = ShotTracker::new(self.models, self.given, picture);
        let mut steps = steps.take_while(|_| !self.stopping.load(Relaxed)).peekable();
        loop {
            match steps.next().ok_or(Error::Stopped)? {
                ShotEvent::End(shot) => return tracker.finish(&shot).map(|found| (shot, found)),
                ShotEvent::Sample(sample) => {
                    self.reached.fetch_max((sample.time * 1000.0) as u64, Relaxed);
                    tracker.step(sample, matches!(steps.peek(), Some(ShotEvent::End(_))))?;
                }
            }
        }
    }

    /// Hands on every segment but the last, which it returns.
    fn gather(
        &self,
        outcomes: &Receiver<Receiver<ShotOutcome>>,
        on: &mut dyn FnMut(Event) -> ControlFlow<()>,
    ) -> Result<Option<Segment>> {
        let mut open: Option<Segment> = None;
        let mut after_gap = false;
        while let Some(outcome) = self.wait(outcomes, on)? {
            let (shot, found) = match self.wait(&outcome, on)? {
                // The shot was left unfinished, and the reader knows why.
                None | Some(Err(Error::Stopped)) => break,
                Some(outcome) => outcome?,
            };
            // A gap stays inside a segment, so that a resumed scan neither loses nor repeats it.
            let at_gap = std::mem::replace(&mut after_gap, shot.missing.is_some()) || shot.missing.is_some();
            let is_long = |segment: &mut Segment| {
                segment.times.first().is_some_and(|start| segment.end - start >= SEGMENT_SECONDS)
            };
            if let Some(segment) = open.take_if(|segment| !at_gap && is_long(segment)) {
                tell(on, Event::Segment(segment))?;
            }
            let segment = open.get_or_insert(Segment { first_frame: shot.first_frame, ..Segment::default() });
            segment.cuts.extend((shot.after_cut && !shot.times.is_empty()).then_some(shot.first_frame));
            segment.times.extend(shot.times);
            segment.end = shot.end;
            segment.missing.extend(shot.missing);
            segment.tracks.extend(found.tracks);
            segment.stills.extend(found.stills);
        }
        Ok(open.filter(|segment| !segment.times.is_empty()))
    }

    /// Waits for the next value while reporting progress. `None` when there will be none.
    fn wait<T>(
        &self,
        channel: &Receiver<T>,
        on: &mut dyn FnMut(Event) -> ControlFlow<()>,
    ) -> Result<Option<T>> {
        loop {
            tell(on, Event::Progress(self.reached.load(Relaxed) as f64 / 1000.0))?;
            match channel.recv_timeout(PROGRESS_INTERVAL) {
                Err(RecvTimeoutError::Timeout) => {}
                received => return Ok(received.ok()),
            }
        }
    }
}
