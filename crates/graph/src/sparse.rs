//! Square sparse matrices: the weights of a graph.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A square matrix in compressed rows, with each row's columns ascending and distinct.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sparse {
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl Sparse {
    /// The matrix with no entries.
    pub fn zeros(size: usize) -> Self {
        Self { starts: vec![0; size + 1], columns: Vec::new(), values: Vec::new() }
    }

    /// Builds row by row. Each row's columns must ascend.
    pub(crate) fn from_rows<Row: IntoIterator<Item = (usize, f64)>>(
        rows: impl IntoIterator<Item = Row>,
    ) -> Self {
        let mut matrix = Self::zeros(0);
        for row in rows {
            for (column, value) in row {
                matrix.columns.push(column as u32);
                matrix.values.push(value);
            }
            matrix.starts.push(matrix.columns.len());
        }
        matrix
    }

    /// Builds from `(row, column, value)` in any order, combining repeats with `merge`.
    ///
    /// Indices must be below `size`.
    pub(crate) fn from_entries(
        size: usize,
        entries: impl Iterator<Item = (usize, usize, f64)> + Clone,
        merge: impl Fn(f64, f64) -> f64,
    ) -> Self {
        let mut ends = vec![0; size + 1];
        entries.clone().for_each(|(row, ..)| ends[row + 1] += 1);
        for row in 0..size {
            ends[row + 1] += ends[row];
        }
        let mut cells = vec![(0u32, 0.0); ends[size]];
        entries.for_each(|(row, column, value)| {
            cells[ends[row]] = (column as u32, value);
            ends[row] += 1;
        });
        let mut matrix = Self::zeros(0);
        matrix.columns.reserve(cells.len());
        matrix.values.reserve(cells.len());
        let mut start = 0;
        for &end in &ends[..size] {
            let row = &mut cells[start..end];
            row.sort_unstable_by_key(|cell| cell.0);
            for repeats in row.chunk_by(|a, b| a.0 == b.0) {
                matrix.columns.push(repeats[0].0);
                matrix.values.push(repeats[1..].iter().fold(repeats[0].1, |all, cell| merge(all, cell.1)));
            }
            matrix.starts.push(matrix.columns.len());
            start = end;
        }
        matrix
    }

    /// A user's graph from `(a, b, weight)`. Edges have no direction; of repeats the heaviest holds.
    pub fn from_edges(size: usize, edges: impl Iterator<Item = (usize, usize, f64)> + Clone) -> Result<Self> {
        for (a, b, weight) in edges.clone() {
            if a.max(b) >= size {
                return Err(Error::NoSuchRow { what: "an edge", row: a.max(b), rows: size });
            }
            if !(weight.is_finite() && weight >= 0.0) {
                let rule = "a weight must be a finite number of at least 0";
                return Err(Error::Input(format!("the edge from {a} to {b} weighs {weight}, but {rule}")));
            }
        }
        Ok(Self::undirected(size, edges))
    }

    /// The symmetric matrix that joins two rows when either lists the other, with the larger weight.
    pub(crate) fn undirected(size: usize, edges: impl Iterator<Item = (usize, usize, f64)> + Clone) -> Self {
        let edges = edges.filter(|&(a, b, weight)| a != b && weight != 0.0);
        Self::from_entries(size, edges.clone().chain(edges.map(|(a, b, weight)| (b, a, weight))), f64::max)
    }

    /// The sum of `factor * matrix` over at least one term.
    pub fn weighted_sum(terms: &[(f64, &Sparse)]) -> Self {
        let used = terms.iter().filter(|term| term.0 != 0.0);
        let entries =
            used.flat_map(|&(factor, matrix)| matrix.entries().map(move |(a, b, w)| (a, b, factor * w)));
        Self::from_entries(terms[0].1.size(), entries, |a, b| a + b)
    }

    /// The number of rows, which is also the number of columns.
    pub fn size(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn entry_count(&self) -> usize {
        self.columns.len()
    }

    /// One row's `(column, value)` pairs.
    #[inline(always)]
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + Clone + '_ {
        let span = self.starts[row]..self.starts[row + 1];
        self.columns[span.clone()]
            .iter()
            .zip(&self.values[span])
            .map(|(&column, &value)| (column as usize, value))
    }

    /// Every `(row, column, value)`, in row order.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> + Clone + '_ {
        (0..self.size()).flat_map(|row| self.row(row).map(move |(column, value)| (row, column, value)))
    }

    pub fn contains(&self, row: usize, column: usize) -> bool {
        self.columns[self.starts[row]..self.starts[row + 1]].binary_search(&(column as u32)).is_ok()
    }

    /// Row sums.
    pub fn degrees(&self) -> Vec<f64> {
        self.starts.windows(2).map(|span| self.values[span[0]..span[1]].iter().sum()).collect()
    }

    /// Replaces each value by `change(row, column, value)`.
    pub fn map(mut self, change: impl Fn(usize, usize, f64) -> f64) -> Self {
        for row in 0..self.size() {
            for at in self.starts[row]..self.starts[row + 1] {
                self.values[at] = change(row, self.columns[at] as usize, self.values[at]);
            }
        }
        self
    }

    /// Only the entries whose `(row, column)` is wanted.
    pub fn filter(&self, wanted: impl Fn(usize, usize) -> bool) -> Self {
        let wanted = &wanted;
        Self::from_rows(
            (0..self.size()).map(|row| self.row(row).filter(move |&(column, _)| wanted(row, column))),
        )
    }

    /// The rows of each connected component of a symmetric matrix, ascending.
    pub(crate) fn components(&self) -> Vec<Vec<usize>> {
        let mut seen = vec![false; self.size()];
        let from = |start: usize| {
            let (mut members, mut waiting) = (Vec::new(), vec![start]);
            while let Some(row) = waiting.pop() {
                if !std::mem::replace(&mut seen[row], true) {
                    members.push(row);
                    waiting.extend(self.row(row).map(|(other, _)| other));
                }
            }
            members.sort_unstable();
            members
        };
        (0..self.size()).map(from).filter(|members| !members.is_empty()).collect()
    }

    pub fn transposed(&self) -> Self {
        Self::from_entries(self.size(), self.entries().map(|(a, b, value)| (b, a, value)), |a, _| a)
    }

    /// `deg^(-1/2) W deg^(-1/2)`, with zero for rows of degree zero.
    pub fn normalised(self) -> Self {
        let scale: Vec<f64> =
            self.degrees().iter().map(|&d| if d > 0.0 { d.sqrt().recip() } else { 0.0 }).collect();
        self.map(|row, column, weight| weight * scale[row] * scale[column])
    }

    /// Row starts, columns and values, as SciPy's `indptr`, `indices` and `data`.
    pub fn parts(&self) -> (&[usize], &[u32], &[f64]) {
        (&self.starts, &self.columns, &self.values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn undirected_keeps_the_larger_weight_and_drops_loops() {
        let graph = Sparse::undirected(3, [(0, 1, 2.0), (1, 0, 3.0), (2, 2, 1.0), (2, 0, 0.0)].into_iter());
        assert_eq!(graph.entries().collect::<Vec<_>>(), [(0, 1, 3.0), (1, 0, 3.0)]);
    }

    #[test]
    fn normalising_divides_by_both_degrees_and_spares_isolated_rows() {
        let graph = Sparse::undirected(4, [(0, 1, 1.0), (1, 2, 3.0)].into_iter()).normalised();
        assert_eq!(graph.row(0).collect::<Vec<_>>(), [(1, 0.5)]);
        assert_eq!(graph.degrees()[3], 0.0);
    }
}
