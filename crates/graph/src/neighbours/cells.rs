//! Approximate search: rows are sorted into cells by k-means, and a query visits only its nearest cells.
//!
//! How many it visits is measured on each input, against exact answers for a sample of the queries.

use rand::SeedableRng;
use rand::seq::index;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::batch::{Comparison, QueryBatch, Scratch, VACANT, hide_slots};
use super::estimate::{EMPTY, Estimator, lay_out};
use super::exact;
use super::found::{Candidates, Neighbours};
use super::kmeans::{kmeans, nearest_centres, sort_into};
use crate::rows::squared_distance;
use crate::{Matrix, Result, Rows};

/// The share of true neighbours that the sample must find. It leaves room for the sample's error above 95%.
const RECALL: f32 = 0.965;
/// Rounding errors add up like noise, and stay far below their bound.
const CAUTION: f32 = 0.2;
/// Cells grow no larger than this on average, so that a query costs no more in a larger archive.
const CELL_ROWS: usize = 320;
/// Queries that share each reading of a cell.
const BATCH: usize = 4096;

/// Without `queries`, the rows are searched among themselves. No query visits more than `most_visits` cells.
pub fn search(queries: Option<Rows>, rows: Rows, k: usize, most_visits: usize) -> Result<Neighbours> {
    let (among_themselves, queries) = (queries.is_none(), queries.unwrap_or(rows));
    let centres = fit_centres(rows, rows.len().isqrt().max(rows.len() / CELL_ROWS))?;
    let homes = nearest_centres(rows, centres.view())?;
    let residents = sort_into(&homes, centres.len());
    let mut slots = Vec::new();
    let cells: Vec<_> = residents.iter().map(|rows| lay_out(&mut slots, rows.iter().copied())).collect();
    let mut slot_of = vec![0; rows.len()];
    slots
        .iter()
        .enumerate()
        .filter(|(_, row)| **row != EMPTY)
        .for_each(|(slot, &row)| slot_of[row as usize] = slot);
    let hide = |query: usize, first: usize, scores: &mut [f32]| {
        if among_themselves {
            hide_slots(slot_of[query]..slot_of[query] + 1, first, scores);
        }
    };
    let comparison =
        Comparison { queries, rows, estimator: &Estimator::new(rows, slots), k, caution: CAUTION };
    let all_slots = 0..comparison.estimator.slots.len();

    let visits = measure_visits(comparison, centres.view(), &homes, hide)?.min(most_visits);
    // Rows with no structure need most cells, and then it is faster to compare all.
    if 2 * visits > centres.len() {
        return exact::search(queries, rows, k, among_themselves.then_some(Candidates::All));
    }
    let centre_estimator = in_order(centres.view());
    let choice = Comparison { rows: centres.view(), estimator: &centre_estimator, k: visits, ..comparison };
    let by_home = match among_themselves {
        true => residents,
        false => sort_into(&nearest_centres(queries, centres.view())?, centres.len()),
    };
    let order = by_home.concat();
    let lists = order.par_chunks((queries.len() / 64).clamp(256, BATCH)).map_init(
        Scratch::default,
        |scratch, members| {
            let everyone: Vec<usize> = (0..members.len()).collect();
            let mut chosen = QueryBatch::new(choice, members);
            chosen.visit(&everyone, 0..centre_estimator.slots.len(), |_, _, _| (), scratch)?;
            let mut batch = QueryBatch::new(comparison, members);
            // The nearest cell comes first: what is found there rules out most of the rest.
            for ranks in [0..1, 1..visits] {
                let mut visitors = vec![Vec::new(); cells.len()];
                for (member, nearest) in chosen.best.chunks_exact(visits).enumerate() {
                    nearest[ranks.clone()]
                        .iter()
                        .filter(|&&entry| entry != VACANT)
                        .for_each(|&entry| visitors[entry as u32 as usize].push(member));
                }
                for (cell, visitors) in
                    cells.iter().zip(&visitors).filter(|(_, visitors)| !visitors.is_empty())
                {
                    batch.visit(visitors, cell.clone(), hide, scratch)?;
                }
            }
            // A query whose cells hold too few rows starts again, with all rows.
            let short: Vec<usize> =
                everyone.into_iter().filter(|member| batch.best[member * k + k - 1] == VACANT).collect();
            if !short.is_empty() {
                short.iter().for_each(|member| batch.best[member * k..][..k].fill(VACANT));
                batch.visit(&short, all_slots.clone(), hide, scratch)?;
            }
            Ok((members, batch.best))
        },
    );
    Ok(Neighbours::gather(queries.len(), k, lists.collect::<Result<_>>()?))
}

fn in_order(rows: Rows) -> Estimator {
    let mut slots = Vec::new();
    lay_out(&mut slots, 0..rows.len() as u32);
    Estimator::new(rows, slots)
}

fn sample(from: usize, count: usize, seed: u64) -> impl Iterator<Item = usize> {
    index::sample(&mut ChaCha8Rng::seed_from_u64(seed), from, count.min(from)).into_iter()
}

fn fit_centres(rows: Rows, count: usize) -> Result<Matrix> {
    let training = rows.select(sample(rows.len(), 48 * count, 0));
    let mut centres = training.view().slice(0..count).to_matrix();
    kmeans(training.view(), &mut centres, 5, |_| None)?;
    Ok(centres)
}

/// How many cells a query must visit to find [`RECALL`] of its neighbours.
fn measure_visits(
    comparison: Comparison,
    centres: Rows,
    homes: &[u32],
    hide: impl Fn(usize, usize, &mut [f32]) + Copy + Sync,
) -> Result<usize> {
    // With the seed of the centres these rows would be centres, whose neighbours are easier to find.
    let trial: Vec<u32> = sample(comparison.queries.len(), 512, 1).map(|query| query as u32).collect();
    let ranks = trial.par_chunks(128).map(|members| {
        let (mut batch, everyone) = (QueryBatch::new(comparison, members), Vec::from_iter(0..members.len()));
        batch.visit(&everyone, 0..comparison.estimator.slots.len(), hide, &mut Scratch::default())?;
        let mut ranks = Vec::new();
        for (&query, best) in members.iter().zip(batch.best.chunks(comparison.k)) {
            let query = comparison.queries.row(query as usize);
            let distances: Vec<f32> = centres.iter().map(|centre| squared_distance(query, centre)).collect();
            for &entry in best.iter().filter(|&&entry| entry != VACANT) {
                let own = distances[homes[entry as u32 as usize] as usize];
                ranks.push(distances.iter().filter(|&&other| other < own).count());
            }
        }
        Ok(ranks)
    });
    let mut ranks = ranks.collect::<Result<Vec<_>>>()?.concat();
    ranks.sort_unstable();
    let needed = ranks.get((ranks.len() as f32 * RECALL) as usize).map_or(1, |rank| rank + 1);
    Ok(needed.max(2).min(centres.len()))
}
