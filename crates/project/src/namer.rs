//! What a project keeps between answers for each feature space. Films of different spaces are named apart.

use std::sync::{Arc, Mutex, OnceLock};

use castlist_graph::auto::{Namer, Naming};
use castlist_graph::{Answers, Method, Prepared, Reconciled};

/// Its rows are the space's tracks, then the portraits.
pub(crate) struct SpaceNamer {
    pub space: String,
    /// Indices into the project's tracks, increasing.
    pub tracks: Vec<usize>,
    /// Indices into the project's portraits.
    pub portraits: Vec<usize>,
    pub auto: Namer,
    /// `auto`'s last naming, with the answers that it followed from.
    pub last: OnceLock<(Answers, Naming)>,
    pub by_method: Mutex<Option<Arc<FaceGraph>>>,
}

/// The graph of a method of the papers, kept for as long as the answers change only labels.
pub(crate) struct FaceGraph {
    pub method: Method,
    /// The answers that it was built with, less their labels.
    pub links: Reconciled,
    /// For each face, its row of the space.
    pub owners: Vec<usize>,
    pub prepared: Prepared,
}

impl SpaceNamer {
    pub fn row(&self, track: usize) -> Option<usize> {
        row_among(&self.tracks, track)
    }
}

pub(crate) fn row_among(tracks: &[usize], track: usize) -> Option<usize> {
    // Nearly every project has one space, whose rows are its tracks.
    if tracks.get(track) == Some(&track) { Some(track) } else { tracks.binary_search(&track).ok() }
}
