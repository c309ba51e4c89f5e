//! Dividing a cluster that the answers contradict.
//!
//! It holds either look-alikes, and one correction should part them all, or a stray track, and the correction
//! should cost the person nothing else.

use std::collections::HashMap;

use super::space::{Space, mean_of};
use super::tuning::TUNING;
use crate::neighbours::kmeans;
use crate::rows::dot;
use crate::{Matrix, Result};

const MAX_LLOYD_ROUNDS: usize = 8;
/// Further contradicting tracks are set aside alone.
const MAX_PARTS: usize = 16;

/// Why a track must be in another part of its cluster than others.
#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Pin {
    Label(usize),
    Rejection,
    /// Cannot-linked tracks are on different sides.
    Side(usize),
}

/// Runs k-means from the pinned tracks, and returns the sets of rows that leave the cluster, in turn.
pub fn split(
    space: &Space,
    tracks: &[usize],
    faces: Matrix,
    pins: &[(usize, Pin)],
) -> Result<Vec<Vec<usize>>> {
    let mut kinds = Vec::new();
    for &(_, pin) in pins.iter().rev() {
        kinds.extend(Some(pin).filter(|pin| kinds.len() < MAX_PARTS && !kinds.contains(pin)));
    }
    let pin_of: HashMap<usize, Pin> = pins.iter().copied().collect();
    let pinned = Vec::from_iter(
        tracks.iter().map(|track| kinds.iter().position(|kind| Some(kind) == pin_of.get(track))),
    );
    let vectors = space.unwhiten(faces);
    let pinned_to = |part: usize| Vec::from_iter((0..tracks.len()).filter(|&row| pinned[row] == Some(part)));
    let mut centres = Matrix::zeros(0, vectors.width());
    (0..kinds.len()).for_each(|part| centres.push(&mean_of(vectors.view().select(pinned_to(part)).view())));
    // At unit length, so that a part of several pins does not draw everything to itself.
    centres.normalise_rows();
    let parts = kmeans(vectors.view(), &mut centres, MAX_LLOYD_ROUNDS, |row| pinned[row])?;

    // The mean cosine of pairs within a part, and between two parts, follows from their centres.
    let within = |part: usize| {
        let size = parts[part].len() as f32;
        (size * dot(centres.row(part), centres.row(part)) - 1.0) / (size - 1.0)
    };
    let largest = (0..parts.len()).max_by_key(|&part| parts[part].len()).unwrap_or(0);
    let is_distinct = |&part: &usize| {
        let between = dot(centres.row(part), centres.row(largest));
        part != largest
            && parts[part].len() > 1
            && between < TUNING.distinct * (within(part) * within(largest)).sqrt()
    };
    let (distinct, alike): (Vec<usize>, Vec<usize>) = (0..parts.len()).partition(is_distinct);
    // The parts that are one person stay together under the name with the most labels, or else the newest.
    let named = alike.iter().copied().filter(|&part| matches!(kinds[part], Pin::Label(_)));
    let owner = named.rev().max_by_key(|&part| pinned_to(part).len()).unwrap_or(largest);
    let rows = |part: usize| Vec::from_iter(parts[part].iter().map(|&row| row as usize));
    let is_stray = |&row: &usize| {
        pin_of.contains_key(&tracks[row])
            && pinned[row].is_none_or(|part| part != owner && alike.contains(&part))
    };
    Ok(distinct
        .into_iter()
        .map(rows)
        .chain((0..tracks.len()).filter(is_stray).map(|row| vec![row]))
        .collect())
}
