//! The iteration that dense and sparse weights share.

use std::ops::{Add, Mul, Sub};

use bytemuck::Pod;
use rayon::prelude::*;

use super::settings::Spreading;
use crate::{Labels, Matrix, Result, interrupt};

/// Scores are padded to whole lines of this many classes.
pub const LANES: usize = 16;
pub type Line<T> = [T; LANES];

pub trait Float:
    Pod + Send + Sync + Into<f64> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    /// The score of a given label. Scores far from every label are many powers of ten smaller.
    const ONE: f64;
    fn of(value: f64) -> Self;
    fn abs(self) -> Self;
}

impl Float for f32 {
    const ONE: f64 = (1u128 << 90) as f64;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn abs(self) -> Self {
        f32::abs(self)
    }
}

impl Float for f64 {
    const ONE: f64 = 1.0;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn abs(self) -> Self {
        f64::abs(self)
    }
}

pub struct Run {
    pub scores: Matrix,
    pub iterations: usize,
    pub converged: bool,
}

#[inline(always)]
pub fn total<T: Float>(lines: &[Line<T>]) -> f64 {
    let mut sums = [T::zeroed(); LANES];
    for line in lines {
        for lane in 0..LANES {
            sums[lane] = sums[lane] + line[lane];
        }
    }
    for width in [8, 4, 2, 1] {
        for lane in 0..width {
            sums[lane] = sums[lane] + sums[lane + width];
        }
    }
    sums[0].into()
}

/// Written on every core. The system's own zeros would cost a second fault for each page that is first read.
pub fn zeros<T: Float>(count: usize) -> Vec<T> {
    rayon::iter::repeat_n(std::hint::black_box(T::zeroed()), count).with_min_len(1 << 18).collect()
}

/// Zeroed lines that start on a cache line, so that no load spans two.
struct Aligned<T>(Vec<T>);

impl<T: Float> Aligned<T> {
    fn new(lines: usize) -> Self {
        Self(zeros((lines + 1) * LANES))
    }

    fn lines(&mut self) -> &mut [Line<T>] {
        let (start, length) = (self.0.as_ptr().align_offset(64).min(LANES), self.0.len() - LANES);
        self.0[start..][..length].as_chunks_mut().0
    }
}

impl Spreading<'_> {
    /// Brings the given label back into one row's new scores, and adds how far they moved to `change`.
    #[inline(always)]
    pub(super) fn clamp<T: Float>(
        &self,
        given: Option<usize>,
        old: &[Line<T>],
        new: &mut [Line<T>],
        change: &mut Line<T>,
    ) {
        match (self.alpha, given) {
            (Some(_), None) => {}
            (Some(alpha), Some(class)) => {
                let score = &mut new.as_flattened_mut()[class];
                *score = *score + T::of((1.0 - alpha) * T::ONE);
            }
            (None, Some(_)) => new.copy_from_slice(old),
            (None, None) => {
                let sum = total(new);
                let scale = T::of(if sum > 1e-300 * T::ONE { (T::ONE / sum).min(1e300) } else { 0.0 });
                new.as_flattened_mut().iter_mut().for_each(|score| *score = *score * scale);
            }
        }
        for (old, new) in old.iter().zip(new) {
            let (old, new) = (*old, *new);
            for lane in 0..LANES {
                change[lane] = change[lane] + (new[lane] - old[lane]).abs();
            }
        }
    }

    /// Repeats `step`, which fills new scores from old and returns their change. Row `i` lies at `places[i]`.
    pub(super) fn iterate<T: Float>(
        &self,
        labels: &Labels,
        places: &[u32],
        step: impl Fn(&[Line<T>], &mut [Line<T>]) -> f64,
    ) -> Result<Run> {
        let classes = labels.classes.max(1);
        let width = classes.div_ceil(LANES);
        let (mut first, mut second) =
            (Aligned::new(places.len() * width), Aligned::new(places.len() * width));
        let (mut old, mut new) = (first.lines(), second.lines());
        let mut change = 0.0;
        for (row, class) in labels.labelled() {
            old[places[row] as usize * width + class / LANES][class % LANES] = T::of(T::ONE);
            change += 1.0;
        }
        let mut iterations = 0;
        while iterations < self.max_iterations && change >= self.tolerance {
            interrupt::check()?;
            change = step(old, new) / T::ONE;
            std::mem::swap(&mut old, &mut new);
            iterations += 1;
        }
        let mut scores = Matrix::zeros(places.len(), classes);
        scores.par_iter_mut().zip(places).with_min_len(1024).for_each(|(shares, &place)| {
            let lines = &old[place as usize * width..][..width];
            let sum = total(lines);
            if sum.is_normal() {
                let scale = sum.recip();
                shares
                    .iter_mut()
                    .zip(lines.as_flattened())
                    .for_each(|(share, &score)| *share = (score.into() * scale) as f32);
            }
        });
        Ok(Run { scores, iterations, converged: iterations < self.max_iterations })
    }
}
