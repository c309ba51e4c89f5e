//! The one k-means: Lloyd's iteration from given centres.

use rayon::prelude::*;

use super::exact;
use crate::rows::add_scaled;
use crate::{Matrix, Result, Rows};

/// Moves `centres` for at most `rounds` rounds, and returns the rows of each. A `pinned` row keeps its centre.
pub(crate) fn kmeans(
    rows: Rows,
    centres: &mut Matrix,
    rounds: usize,
    pinned: impl Fn(usize) -> Option<usize>,
) -> Result<Vec<Vec<u32>>> {
    let mut clusters = Vec::new();
    for _ in 0..rounds {
        let nearest = nearest_centres(rows, centres.view())?.into_iter().enumerate();
        let homes =
            Vec::from_iter(nearest.map(|(row, home)| pinned(row).map_or(home, |centre| centre as u32)));
        if std::mem::replace(&mut clusters, sort_into(&homes, centres.len())) == clusters {
            break;
        }
        centres.par_iter_mut().zip(&clusters).filter(|(_, members)| !members.is_empty()).for_each(
            |(centre, members)| {
                centre.fill(0.0);
                let share = (members.len() as f32).recip();
                members.iter().for_each(|&row| add_scaled(centre, share, rows.row(row as usize)));
            },
        );
    }
    Ok(clusters)
}

pub(super) fn nearest_centres(rows: Rows, centres: Rows) -> Result<Vec<u32>> {
    let found = exact::search(rows, centres, 1, None)?;
    Ok((0..rows.len()).map(|row| found.indices(row)[0]).collect())
}

pub(super) fn sort_into(homes: &[u32], cells: usize) -> Vec<Vec<u32>> {
    let mut members = vec![Vec::new(); cells];
    homes.iter().enumerate().for_each(|(row, &home)| members[home as usize].push(row as u32));
    members
}
