//! The one eigensolver, and the dense products that feed it.

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Mat, MatRef, Side};

use crate::{Error, Result};

/// Eigenvalues, and their vectors as columns.
#[derive(Clone, Debug)]
pub struct Eigen {
    pub values: Vec<f64>,
    pub vectors: Mat<f64>,
}

/// Which end of the spectrum to return, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Lowest,
    Highest,
}

/// Up to `count` solutions of `left a = λ right a`, scaled so that `a' right a = 1`.
///
/// Both matrices are symmetric, and `right` is positive definite or, if `None`, the identity.
/// Each vector's entry of largest magnitude is positive.
pub fn solve(left: MatRef<f64>, right: Option<MatRef<f64>>, end: End, count: usize) -> Result<Eigen> {
    let size = left.nrows();
    let factor = right.map(cholesky).transpose()?;
    let mut reduced = left.to_owned();
    if let Some(factor) = &factor {
        factor.solve_lower_triangular_in_place(reduced.as_mut());
        factor.solve_lower_triangular_in_place(reduced.as_mut().transpose_mut());
    }
    let whole = reduced.self_adjoint_eigen(Side::Lower).map_err(|_| degenerate())?;
    let place = |rank: usize| if end == End::Lowest { rank } else { size - 1 - rank };
    let count = count.min(size);
    let mut vectors = Mat::from_fn(size, count, |row, rank| whole.U()[(row, place(rank))]);
    if let Some(factor) = &factor {
        factor.transpose().solve_upper_triangular_in_place(vectors.as_mut());
    }
    if !vectors.is_all_finite() {
        return Err(degenerate());
    }
    fix_signs(&mut vectors);
    Ok(Eigen { values: (0..count).map(|rank| whole.S()[place(rank)]).collect(), vectors })
}

/// Makes each column's entry of largest magnitude positive.
pub(crate) fn fix_signs(vectors: &mut Mat<f64>) {
    for column in vectors.col_iter_mut() {
        let largest =
            column.as_ref().iter().fold(0.0f64, |best, &x| if x.abs() > best.abs() { x } else { best });
        column.iter_mut().for_each(|x| *x *= largest.signum());
    }
}

/// The lower Cholesky factor. A matrix that is singular only by rounding gets a ridge of that size.
pub(crate) fn cholesky(matrix: MatRef<f64>) -> Result<Mat<f64>> {
    let factor = matrix.llt(Side::Lower).or_else(|_| {
        let ridge = 1e-10 * trace(matrix) / matrix.nrows() as f64;
        with_ridge(matrix.to_owned(), ridge).llt(Side::Lower)
    });
    Ok(factor.map_err(|_| degenerate())?.L().to_owned())
}

fn degenerate() -> Error {
    Error::Numerical("the features vary too little for a projection to be fitted".into())
}

pub(crate) fn trace(matrix: MatRef<f64>) -> f64 {
    matrix.diagonal().column_vector().sum()
}

/// `matrix + ridge I`.
pub(crate) fn with_ridge(mut matrix: Mat<f64>, ridge: f64) -> Mat<f64> {
    matrix.diagonal_mut().column_vector_mut().iter_mut().for_each(|x| *x += ridge);
    matrix
}

/// Adds `a' b`, which is known to be symmetric, to the lower triangle of `sum`.
pub(crate) fn add_lower_product(sum: &mut Mat<f64>, a: MatRef<f64>, b: MatRef<f64>) {
    let (lower, whole) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    let threads = faer::get_global_parallelism();
    triangular::matmul(sum, lower, Accum::Add, a.transpose(), whole, b, whole, 1.0, threads);
}

/// `a' b`, which is known to be symmetric.
pub(crate) fn symmetric_product(a: MatRef<f64>, b: MatRef<f64>) -> Mat<f64> {
    let mut lower = Mat::zeros(a.ncols(), a.ncols());
    add_lower_product(&mut lower, a, b);
    mirrored(&lower)
}

/// The symmetric matrix with this lower triangle.
pub(crate) fn mirrored(lower: &Mat<f64>) -> Mat<f64> {
    Mat::from_fn(lower.nrows(), lower.ncols(), |i, j| lower[(i.max(j), i.min(j))])
}

#[cfg(test)]
mod tests {
    use faer::mat;

    use super::*;

    #[test]
    fn solutions_satisfy_the_equation_and_its_scaling() {
        let left = mat![[2.0, -1.0, 0.5], [-1.0, 3.0, 0.0], [0.5, 0.0, -1.0]];
        let right = mat![[4.0, 1.0, 0.0], [1.0, 3.0, 1.0], [0.0, 1.0, 2.0]];
        let Eigen { values, vectors } = solve(left.as_ref(), Some(right.as_ref()), End::Lowest, 9).unwrap();
        assert!(values.is_sorted() && values.len() == 3);
        let scaled = Mat::from_fn(3, 3, |i, j| vectors[(i, j)] * values[j]);
        assert!((&left * &vectors - &right * scaled).norm_max() < 1e-12);
        assert!((vectors.transpose() * &right * &vectors - Mat::<f64>::identity(3, 3)).norm_max() < 1e-12);
        assert!(vectors.col_iter().all(|column| column.max() == Some(column.norm_max())));
        assert_eq!(solve(left.as_ref(), Some(right.as_ref()), End::Highest, 1).unwrap().values, [values[2]]);
    }

    #[test]
    fn an_indefinite_right_side_is_an_error() {
        let indefinite = mat![[1.0, 0.0], [0.0, -1.0]];
        assert!(solve(indefinite.as_ref(), Some(indefinite.as_ref()), End::Lowest, 1).is_err());
    }
}
