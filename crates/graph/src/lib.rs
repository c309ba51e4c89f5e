//! Neighbours, graphs, projections, label propagation and the choice of questions.

pub mod auto;
mod error;
pub mod interrupt;
pub mod neighbours;
pub mod rows;

pub use error::{Error, Result};
pub use rows::{Matrix, Rows};
