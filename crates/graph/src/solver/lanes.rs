//! One cache line of columns, so that every column of a panel shares each sparse product.

use std::ops::{Add, Mul, Sub};

use rayon::prelude::*;

use crate::rows::prefetch;

/// Rows per task. It is fixed, so that sums do not depend on the number of threads.
const CHUNK: usize = 8192;
/// How many entries of a matrix ahead the rows that they refer to are fetched.
const AHEAD: usize = 32;

pub(crate) trait Lanes:
    Copy + Send + Sync + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    const COUNT: usize;
    fn splat(value: f64) -> Self;
    fn from_fn(value: impl FnMut(usize) -> f64) -> Self;
    fn get(&self, lane: usize) -> f64;
}

macro_rules! lanes {
    ($name:ident, $float:ty, $count:literal) => {
        #[derive(Clone, Copy)]
        #[repr(align(64))]
        pub(crate) struct $name([$float; $count]);

        impl Lanes for $name {
            const COUNT: usize = $count;

            #[inline(always)]
            fn splat(value: f64) -> Self {
                Self([value as $float; $count])
            }

            fn from_fn(mut value: impl FnMut(usize) -> f64) -> Self {
                Self(std::array::from_fn(|lane| value(lane) as $float))
            }

            fn get(&self, lane: usize) -> f64 {
                self.0[lane].into()
            }
        }

        lanes!($name, Add add +, Sub sub -, Mul mul *);
    };
    ($name:ident, $($operation:ident $method:ident $sign:tt),+) => {$(
        impl $operation for $name {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let mut result = self;
                for lane in 0..Self::COUNT {
                    result.0[lane] = self.0[lane] $sign other.0[lane];
                }
                result
            }
        }
    )+};
}

lanes!(Singles, f32, 16);
lanes!(Doubles, f64, 8);

/// Sums `step(row, cell)` over all rows, on every core and with the CPU's widest instructions.
///
/// `step` must be `#[inline(always)]` to gain from them.
pub(crate) fn sweep<Cell: Send, L: Lanes>(
    cells: &mut [Cell],
    step: impl Fn(usize, &mut Cell) -> L + Sync,
) -> L {
    let cpu = pulp::Arch::new();
    let chunk_sum =
        |(number, cells)| cpu.dispatch(LaneChunk { first_row: number * CHUNK, cells, step: &step });
    let sums: Vec<L> = cells.par_chunks_mut(CHUNK).enumerate().map(chunk_sum).collect();
    sums.into_iter().fold(L::splat(0.0), Add::add)
}

/// A closure in place of this would be called through a shim that lacks the wider instructions.
struct LaneChunk<'a, Cell, Step> {
    first_row: usize,
    cells: &'a mut [Cell],
    step: &'a Step,
}

impl<Cell, L: Lanes, Step: Fn(usize, &mut Cell) -> L> pulp::WithSimd for LaneChunk<'_, Cell, Step> {
    type Output = L;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> L {
        let mut sum = L::splat(0.0);
        for (at, cell) in self.cells.iter_mut().enumerate() {
            sum = sum + (*self.step)(self.first_row + at, cell);
        }
        sum
    }
}

/// Row `row` of `matrix * source`.
#[inline(always)]
pub(crate) fn gather<L: Lanes>(matrix: &crate::Sparse, row: usize, source: &[L]) -> L {
    let (mut sum, (starts, columns, _)) = (L::splat(0.0), matrix.parts());
    for (at, (column, weight)) in (starts[row] + AHEAD..).zip(matrix.row(row)) {
        // Rows are read in no order, and most are not in the cache.
        if let Some(&later) = columns.get(at) {
            prefetch(&source[..1], later as usize * size_of::<L>());
        }
        sum = sum + L::splat(weight) * source[column];
    }
    sum
}
