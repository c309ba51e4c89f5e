//! What poor faces have in common. A model maps blurred, tiny and side-on faces of anybody to one region.

use super::space::quantile;
use crate::Matrix;
use crate::rows::{add_scaled, dot, normalise};

const POOR: f32 = 0.35;
const GOOD: f32 = 0.8;
/// With fewer poor or good tracks, their means are those of a few people.
const ENOUGH: usize = 8;
const HALF_TRUSTED: f32 = 15.0;
/// Quality falls to nothing at this many times the usual poor face's distance along the direction.
const BLUR_LIMIT: f32 = 1.4;

/// Finds that region's direction and takes it out of every mean. A track that lay far along it loses quality,
/// whatever its pictures suggested.
pub fn remove(means: &mut Matrix, qualities: &mut [Option<f32>]) -> Option<Vec<f32>> {
    let sample = |wanted: fn(f32) -> bool| -> Vec<usize> {
        let all: Vec<usize> =
            (0..qualities.len()).filter(|&track| qualities[track].is_some_and(wanted)).collect();
        all.iter().copied().step_by(all.len().div_ceil(4096).max(1)).collect()
    };
    let (poor, good) = (sample(|quality| quality < POOR), sample(|quality| quality > GOOD));
    if poor.len().min(good.len()) < ENOUGH {
        return None;
    }
    let mut direction = vec![0.0; means.width()];
    poor.iter().for_each(|&track| add_scaled(&mut direction, 1.0, means.row(track)));
    normalise(&mut direction);
    let along = |mean: &[f32]| dot(mean, &direction) / dot(mean, mean).sqrt().max(1e-12);
    let level = |tracks: &[usize], share| {
        quantile(&mut Vec::from_iter(tracks.iter().map(|&track| along(means.row(track)))), share)
    };
    let (blurred, sharp) = (level(&poor, 0.5)?, level(&good, 0.5)?);
    // If good faces reach as far, the direction is somebody's face.
    if level(&good, 0.97)? > blurred || blurred - sharp < 0.1 {
        return None;
    }
    // The mean of a few poor faces still holds much of their owners, so only a part of it goes.
    let trust = poor.len() as f32 / (poor.len() as f32 + HALF_TRUSTED);
    let removed: Vec<f32> = direction.iter().map(|value| value * trust.sqrt()).collect();
    for (mean, quality) in means.iter_mut().zip(qualities) {
        let blur = (along(mean) - sharp) / (blurred - sharp);
        *quality = quality.map(|quality| quality * (BLUR_LIMIT - blur).clamp(0.1, 1.0));
        take_out(&removed, mean);
    }
    Some(removed)
}

pub fn take_out(direction: &[f32], mean: &mut [f32]) {
    add_scaled(mean, -dot(mean, direction), direction);
}
