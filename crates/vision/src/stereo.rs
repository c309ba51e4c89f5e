//! Where something that one eye sees lies in the other.

use crate::constants::stereo::*;
use crate::matching::Grid;
use crate::picture::EyeView;
use crate::vector::{dot, standardised};
use crate::{Eye, Rect};

/// The columns and rows at which the eyes are compared, and the side of a block.
const GRID: (usize, usize) = (160, 90);
const BLOCK: usize = 20;

/// The shifts from the left eye to the right at a shot's different depths, in displayed pixels, commonest first.
#[derive(Clone, Debug)]
pub struct Disparity {
    shifts: Vec<(f32, f32)>,
    tolerance: f32,
}

impl Disparity {
    /// Before any measurement.
    pub fn none(picture: Rect) -> Self {
        Self { shifts: vec![(0.0, 0.0)], tolerance: TOLERANCE * picture.width }
    }

    /// Matches blocks of the left eye in the right. If none matches, what was known stands.
    pub fn measure(&mut self, left: &EyeView, right: &EyeView) {
        let (area, (columns, rows)) = (left.area(), GRID);
        let (across, down) =
            ((LARGEST_DISPARITY.0 * columns as f32) as usize, (LARGEST_DISPARITY.1 * rows as f32) as usize);
        let [left, right] = [left, right].map(|view| Grid::of(view, area, columns, rows));
        let mut votes: Vec<((f32, f32), usize)> = vec![];
        for top in (down..=rows - BLOCK - down).step_by(BLOCK) {
            for start in (0..=columns - BLOCK).step_by(BLOCK) {
                let (from, to) = (start.saturating_sub(across), (start + BLOCK + across).min(columns));
                let strip = right.part((from, top - down), to - from, BLOCK + 2 * down);
                let Some((column, row)) =
                    only_peak(&strip.correlations(&left.part((start, top), BLOCK, BLOCK)))
                else {
                    continue;
                };
                let x = ((from + column) as f32 - start as f32) * area.width / columns as f32;
                let y = (row as f32 - down as f32) * area.height / rows as f32;
                match votes.iter_mut().find(|(known, _)| (known.0 - x).abs() < self.tolerance / 2.0) {
                    Some((known, count)) => {
                        *count += 1;
                        let share = (*count as f32).recip();
                        *known = (known.0 + (x - known.0) * share, known.1 + (y - known.1) * share);
                    }
                    None => votes.push(((x, y), 1)),
                }
            }
        }
        votes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        if !votes.is_empty() {
            self.shifts = votes.into_iter().map(|(shift, _)| shift).collect();
        }
    }

    /// Where a box of the eye `from` may lie in the other, likeliest first.
    pub fn places(&self, rect: Rect, from: Eye) -> impl Iterator<Item = Rect> {
        let sign = if from == Eye::Left { 1.0 } else { -1.0 };
        self.shifts.iter().map(move |(x, y)| Rect { x: rect.x + sign * x, y: rect.y + sign * y, ..rect })
    }

    /// A box of the eye `from` where it likeliest lies in the eye `to`.
    pub fn moved(&self, rect: Rect, from: Eye, to: Eye) -> Rect {
        self.places(rect, from).next().filter(|_| from != to).unwrap_or(rect)
    }

    /// How far sideways of one of its places a face may lie.
    pub fn reach(&self, rect: Rect) -> f32 {
        self.tolerance.max(0.5 * rect.side())
    }

    /// From 0 to 1, how well a box of the eye `from` and one of the other suit one face.
    pub fn agreement(&self, rect: Rect, from: Eye, other: Rect) -> f32 {
        let at = |place: Rect| {
            let shift = other.centre().0 - place.centre().0;
            let level = place.overlap(Rect { x: other.x - shift, ..other });
            let distance = shift.abs() / self.reach(rect);
            if level > LEAST_OVERLAP && distance < 1.0 { level * (1.0 - 0.5 * distance) } else { 0.0 }
        };
        self.places(rect, from).map(at).fold(0.0, f32::max)
    }

    /// Whether one eye shows something large that the other does not.
    pub fn eyes_differ(&self, left: &EyeView, right: &EyeView) -> bool {
        let shared = self.moved(right.area(), Eye::Right, Eye::Left).intersection(left.area());
        let left = standardised(&left.grey(shared, 12, 8));
        let right = standardised(&right.grey(self.moved(shared, Eye::Left, Eye::Right), 12, 8));
        dot(&left, &right) < SAME_PICTURE_CORRELATION
    }
}

/// The place of the best match, unless it is poor or one in another column is nearly as good, as on blinds.
fn only_peak(correlations: &Grid) -> Option<(usize, usize)> {
    let (place, best) = correlations.peak();
    let elsewhere = correlations.values.iter().enumerate();
    let elsewhere = elsewhere.filter(|(at, _)| (at % correlations.columns).abs_diff(place.0) > 3);
    let second = elsewhere.map(|(_, &value)| value).fold(0.0, f32::max);
    (best >= LEAST_CORRELATION && 1.0 - second > 2.0 * (1.0 - best) + 0.01).then_some(place)
}
