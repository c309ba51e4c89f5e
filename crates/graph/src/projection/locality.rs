//! Projections that need no labels: LPP, NPE, OLPP, PCLPP and GoLPP.

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::linear::unit_columns;
use super::{narrow, scatter, widen};
use crate::eigen::{self, Eigen, End, symmetric_product, trace, with_ridge};
use crate::links::Constraints;
use crate::method::parameters::Parameters;
use crate::similarity::{self, Scope, Signs};
use crate::{Algorithm, Error, Method, Result, Rows, Sparse, interrupt};

/// GoLPP compares every row with every other.
const MAX_GOLPP_ROWS: usize = 30_000;
/// Rows of GoLPP's dense graph that exist at one time.
const GOLPP_BLOCK: usize = 256;

pub(super) fn fit(method: &Method, x: Rows, constraints: &Constraints) -> Result<Eigen> {
    let values = &method.values;
    if method.algorithm() == Algorithm::Golpp {
        return golpp(x, values);
    }
    let near = similarity::distances(x, values.projection_k, Scope::All(values.search))?;
    let (left, right) = match method.algorithm() {
        Algorithm::Npe => npe(x, &similarity::reconstruction(x, &near, Signs::Free)?),
        Algorithm::Pclpp => pclpp(x, &similarity::heat(&near, 1.0), constraints),
        _ => lpp(x, &similarity::heat(&near, 1.0)),
    };
    let ridge = 1e-3 * trace(left.as_ref()) / left.nrows() as f64;
    let left = with_ridge(left, ridge);
    match method.algorithm() {
        Algorithm::Olpp => {
            // What is left after many deflations may be smaller than the rounding of the whole.
            let floor = 1e-12 * trace(right.as_ref());
            orthogonal(left, with_ridge(right, floor), values.dimensions)
        }
        _ => eigen::solve(left.as_ref(), Some(right.as_ref()), End::Lowest, values.dimensions),
    }
}

fn lpp(x: Rows, graph: &Sparse) -> (Mat<f64>, Mat<f64>) {
    let degrees = graph.degrees();
    (scatter::of_laplacian(x, graph), scatter::of_diagonal(x, |row| degrees[row]))
}

fn npe(x: Rows, reconstruction: &Sparse) -> (Mat<f64>, Mat<f64>) {
    (scatter::of_residuals(x, reconstruction), scatter::of_diagonal(x, |_| 1.0))
}

/// LPP on the graph overwritten by +1 on must-links and -1 on cannot-links.
fn pclpp(x: Rows, graph: &Sparse, Constraints { must, cannot, .. }: &Constraints) -> (Mat<f64>, Mat<f64>) {
    let (left, right) = lpp(x, &graph.filter(|a, b| !must.contains(a, b) && !cannot.contains(a, b)));
    let link_counts: Vec<f64> = must.degrees().iter().zip(cannot.degrees()).map(|(a, b)| a + b).collect();
    (
        left + scatter::of_links(x, must) - scatter::of_links(x, cannot),
        right + scatter::of_diagonal(x, |row| link_counts[row]),
    )
}

/// Takes the lowest eigenvector, then repeats among the directions orthogonal to it.
fn orthogonal(mut left: Mat<f64>, mut right: Mat<f64>, dimensions: usize) -> Result<Eigen> {
    let size = left.nrows();
    let mut found = Eigen { values: Vec::new(), vectors: Mat::zeros(size, dimensions.min(size)) };
    let mut basis = Mat::<f64>::identity(size, size);
    for at in 0..dimensions.min(size) {
        interrupt::check()?;
        let lowest = eigen::solve(left.as_ref(), Some(right.as_ref()), End::Lowest, 1)?;
        found.values.push(lowest.values[0]);
        found.vectors.col_mut(at).copy_from(&basis * lowest.vectors.col(0));
        let rotation = lowest.vectors.qr().compute_Q();
        let rest = rotation.subcols(1, size - at - 1);
        (left, right, basis) =
            (rest.transpose() * left * rest, rest.transpose() * right * rest, basis * rest);
    }
    found.vectors = unit_columns(found.vectors);
    eigen::fix_signs(&mut found.vectors);
    Ok(found)
}

/// Alternates between a soft graph on the projected rows and LPP on that graph.
fn golpp(rows: Rows, values: &Parameters) -> Result<Eigen> {
    if rows.len() > MAX_GOLPP_ROWS {
        return Err(Error::TooManyRows { what: "golpp", limit: MAX_GOLPP_ROWS, rows: rows.len() });
    }
    let x = widen(rows);
    let x = x.as_ref();
    let spread = symmetric_product(x, x);
    let round = |projected: Mat<f64>| {
        let near =
            similarity::distances(narrow(&projected).view(), values.projection_k, Scope::All(values.search))?;
        let width = values.bandwidth * similarity::mean_of(&near, |squared| squared);
        let (degrees, across) = soft_graph(x, &projected, width.max(f64::MIN_POSITIVE))?;
        let left = scatter::of_diagonal(rows, |row| degrees[row]) - across;
        eigen::solve(left.as_ref(), Some(spread.as_ref()), End::Lowest, values.dimensions)
    };
    (1..values.rounds).try_fold(round(x.to_owned())?, |map, _| round(x * &map.vectors))
}

/// The degrees of `sym(S)`, and `X' sym(S) X`. Row `i` of `S` is the softmax of `-|z_i - z_j|² / width`, `j != i`.
fn soft_graph(x: MatRef<f64>, z: &Mat<f64>, width: f64) -> Result<(Vec<f64>, Mat<f64>)> {
    let rows = x.nrows();
    let lengths: Vec<f64> = z.row_iter().map(|row| row.squared_norm_l2()).collect();
    let mut degrees = vec![0.5; rows];
    let mut across = Mat::<f64>::zeros(x.ncols(), x.ncols());
    for start in (0..rows).step_by(GOLPP_BLOCK) {
        interrupt::check()?;
        let height = GOLPP_BLOCK.min(rows - start);
        // Column `at` becomes row `start + at` of S.
        let mut shares = z * z.subrows(start, height).transpose();
        shares.par_col_iter_mut().enumerate().for_each(|(at, mut column)| {
            column.as_mut().iter_mut().zip(&lengths).for_each(|(cell, length)| *cell = 2.0 * *cell - length);
            column[start + at] = f64::MIN;
            let nearest = column.max().unwrap_or(0.0);
            // Cutting the far tail keeps subnormal numbers out of the products below.
            let share = |exponent: f64| if exponent > -50.0 { exponent.exp() } else { 0.0 };
            column.as_mut().iter_mut().for_each(|cell| *cell = share((*cell - nearest) / width));
            let sum = column.sum();
            column.iter_mut().for_each(|cell| *cell /= sum);
        });
        for column in shares.col_iter() {
            degrees.iter_mut().zip(column.iter()).for_each(|(degree, share)| *degree += share / 2.0);
        }
        across += x.subrows(start, height).transpose() * (shares.transpose() * x);
    }
    Ok((degrees, (&across + across.transpose()) * 0.5))
}
