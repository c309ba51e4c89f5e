//! What a method gives.

use crate::Matrix;
use crate::solver::Convergence;

/// A method's result, with one entry per row.
#[derive(Clone, Debug, PartialEq)]
pub struct Propagation {
    /// `None` is unknown. Given labels are always kept.
    pub classes: Vec<Option<usize>>,
    /// From 0 to 1: the class's share of the row's scores; 1 where given, 0 where unknown.
    pub confidences: Vec<f32>,
    /// The method's `F`, rows by classes (one column of zeros if there is no class).
    /// `auto` scores only the class that it chose, and leaves this empty: see [`Self::score`].
    pub scores: Matrix,
    /// MAD's score for "none of these", if asked for.
    pub dummy: Option<Vec<f32>>,
    /// The weight τ of each view.
    pub view_weights: Vec<f64>,
    pub convergence: Convergence,
}

impl Propagation {
    pub fn score(&self, row: usize, class: usize) -> f32 {
        match self.scores.is_empty() {
            true if self.classes[row] == Some(class) => self.confidences[row],
            true => 0.0,
            false => self.scores.row(row)[class],
        }
    }
}
