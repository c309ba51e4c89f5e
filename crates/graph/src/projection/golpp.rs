//! Graph-optimised LPP, which alternates between a soft graph on the projected rows and LPP on that graph.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use rayon::prelude::*;

use super::embedded::project;
use super::scatter;
use crate::eigen::{self, Eigen, End};
use crate::method::parameters::Parameters;
use crate::rows::{dot, vectorised};
use crate::similarity::{self, Scope};
use crate::{Error, Matrix, Result, Rows, interrupt};

/// Every row is compared with every other.
const MAX_ROWS: usize = 30_000;
/// Rows of the dense graph that one thread holds at a time.
const BLOCK: usize = 96;
/// The work is cut into a fixed number of parts, so that sums do not depend on the number of threads.
const PARTS: usize = 16;
/// A share below `exp` of this, relative to its row's largest, counts as 0.
const LEAST_EXPONENT: f32 = -25.0;

pub(super) fn fit(x: Rows, values: &Parameters) -> Result<Eigen> {
    if x.len() > MAX_ROWS {
        return Err(Error::TooManyRows { what: "golpp", limit: MAX_ROWS, rows: x.len() });
    }
    let spread = scatter::of_diagonal(x, |_| 1.0);
    let round = |z: Rows| {
        let near = similarity::distances(z, values.projection_k, Scope::All(values.search))?;
        let width = values.bandwidth * similarity::mean_of(&near, |squared| squared);
        let left = soft_laplacian_form(x, z, (width as f32).max(f32::MIN_POSITIVE))?;
        eigen::solve(left.as_ref(), Some(spread.as_ref()), End::Lowest, values.dimensions)
    };
    (1..values.rounds).try_fold(round(x)?, |map, _| round(project(x, &map).view()))
}

/// `X' Lap(sym(S)) X`, where row `i` of `S` is the softmax of `-|z_i - z_j|² / width` over `j != i`.
fn soft_laplacian_form(x: Rows, z: Rows, width: f32) -> Result<Mat<f64>> {
    let lengths: Vec<f32> = z.iter().map(|row| dot(row, row)).collect();
    let part = x.len().div_ceil(PARTS).next_multiple_of(BLOCK);
    let mut averages = Matrix::zeros(x.len(), x.width());
    let parts = averages.as_faer_mut().par_row_chunks_mut(part).enumerate().map(|(number, mut averages)| {
        let (mut received, mut shares) = (vec![0.0; x.len()], Matrix::zeros(BLOCK, x.len()));
        for offset in (0..averages.nrows()).step_by(BLOCK) {
            interrupt::check()?;
            let (start, height) = (number * part + offset, BLOCK.min(averages.nrows() - offset));
            let (own, products) =
                (z.slice(start..start + height), shares.as_faer_mut().subrows_mut(0, height));
            matmul(products, Accum::Replace, own.as_faer(), z.as_faer().transpose(), 2.0, Par::Seq);
            for (row, shares) in (start..start + height).zip(shares.iter_mut()) {
                vectorised(
                    #[inline(always)]
                    || share_out(shares, row, &lengths, width, &mut received),
                );
            }
            let (shares, averages) =
                (shares.view().slice(0..height), averages.as_mut().subrows_mut(offset, height));
            matmul(averages, Accum::Replace, shares.as_faer(), x.as_faer(), 1.0, Par::Seq);
        }
        Ok(received)
    });
    let received = parts.collect::<Result<Vec<Vec<f64>>>>()?;
    let degree = |row: usize| (1.0 + received.iter().map(|part| part[row]).sum::<f64>()) / 2.0;
    Ok(scatter::of_diagonal(x, degree) - scatter::of_pairs(x, averages.view()))
}

/// Turns twice the products of `row` with every row into its shares, and adds them to `received`.
#[inline(always)]
fn share_out(cells: &mut [f32], row: usize, lengths: &[f32], width: f32, received: &mut [f64]) {
    cells[row] = f32::MIN;
    // Integers that sort as the floats do, since their maximum vectorises.
    let ordered = |bits: i32| bits ^ ((bits >> 31) & i32::MAX);
    let mut top = i32::MIN;
    for (cell, length) in cells.iter_mut().zip(lengths) {
        *cell -= length;
        top = top.max(ordered(cell.to_bits() as i32));
    }
    let nearest = f32::from_bits(ordered(top) as u32);
    let (cut, mut near, mut count) = (nearest + LEAST_EXPONENT * width, vec![0; cells.len()], 0);
    for (other, &cell) in (0u32..).zip(cells.iter()) {
        near[count] = other;
        count += usize::from(cell >= cut);
    }
    let near = near[..count].iter().map(|&other| other as usize);
    let weights = Vec::from_iter(near.clone().map(|other| ((cells[other] - nearest) / width).exp()));
    let scale = weights.iter().map(|&weight| f64::from(weight)).sum::<f64>().recip() as f32;
    cells.fill(0.0);
    for (other, weight) in near.zip(weights) {
        cells[other] = scale * weight;
        received[other] += f64::from(cells[other]);
    }
}
