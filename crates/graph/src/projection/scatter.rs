//! Quadratic forms of the rows `X`, of which the eigenproblems are made.

use faer::{Mat, MatRef};

use crate::Sparse;
use crate::eigen::symmetric_product;
use crate::links::Links;

/// `diag(weights) X`.
fn weighted(x: MatRef<f64>, weights: &[f64]) -> Mat<f64> {
    Mat::from_fn(x.nrows(), x.ncols(), |row, column| weights[row] * x[(row, column)])
}

/// `X' diag(weights) X`.
pub(super) fn of_diagonal(x: MatRef<f64>, weights: &[f64]) -> Mat<f64> {
    symmetric_product(x, weighted(x, weights).as_ref())
}

/// `X' Lap(W) X`.
pub(super) fn of_laplacian(x: MatRef<f64>, graph: &Sparse) -> Mat<f64> {
    symmetric_product(x, (weighted(x, &graph.degrees()) - graph.times(x)).as_ref())
}

/// `X' Lap(C) X`.
pub(super) fn of_links(x: MatRef<f64>, links: &Links) -> Mat<f64> {
    if links.is_empty() {
        return Mat::zeros(x.ncols(), x.ncols());
    }
    symmetric_product(x, (weighted(x, &links.degrees()) - links.times(x)).as_ref())
}
