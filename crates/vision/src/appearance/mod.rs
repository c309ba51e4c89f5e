//! What tells people apart besides the face: clothes, hair and the camera's set-up. None needs a model.

mod histogram;
mod regions;
mod setup;

use std::collections::BTreeMap;

pub use regions::box_colours;

use self::regions::Pose;
use crate::keyframes::Keyframes;
use crate::vector::{dot, ramp, unit};
use crate::{Cue, CueVector, Eye, ScannedTrack, rect_at};

/// Below this height of head, in a keyframe's pixels, colours run into each other.
const CLEAR_HEAD_PIXELS: f32 = 20.0;
/// A track is observed in at most this many frames, spread over its length.
const MOST_FRAMES: u32 = 8;

/// The weighted mean of one cue's vectors over a track.
#[derive(Default)]
struct Mean {
    sum: Vec<f32>,
    weight: f32,
    frames: Vec<u32>,
}

impl Mean {
    fn add(&mut self, frame: u32, values: &[f32], quality: f32) {
        self.sum.resize(values.len(), 0.0);
        self.sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += quality * value);
        self.weight += quality;
        self.frames.push(frame);
    }

    /// Its quality is the frames' mean, and less where they disagree.
    fn observation(self, cue: Cue) -> Option<CueVector> {
        let agreement = dot(&self.sum, &self.sum) / self.weight.powi(2);
        let quality = (agreement * self.weight / self.frames.len() as f32).min(1.0);
        let frame = *self.frames.get(self.frames.len() / 2)?;
        (agreement > 0.0).then(|| CueVector { cue, frame, quality, values: unit(self.sum) })
    }
}

/// Gives each track its observations. The tracks' boxes are in displayed pixels.
pub fn observe(tracks: &mut [ScannedTrack], keyframes: &Keyframes) {
    let mut means: Vec<BTreeMap<Cue, Mean>> = tracks.iter().map(|_| BTreeMap::new()).collect();
    let mut due = vec![0; tracks.len()];
    for (&(frame, eye), view) in keyframes {
        let (present, mut poses): (Vec<usize>, Vec<Pose>) =
            tracks.iter().enumerate().filter_map(|(at, track)| Some((at, pose(track, frame, eye)?))).unzip();
        let (signature, contrast) = setup::signature(view);
        for (turn, track) in present.into_iter().enumerate() {
            if frame < due[track] {
                continue;
            }
            due[track] = frame + (tracks[track].last - tracks[track].first) / MOST_FRAMES;
            // Each comes first in turn, with the others after it.
            poses.swap(0, turn);
            let (pose, others) = (&poses[0], &poses[1..]);
            let size = ramp(pose.head.side() * view.detail(), 0.0, CLEAR_HEAD_PIXELS);
            let [hair, head] = regions::hair_and_head(view, pose, others);
            let seen =
                [(Cue::Clothes, regions::clothes(view, pose, others)), (Cue::Hair, hair), (Cue::Head, head)];
            for (cue, (values, visible)) in seen.into_iter().filter_map(|(cue, seen)| Some((cue, seen?))) {
                means[track].entry(cue).or_default().add(frame, &values, visible.sqrt() * size);
            }
            means[track].entry(Cue::Setup).or_default().add(frame, &signature, contrast);
        }
    }
    for (track, means) in tracks.iter_mut().zip(means) {
        track.observations = means.into_iter().filter_map(|(cue, mean)| mean.observation(cue)).collect();
    }
}

/// `None` unless the track is in this frame, with its boxes in this eye.
fn pose(track: &ScannedTrack, frame: u32, eye: Eye) -> Option<Pose> {
    (track.eye_at(frame) == eye && (track.first..=track.last).contains(&frame)).then(|| Pose {
        head: rect_at(&track.sightings, frame),
        shows_face: track.shows_face(frame),
        body: (!track.body.is_empty()).then(|| rect_at(&track.body, frame)),
    })
}
