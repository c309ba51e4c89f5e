//! The cascade's later levels: small perceptrons on SURF descriptors, which judge a window and correct its box.

use super::grey::{Grey, SIDE};
use crate::vector::dot;

/// Patches have these proportions, at least this side, and corners on a grid of this step.
const SHAPES: [(usize, usize); 5] = [(1, 1), (1, 2), (2, 1), (2, 3), (3, 2)];
const LEAST_SIDE: usize = 16;
const STEP: usize = 16;

/// A patch of two by two cells: its corner, and the size of a cell.
#[derive(Clone, Copy)]
struct Cells {
    x: usize,
    y: usize,
    cell: (usize, usize),
}

/// In the order in which the model numbers them.
fn all_patches() -> Vec<Cells> {
    let sizes = SHAPES.into_iter().flat_map(|(across, down)| {
        let heights = (LEAST_SIDE..=SIDE).step_by(2).filter(move |height| height % down == 0);
        heights.map(move |height| (height / down * across, height))
    });
    let fitting = sizes.filter(|(width, _)| width % 2 == 0 && (LEAST_SIDE..=SIDE).contains(width));
    let placed = fitting.flat_map(|(width, height)| {
        let row = move |y| {
            (0..=SIDE - width).step_by(STEP).map(move |x| Cells { x, y, cell: (width / 2, height / 2) })
        };
        (0..=SIDE - height).step_by(STEP).flat_map(row)
    });
    placed.collect()
}

/// The integral image of each gradient and its size, apart by the sign of the other gradient.
#[inline(always)]
fn integral(window: &Grey) -> Vec<[[i32; 8]; SIDE + 1]> {
    let mut sums = vec![[[0; 8]; SIDE + 1]; SIDE + 1];
    let rows = window.pixels.as_chunks::<SIDE>().0;
    for y in 0..SIDE {
        // At an edge the difference is one-sided, and doubled.
        let (row, above, below) = (&rows[y], &rows[y.saturating_sub(1)], &rows[(y + 1).min(SIDE - 1)]);
        let (mut across, mut down) = ([0; SIDE], [0; SIDE]);
        for x in 0..SIDE {
            down[x] = (i32::from(below[x]) - i32::from(above[x])) << u8::from(y == 0 || y == SIDE - 1);
        }
        for x in 1..SIDE - 1 {
            across[x] = i32::from(row[x + 1]) - i32::from(row[x - 1]);
        }
        across[0] = 2 * (i32::from(row[1]) - i32::from(row[0]));
        across[SIDE - 1] = 2 * (i32::from(row[SIDE - 1]) - i32::from(row[SIDE - 2]));
        let (mut run, [before, now]) = ([0; 8], sums.get_disjoint_mut([y, y + 1]).expect("two rows"));
        for x in 0..SIDE {
            let (dx, dy) = (across[x], down[x]);
            let (values, others) = ([dx, dx, dx, dx, dy, dy, dy, dy], [dy, dy, dy, dy, dx, dx, dx, dx]);
            for lane in 0..8 {
                let value = if lane % 2 == 1 { values[lane].abs() } else { values[lane] };
                run[lane] += value & (others[lane] >> 31 ^ if lane % 4 < 2 { -1 } else { 0 });
                now[x + 1][lane] = before[x + 1][lane] + run[lane];
            }
        }
    }
    sums
}

pub struct Layer {
    /// Output by output.
    pub weights: Vec<f32>,
    pub biases: Vec<f32>,
}

pub struct Perceptron {
    patches: Vec<Cells>,
    layers: Vec<Layer>,
    threshold: f32,
}

impl Perceptron {
    pub fn new(patches: &[usize], layers: Vec<Layer>, threshold: f32) -> Self {
        let all = all_patches();
        Self { patches: patches.iter().map(|&patch| all[patch]).collect(), layers, threshold }
    }

    /// For a face: the score, and the box's shift right, shift down and growth, as shares of its side.
    #[inline(always)]
    pub fn judge(&self, window: &Grey) -> Option<[f32; 4]> {
        let (sums, mut values) = (integral(window), vec![0.0; 32 * self.patches.len()]);
        for (&Cells { x, y, cell: (width, height) }, descriptor) in
            self.patches.iter().zip(values.as_chunks_mut::<32>().0)
        {
            for (cell, channels) in descriptor.as_chunks_mut::<8>().0.iter_mut().enumerate() {
                let (x, y) = (x + cell % 2 * width, y + cell / 2 * height);
                let (top, bottom) = (&sums[y], &sums[y + height]);
                for lane in 0..8 {
                    channels[lane] = (bottom[x + width][lane] - bottom[x][lane] - top[x + width][lane]
                        + top[x][lane]) as f32;
                }
            }
            let scale = dot(descriptor, descriptor).max(1.0).sqrt().recip();
            descriptor.iter_mut().for_each(|value| *value *= scale);
        }
        for (depth, Layer { weights, biases }) in self.layers.iter().enumerate() {
            let mut outputs = biases.clone();
            for (output, weights) in outputs.iter_mut().zip(weights.chunks_exact(values.len())) {
                let sum = *output + dot(weights, &values);
                *output =
                    if depth + 1 < self.layers.len() { sum.max(0.0) } else { (1.0 + (-sum).exp()).recip() };
            }
            values = outputs;
        }
        (values[0] > self.threshold)
            .then(|| std::array::from_fn(|at| if at == 0 { values[0] } else { 2.0 * values[at] - 1.0 }))
    }
}
