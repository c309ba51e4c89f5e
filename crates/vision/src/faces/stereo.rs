//! Matching a face in one eye with itself in the other.

use crate::Rect;
use crate::picture::View;
use crate::vector::{dot, standardised};

/// The largest disparity, as a share of the picture's width: twice what viewers find comfortable.
const LARGEST_DISPARITY: f32 = 0.06;

/// How far sideways a face may lie in the other eye.
pub fn reach(picture: Rect, rect: Rect) -> f32 {
    (LARGEST_DISPARITY * picture.width).max(0.5 * rect.side())
}

/// From 0 to 1, how well two boxes suit one face seen by both eyes: same height and size, and near.
pub fn twinship(reach: f32, rect: Rect, other: Rect) -> f32 {
    let shift = other.centre().0 - rect.centre().0;
    let level = rect.overlap(Rect { x: other.x - shift, ..other });
    let distance = shift.abs() / reach;
    if level > 0.45 && distance < 1.0 { level * (1.0 - 0.5 * distance) } else { 0.0 }
}

/// Whether one eye shows something large that the other does not.
pub fn eyes_differ(left: &View, right: &View) -> bool {
    let [left, right] = [left, right].map(|view| standardised(&view.grey(view.area(), 12, 8)));
    dot(&left, &right) < 0.8
}
