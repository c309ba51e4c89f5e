//! The one neighbour search: each row's nearest rows by Euclidean distance.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod batch;
mod by_class;
mod cells;
mod descent;
mod estimate;
mod exact;
mod found;
mod kmeans;
mod packing;
#[cfg(test)]
mod tests;
mod trial;
#[cfg(target_arch = "x86_64")]
mod vnni;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) use self::by_class::nearest_by_class;
pub use self::found::{Candidates, Neighbours};
pub(crate) use self::kmeans::kmeans;
use crate::{Error, Result, Rows};

/// [`Search::Auto`] is exact up to this many rows.
pub const EXACT_ROWS: usize = 20_000;
/// The most cells that [`nearby`] visits.
const NEAR_CELLS: usize = 32;
/// Squared distances between larger values would not fit an `f32`.
const LARGEST_VALUE: f32 = 1e15;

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

/// The `k` nearest candidates of every row, with [`Search::Auto`].
pub fn nearest(rows: Rows, k: usize, candidates: Candidates) -> Result<Neighbours> {
    Search::Auto.nearest(rows, k, candidates)
}

/// The `k` nearest of `rows` to each of `queries`, with [`Search::Auto`].
pub fn nearest_to(queries: Rows, rows: Rows, k: usize) -> Result<Neighbours> {
    Search::Auto.nearest_to(queries, rows, k)
}

/// As [`nearest_to`], or without `queries` as [`nearest`], for a caller to whom only rows that are much nearer than
/// the rest matter. Those lie in the nearest cells, so the time is bounded on any input.
pub(crate) fn nearby(queries: Option<Rows>, rows: Rows, k: usize) -> Result<Neighbours> {
    match queries {
        _ if Search::Auto.approximates(queries.unwrap_or(rows), rows) => {
            cells::search(queries, rows, k, NEAR_CELLS)
        }
        Some(queries) => nearest_to(queries, rows, k),
        None => nearest(rows, k, Candidates::All),
    }
}

impl Search {
    pub fn nearest(self, rows: Rows, k: usize, candidates: Candidates) -> Result<Neighbours> {
        check(rows, k)?;
        if let Candidates::AnchoredBand { anchors, .. } = candidates
            && let Some(&row) = anchors.iter().find(|&&row| row >= rows.len())
        {
            return Err(Error::NoSuchRow { what: "an anchor", row, rows: rows.len() });
        }
        let k = k.min(rows.len().saturating_sub(1)).max(1);
        if candidates == Candidates::All && self.approximates(rows, rows) {
            return cells::search(None, rows, k, usize::MAX);
        }
        exact::search(rows, rows, k, Some(candidates))
    }

    pub fn nearest_to(self, queries: Rows, rows: Rows, k: usize) -> Result<Neighbours> {
        check(rows, k)?;
        check(queries, k)?;
        if queries.width() != rows.width() {
            let (new, known) = (queries.width(), rows.width());
            return Err(Error::Input(format!(
                "the new rows have {new} columns, but the known rows have {known}"
            )));
        }
        let k = k.min(rows.len()).max(1);
        if self.approximates(queries, rows) {
            return cells::search(Some(queries), rows, k, usize::MAX);
        }
        exact::search(queries, rows, k, None)
    }

    fn approximates(self, queries: Rows, rows: Rows) -> bool {
        match self {
            // A few queries would not repay the sorting of the rows into cells.
            Self::Auto => rows.len() > EXACT_ROWS && queries.len() > 4 * rows.len().isqrt().max(1000),
            Self::Exact => false,
            Self::Approximate => !rows.is_empty(),
        }
    }
}

fn check(rows: Rows, k: usize) -> Result<()> {
    if k == 0 {
        return Err(Error::parameter("k", "at least 1", k));
    }
    let too_large =
        |values: &[f32]| !values.iter().fold(true, |fits, value| fits & (value.abs() <= LARGEST_VALUE));
    if rows.values().par_chunks(1 << 16).any(too_large) {
        rows.check_finite()?;
        return Err(Error::Input(format!("features must lie within ±{LARGEST_VALUE:e}: scale them down")));
    }
    Ok(())
}
