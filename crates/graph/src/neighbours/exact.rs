//! Compares each row with all its candidates.

use rayon::prelude::*;

use super::{Candidates, Neighbours};
use crate::rows::squared_distance;
use crate::{Result, Rows, interrupt};

pub fn search(queries: Rows, rows: Rows, k: usize, candidates: Option<Candidates>) -> Result<Neighbours> {
    let k = k.min(rows.len());
    let lists = queries.par_iter().enumerate().map(|(query, values)| {
        interrupt::check()?;
        let allowed = |&row: &usize| match candidates {
            None => true,
            Some(_) if row == query => false,
            Some(Candidates::All) => true,
            Some(Candidates::Band { reach }) => row.abs_diff(query) <= reach,
            Some(Candidates::AnchoredBand { reach, anchors }) => {
                row.abs_diff(query) <= reach || anchors.contains(&row)
            }
        };
        let mut best: Vec<(f32, u32)> = Vec::with_capacity(k + 1);
        for row in (0..rows.len()).filter(allowed) {
            let distance = squared_distance(values, rows.row(row));
            if best.len() < k || distance < best[k - 1].0 {
                best.insert(best.partition_point(|other| other.0 <= distance), (distance, row as u32));
                best.truncate(k);
            }
        }
        Ok(best)
    });
    let mut found = Neighbours { k, ..Neighbours::default() };
    for mut list in lists.collect::<Result<Vec<_>>>()? {
        found.counts.push(list.len() as u32);
        list.resize(k, (0.0, 0));
        found.squared_distances.extend(list.iter().map(|entry| entry.0));
        found.indices.extend(list.iter().map(|entry| entry.1));
    }
    Ok(found)
}
