//! The exact answers for a sample of the queries, by which an approximate search measures its recall.

use rayon::prelude::*;

use super::batch::{Comparison, Entry, QueryBatch, Scratch, VACANT, row_of};
use crate::rows::{squared_distance, vectorised};
use crate::{Result, Rows};

/// The share of all true neighbours that a search must find.
const RECALL: f32 = 0.95;
/// A few times the standard deviation of one query's recall. The sample must exceed [`RECALL`] by its share of this.
const MARGIN: f32 = 0.35;

pub struct Trial {
    /// Each query's place in the search's order, and its true neighbours.
    answers: Vec<(usize, Vec<Entry>)>,
    k: usize,
}

impl Trial {
    /// Answers the queries at `places` of `order`.
    pub fn new(
        comparison: Comparison,
        order: &[u32],
        places: &[usize],
        hide: impl Fn(usize, usize, &mut [f32]) + Copy + Sync,
    ) -> Result<Self> {
        let answers = places.par_chunks(32).map_init(Scratch::default, |scratch, places| {
            let members = Vec::from_iter(places.iter().map(|&place| order[place]));
            let (mut batch, everyone) =
                (QueryBatch::new(comparison, &members), Vec::from_iter(0..members.len()));
            batch.visit(&everyone, 0..comparison.estimator.slots.len(), hide, scratch)?;
            let lists = batch.best.chunks(comparison.k);
            let found = |list: &[Entry]| list.iter().copied().filter(|&entry| entry != VACANT).collect();
            Ok(Vec::from_iter(places.iter().copied().zip(lists.map(found))))
        });
        Ok(Self { answers: answers.collect::<Result<Vec<_>>>()?.concat(), k: comparison.k })
    }

    /// How many of the sample's neighbours may be missed.
    pub fn allowed_misses(&self) -> usize {
        let wanted = RECALL + MARGIN / (self.answers.len() as f32).sqrt();
        (self.answers.iter().map(|(_, list)| list.len()).sum::<usize>() as f32 * (1.0 - wanted)) as usize
    }

    /// How many of them `lists` misses. A row that is as near as a true neighbour counts as one.
    pub fn misses(&self, lists: &[Entry]) -> usize {
        let missed = self.answers.iter().map(|(place, truth)| {
            let furthest = truth.last().map_or(0, |entry| entry | Entry::from(u32::MAX));
            lists[place * self.k..][..truth.len()].iter().filter(|&&entry| entry > furthest).count()
        });
        missed.sum()
    }

    /// How many of its nearest cells a query must visit. `homes` has the cell of each row.
    pub fn visits(&self, queries: Rows, order: &[u32], centres: Rows, homes: &[u32]) -> usize {
        let ranks = self.answers.par_iter().with_min_len(32).map(|(place, truth)| {
            let (query, mut distances) = (queries.row(order[*place] as usize), vec![0.0; centres.len()]);
            vectorised(
                #[inline(always)]
                || {
                    for (distance, centre) in distances.iter_mut().zip(centres.iter()) {
                        *distance = squared_distance(query, centre);
                    }
                },
            );
            let rank = |own: f32| distances.iter().filter(|&&other| other < own).count();
            Vec::from_iter(truth.iter().map(|&entry| rank(distances[homes[row_of(entry)] as usize])))
        });
        let mut ranks = ranks.collect::<Vec<_>>().concat();
        ranks.sort_unstable();
        ranks.iter().rev().nth(self.allowed_misses()).map_or(1, |rank| rank + 1).max(2).min(centres.len())
    }
}
