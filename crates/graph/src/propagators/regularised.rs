//! Methods that solve a Laplacian plus a diagonal: MAD, CAMLP and Poisson learning.

use std::f64::consts::LN_2;

use super::scored::{Scored, mean_degree};
use crate::links::Constraints;
use crate::method::parameters::Parameters;
use crate::solver::System;
use crate::{Data, Labels, Matrix, Result, Sparse};

/// Solves `(μ1 diag(inject) + μ2 Lap(V) + μ3 I) F = μ1 diag(inject) Y`.
pub(crate) fn mad(graph: &Sparse, labels: &Labels, values: &Parameters) -> Result<Scored> {
    let degrees = graph.degrees();
    let chances = |row: usize| {
        let shares = graph.row(row).map(|(_, weight)| weight / degrees[row]).filter(|&share| share > 0.0);
        let entropy = shares.map(|share| -share * share.log2()).sum::<f64>().max(0.0);
        let proceed = LN_2 / (2.0 + entropy).ln();
        let (proceed, inject) = match labels.given[row] {
            None => (proceed, 0.0),
            Some(_) if entropy == 0.0 => (0.01, 0.99),
            Some(_) => (proceed, (1.0 - proceed) * entropy.sqrt()),
        };
        let total = f64::max(proceed + inject, 1.0);
        (proceed / total, inject / total)
    };
    let (proceed, inject): (Vec<f64>, Vec<f64>) = (0..graph.size()).map(chances).unzip();
    let smoothness = values.mu2.unwrap_or(0.1 / mean_degree(&degrees));
    let walk = graph.clone().map(|a, b, weight| smoothness * (proceed[a] + proceed[b]) * weight);
    let diagonal =
        walk.degrees().iter().zip(&inject).map(|(d, inject)| d + values.mu1 * inject + values.mu3).collect();
    let system = System::symmetric(diagonal, walk);
    let mut scored = Scored::solving(&system, labels.seeds(|row| values.mu1 * inject[row]), values)?;
    if values.dummy {
        let abandon = |row: usize, _| (values.mu3 * (1.0 - proceed[row] - inject[row])) as f32;
        let dummy = Scored::solving(&system, Matrix::from_fn(graph.size(), 1, abandon), values)?;
        scored.convergence = scored.convergence.worst(dummy.convergence);
        scored.dummy = Some(dummy.scores.into_values());
    }
    Ok(scored)
}

/// Solves `F = (I + βD)^-1 (B + βWFΩ)`. The uniform parts of `B` and `Ω` are the prior.
pub(crate) fn camlp(graph: &Sparse, labels: &Labels, values: &Parameters) -> Result<Scored> {
    let degrees = graph.degrees();
    let coupling = values.coupling.unwrap_or(10.0 / mean_degree(&degrees));
    let diagonal = degrees.iter().map(|degree| 1.0 + coupling * degree).collect();
    let system =
        System::symmetric(diagonal, graph.clone().map(|_, _, weight| coupling * values.affinity * weight));
    Ok(Scored { lacks_prior: true, ..Scored::solving(&system, labels.seeds(|_| 1.0), values)? })
}

/// Solves `(Lap(W) + screening D) F = B`, where `B` is `Y` less its mean over the labelled rows.
pub(crate) fn poisson(graph: &Sparse, labels: &Labels, values: &Parameters) -> Result<Scored> {
    let degrees = graph.degrees();
    let screened = values.screening > 0.0;
    // Without screening, each connected part is a problem of its own.
    let parts = if screened { vec![(0..graph.size()).collect()] } else { connected_parts(graph)? };
    let mut sources = labels.seeds(|_| 1.0);
    let mut unanimous = Vec::new();
    for rows in &parts {
        let labelled = rows.iter().filter_map(|&row| Some((row, labels.given[row]?)));
        let mut mean = vec![0.0; sources.width()];
        let count = labelled.clone().count() as f32;
        labelled.clone().for_each(|(_, class)| mean[class] += 1.0);
        unanimous.push(mean.iter().position(|&votes| votes == count && count > 0.0));
        for (row, _) in labelled {
            sources.row_mut(row).iter_mut().zip(&mean).for_each(|(source, votes)| *source -= votes / count);
        }
    }
    // The sources balance only to rounding, so the unscreened system gets a trace of screening.
    let diagonal = degrees.iter().map(|degree| degree * (1.0 + values.screening.max(1e-9))).collect();
    let mut scored = Scored::solving(&System::laplacian(diagonal, graph.clone()), sources, values)?;
    for (rows, unanimous) in parts.iter().zip(unanimous) {
        let volume: f64 = rows.iter().map(|&row| degrees[row]).sum();
        if let Some(class) = unanimous {
            rows.iter().for_each(|&row| scored.scores.row_mut(row)[class] = 1.0);
        } else if !screened && volume > 0.0 {
            for class in 0..scored.scores.width() {
                let mass: f64 =
                    rows.iter().map(|&row| degrees[row] * f64::from(scored.scores.row(row)[class])).sum();
                rows.iter().for_each(|&row| scored.scores.row_mut(row)[class] -= (mass / volume) as f32);
            }
        }
    }
    Ok(scored)
}

fn connected_parts(graph: &Sparse) -> Result<Vec<Vec<usize>>> {
    let edges: Vec<(usize, usize)> = graph.entries().map(|(a, b, _)| (a, b)).collect();
    Ok(Constraints::new(&Data { graph: Some(graph), must_links: &edges, ..Data::default() })?.components)
}
