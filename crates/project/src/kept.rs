//! What a project keeps between answers for each feature space. Films of different spaces are named apart.

use castlist_archive::Archive;
use castlist_graph::{Answers, Method, Prepared, Reconciled};
use castlist_store::cache::Cache;

#[derive(Clone)]
pub(crate) struct SpaceArchive {
    pub space: String,
    pub archive: Archive,
    pub cache: Cache,
    /// By the archive's keys.
    pub answers: Answers,
}

#[derive(Default)]
pub(crate) struct Kept {
    pub archives: Vec<SpaceArchive>,
    /// Whether they are solved for the snapshot as it is.
    pub is_current: bool,
    /// How many answers meet no face.
    pub lost: usize,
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
