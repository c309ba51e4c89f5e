//! The one neighbour search: each row's nearest rows by Euclidean distance.

mod exact;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, Rows};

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

/// Whether a search over all rows may miss a few neighbours to save time. Bands are always exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Search {
    /// Exact for a film, approximate for an archive.
    #[default]
    Auto,
    Exact,
    Approximate,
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

/// The `k` nearest candidates of every row, with [`Search::Auto`].
pub fn nearest(rows: Rows, k: usize, candidates: Candidates) -> Result<Neighbours> {
    Search::Auto.nearest(rows, k, candidates)
}

/// The `k` nearest of `rows` to each of `queries`, with [`Search::Auto`].
pub fn nearest_to(queries: Rows, rows: Rows, k: usize) -> Result<Neighbours> {
    Search::Auto.nearest_to(queries, rows, k)
}

impl Search {
    pub fn nearest(self, rows: Rows, k: usize, candidates: Candidates) -> Result<Neighbours> {
        check(rows, k)?;
        if let Candidates::AnchoredBand { anchors, .. } = candidates
            && let Some(&row) = anchors.iter().find(|&&row| row >= rows.len())
        {
            return Err(Error::NoSuchRow { what: "an anchor", row, rows: rows.len() });
        }
        exact::search(rows, rows, k, Some(candidates))
    }

    pub fn nearest_to(self, queries: Rows, rows: Rows, k: usize) -> Result<Neighbours> {
        check(rows, k)?;
        queries.check_finite()?;
        if queries.width() != rows.width() {
            let (new, known) = (queries.width(), rows.width());
            return Err(Error::Input(format!(
                "the new rows have {new} columns, but the known rows have {known}"
            )));
        }
        exact::search(queries, rows, k, None)
    }
}

fn check(rows: Rows, k: usize) -> Result<()> {
    if k == 0 {
        return Err(Error::parameter("k", "at least 1", k));
    }
    rows.check_finite()
}
