//! Scores before they are decoded.

use std::collections::VecDeque;

use crate::links::Links;
use crate::method::parameters::Parameters;
use crate::solver::{Convergence, System};
use crate::{Labels, Matrix, Result, Sparse};

pub(crate) struct Scored {
    pub scores: Matrix,
    pub convergence: Convergence,
    pub dummy: Option<Vec<f32>>,
    /// Whether a uniform prior holds what each row lacks of summing to 1. It is added only after the
    /// classes are chosen: it cannot change their order, but would round faint scores away.
    pub(super) lacks_prior: bool,
}

impl Scored {
    pub fn exact(scores: Matrix) -> Self {
        Self { scores, convergence: Convergence::EXACT, dummy: None, lacks_prior: false }
    }

    pub(super) fn solving(system: &System, mut sources: Matrix, values: &Parameters) -> Result<Self> {
        let convergence = system.solve(&mut sources, values.stopping())?;
        Ok(Self { convergence, ..Self::exact(sources) })
    }

    /// Zeroes the rows that no label reaches over `graph` (whose rows list where a score flows to) and `must`.
    ///
    /// A reached row that the iteration stopped short of takes the scores of the row before it on the way.
    pub fn settle_reach(&mut self, labels: &Labels, graph: &Sparse, must: Option<&Links>) {
        let scores = &mut self.scores;
        let mut reached: Vec<bool> = labels.given.iter().map(Option::is_some).collect();
        let mut waiting: VecDeque<usize> = labels.labelled().map(|(row, _)| row).collect();
        let mut group_seen = vec![false; must.map_or(0, |must| must.groups.len())];
        let width = scores.width();
        while let Some(row) = waiting.pop_front() {
            let paired = must.into_iter().flat_map(|must| must.pairs.row(row));
            let group = must.and_then(|must| {
                let group = must.group_of[row]? as usize;
                (!std::mem::replace(&mut group_seen[group], true)).then(|| &must.groups[group])
            });
            let edges = graph.row(row).chain(paired).map(|(other, _)| other);
            for other in edges.chain(group.into_iter().flatten().copied()) {
                if !std::mem::replace(&mut reached[other], true) {
                    if scores.row(other).iter().all(|&score| score == 0.0) {
                        scores.values_mut().copy_within(row * width..(row + 1) * width, other * width);
                    }
                    waiting.push_back(other);
                }
            }
        }
        scores.iter_mut().zip(reached).filter(|row| !row.1).for_each(|(row, _)| row.fill(0.0));
    }

    pub fn with_prior(mut self) -> Self {
        for row in self.scores.iter_mut().filter(|_| self.lacks_prior) {
            let share = (1.0 - row.iter().sum::<f32>()) / row.len() as f32;
            row.iter_mut().for_each(|score| *score += share);
        }
        self
    }
}

/// The mean of the degrees, or 1 for a graph without edges.
pub(super) fn mean_degree(degrees: &[f64]) -> f64 {
    let sum: f64 = degrees.iter().sum();
    if sum > 0.0 { sum / degrees.len() as f64 } else { 1.0 }
}
