//! From decoded frames to shots: every frame's number and time, the cuts, and what is missing.

use std::collections::VecDeque;

use super::cuts::{Miniature, is_cut};
use super::decode::{Decoded, SAME_TIME, VideoDecoder};
use crate::picture::EyeView;
use crate::{Film, Result, Resume, Span};

/// A longer shot is handed on in parts, which bounds memory and what an interrupted scan repeats.
const LONGEST_PART_SECONDS: f64 = 30.0;
/// A shorter silence is not reported as missing.
const LEAST_GAP_SECONDS: f64 = 0.7;
/// A cut without re-encoding can leave a file's length this many frames too long, which is no held frame.
const LEAST_HOLD_FRAMES: f64 = 3.0;
/// Frames after a change that are needed to judge it.
const LOOK_AHEAD: usize = 2;

/// A frame to look for faces in.
pub struct DecodedFrame {
    pub frame: u32,
    pub time: f64,
    /// Left eye first.
    pub views: Vec<EyeView>,
    /// How much the picture has changed since the previous sample, in mean grey levels.
    pub change: f32,
}

/// A shot, a part of a long one, or a stretch that could not be decoded.
#[derive(Debug, Default, PartialEq)]
pub struct DecodedShot {
    pub first_frame: u32,
    pub times: Vec<f64>,
    pub end: f64,
    pub after_cut: bool,
    pub missing: Option<Span>,
}

/// A shot's samples come first, then the shot itself.
pub enum ShotEvent {
    Sample(DecodedFrame),
    End(DecodedShot),
}

/// Decodes to the end, handing on everything from `resume`.
pub fn read_shots(
    decoder: &mut VideoDecoder,
    film: &Film,
    resume: Resume,
    emit: impl FnMut(ShotEvent) -> Result<()>,
) -> Result<()> {
    let mut damage = decoder.damage();
    let damaged = move |gap| damage.explains(gap);
    let mut cutter = Cutter::new(resume, 1.0 / film.rate.per_second(), damaged, emit);
    while let Some(decoded) = decoder.next()? {
        cutter.push(decoded)?;
    }
    cutter.finish(film.duration, film.coding.holds_last_frame)
}

struct PendingFrame {
    time: f64,
    miniature: Miniature,
    change: f32,
    views: Option<Vec<EyeView>>,
}

struct Cutter<D, E> {
    resume: Resume,
    frame_seconds: f64,
    /// Whether frames were lost in a gap. Otherwise it is a pause in a variable frame rate.
    damaged: D,
    emit: E,
    /// Times of frames that are not yet in a shot, in order.
    packets: VecDeque<f64>,
    waiting: VecDeque<PendingFrame>,
    /// The changes at the two frames before those waiting.
    earlier: [f32; 2],
    latest: Option<f64>,
    last_sampled: Option<Miniature>,
    shot: DecodedShot,
}

impl<D: FnMut(Span) -> Result<bool>, E: FnMut(ShotEvent) -> Result<()>> Cutter<D, E> {
    fn new(resume: Resume, frame_seconds: f64, damaged: D, emit: E) -> Self {
        Self {
            resume,
            frame_seconds,
            damaged,
            emit,
            packets: VecDeque::new(),
            waiting: VecDeque::new(),
            earlier: [0.0; 2],
            latest: None,
            last_sampled: None,
            shot: DecodedShot {
                first_frame: resume.frame,
                after_cut: resume.frame == 0,
                ..DecodedShot::default()
            },
        }
    }

    fn push(&mut self, decoded: Decoded) -> Result<()> {
        match decoded {
            Decoded::Packet(time) => self.packets.insert(self.packets.partition_point(|&t| t < time), time),
            Decoded::Views(time, views) => {
                let nearest = |a: &&mut PendingFrame, b: &&mut PendingFrame| {
                    (a.time - time).abs().total_cmp(&(b.time - time).abs())
                };
                if let Some(seen) = self.waiting.iter_mut().min_by(nearest) {
                    seen.views = Some(views);
                }
            }
            Decoded::Miniature(time, miniature) => {
                let change = self.waiting.back().map_or(0.0, |before| before.miniature.change(&miniature));
                self.waiting.push_back(PendingFrame { time, miniature, change, views: None });
                if self.waiting.len() > LOOK_AHEAD {
                    self.place_next()?;
                }
            }
        }
        Ok(())
    }

    fn place_next(&mut self) -> Result<()> {
        let Some(PendingFrame { time, miniature, change, views }) = self.waiting.pop_front() else {
            return Ok(());
        };
        let later = |index: usize| self.waiting.get(index).map_or(0.0, |seen| seen.change);
        let cut = is_cut([self.earlier[0], self.earlier[1], change, later(0), later(1)]);
        self.earlier = [self.earlier[1], change];
        let skipped = self.packets_before(time);
        let silent_from = self.latest.replace(time).map(|latest| latest + self.frame_seconds);
        if time < self.resume.time - SAME_TIME {
            return Ok(());
        }
        if let Some(span) = self.missing(silent_from.unwrap_or(time), time)? {
            self.report_missing(skipped, span)?;
        } else {
            // Encoders start a shot on a frame that others refer to, but stay within two frames of any other.
            let moved = if cut { skipped.len().saturating_sub(2).min(skipped.len() / 2) } else { 0 };
            let (before, after) = skipped.split_at(skipped.len() - moved);
            self.extend(before);
            let long = self.shot.times.first().is_some_and(|first| time - first >= LONGEST_PART_SECONDS);
            if cut || (long && views.is_some()) {
                self.close(after.first().copied().unwrap_or(time))?;
                self.shot.after_cut |= cut;
            }
            self.extend(after);
        }
        self.extend(&[time]);
        let Some(views) = views else { return Ok(()) };
        let change = self.last_sampled.as_ref().map_or(0.0, |before| before.change(&miniature));
        self.last_sampled = Some(miniature);
        let frame = self.shot.first_frame + self.shot.times.len() as u32 - 1;
        (self.emit)(ShotEvent::Sample(DecodedFrame { frame, time, views, change }))
    }

    /// Takes the times of the undecoded frames between the latest decoded one and `time`.
    fn packets_before(&mut self, time: f64) -> Vec<f64> {
        let due = self.packets.partition_point(|&packet| packet < time - SAME_TIME);
        let after = self.latest.map_or(f64::NEG_INFINITY, |latest| latest + SAME_TIME);
        let mut times: Vec<f64> = self.packets.drain(..due).filter(|&packet| packet > after).collect();
        times.dedup_by(|next, kept| *next - *kept < SAME_TIME);
        times
    }

    /// A time without decoded frames, if it is long and some were lost.
    fn missing(&mut self, start: f64, end: f64) -> Result<Option<Span>> {
        let is_long = end - start > LEAST_GAP_SECONDS.max(4.0 * self.frame_seconds);
        Ok((is_long && (self.damaged)(Span { start, end })?).then_some(Span { start, end }))
    }

    fn extend(&mut self, times: &[f64]) {
        let from = self.resume.time - SAME_TIME;
        self.shot.times.extend(times.iter().filter(|&&time| time >= from).map(|time| time.max(0.0)));
    }

    fn close(&mut self, end: f64) -> Result<()> {
        if self.shot.times.is_empty() && self.shot.missing.is_none() {
            return Ok(());
        }
        let next = DecodedShot {
            first_frame: self.shot.first_frame + self.shot.times.len() as u32,
            ..DecodedShot::default()
        };
        let shot = std::mem::replace(&mut self.shot, next);
        (self.emit)(ShotEvent::End(DecodedShot { end, ..shot }))
    }

    fn report_missing(&mut self, undecoded: Vec<f64>, span: Span) -> Result<()> {
        self.close(undecoded.first().copied().unwrap_or(span.start))?;
        self.extend(&undecoded);
        self.shot.missing = Some(span);
        self.close(undecoded.last().map_or(span.start, |last| (last + self.frame_seconds).min(span.end)))?;
        self.shot.after_cut = true;
        Ok(())
    }

    fn finish(mut self, claimed_seconds: f64, holds_last_frame: bool) -> Result<()> {
        while !self.waiting.is_empty() {
            self.place_next()?;
        }
        let skipped = self.packets_before(f64::INFINITY);
        let Some(start) = self.latest.map(|latest| latest + self.frame_seconds) else { return Ok(()) };
        let end = skipped.last().map_or(start, |last| last + self.frame_seconds);
        if self.shot.times.is_empty() {
            Ok(())
        } else if let Some(span) = self.missing(start, claimed_seconds.max(end))? {
            self.report_missing(skipped, span)
        } else {
            self.extend(&skipped);
            let held = holds_last_frame && claimed_seconds > end + LEAST_HOLD_FRAMES * self.frame_seconds;
            self.close(if held { claimed_seconds } else { end })
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::cuts::{MINIATURE_HEIGHT, MINIATURE_WIDTH};
    use super::*;

    /// Shots of a 25 fps film in which only every `step`th frame is decoded and brightness flips at `cuts`.
    fn shots(
        frames: &[u32],
        step: u32,
        cuts: &[u32],
        resume: Resume,
        damaged: bool,
        claimed: f64,
    ) -> Vec<DecodedShot> {
        let mut shots = vec![];
        let keep = |step| {
            shots.extend(if let ShotEvent::End(shot) = step { Some(shot) } else { None });
            Ok(())
        };
        let mut cutter = Cutter::new(resume, 0.04, |_| Ok(damaged), keep);
        for &frame in frames {
            let time = f64::from(frame) / 25.0;
            cutter.push(Decoded::Packet(time)).unwrap();
            if frame % step == 0 {
                let grey = 60 + 100 * (cuts.iter().filter(|&&cut| cut <= frame).count() % 2) as u8;
                let miniature = Miniature::new(&[grey; MINIATURE_WIDTH * MINIATURE_HEIGHT * 3 / 2]);
                cutter.push(Decoded::Miniature(time, miniature)).unwrap();
                cutter.push(Decoded::Views(time, vec![])).unwrap();
            }
        }
        cutter.finish(claimed, false).unwrap();
        shots
    }

    #[test]
    fn a_gap_is_missing_only_if_frames_were_lost() {
        let frames: Vec<u32> = (0..50).chain(100..150).collect();
        let missing = |damaged| -> Vec<(f64, f64)> {
            let spans = shots(&frames, 1, &[], Resume::default(), damaged, 10.0).into_iter();
            spans.filter_map(|shot| shot.missing).map(|span| (span.start.round(), span.end.round())).collect()
        };
        assert_eq!(missing(true), [(2.0, 4.0), (6.0, 10.0)]);
        assert_eq!(missing(false), []);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_frame_is_counted_cuts_are_near_and_resuming_changes_nothing(
            step in 1u32..=5, first in 20u32..100, length in 30u32..900,
        ) {
            let (frames, cuts): (Vec<u32>, _) = ((0..1100).collect(), [first, first + length]);
            let whole = shots(&frames, step, &cuts, Resume::default(), false, 0.0);
            let times: Vec<f64> = whole.iter().flat_map(|shot| shot.times.clone()).collect();
            prop_assert_eq!(times, frames.iter().map(|&frame| f64::from(frame) / 25.0).collect::<Vec<_>>());
            let found: Vec<u32> = whole.iter().filter(|shot| shot.after_cut).map(|shot| shot.first_frame).collect();
            prop_assert_eq!(found.len(), 3);
            prop_assert!(found[1..].iter().zip(cuts).all(|(found, cut)| found.abs_diff(cut) <= 2));
            for done in 1..whole.len() {
                let resume = Resume { frame: whole[done].first_frame, time: whole[done - 1].end };
                prop_assert_eq!(&shots(&frames, step, &cuts, resume, false, 0.0)[..], &whole[done..]);
            }
        }
    }
}
