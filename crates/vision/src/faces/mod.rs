//! Finding faces, following them through a shot, and describing each track.

mod align;
mod describe;
mod detect;
mod follow;
mod search;
mod stereo;
mod tracks;
mod trail;

pub use describe::{Describer, PIXEL_COLUMNS, PIXEL_ROWS, Subject};
pub use detect::{Detection, Detector};
pub use follow::{Follower, MAX_FACES_PER_FRAME};
pub use search::Finder;
pub use tracks::Findings;

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn unit(mut values: Vec<f32>) -> Vec<f32> {
    let length = dot(&values, &values).sqrt().max(f32::MIN_POSITIVE);
    values.iter_mut().for_each(|value| *value /= length);
    values
}

/// Values less their mean, at unit length: the dot product of two patterns is their correlation.
pub fn pattern<T: Copy + Into<f32>>(values: &[T]) -> Vec<f32> {
    let mean = values.iter().map(|&value| value.into()).sum::<f32>() / values.len() as f32;
    unit(values.iter().map(|&value| value.into() - mean).collect())
}

/// 0 at `low`, 1 at `high`, and linear between.
fn ramp(value: f32, low: f32, high: f32) -> f32 {
    ((value - low) / (high - low)).clamp(0.0, 1.0)
}
