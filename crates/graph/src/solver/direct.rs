//! Direct solves, as the paper times them. They exist to be compared with the iteration.

use faer::Mat;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};

use super::System;
use crate::{Error, Matrix, Result, interrupt};

/// The most rows times band width: a dense matrix of 15,000 rows.
const MAX_CELLS: usize = 15_000 * 15_000;
/// Narrower blocks would leave the dense kernels idle.
const MIN_BLOCK: usize = 64;

impl System {
    /// Solves by a Cholesky factorisation of the whole matrix.
    pub fn solve_dense(&self, columns: &mut Matrix) -> Result<()> {
        self.solve_blocks(columns, self.size())
    }

    /// Solves by a Cholesky factorisation of the narrowest band that holds every edge and link.
    pub fn solve_band(&self, columns: &mut Matrix) -> Result<()> {
        let widths =
            (0..self.size()).flat_map(|row| self.row(row).map(move |(column, _)| row.abs_diff(column)));
        self.solve_blocks(columns, widths.fold(MIN_BLOCK, usize::max).min(self.size()))
    }

    /// The entries of a row of `H`. Repeats add up.
    fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + '_ {
        let linked = (self.links.iter()).flat_map(move |(factor, operator)| {
            operator.links.partners(row).map(move |other| (other, -factor))
        });
        let joined = self.weights.row(row).map(|(column, weight)| (column, -weight));
        joined.chain(linked).chain([(row, self.diagonal[row])])
    }

    /// A band of `width` is block tridiagonal in blocks of that width.
    fn solve_blocks(&self, columns: &mut Matrix, width: usize) -> Result<()> {
        let rows = self.size();
        if self.links.iter().any(|(_, operator)| operator.diffusion.is_some()) {
            return Err(Error::parameter("solver", "iterative when alpha is above 0", "a direct one"));
        }
        if rows * width > MAX_CELLS {
            let limit = (MAX_CELLS / width).max(MAX_CELLS.isqrt());
            return Err(Error::TooManyRows { what: "a direct solve of this width", limit, rows });
        }
        let mut solution = Mat::from_fn(rows, columns.width(), |row, at| f64::from(columns.row(row)[at]));
        // For each block: its Cholesky factor, and the transposed factor block to the left of it.
        let mut factors: Vec<(Mat<f64>, Mat<f64>)> = Vec::new();
        for start in (0..rows).step_by(width) {
            interrupt::check()?;
            let (height, before) = (width.min(rows - start), width.min(start));
            let (mut block, mut coupling) = (Mat::zeros(height, height), Mat::zeros(before, height));
            for row in 0..height {
                for (column, value) in self.row(start + row).filter(|entry| entry.0 < start + height) {
                    match column.checked_sub(start) {
                        Some(column) => block[(column, row)] += value,
                        None => coupling[(column + before - start, row)] += value,
                    }
                }
            }
            if let Some((previous, _)) = factors.last() {
                previous.solve_lower_triangular_in_place(coupling.as_mut());
                block -= crate::eigen::symmetric_product(coupling.as_ref(), coupling.as_ref());
                let known = coupling.transpose() * solution.subrows(start - before, before);
                let mut part = solution.subrows_mut(start, height);
                part -= known;
            }
            let indefinite = |_| Error::Numerical("the system is not positive definite".into());
            // In place, since a dense block may take gigabytes. Only the lower triangle is read afterwards.
            let (mut factor, threads) = (block, faer::get_global_parallelism());
            let mut scratch =
                MemBuffer::new(cholesky_in_place_scratch::<f64>(height, threads, Default::default()));
            cholesky_in_place(
                factor.as_mut(),
                Default::default(),
                threads,
                MemStack::new(&mut scratch),
                Default::default(),
            )
            .map_err(indefinite)?;
            factor.solve_lower_triangular_in_place(solution.subrows_mut(start, height));
            factors.push((factor, coupling));
        }
        for (number, (factor, coupling)) in factors.iter().enumerate().rev() {
            let (above, below) = solution.split_at_row_mut(number * width);
            let mut part = below.subrows_mut(0, factor.nrows());
            factor.transpose().solve_upper_triangular_in_place(part.as_mut());
            let mut earlier = above.subrows_mut(number * width - coupling.nrows(), coupling.nrows());
            earlier -= coupling * part;
        }
        *columns = Matrix::from_fn(rows, columns.width(), |row, at| solution[(row, at)] as f32);
        Ok(())
    }
}
