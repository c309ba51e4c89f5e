//! The parameters of label spreading.

use crate::neighbours::Search;
use crate::{Error, Result};

/// Where the weights between rows come from. Several views add their weights up.
#[derive(Clone, Copy, Debug)]
pub enum Kernel<'a> {
    /// 1 between two rows that are among each other's `k` nearest, and a half if only one is. They lie within `band`
    /// (a share of the rows) if that is set.
    Nearest { k: usize, band: Option<f64>, search: Search },
    /// `exp(-gamma d²)` between all rows.
    Rbf { gamma: f64 },
    /// A square matrix, row by row.
    Dense(&'a [f64]),
    /// The `(row, column, weight)` of a square matrix, which need not be symmetric.
    Sparse(&'a [(usize, usize, f64)]),
}

#[derive(Clone, Copy, Debug)]
pub struct Spreading<'a> {
    pub kernel: Kernel<'a>,
    /// How much of its neighbours' labels a row adopts. `None` is label propagation, which clamps given labels.
    pub alpha: Option<f64>,
    pub max_iterations: usize,
    /// The sum of all changes in one step at which to stop.
    pub tolerance: f64,
}

impl Spreading<'_> {
    pub(super) fn check(&self) -> Result<()> {
        let refuse = |name, rule, value: f64| Err(Error::parameter(name, rule, value));
        match (self.kernel, self.alpha) {
            (_, Some(alpha)) if !(alpha > 0.0 && alpha < 1.0) => {
                refuse("alpha", "above 0 and below 1", alpha)
            }
            (Kernel::Rbf { gamma }, _) if !(0.0..f64::INFINITY).contains(&gamma) => {
                refuse("gamma", "finite and at least 0", gamma)
            }
            (Kernel::Nearest { k: 0, .. }, _) => refuse("n_neighbors", "at least 1", 0.0),
            (Kernel::Nearest { band: Some(band), .. }, _) if !(band > 0.0 && band <= 2.0) => {
                refuse("band", "above 0 and at most 2", band)
            }
            _ if self.max_iterations == 0 => refuse("max_iter", "at least 1", 0.0),
            _ if self.tolerance.is_nan() || self.tolerance < 0.0 => {
                refuse("tol", "at least 0", self.tolerance)
            }
            _ => Ok(()),
        }
    }

    /// The factors of each row and each column that turn weights into one step, given their sums.
    ///
    /// Label spreading leaves out the diagonal and divides by the roots of the column sums.
    pub(super) fn factors(&self, row_sums: &[f64], column_sums: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let inverse = |sum: f64| if sum.is_normal() { sum.recip() } else { 1.0 };
        match self.alpha {
            Some(alpha) => {
                column_sums.iter().map(|sum| (alpha * inverse(sum.sqrt()), inverse(sum.sqrt()))).unzip()
            }
            None => row_sums.iter().map(|&sum| (inverse(sum), 1.0)).unzip(),
        }
    }
}

pub(super) fn check_weights(mut weights: impl Iterator<Item = f64>) -> Result<()> {
    let bad = weights.find(|weight| !(0.0..1e150).contains(weight));
    bad.map_or(Ok(()), |weight| {
        Err(Error::parameter("every weight of the graph", "finite and at least 0", weight))
    })
}
