//! What a runtime offers.

use std::fmt::Display;

use crate::{Error, Result};

/// A model that takes one three-channel picture. Any number of threads may run it, each on one core.
pub trait Network: Send + Sync {
    /// The outputs, in the model's order, for three planes of `width` by `height`.
    fn run(&self, planes: &[f32], width: usize, height: usize) -> Result<Vec<Vec<f32>>>;
}

/// A model's failure, on one line.
pub fn failure(name: &str, why: impl Display) -> Error {
    Error::Model { name: name.into(), why: why.to_string().split_whitespace().collect::<Vec<_>>().join(" ") }
}
