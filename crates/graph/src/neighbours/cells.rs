//! Approximate search: rows are sorted into cells by k-means, and a query visits only its nearest cells.
//!
//! How many it visits is measured on each input. Where that is many, NN-descent is tried in place of most.

use std::ops::Range;

use rand::SeedableRng;
use rand::seq::index;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::batch::{Comparison, Entry, QueryBatch, Scratch, VACANT, hide_slots, row_of};
use super::descent::Descent;
use super::estimate::{EMPTY, Estimator, lay_out};
use super::exact;
use super::found::{Candidates, Neighbours};
use super::kmeans::{kmeans, nearest_centres, sort_into};
use super::trial::Trial;
use crate::{Matrix, Result, Rows};

/// Rounding errors add up like noise, and stay far below their bound.
const CAUTION: f32 = 0.2;
/// Cells grow no larger than this on average, so that a query costs no more in a larger archive.
const CELL_ROWS: usize = 320;
/// Queries that share each reading of a cell.
const BATCH: usize = 4096;
/// A round of descent takes about as long as visiting this many rows times `k²`. The visits before it take as long.
const DESCENT_COST: usize = 10;

/// Without `queries`, the rows are searched among themselves. No query visits more than `most_visits` cells.
pub fn search(queries: Option<Rows>, rows: Rows, k: usize, most_visits: usize) -> Result<Neighbours> {
    let (among_themselves, queries) = (queries.is_none(), queries.unwrap_or(rows));
    let centres = fit_centres(rows, rows.len().isqrt().max(rows.len() / CELL_ROWS))?;
    let homes = nearest_centres(rows, centres.view())?;
    let residents = sort_into(&homes, centres.len());
    let order = match among_themselves {
        true => residents.concat(),
        false => sort_into(&nearest_centres(queries, centres.view())?, centres.len()).concat(),
    };
    let mut slots = Vec::new();
    let cells: Vec<_> = residents.iter().map(|rows| lay_out(&mut slots, rows.iter().copied())).collect();
    let mut slot_of = vec![0; rows.len()];
    for (slot, &row) in slots.iter().enumerate().filter(|(_, row)| **row != EMPTY) {
        slot_of[row as usize] = slot;
    }
    let hide = |query: usize, first: usize, scores: &mut [f32]| {
        if among_themselves {
            hide_slots(slot_of[query]..slot_of[query] + 1, first, scores);
        }
    };
    let comparison =
        Comparison { queries, rows, estimator: &Estimator::new(rows, slots), k, caution: CAUTION };
    // With the seed of the centres these rows would be centres, whose neighbours are easier to find.
    let places = Vec::from_iter(sample(order.len(), (order.len() / 32).clamp(128, 512), 1));
    let trial = Trial::new(comparison, &order, &places, hide)?;
    let visits = trial.visits(queries, &order, centres.view(), &homes).min(most_visits);

    // Rows with no structure need most cells, and then it is faster to compare all.
    if 2 * visits > centres.len() {
        return exact::search(queries, rows, k, among_themselves.then_some(Candidates::All));
    }

    let tour = Tour { comparison, centres: centres.view(), cells: &cells, order: &order };
    let mut lists = vec![VACANT; order.len() * k];
    let first_visits = (DESCENT_COST * k * k * cells.len()).div_ceil(rows.len());
    let descended = among_themselves && (2 * first_visits + 1..most_visits).contains(&visits) && {
        tour.visit(first_visits, hide, &mut lists)?;
        Descent::new(rows, &order, k).reach_recall(&trial, &mut lists)?
    };
    if !descended {
        tour.visit(visits, hide, &mut lists)?;
    }
    Ok(Neighbours::gather(queries.len(), k, vec![(&order, lists)]))
}

/// Queries in the order of their nearest cells, and the slots of each cell.
struct Tour<'a> {
    comparison: Comparison<'a>,
    centres: Rows<'a>,
    cells: &'a [Range<usize>],
    order: &'a [u32],
}

impl Tour<'_> {
    /// Fills `lists` with what each query finds in its nearest `visits` cells.
    fn visit(
        &self,
        visits: usize,
        hide: impl Fn(usize, usize, &mut [f32]) + Copy + Sync,
        lists: &mut [Entry],
    ) -> Result<()> {
        let Self { comparison, centres, cells, order } = *self;
        let mut centre_slots = Vec::new();
        let all_centres = lay_out(&mut centre_slots, 0..centres.len() as u32);
        let estimator = &Estimator::new(centres, centre_slots);
        let choice = Comparison { rows: centres, estimator, k: visits, ..comparison };
        let (k, size) = (comparison.k, (order.len() / 4 / rayon::current_num_threads()).clamp(256, BATCH));
        let batches = order.par_chunks(size).zip(lists.par_chunks_mut(size * k));
        batches.try_for_each_init(Scratch::default, |scratch, (members, lists)| {
            let everyone = Vec::from_iter(0..members.len());
            let mut chosen = QueryBatch::new(choice, members);
            chosen.visit(&everyone, all_centres.clone(), |_, _, _| (), scratch)?;
            let mut batch = QueryBatch::new(comparison, members);
            // The nearest cell comes first: what is found there rules out most of the rest.
            for ranks in [0..1, 1..visits] {
                let mut visitors = vec![Vec::new(); cells.len()];
                for (member, nearest) in chosen.best.chunks_exact(visits).enumerate() {
                    for &entry in nearest[ranks.clone()].iter().filter(|&&entry| entry != VACANT) {
                        visitors[row_of(entry)].push(member);
                    }
                }
                for (cell, visitors) in cells.iter().zip(&visitors).filter(|(_, them)| !them.is_empty()) {
                    batch.visit(visitors, cell.clone(), hide, scratch)?;
                }
            }
            // A query whose cells hold too few rows starts again, with all rows.
            let short =
                Vec::from_iter(everyone.into_iter().filter(|at| batch.best[at * k + k - 1] == VACANT));
            if !short.is_empty() {
                short.iter().for_each(|member| batch.best[member * k..][..k].fill(VACANT));
                batch.visit(&short, 0..comparison.estimator.slots.len(), hide, scratch)?;
            }
            lists.copy_from_slice(&batch.best);
            Ok(())
        })
    }
}

fn sample(from: usize, count: usize, seed: u64) -> impl Iterator<Item = usize> {
    index::sample(&mut ChaCha8Rng::seed_from_u64(seed), from, count.min(from)).into_iter()
}

fn fit_centres(rows: Rows, count: usize) -> Result<Matrix> {
    let training = rows.select(sample(rows.len(), (rows.len() / 6).clamp(16 * count, 48 * count), 0));
    let mut centres = training.view().slice(0..count).to_matrix();
    kmeans(training.view(), &mut centres, 3, |_| None)?;
    Ok(centres)
}
