//! Weights between all rows.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

use super::iterate::{LANES, Line, Run, total, zeros};
use super::settings::Spreading;
use crate::{Labels, Result, Rows, interrupt};

/// Weights below `exp(-700)` would be subnormal, which is slow and imprecise.
const MAX_EXPONENT: f64 = 700.0;

/// `exp(-gamma d²)` from each of `left` to each of `right`, summed over the views, column by column.
pub fn rbf(left: &[Rows], right: &[Rows], gamma: f64) -> Result<Vec<f64>> {
    let count = |views: &[Rows]| views.first().map_or(0, |view| view.len());
    let mut cells = zeros(count(left) * count(right));
    let mut weights = MatMut::from_column_major_slice_mut(&mut cells, count(left), count(right));
    for (left, right) in left.iter().zip(right) {
        left.check_finite().and(right.check_finite())?;
        // Measuring from one of the rows keeps an offset in the features from costing precision.
        let widen = |rows: Rows| {
            Mat::from_fn(rows.len(), rows.width(), |row, at| {
                f64::from(rows.row(row)[at]) - f64::from(right.row(0)[at])
            })
        };
        let (left, right) = (widen(*left), widen(*right));
        let squares = |rows: &Mat<f64>| Vec::from_iter(rows.row_iter().map(|row| row.squared_norm_l2()));
        let (left_squares, right_squares) = (squares(&left), squares(&right));
        weights.as_mut().par_col_chunks_mut(64).enumerate().try_for_each(|(block, weights)| {
            let mut products = Mat::zeros(weights.nrows(), weights.ncols());
            matmul(
                &mut products,
                Accum::Replace,
                &left,
                right.subrows(64 * block, weights.ncols()).transpose(),
                2.0,
                Par::Seq,
            );
            for (at, weights) in weights.col_iter_mut().enumerate() {
                for ((weight, product), square) in
                    weights.iter_mut().zip(products.col_as_slice(at)).zip(&left_squares)
                {
                    let exponent = gamma * (square + right_squares[64 * block + at] - product).max(0.0);
                    *weight += if exponent < MAX_EXPONENT { (-exponent).exp() } else { 0.0 };
                }
            }
            interrupt::check()
        })?;
    }
    Ok(cells)
}

/// `cells` holds the matrix row by row.
pub fn run(spreading: &Spreading, mut cells: Vec<f64>, labels: &Labels) -> Result<Run> {
    let rows = labels.given.len();
    // Transposed: faer runs along columns.
    let mut weights = MatMut::from_column_major_slice_mut(&mut cells, rows, rows);
    if spreading.alpha.is_some() {
        weights.as_mut().diagonal_mut().fill(0.0);
    }
    let ones = Mat::<f64>::ones(rows, 1);
    let (row_sums, column_sums) = (weights.as_ref().transpose() * &ones, weights.as_ref() * &ones);
    let (of_rows, of_columns) = spreading.factors(row_sums.col_as_slice(0), column_sums.col_as_slice(0));
    weights.as_mut().par_col_iter_mut().zip(&of_rows).for_each(|(row, of_row)| {
        row.iter_mut()
            .zip(&of_columns)
            .for_each(|(weight, of_column)| *weight = *weight * of_row * of_column);
    });
    let classes = labels.classes.max(1);
    let width = classes.div_ceil(LANES);
    let step = |old: &[Line<f64>], new: &mut [Line<f64>]| {
        let from = MatRef::from_row_major_slice(old.as_flattened(), rows, width * LANES).subcols(0, classes);
        let to = MatMut::from_row_major_slice_mut(new.as_flattened_mut(), rows, width * LANES)
            .subcols_mut(0, classes);
        matmul(to, Accum::Replace, weights.as_ref().transpose(), from, 1.0, Par::rayon(0));
        let mut change = [0.0; LANES];
        for ((old, new), &given) in old.chunks(width).zip(new.chunks_mut(width)).zip(labels.given) {
            spreading.clamp(given, old, new, &mut change);
        }
        total(&[change])
    };
    spreading.iterate(labels, &Vec::from_iter(0..rows as u32), step)
}
