//! Finding a small picture in a larger one, by normalised cross-correlation.

use crate::Rect;
use crate::picture::EyeView;
use crate::vector::standardised;

/// Values in rows.
pub struct Grid {
    pub values: Vec<f32>,
    pub columns: usize,
}

impl Grid {
    /// The luma of `area`.
    pub fn of(view: &EyeView, area: Rect, columns: usize, rows: usize) -> Self {
        Self { values: view.resample(0, area, columns, rows).into_iter().map(f32::from).collect(), columns }
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.columns
    }

    pub fn part(&self, (left, top): (usize, usize), columns: usize, rows: usize) -> Self {
        let lines = self.values.chunks(self.columns).skip(top).take(rows);
        Self { values: lines.flat_map(|line| &line[left..][..columns]).copied().collect(), columns }
    }

    /// The column and row of the highest value, and that value.
    pub fn peak(&self) -> ((usize, usize), f32) {
        let (at, value) = self.values.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1)).expect("a value");
        ((at % self.columns, at / self.columns), *value)
    }

    /// The correlation of `template` with this grid, for each place of its top left corner. Where either is
    /// flat, it is 0.
    pub fn correlations(&self, template: &Self) -> Self {
        let (columns, rows) = (self.columns + 1 - template.columns, self.rows() + 1 - template.rows());
        // With the grid's own stride, each weight adds one unbroken run of values.
        let mut products = vec![0.0; (rows - 1) * self.columns + columns];
        for (at, weight) in standardised(&template.values).into_iter().enumerate() {
            let values = &self.values[at / template.columns * self.columns + at % template.columns..];
            products.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
        }
        let [sums, squares] = [1, 2].map(|power| self.window_sums(template, power));
        let values = (0..rows * columns).map(|at| {
            let spread = squares[at] - sums[at].powi(2) / template.values.len() as f64;
            let product = products[at / columns * self.columns + at % columns];
            if spread < 1.0 { 0.0 } else { product / spread.sqrt() as f32 }
        });
        Self { values: values.collect(), columns }
    }

    /// The sum of a power of the values under each place of `window`, from an integral image.
    fn window_sums(&self, window: &Self, power: i32) -> Vec<f64> {
        let stride = self.columns + 1;
        let mut integral = vec![0.0; stride * (self.rows() + 1)];
        for (row, line) in self.values.chunks(self.columns).enumerate() {
            let mut sum = 0.0;
            for (at, &value) in ((row + 1) * stride + 1..).zip(line) {
                sum += f64::from(value).powi(power);
                integral[at] = integral[at - stride] + sum;
            }
        }
        let (across, down) = (window.columns, window.rows() * stride);
        let corners =
            (0..=self.rows() - window.rows()).flat_map(|row| row * stride..(row + 1) * stride - across);
        corners
            .map(|at| {
                integral[at + down + across] - integral[at + down] - integral[at + across] + integral[at]
            })
            .collect()
    }
}

/// Where the square `template` fits best in `view`, within `reach` of its cells from the square `near`, and the
/// correlation there.
pub fn find(template: &Grid, view: &EyeView, near: Rect, reach: usize) -> (Rect, f32) {
    let (cell, cells) = (near.width / template.columns as f32, template.columns + 2 * reach);
    let area = near.squared(cells as f32 / template.columns as f32);
    let correlations = Grid::of(view, area, cells, cells).correlations(template);
    let ((column, row), best) = correlations.peak();
    // The top of the parabola through the peak and its neighbours.
    let refined = |place: usize, step: usize| {
        let at = row * correlations.columns + column;
        if place == 0 || place == 2 * reach {
            return place as f32;
        }
        let (before, after) = (correlations.values[at - step], correlations.values[at + step]);
        place as f32 + 0.5 * (after - before) / (2.0 * best - before - after).max(f32::EPSILON)
    };
    let (x, y) = (area.x + cell * refined(column, 1), area.y + cell * refined(row, correlations.columns));
    (Rect { x, y, ..near }, best)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector::dot;

    #[test]
    fn each_value_is_the_correlation_with_that_window() {
        let grid = Grid { values: (0..13 * 9).map(|at| (at * at % 251) as f32).collect(), columns: 13 };
        let template = grid.part((6, 2), 4, 3);
        let found = grid.correlations(&template);
        assert_eq!((found.columns, found.rows(), found.peak().0), (10, 7, (6, 2)));
        for (at, value) in found.values.iter().enumerate() {
            let window = grid.part((at % 10, at / 10), 4, 3);
            assert!(
                (value - dot(&standardised(&window.values), &standardised(&template.values))).abs() < 1e-4
            );
        }
    }
}
