//! Turning a face upright and to the size that embedders were trained on.

use super::detect::Landmarks;
use crate::Rect;
use crate::nets::EMBEDDER_SIDE;
use crate::picture::EyeView;

/// Where ArcFace-style models expect the landmarks in their 112x112 input.
const TEMPLATE: Landmarks =
    [(38.2946, 51.6963), (73.5318, 51.5014), (56.0252, 71.7366), (41.5493, 92.3655), (70.7299, 92.2041)];

/// A rotation, scale and shift from the template to the picture.
#[derive(Clone, Copy, Debug)]
pub struct Alignment {
    cos: f32,
    sin: f32,
    shift: (f32, f32),
}

impl Alignment {
    /// The least-squares fit, with errors measured in the template as in training.
    pub fn of_landmarks(landmarks: &Landmarks) -> Self {
        let mean = |points: &Landmarks| {
            points.iter().fold((0.0, 0.0), |sum, point| (sum.0 + point.0 / 5.0, sum.1 + point.1 / 5.0))
        };
        let (from, to) = (mean(&TEMPLATE), mean(landmarks));
        let (mut along, mut across, mut spread) = (0.0, 0.0, 0.0);
        for (template, seen) in TEMPLATE.iter().zip(landmarks) {
            let (u, v, x, y) = (template.0 - from.0, template.1 - from.1, seen.0 - to.0, seen.1 - to.1);
            along += u * x + v * y;
            across += u * y - v * x;
            spread += x * x + y * y;
        }
        let factor = spread / f32::max(along * along + across * across, f32::MIN_POSITIVE);
        let turned = Self { cos: along * factor, sin: across * factor, shift: (0.0, 0.0) };
        let (x, y) = turned.place(from);
        Self { shift: (to.0 - x, to.1 - y), ..turned }
    }

    /// For a box without landmarks: the template fills the square round it.
    pub fn of_box(rect: Rect) -> Self {
        let square = rect.squared(1.0);
        Self { cos: square.width / EMBEDDER_SIDE as f32, sin: 0.0, shift: (square.x, square.y) }
    }

    fn place(self, (u, v): (f32, f32)) -> (f32, f32) {
        (self.cos * u - self.sin * v + self.shift.0, self.sin * u + self.cos * v + self.shift.1)
    }

    /// The part `window` of the template as three planes of `width` by `height`, red first.
    pub fn rgb(self, view: &EyeView, window: Rect, width: usize, height: usize) -> Vec<f32> {
        // Resampling upright first filters properly when shrinking; the turn then needs only neighbours.
        let extent = (self.cos.abs() + self.sin.abs()).max(1e-3) * window.side() * 1.04;
        let area = Rect::around(self.place(window.centre()), extent, extent);
        let side = width.max(height) * 3 / 2;
        let upright = view.bgr(area, side, side);
        let last = (side - 1) as f32 - 1e-3;
        // A pixel's place in `upright`, which is linear in its column and row.
        let source = |column: f32, row: f32| {
            let u = window.x + (column + 0.5) * window.width / width as f32;
            let (x, y) = self.place((u, window.y + (row + 0.5) * window.height / height as f32));
            [x - area.x, y - area.y].map(|offset| offset * side as f32 / extent - 0.5)
        };
        let mut planes = vec![0.0; 3 * width * height];
        for line in 0..height {
            let (first, end) = (source(0.0, line as f32), source(width as f32, line as f32));
            let pace = [0, 1].map(|axis| (end[axis] - first[axis]) / width as f32);
            for at in 0..width {
                let [x, y] = [0, 1].map(|axis| (first[axis] + at as f32 * pace[axis]).clamp(0.0, last));
                let (column, row) = (x as u32, y as u32);
                let (across, down) = (x - column as f32, y - row as f32);
                for channel in 0..3 {
                    let near = &upright[((2 - channel) * side + row as usize) * side + column as usize..]
                        [..side + 2];
                    let (top, bottom) = (
                        near[0] + (near[1] - near[0]) * across,
                        near[side] + (near[side + 1] - near[side]) * across,
                    );
                    planes[(channel * height + line) * width + at] = top + (bottom - top) * down;
                }
            }
        }
        planes
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_moved_template_gives_back_its_movement(
            angle in -3.0f32..3.0, scale in 0.1f32..8.0, x in -500.0f32..500.0, y in -500.0f32..500.0,
        ) {
            let moved = Alignment { cos: scale * angle.cos(), sin: scale * angle.sin(), shift: (x, y) };
            let fitted = Alignment::of_landmarks(&TEMPLATE.map(|point| moved.place(point)));
            let (wanted, got) = (moved.place((112.0, 0.0)), fitted.place((112.0, 0.0)));
            prop_assert!((wanted.0 - got.0).hypot(wanted.1 - got.1) < 0.01);
        }
    }
}
