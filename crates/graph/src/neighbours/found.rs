//! Where a search looks, and what it finds.

use super::batch::{Entry, VACANT, distance_of};

/// Which rows may be a row's neighbours. A row is never its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Candidates<'a> {
    All,
    /// Rows `j` with `|i - j| <= reach`.
    Band {
        reach: usize,
    },
    /// The band, and these rows wherever they lie.
    AnchoredBand {
        reach: usize,
        anchors: &'a [usize],
    },
}

/// For each row, up to `k` neighbours, nearest first. Ties go to the lowest index.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Neighbours {
    k: usize,
    counts: Vec<u32>,
    indices: Vec<u32>,
    squared_distances: Vec<f32>,
}

impl Neighbours {
    /// Joins the lists of batches, each with the queries that it answers.
    pub(super) fn gather(queries: usize, k: usize, batches: Vec<(&[u32], Vec<Entry>)>) -> Self {
        let (indices, squared_distances) = (vec![0; queries * k], vec![0.0; queries * k]);
        let mut found = Self { k, counts: vec![0; queries], indices, squared_distances };
        for (members, entries) in batches {
            for (&query, entries) in members.iter().zip(entries.chunks_exact(k)) {
                let query = query as usize;
                for (rank, &entry) in entries.iter().take_while(|&&entry| entry != VACANT).enumerate() {
                    found.indices[query * k + rank] = entry as u32;
                    found.squared_distances[query * k + rank] = distance_of(entry);
                    found.counts[query] += 1;
                }
            }
        }
        found
    }

    pub fn len(&self) -> usize {
        self.counts.len()
    }

    pub fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }

    /// Fewer than `k` where the row has fewer candidates.
    pub fn indices(&self, row: usize) -> &[u32] {
        &self.indices[row * self.k..][..self.counts[row] as usize]
    }

    pub fn squared_distances(&self, row: usize) -> &[f32] {
        &self.squared_distances[row * self.k..][..self.counts[row] as usize]
    }

    /// Each neighbour's index and squared distance.
    pub fn of(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, f32)> + Clone + '_ {
        let indices = self.indices(row).iter().map(|&index| index as usize);
        indices.zip(self.squared_distances(row).iter().copied())
    }
}
