//! Neighbours, graphs, projections, label propagation and the choice of questions.

pub mod active;
mod answers;
pub mod auto;
mod data;
mod decode;
pub mod eigen;
mod error;
pub mod interrupt;
pub mod links;
mod method;
pub mod neighbours;
pub mod predict;
mod prepared;
pub mod projection;
mod propagation;
mod propagators;
pub mod rows;
mod sampling;
pub mod similarity;
pub mod solver;
mod sparse;
pub mod spreading;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;

pub use answers::{Answers, Reconciled};
pub use data::{Data, FeatureKind, Labels};
pub use error::{Error, Result};
pub use method::{Algorithm, Method, Parameter};
pub use prepared::Prepared;
pub use propagation::Propagation;
pub use rows::{Matrix, Rows};
pub use sampling::{sample_tracks, select};
pub use sparse::Sparse;
