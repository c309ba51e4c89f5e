//! Neighbours, graphs, projections, label propagation and the choice of questions.

pub mod auto;
mod error;
pub mod interrupt;
pub mod neighbours;
pub mod rows;

pub use error::{Error, Result};
pub use rows::{Matrix, Rows};

pub mod active;
pub mod eigen;
pub mod links;
mod method;
pub mod predict;
pub mod projection;
mod propagators;
pub mod similarity;
pub mod solver;
mod sparse;
pub mod spreading;
#[cfg(test)]
mod testing;

pub use method::{
    Algorithm, Data, FeatureKind, Labels, Method, Parameter, Prepared, Propagation, sample_tracks, select,
};
pub use sparse::Sparse;
