//! Block matching: where a piece of one picture lies in the next frame, or in the other eye.

use castlist_vision::{EyeView, Rect};

/// A piece is compared as this many samples a side.
const SIDE: usize = 16;
/// A variance below which a piece counts as blank, so that two blank ones are alike whatever their noise.
const NOISE: f32 = 9.0;

/// Normalised cross-correlation, from -1 to 1. Brightness and contrast do not count.
pub(super) fn correlation(pairs: impl Iterator<Item = (u8, u8)>) -> f32 {
    let (mut count, mut sums) = (0.0, [0_u32; 5]);
    for (one, other) in pairs.map(|(one, other)| (u32::from(one), u32::from(other))) {
        let terms = [one, other, one * one, other * other, one * other];
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        count += 1.0;
    }
    let [one, other, one_squared, other_squared, product] = sums.map(|sum| sum as f32 / count);
    let variances = (one_squared - one * one + NOISE) * (other_squared - other * other + NOISE);
    (product - one * other + NOISE) / variances.sqrt()
}

/// The box of `other` that is most like `rect` of `view`, at most `reach` pixels across and down from it, and how
/// alike they are.
pub(super) fn best_match(view: &EyeView, rect: Rect, other: &EyeView, reach: (f32, f32)) -> (Rect, f32) {
    let (step_x, step_y) = (rect.width / SIDE as f32, rect.height / SIDE as f32);
    let (across, down) = ((reach.0 / step_x).ceil() as usize, (reach.1 / step_y).ceil() as usize);
    let (columns, rows) = (SIDE + 2 * across, SIDE + 2 * down);
    let area = Rect::around(rect.centre(), step_x * columns as f32, step_y * rows as f32);
    let (piece, field) = (view.grey(rect, SIDE, SIDE), other.grey(area, columns, rows));
    let places = (0..=2 * down).flat_map(|top| (0..=2 * across).map(move |left| (left, top)));
    let scored = places.map(|(left, top)| {
        let lines = piece.chunks(SIDE).zip(field[top * columns + left..].chunks(columns));
        let alike =
            correlation(lines.flat_map(|(own, theirs)| own.iter().copied().zip(theirs.iter().copied())));
        (Rect { x: area.x + left as f32 * step_x, y: area.y + top as f32 * step_y, ..rect }, alike)
    });
    scored.max_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a place")
}

#[test]
fn correlation_ignores_brightness_and_contrast() {
    let ramp = || (0..100).map(|value: u8| (value, value));
    assert!(correlation(ramp().map(|(one, other)| (one, 2 * other + 40))) > 0.99);
    assert!(correlation(ramp().map(|(one, other)| (one, 99 - other))) < -0.97);
    assert!(correlation(ramp().map(|(one, _)| (one, 16))) < 0.11);
    assert!(correlation(ramp().map(|(one, _)| (16 + one % 2, 16))) > 0.98);
}
