//! A signature of the whole picture, which is alike whenever the camera returns to a set-up.

use crate::picture::EyeView;
use crate::vector::{centred, dot, ramp, unit};

/// Columns and rows of luma. Chroma has half as many of each.
const GRID: (usize, usize) = (10, 6);
/// A step of chroma counts as this many of luma, since chroma varies less.
const CHROMA_GAIN: f32 = 2.0;
/// A picture with less contrast than this, in grey levels, is like many others.
const TELLING_CONTRAST: f32 = 8.0;

/// The unit vector and its quality.
pub fn signature(view: &EyeView) -> (Vec<f32>, f32) {
    let (area, (columns, rows)) = (view.without_bars(), GRID);
    // A square root keeps a lamp or a window from outweighing the rest of a dark room.
    let tone = |luma: u8| 16.0 * f32::from(luma.saturating_sub(16)).sqrt();
    let mut values = centred(&Vec::from_iter(view.resample(0, area, columns, rows).into_iter().map(tone)));
    let contrast = (dot(&values, &values) / values.len() as f32).sqrt();
    for plane in [1, 2] {
        let chroma = view.resample(plane, area, columns / 2, rows / 2);
        // Each stands for four cells of luma.
        values.extend(centred(&chroma).into_iter().map(|value| 2.0 * CHROMA_GAIN * value));
    }
    (unit(values), ramp(contrast, 0.0, TELLING_CONTRAST))
}
