//! Multi-graph locality preserving projection: a reconstruction from the stereo paper's outline.

use faer::Mat;

use super::scatter;
use crate::eigen::{self, Eigen, End, trace, with_ridge};
use crate::links::Constraints;
use crate::method::parameters::{Parameters, Sharing, Weights};
use crate::similarity::{self, Scope, simplex};
use crate::{Result, Rows, interrupt};

const RIDGE: f64 = 1e-3;
const SETTLED: f64 = 1e-4;

/// One view's two quadratic forms.
pub(super) struct Forms {
    /// `X'(Lap(W) + link_weight Lap(C_s))X`, to be made small.
    near: Mat<f64>,
    /// `X'(I + Lap(C_d))X`, to be held fixed.
    spread: Mat<f64>,
}

impl Forms {
    pub fn new(rows: Rows, constraints: &Constraints, scope: Scope, values: &Parameters) -> Result<Self> {
        let graph = similarity::heat(&similarity::distances(rows, values.projection_k, scope)?, 1.0);

        Ok(Self {
            near: scatter::of_laplacian(rows, &graph)
                + values.link_weight * scatter::of_links(rows, &constraints.must),
            spread: scatter::of_diagonal(rows, |_| 1.0) + scatter::of_links(rows, &constraints.cannot),
        })
    }
}

/// One map per view. `weights` holds the starting τ, and is learned unless the user fixed it.
pub(super) fn fit(
    forms: &[Forms],
    one_kind: bool,
    weights: &mut Vec<f64>,
    values: &Parameters,
) -> Result<Vec<Eigen>> {
    let learn = one_kind && forms.len() > 1 && values.weights == Weights::Auto;
    if !one_kind || values.projection == Sharing::Separate {
        let alone = |form| step(std::slice::from_ref(form), &[1.0], values.dimensions);
        let steps: Vec<Solution> = forms.iter().map(alone).collect::<Result<_>>()?;
        let costs: Vec<f64> = steps.iter().map(|step| step.costs[0]).collect();
        if learn {
            *weights = reweigh(&costs, mean(&costs));
        }
        return Ok(steps.into_iter().map(|step| step.map).collect());
    }
    let mut last = step(forms, weights, values.dimensions)?;
    let evenness = mean(&last.costs);
    for round in (1..=values.rounds).take_while(|_| learn) {
        let before = std::mem::replace(weights, reweigh(&last.costs, evenness));
        if round == values.rounds || before.iter().zip(&*weights).all(|(a, b)| (a - b).abs() < SETTLED) {
            break;
        }
        last = step(forms, weights, values.dimensions)?;
    }
    Ok(vec![last.map; forms.len()])
}

struct Solution {
    map: Eigen,
    /// `tr(A' G_k A)` of each view.
    costs: Vec<f64>,
}

/// The best projection for fixed view weights.
fn step(forms: &[Forms], weights: &[f64], dimensions: usize) -> Result<Solution> {
    interrupt::check()?;
    let size = forms[0].near.nrows();
    let traces: Vec<f64> = forms.iter().map(|form| trace(form.near.as_ref())).collect();
    let ridge = RIDGE * mean(&traces) / size as f64;
    let near: Vec<Mat<f64>> = forms.iter().map(|form| with_ridge(form.near.clone(), ridge)).collect();
    let left =
        near.iter().zip(weights).fold(Mat::zeros(size, size), |sum, (near, &weight)| sum + weight * near);
    let right =
        forms.iter().fold(Mat::zeros(size, size), |sum, form| sum + &form.spread) / forms.len() as f64;
    let map = eigen::solve(left.as_ref(), Some(right.as_ref()), End::Lowest, dimensions)?;
    let costs =
        near.iter().map(|near| trace((map.vectors.transpose() * near * &map.vectors).as_ref())).collect();
    Ok(Solution { map, costs })
}

/// The τ that minimises `Σ τ_k c_k + evenness |τ|²`.
fn reweigh(costs: &[f64], evenness: f64) -> Vec<f64> {
    let gain = |cost: &f64| if evenness > 0.0 { -cost / (2.0 * evenness) } else { 0.0 };
    simplex(&costs.iter().map(gain).collect::<Vec<_>>())
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{Footage, seeded};
    use crate::{Algorithm, Method};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn alternation_never_raises_the_objective_and_keeps_the_constraint(seed: u64) {
            let (film, values) = (Footage::new(seed, 3), Method::new(Algorithm::MlppClp).values);
            let views = film.views();
            let constraints = Constraints::new(&film.data(&views))?;
            let form = |&view| Forms::new(view, &constraints, Scope::All(values.search), &values);
            let forms: Vec<Forms> = views.iter().map(form).collect::<Result<_>>()?;
            let spread = (&forms[0].spread + &forms[1].spread + &forms[2].spread) / 3.0;
            let mut weights = vec![1.0 / 3.0; 3];
            let evenness = mean(&step(&forms, &weights, 3)?.costs);
            let mut objectives = Vec::new();
            for _ in 0..5 {
                let Solution { map, costs } = step(&forms, &weights, 3)?;
                let held = map.vectors.transpose() * &spread * &map.vectors;
                prop_assert!((held - Mat::<f64>::identity(3, 3)).norm_max() < 1e-9);
                let objective = |weights: &[f64]| -> f64 {
                    weights.iter().zip(&costs).map(|(weight, cost)| weight * (cost + evenness * weight)).sum()
                };
                objectives.push(objective(&weights));
                weights = reweigh(&costs, evenness);
                objectives.push(objective(&weights));
            }
            prop_assert!(objectives.is_sorted_by(|before, after| *after <= before + 1e-12), "{objectives:?}");
        }
    }
}
