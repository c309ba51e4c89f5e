//! Each way of turning a graph and labels into scores. `W` is the graph and `D` its degrees.

mod consistency;
mod harmonic;
mod regularised;
#[cfg(test)]
mod tests;

pub(crate) use self::consistency::{consistency, constrain, lnp, spread};
pub(crate) use self::harmonic::{gfhf, mlan, omni_prop};
pub(crate) use self::regularised::{camlp, mad, poisson};
use crate::method::parameters::Parameters;
use crate::solver::{Convergence, System};
use crate::{Labels, Matrix, Result};

pub(crate) struct Scored {
    pub scores: Matrix,
    pub convergence: Convergence,
    pub dummy: Option<Vec<f32>>,
    /// Whether a uniform prior holds what each row lacks of summing to 1. It is added only after the
    /// classes are chosen: it cannot change their order, but would round faint scores away.
    lacks_prior: bool,
}

impl Scored {
    pub fn exact(scores: Matrix) -> Self {
        Self { scores, convergence: Convergence::EXACT, dummy: None, lacks_prior: false }
    }

    fn solving(system: &System, mut sources: Matrix, values: &Parameters) -> Result<Self> {
        let convergence = system.solve(&mut sources, values.stopping())?;
        Ok(Self { convergence, ..Self::exact(sources) })
    }

    /// Lowers the confidence of unlabelled rows by the dummy class's share of their scores.
    pub fn discount(&self, confidences: &mut [f32], labels: &Labels) {
        for (row, &none) in self.dummy.iter().flatten().enumerate() {
            let some: f32 = self.scores.row(row).iter().map(|score| score.max(0.0)).sum();
            if labels.given[row].is_none() && none > 0.0 {
                confidences[row] *= some / (some + none);
            }
        }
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
fn mean_degree(degrees: &[f64]) -> f64 {
    let sum: f64 = degrees.iter().sum();
    if sum > 0.0 { sum / degrees.len() as f64 } else { 1.0 }
}
