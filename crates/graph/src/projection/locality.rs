//! Projections that need no labels: LPP, NPE, OLPP and PCLPP.

use faer::Mat;

use super::linear::unit_columns;
use super::{golpp, scatter};
use crate::eigen::{self, Eigen, End, trace, with_ridge};
use crate::links::Constraints;
use crate::similarity::{self, Scope, Signs};
use crate::{Algorithm, Method, Result, Rows, Sparse, interrupt};

pub(super) fn fit(method: &Method, x: Rows, constraints: &Constraints) -> Result<Eigen> {
    let values = &method.values;
    if method.algorithm() == Algorithm::Golpp {
        return golpp::fit(x, values);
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
