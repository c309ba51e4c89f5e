//! Compares each row with all its candidates.

use rayon::prelude::*;

use super::batch::{Comparison, QueryBatch, Scratch, hide_slots};
use super::estimate::{Estimator, lay_out};
use super::found::{Candidates, Neighbours};
use super::packing::GROUP;
use crate::{Result, Rows};

const BATCH: usize = 64;

/// Without `candidates`, the queries are not the rows, and any row may be a neighbour.
pub fn search(queries: Rows, rows: Rows, k: usize, candidates: Option<Candidates>) -> Result<Neighbours> {
    let (reach, mut anchors) = match candidates {
        None | Some(Candidates::All) => (usize::MAX, Vec::new()),
        Some(Candidates::Band { reach }) => (reach, Vec::new()),
        Some(Candidates::AnchoredBand { reach, anchors }) => (reach, anchors.to_vec()),
    };
    anchors.sort_unstable();
    anchors.dedup();
    let band =
        |row: usize| row.saturating_sub(reach)..row.saturating_add(reach).saturating_add(1).min(rows.len());

    let mut slots = Vec::new();
    lay_out(&mut slots, 0..rows.len() as u32);
    let anchor_slots = lay_out(&mut slots, anchors.iter().map(|&row| row as u32));
    let comparison = Comparison { queries, rows, estimator: &Estimator::new(rows, slots), k, caution: 1.0 };
    let hide_outside_band = |query: usize, first: usize, scores: &mut [f32]| {
        if candidates.is_some() {
            for hidden in [0..band(query).start, query..query + 1, band(query).end..usize::MAX] {
                hide_slots(hidden, first, scores);
            }
        }
    };
    let hide_anchors_in_band = |query: usize, first: usize, scores: &mut [f32]| {
        let slot_of = |row: usize| anchor_slots.start + anchors.partition_point(|&anchor| anchor < row);
        hide_slots(slot_of(band(query).start)..slot_of(band(query).end), first, scores);
    };

    let order: Vec<u32> = (0..queries.len() as u32).collect();
    let everyone: Vec<usize> = (0..BATCH).collect();
    let lists = order.par_chunks(BATCH).map_init(Scratch::default, |scratch, members| {
        let (start, end) = (band(members[0] as usize).start, band(members[members.len() - 1] as usize).end);
        let (mut batch, which) = (QueryBatch::new(comparison, members), &everyone[..members.len()]);
        batch.visit(which, start / GROUP * GROUP..end.next_multiple_of(GROUP), hide_outside_band, scratch)?;
        batch.visit(which, anchor_slots.clone(), hide_anchors_in_band, scratch)?;
        Ok((members, batch.best))
    });
    Ok(Neighbours::gather(queries.len(), k, lists.collect::<Result<_>>()?))
}
