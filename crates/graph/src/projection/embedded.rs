//! Views after scaling and projection.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat};

use super::linear::Projection;
use crate::eigen::Eigen;
use crate::{Matrix, Rows};

/// The views as a method's graph sees them.
#[derive(Clone, Debug)]
pub(crate) struct Embedded {
    pub projections: Vec<Projection>,
    pub views: Vec<Matrix>,
    pub weights: Vec<f64>,
}

fn narrow(matrix: &Mat<f64>) -> Matrix {
    Matrix::from_fn(matrix.nrows(), matrix.ncols(), |row, column| matrix[(row, column)] as f32)
}

pub(super) fn project(rows: Rows, map: &Eigen) -> Matrix {
    let mut projected = Matrix::zeros(rows.len(), map.vectors.ncols());
    let (map, threads) = (narrow(&map.vectors), faer::get_global_parallelism());
    matmul(projected.as_faer_mut(), Accum::Replace, rows.as_faer(), map.view().as_faer(), 1.0, threads);
    projected
}

/// The views side by side, scaled so that squared distances add up by `weights`.
pub(crate) fn join(views: &[Matrix], weights: &[f64]) -> Matrix {
    let mut joined = Matrix::zeros(views[0].len(), views.iter().map(Matrix::width).sum());
    for (row, cells) in joined.iter_mut().enumerate() {
        let parts = views.iter().zip(weights).flat_map(|(view, weight)| {
            let factor = weight.sqrt() as f32;
            view.row(row).iter().map(move |value| value * factor)
        });
        cells.iter_mut().zip(parts).for_each(|(cell, value)| *cell = value);
    }
    joined
}
