//! Methods that hold the labelled rows fixed: GFHF, OMNI-Prop and MLAN.

use rayon::prelude::*;

use super::scored::{Scored, mean_degree};
use crate::method::parameters::{Parameters, Weights};
use crate::projection::join;
use crate::rows::squared_distance;
use crate::similarity::{self, Scope};
use crate::solver::{Convergence, System};
use crate::{Labels, Matrix, Result, Sparse};

/// Solves `(diag(diagonal) - W) F = 0` on the unlabelled rows, with `F = Y` on the others.
fn clamped(diagonal: Vec<f64>, graph: &Sparse, labels: &Labels, values: &Parameters) -> Result<Scored> {
    // Scaling the equations changes nothing, and keeps the sources within the range of an f32.
    let unit = mean_degree(&diagonal);
    let mut sources = labels.seeds(|_| 0.0);
    for (row, class) in labels.labelled() {
        for (other, weight) in graph.row(row).filter(|&(other, _)| labels.given[other].is_none()) {
            sources.row_mut(other)[class] += (weight / unit) as f32;
        }
    }
    let free = graph.filter(|a, b| labels.given[a].is_none() && labels.given[b].is_none());
    let system = System::laplacian(diagonal.iter().map(|d| d / unit).collect(), free.map(|_, _, w| w / unit));
    let mut scored = Scored::solving(&system, sources, values)?;
    labels.labelled().for_each(|(row, class)| scored.scores.row_mut(row)[class] = 1.0);
    Ok(scored)
}

/// Every unlabelled row is the weighted mean of its neighbours.
pub(crate) fn gfhf(graph: &Sparse, labels: &Labels, values: &Parameters) -> Result<Scored> {
    clamped(graph.degrees(), graph, labels, values)
}

/// The fixed point of `T = (D + λI)^-1 (WF + λb)` and `F = (D + λI)^-1 (WT + λb)`, for a uniform prior `b`.
///
/// Together they are one symmetric system, on a graph that joins each row's `F` to its neighbours' `T`.
pub(crate) fn omni_prop(graph: &Sparse, labels: &Labels, values: &Parameters) -> Result<Scored> {
    let (rows, degrees) = (graph.size(), graph.degrees());
    let prior = values.prior.unwrap_or(0.1 * mean_degree(&degrees));
    let side = |shift: usize| (0..rows).map(move |row| graph.row(row).map(move |(at, w)| (at + shift, w)));
    let both = Sparse::from_rows(side(rows).chain(side(0)));
    let diagonal = degrees.iter().chain(&degrees).map(|degree| degree + prior).collect();
    let given = [labels.given, &vec![None; rows]].concat();
    let scored = clamped(diagonal, &both, &Labels { given: &given, ..*labels }, values)?;
    Ok(Scored { scores: scored.scores.view().slice(0..rows).to_matrix(), lacks_prior: true, ..scored })
}

/// Learns the graph, the view weights and the scores in turn. Also returns the last graph.
pub(crate) fn mlan(
    views: &[Matrix],
    weights: &mut [f64],
    labels: &Labels,
    values: &Parameters,
) -> Result<(Scored, Sparse)> {
    let near = similarity::distances(
        join(views, weights).view(),
        values.k.saturating_add(1),
        Scope::All(values.search),
    )?;
    let rows = near.size();
    let mut spread = 0.0;
    let candidates: Vec<Vec<usize>> = (0..rows)
        .map(|row| {
            let mut nearest: Vec<(usize, f64)> = near.row(row).collect();
            nearest.sort_by(|a, b| a.1.total_cmp(&b.1));
            let beyond = nearest.last().map_or(0.0, |last| last.1);
            nearest.truncate(values.k);
            spread += nearest.iter().map(|other| beyond - other.1).sum::<f64>() / (2 * rows) as f64;
            nearest.into_iter().map(|other| other.0).collect()
        })
        .collect();
    let spread = if spread > 0.0 { spread } else { 1.0 };
    let apart = |view: &Matrix, a: usize, b: usize| f64::from(squared_distance(view.row(a), view.row(b)));

    let (mut scored, mut graph) = (Scored::exact(labels.seeds(|_| 0.0)), Sparse::zeros(rows));
    let mut convergence = Convergence::EXACT;
    for _ in 0..values.rounds {
        let edges_of = |row: usize| {
            let others = &candidates[row];
            let closeness = |&other: &usize| {
                let features: f64 =
                    views.iter().zip(&*weights).map(|(view, w)| w * apart(view, row, other)).sum();
                -(features / spread + apart(&scored.scores, row, other)) / 2.0
            };
            let shares = similarity::simplex(&others.iter().map(closeness).collect::<Vec<_>>());
            others.iter().copied().zip(shares).filter(|pair| pair.1 > 0.0).map(move |(at, s)| (row, at, s))
        };
        let entries: Vec<_> = (0..rows).into_par_iter().flat_map_iter(edges_of).collect();
        if values.weights == Weights::Auto && views.len() > 1 {
            let cost = |view| entries.iter().map(|&(a, b, share)| share * apart(view, a, b)).sum::<f64>();
            let merits: Vec<f64> = views.iter().map(|view| cost(view).max(1e-30).sqrt().recip()).collect();
            weights
                .iter_mut()
                .zip(&merits)
                .for_each(|(weight, merit)| *weight = merit / merits.iter().sum::<f64>());
        }
        let halves = entries.iter().flat_map(|&(a, b, share)| [(a, b, share / 2.0), (b, a, share / 2.0)]);
        graph = Sparse::from_entries(rows, halves, |a, b| a + b);
        scored = gfhf(&graph, labels, values)?;
        convergence = convergence.worst(scored.convergence);
    }
    Ok((Scored { convergence, ..scored }, graph))
}
