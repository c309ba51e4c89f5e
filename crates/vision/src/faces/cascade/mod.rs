//! SeetaFace's funnel-structured cascade, the classic engine's detector (Wu et al., Neurocomputing 2017).
//!
//! The model comes with the `rustface` crate. It is run here, in loops that vectorise, several times as fast.

mod grey;
mod lab;
mod model;
mod surf;

use std::sync::LazyLock;

use self::grey::{Grey, SIDE};
use self::model::Funnel;
use super::detect::{Ability, Detection, FaceDetector};
use crate::picture::EyeView;
use crate::vector::ramp;
use crate::{Rect, Result};

const FILE: &[u8] = include_bytes!(env!("FRONTAL_MODEL"));
static MODEL: LazyLock<Funnel> = LazyLock::new(|| Funnel::read(FILE));

/// The pixels between windows, and the factor between the pyramid's scales.
const STRIDE: usize = 4;
const SHRINKING: f32 = 0.8;
/// A flatter window is no face.
const LEAST_VARIANCE: f32 = 100.0;
/// Windows that overlap more are merged: between stages, and at the end.
const SAME_WINDOW: f32 = 0.8;
const SAME_FACE: f32 = 0.3;
const LEAST_SCORE: f32 = 0.5;

pub struct Cascade;

impl FaceDetector for Cascade {
    fn detect(&self, view: &EyeView, area: Rect, width: usize, height: usize) -> Result<Vec<Detection>> {
        let faces = find(&Grey { pixels: view.grey(area, width, height), width, height });
        // The score sums overlapping windows: about 1 for a lone one, 30 for a clear face.
        let convert = |(rect, score): (Rect, f32)| Detection {
            rect,
            score: 0.6 + 0.35 * ramp(score.ln(), 0.0, 3.4),
            landmarks: None,
        };
        Ok(faces.into_iter().map(convert).collect())
    }

    fn ability(&self) -> Ability {
        Ability { search_pixels: 640.0 * 360.0, smallest_face: SIDE as f32, frontal_only: true }
    }
}

/// A square in whole pixels, with its score.
type Window = (Rect, f32);

fn square(x: f32, y: f32, side: f32) -> Rect {
    let [x, y, side] = [x, y, side].map(|length| (length + 0.5).floor());
    Rect { x, y, width: side, height: side }
}

fn find(grey: &Grey) -> Vec<Window> {
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            let mut faces = refine(grey, propose(grey));
            faces.retain(|face| face.1 >= LEAST_SCORE);
            faces
        },
    )
}

/// The windows of any scale that each classifier of the first level passes.
#[inline(always)]
fn propose(grey: &Grey) -> Vec<Vec<Window>> {
    let (mut proposals, mut scale) = (vec![Vec::new(); MODEL.proposers.len()], 1.0);
    while grey.width.min(grey.height) as f32 * scale >= SIDE as f32 {
        let [width, height] = [grey.width, grey.height].map(|length| (length as f32 * scale) as usize);
        let smaller = if scale < 1.0 {
            Some(grey.resampled((0, 0), (grey.width, grey.height), width, height))
        } else {
            None
        };
        let (scaled, mut starts) = (smaller.as_ref().unwrap_or(grey), Vec::new());
        for y in (0..=height - SIDE).step_by(STRIDE) {
            starts.extend((0..=width - SIDE).step_by(STRIDE).map(|x| (y * width + x) as u32));
        }
        let codes = lab::codes(scaled);
        for (classifier, windows) in MODEL.proposers.iter().zip(&mut proposals) {
            for (start, score) in classifier.passing(&codes, width, &starts) {
                let start = start as usize;
                if scaled.variance(start) > LEAST_VARIANCE {
                    let [x, y, side] =
                        [start % width, start / width, SIDE].map(|length| length as f32 / scale);
                    windows.push((square(x, y, side), score));
                }
            }
        }
        scale *= SHRINKING;
    }
    proposals.into_iter().map(|windows| merged(windows, SAME_WINDOW)).collect()
}

#[inline(always)]
fn refine(grey: &Grey, mut before: Vec<Vec<Window>>) -> Vec<Window> {
    for level in &MODEL.levels {
        let mut after = Vec::new();
        for branch in level {
            let mut windows =
                Vec::from_iter(branch.sources.iter().flat_map(|&source| before[source].iter().copied()));
            for (depth, stage) in branch.stages.iter().enumerate() {
                let mut passed = Vec::new();
                for (Rect { x, y, width: side, .. }, _) in
                    if depth > 0 { merged(windows, SAME_WINDOW) } else { windows }
                {
                    let size = (side as usize).max(2);
                    let window = grey.resampled((x as i32, y as i32), (size, size), SIDE, SIDE);
                    if let Some([score, right, down, growth]) = stage.judge(&window) {
                        let new = (growth * side + side + 0.5).floor();
                        // As in rustface, a box that overhangs the top or the left is moved in.
                        let (x, y, inset) = (x.max(0.0), y.max(0.0), (side - new) / 2.0);
                        passed.push((square(x + right * side + inset, y + down * side + inset, new), score));
                    }
                }
                windows = passed;
            }
            after.push(windows);
        }
        before = after;
    }
    merged(before.concat(), SAME_FACE)
}

/// The best of each set of overlapping windows, with the sum of their scores.
fn merged(mut windows: Vec<Window>, overlap: f32) -> Vec<Window> {
    windows.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut kept: Vec<Window> = Vec::new();
    for (rect, score) in windows {
        match kept.iter_mut().find(|better| better.0.overlap(rect) > overlap) {
            Some(better) => better.1 += score,
            None => kept.push((rect, score)),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Dark eyes, brows, nostrils and mouth on a bright oval, all blurred.
    fn drawn_face(x: f32, y: f32) -> f32 {
        let blob = |cx: f32, cy: f32, width: f32, height: f32| {
            (-((x.abs() - cx) / width).powi(2) - ((y - cy) / height).powi(2)).exp()
        };
        let skin = 150.0 / (1.0 + (12.0 * ((x / 0.48).hypot((y + 0.05) / 0.65) - 1.0)).exp());
        let marks = 0.75 * blob(0.2, -0.13, 0.1, 0.05) + 0.5 * blob(0.21, -0.25, 0.14, 0.035);
        50.0 + skin * (1.0 - marks - 0.4 * blob(0.04, 0.13, 0.07, 0.035) - 0.55 * blob(0.0, 0.29, 0.17, 0.04))
    }

    #[test]
    fn it_finds_the_faces_that_rustface_finds() {
        let mut theirs = rustface::create_detector_with_model(rustface::read_model(FILE).unwrap());
        theirs.set_score_thresh(LEAST_SCORE.into());
        for side in [45.0, 70.0, 110.0] {
            let (width, height) = (256, 192);
            let pixel = |at: usize| {
                drawn_face(((at % width) as f32 - 140.0) / side, ((at / width) as f32 - 90.0) / side)
            };
            let pixels = Vec::from_iter((0..width * height).map(|at| pixel(at) as u8));
            let wanted = theirs.detect(&rustface::ImageData::new(&pixels, width as u32, height as u32));
            let found = find(&Grey { pixels, width, height });
            assert_eq!((found.len(), wanted.len()), (1, 1), "{side}");
            let (at, score) = (wanted[0].bbox(), wanted[0].score() as f32);
            assert_eq!(found[0].0, square(at.x() as f32, at.y() as f32, at.width() as f32));
            assert!((found[0].1 / score - 1.0).abs() < 1e-3, "{side}: {} and {score}", found[0].1);
        }
    }
}
