//! Histograms of oriented gradients, which make face crops comparable across changes of light.

use std::f32::consts::FRAC_1_SQRT_2 as DIAGONAL;

use crate::Rows;

/// A cell's side in pixels.
const CELL: usize = 3;
const RIGHT: [f32; 8] = [1.0, DIAGONAL, 0.0, -DIAGONAL, -1.0, -DIAGONAL, 0.0, DIAGONAL];
const BELOW: [f32; 8] = [0.0, DIAGONAL, 1.0, DIAGONAL, 0.0, -DIAGONAL, -1.0, -DIAGONAL];
/// A Gaussian with a standard deviation of 1.5 pixels.
const POOL: [f32; 7] = [0.135, 0.411, 0.801, 1.0, 0.801, 0.411, 0.135];

/// Eight orientations for each cell of the crop's left half. The mirror image is added, so that a face that
/// looks left resembles itself looking right.
pub fn gradient_histograms(crop: Rows) -> Vec<f32> {
    let mut greys: Vec<f32> = crop.values().iter().map(|grey| (grey.max(0.0) + 4.0).sqrt()).collect();
    let left = cells(&greys, crop.width());
    greys.chunks_exact_mut(crop.width()).for_each(<[f32]>::reverse);
    left.iter().zip(cells(&greys, crop.width())).map(|(left, right)| left + right).collect()
}

fn cells(greys: &[f32], width: usize) -> Vec<f32> {
    let (height, across) = (greys.len() / width, (width / 2 / CELL).max(1));
    let pool = |centre: usize, size: usize, value: &dyn Fn(usize) -> [f32; 8]| {
        let near =
            POOL.iter().zip(centre..).map(|(weight, at)| (weight, value(at.saturating_sub(3).min(size - 1))));
        near.fold([0.0; 8], |sum, (weight, value)| std::array::from_fn(|way| sum[way] + weight * value[way]))
    };
    let mut pooled_across = Vec::with_capacity(height * across);
    for y in 0..height {
        let grey = |x: usize, y: usize| greys[y.min(height - 1) * width + x.min(width - 1)];
        let gradients = Vec::from_iter((0..width.min(CELL * across + CELL)).map(|x| {
            let right = grey(x + 1, y) - grey(x.saturating_sub(1), y);
            let below = grey(x, y + 1) - grey(x, y.saturating_sub(1));
            let scale = (right * right + below * below + 1e-6).recip();
            std::array::from_fn(|way| (right * RIGHT[way] + below * BELOW[way]).max(0.0).powi(3) * scale)
        }));
        pooled_across.extend((0..across).map(|cell| pool(CELL * cell + 2, width, &|x| gradients[x])));
    }
    let cell =
        |at: usize| pool(CELL * (at / across) + 1, height, &|y| pooled_across[y * across + at % across]);
    let cells = Vec::from_iter((0..height.div_ceil(CELL) * across).map(cell));
    // The floor keeps the noise of flat cells from being scaled up.
    let floor = 0.5 * cells.as_flattened().iter().sum::<f32>() / cells.len() as f32 + 1e-6;
    cells
        .iter()
        .flat_map(|cell| cell.map(|strength| (strength / (cell.iter().sum::<f32>() + floor)).sqrt()))
        .collect()
}
