//! Quick estimates of how near rows are, with a bound on their error.
//!
//! The score of row `x` for query `q` is `q.x - |x|^2 / 2`: the nearer, the higher. Both are first centred and
//! scaled, so that no offset or unit of the features costs precision.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, Par};
use rayon::prelude::*;

use super::packing::{ByteKernel, GROUP, HEIGHT, Packed, Rounded, RoundedQueries, Word};
use crate::rows::dot;
use crate::{Matrix, Rows};

/// A slot that holds no row.
pub const EMPTY: u32 = u32::MAX;

enum Store {
    Floats(Matrix),
    Bytes { kernel: &'static dyn ByteKernel, lines: Vec<Packed>, steps: Vec<f32> },
}

fn byte_kernel() -> Option<&'static dyn ByteKernel> {
    #[cfg(target_arch = "x86_64")]
    return super::vnni::Vnni::detect().or_else(super::avx2::Avx2::detect);
    #[cfg(not(target_arch = "x86_64"))]
    None
}

/// Rows in the order and form in which they are scored.
pub struct Estimator {
    /// The row in each slot, in whole groups.
    pub slots: Vec<u32>,
    store: Store,
    biases: Vec<f32>,
    frame: Scaling,
    longest: f32,
    largest_error: f32,
}

struct Scaling {
    centre: Vec<f32>,
    scale: f32,
}

impl Scaling {
    /// Also says whether rounding to bytes suits the rows: it does not if a few columns or rows dwarf the rest.
    fn fit(rows: Rows) -> (Self, bool) {
        let sample = || rows.iter().step_by(rows.len().div_ceil(256).max(1));
        let count = sample().len().max(1) as f64;
        let mut moments = vec![(0.0, 0.0); rows.width()];
        for row in sample() {
            moments.iter_mut().zip(row).for_each(|(moment, &value)| moment.0 += f64::from(value) / count);
        }
        for row in sample() {
            for (moment, &value) in moments.iter_mut().zip(row) {
                moment.1 += (f64::from(value) - moment.0).powi(2) / count;
            }
        }
        let total: f64 = moments.iter().map(|moment| moment.1).sum();
        let even = moments.iter().all(|moment| moment.1 * 8.0 < total);
        let scale = Some(total.sqrt().recip() as f32).filter(|scale| scale.is_normal()).unwrap_or(1.0);
        (Self { centre: moments.iter().map(|moment| moment.0 as f32).collect(), scale }, even)
    }

    /// Returns the squared length.
    #[inline(always)]
    fn place(&self, row: &[f32], placed: &mut [f32]) -> f32 {
        for ((placed, value), centre) in placed.iter_mut().zip(row).zip(&self.centre) {
            *placed = (value - centre) * self.scale;
        }
        dot(placed, placed)
    }
}

/// Queries in the form in which they are scored.
pub struct Queries {
    floats: Matrix,
    words: Vec<Word>,
    rounded: Vec<Rounded>,
    squared_lengths: Vec<f32>,
}

impl Estimator {
    pub fn new(rows: Rows, slots: Vec<u32>) -> Self {
        let (frame, even) = Scaling::fit(rows);
        let biases = vec![f32::NEG_INFINITY; slots.len()];
        let store = Store::Floats(Matrix::zeros(0, rows.width()));
        let mut estimator = Self { slots, store, biases, frame, longest: 0.0, largest_error: 0.0 };
        if !(even && estimator.store_bytes(rows)) {
            estimator.store_floats(rows);
        }
        estimator
    }

    fn store_floats(&mut self, rows: Rows) {
        let mut floats = Matrix::zeros(self.slots.len(), rows.width());
        let filled = floats.par_iter_mut().zip(&mut self.biases).zip(&self.slots).with_min_len(256);
        let squares = filled.filter(|(_, row)| **row != EMPTY).map(|((placed, bias), &row)| {
            let squared = self.frame.place(rows.row(row as usize), placed);
            *bias = -squared / 2.0;
            squared
        });
        (self.longest, self.largest_error) = (squares.reduce(|| 0.0, f32::max).sqrt(), 0.0);
        self.store = Store::Floats(floats);
    }

    fn store_bytes(&mut self, rows: Rows) -> bool {
        // Wider rows could overflow the 32-bit sums.
        let Some(kernel) = byte_kernel().filter(|_| rows.width() <= 32_768) else { return false };
        let (depth, size) = kernel.sizes(rows.width());
        let mut lines = vec![Packed([128; 64]); self.slots.len() / GROUP * size];
        let mut steps = vec![0.0; self.slots.len()];
        let groups = lines.par_chunks_mut(size).zip(steps.par_chunks_mut(GROUP));
        let groups = groups.zip(self.biases.par_chunks_mut(GROUP)).zip(self.slots.par_chunks(GROUP));
        let extremes = groups.with_min_len(16).map(|(((lines, steps), biases), slots)| {
            let (mut placed, mut words) = (vec![0.0; rows.width()], vec![[0; 4]; depth]);
            let mut extremes = (0.0f32, 0.0f32);
            for (slot, &row) in slots.iter().enumerate().filter(|(_, row)| **row != EMPTY) {
                let squared = self.frame.place(rows.row(row as usize), &mut placed);
                let rounded = kernel.round(&placed, &mut words);
                kernel.store(&words, slot, lines);
                (steps[slot], biases[slot]) = (rounded.step, -squared / 2.0);
                extremes = (extremes.0.max(squared.sqrt()), extremes.1.max(rounded.error));
            }
            extremes
        });
        (self.longest, self.largest_error) =
            extremes.reduce(|| (0.0, 0.0), |a, b| (a.0.max(b.0), a.1.max(b.1)));
        self.store = Store::Bytes { kernel, lines, steps };
        self.longest < 4.0
    }

    /// How many queries [`Self::score`] takes at once.
    pub fn height(&self) -> usize {
        match self.store {
            Store::Floats(_) => 64,
            Store::Bytes { .. } => HEIGHT,
        }
    }

    #[inline(always)]
    pub fn prepare(&self, queries: Rows, which: &[u32]) -> Queries {
        let mut floats = Matrix::zeros(0, queries.width());
        let mut placed = vec![0.0; queries.width()];
        let (mut words, mut rounded) = (Vec::new(), vec![Rounded::default(); which.len()]);
        let mut squared_lengths = Vec::with_capacity(which.len());
        for (&query, rounded) in which.iter().zip(&mut rounded) {
            squared_lengths.push(self.frame.place(queries.row(query as usize), &mut placed));
            match self.store {
                Store::Floats(_) => floats.push(&placed),
                Store::Bytes { kernel, .. } => {
                    let start = words.len();
                    words.resize(start + kernel.sizes(placed.len()).0, [0; 4]);
                    *rounded = kernel.round(&placed, &mut words[start..]);
                }
            }
        }
        Queries { floats, words, rounded, squared_lengths }
    }

    /// Fills one row of `tile`, as long as `slots`, for each of `which`. Empty slots score minus infinity.
    pub fn score(&self, queries: &Queries, which: &[usize], slots: Range<usize>, tile: &mut [f32]) {
        let biases = &self.biases[slots.clone()];
        match &self.store {
            Store::Floats(floats) => {
                let tile = &mut tile[..which.len() * slots.len()];
                tile.chunks_exact_mut(slots.len()).for_each(|scores| scores.copy_from_slice(biases));
                let scores = MatMut::from_column_major_slice_mut(tile, slots.len(), which.len());
                let chosen = queries.floats.view().select(which.iter().copied());
                let rows = floats.view().slice(slots).as_faer();
                matmul(scores, Accum::Add, rows, chosen.view().as_faer().transpose(), 1.0, Par::Seq);
            }
            Store::Bytes { kernel, lines, steps } => {
                let (depth, size) = kernel.sizes(self.frame.centre.len());
                let count = which.len();
                let which: [usize; HEIGHT] = std::array::from_fn(|at| which[at.min(count - 1)]);
                let chosen = RoundedQueries {
                    words: which.map(|query| &queries.words[query * depth..][..depth]),
                    rounded: which.map(|query| queries.rounded[query]),
                    count,
                };
                let lines = &lines[slots.start / GROUP * size..slots.end / GROUP * size];
                kernel.score(&chosen, lines, &steps[slots], biases, tile);
            }
        }
    }

    /// No estimate for this query is further than this from the true score.
    #[inline(always)]
    pub fn error(&self, queries: &Queries, query: usize) -> f32 {
        let (length, own) = (queries.squared_lengths[query].sqrt(), queries.rounded[query].error);
        let arithmetic =
            f32::EPSILON * (8.0 + (self.frame.centre.len() as f32).sqrt()) * (length + self.longest).powi(2);
        own * self.longest + (length + own) * self.largest_error + arithmetic
    }

    /// The true score of a row at this squared distance.
    #[inline(always)]
    pub fn score_at(&self, queries: &Queries, query: usize, squared_distance: f32) -> f32 {
        (queries.squared_lengths[query] - squared_distance * self.frame.scale * self.frame.scale) / 2.0
    }

    /// Appends the positions of the scores that reach `floor`.
    #[inline(always)]
    pub fn reaching(&self, scores: &[f32], floor: f32, positions: &mut Vec<u32>) {
        if let Store::Bytes { kernel, .. } = self.store {
            return kernel.reaching(scores, floor, positions);
        }
        for (group, scores) in scores.as_chunks::<GROUP>().0.iter().enumerate() {
            if scores.iter().fold(false, |any, &score| any | (score >= floor)) {
                positions.extend(
                    (0..GROUP).filter(|&at| scores[at] >= floor).map(|at| (group * GROUP + at) as u32),
                );
            }
        }
    }
}

/// Appends `rows` to `slots`, fills up the last group, and returns where they lie.
pub fn lay_out(slots: &mut Vec<u32>, rows: impl IntoIterator<Item = u32>) -> Range<usize> {
    let start = slots.len();
    slots.extend(rows);
    slots.resize(slots.len().next_multiple_of(GROUP), EMPTY);
    start..slots.len()
}
