//! Weights between few rows. The rows are put in an order that keeps neighbours together in the cache.

use std::ops::Range;

use rayon::prelude::*;

use super::iterate::{Float, LANES, Line, Run, total};
use super::settings::{Spreading, check_weights};
use crate::neighbours::Neighbours;
use crate::rows::{prefetch, vectorised};
use crate::{Error, Labels, Result};

/// Rows per task. It is fixed, so that sums do not depend on the number of threads.
const CHUNK: usize = 256;
/// Neighbours lie near, but are read in no order. They are brought into the cache in order, this far before.
const PREFETCH_BYTES: usize = 400 << 10;

/// Compressed rows, in no order within a row. Repeated edges add up.
pub struct Edges {
    starts: Vec<usize>,
    entries: Vec<(u32, f64)>,
}

impl Edges {
    fn collect(rows: usize, edges: impl Iterator<Item = (usize, usize, f64)> + Clone) -> Self {
        let mut starts = vec![0; rows + 1];
        edges.clone().for_each(|(row, ..)| starts[row] += 1);
        (1..=rows).for_each(|row| starts[row] += starts[row - 1]);
        let mut entries = vec![(0, 0.0); starts[rows]];
        edges.for_each(|(row, other, weight)| {
            starts[row] -= 1;
            entries[starts[row]] = (other as u32, weight);
        });
        Self { starts, entries }
    }

    pub fn given(rows: usize, entries: &[(usize, usize, f64)]) -> Result<Self> {
        check_weights(entries.iter().map(|entry| entry.2))?;
        match entries.iter().map(|entry| entry.0.max(entry.1)).find(|&row| row >= rows) {
            Some(row) => Err(Error::NoSuchRow { what: "an edge", row, rows }),
            None => Ok(Self::collect(rows, entries.iter().copied())),
        }
    }

    /// In each view, two rows get a half from each of them that lists the other.
    pub fn between(rows: usize, views: &[Neighbours]) -> Self {
        let edges = |(found, start): (&Neighbours, usize)| {
            let mut edges: Vec<(u32, u32, f32)> = Vec::with_capacity(2 * CHUNK * found.indices(start).len());
            for row in start as u32..rows.min(start + CHUNK) as u32 {
                for &other in found.indices(row as usize) {
                    match found.indices(other as usize).iter().fold(false, |any, &back| any | (back == row)) {
                        true => edges.push((row, other, 1.0)),
                        false => edges.extend([(row, other, 0.5), (other, row, 0.5)]),
                    }
                }
            }
            edges
        };
        let tasks = views.iter().flat_map(|found| (0..rows).step_by(CHUNK).map(move |start| (found, start)));
        let edges: Vec<_> = Vec::from_iter(tasks).into_par_iter().map(edges).collect();
        let edges = edges.iter().flatten();
        Self::collect(rows, edges.map(|&(row, other, weight)| (row as usize, other as usize, weight.into())))
    }

    fn of(&self, row: usize) -> &[(u32, f64)] {
        &self.entries[self.starts[row]..self.starts[row + 1]]
    }

    /// The rows in the order of a depth-first walk, which lingers in each cluster, and each row's place in it.
    fn order(&self) -> (Vec<u32>, Vec<u32>) {
        let rows = self.starts.len() - 1;
        let (mut order, mut places, mut waiting) =
            (Vec::with_capacity(rows), vec![u32::MAX; rows], Vec::new());
        for start in 0..rows as u32 {
            let mut visit = |row: u32, waiting: &mut Vec<u32>| {
                if places[row as usize] == u32::MAX {
                    places[row as usize] = order.len() as u32;
                    order.push(row);
                    waiting.push(row);
                }
            };
            visit(start, &mut waiting);
            while let Some(row) = waiting.pop() {
                self.of(row as usize).iter().for_each(|&(other, _)| visit(other, &mut waiting));
            }
        }
        (order, places)
    }
}

/// The rows of one task: their labels, and for each edge the first line of the row it reads, and its factor.
struct Chunk<T> {
    rows: Vec<(Range<usize>, Option<usize>)>,
    edges: Vec<(u32, T)>,
}

pub fn run<T: Float>(spreading: &Spreading, edges: &Edges, labels: &Labels) -> Result<Run> {
    let (rows, width) = (labels.given.len(), labels.classes.max(1).div_ceil(LANES));
    let counted = |row: usize| {
        edges.of(row).iter().filter(move |edge| spreading.alpha.is_none() || edge.0 as usize != row)
    };
    let factors = || {
        let (mut row_sums, mut column_sums) = (vec![0.0; rows], vec![0.0; rows]);
        for (row, sum) in row_sums.iter_mut().enumerate() {
            for &(other, weight) in counted(row) {
                *sum += weight;
                column_sums[other as usize] += weight;
            }
        }
        spreading.factors(&row_sums, &column_sums)
    };
    let ((order, places), (of_rows, of_columns)) = rayon::join(|| edges.order(), factors);
    let chunk = |members: &[u32]| {
        let mut chunk =
            Chunk { rows: Vec::with_capacity(members.len()), edges: Vec::with_capacity(16 * members.len()) };
        for row in members.iter().map(|&row| row as usize) {
            let start = chunk.edges.len();
            chunk.edges.extend(counted(row).map(|&(other, weight)| {
                (
                    places[other as usize] * width as u32,
                    T::of(weight * of_rows[row] * of_columns[other as usize]),
                )
            }));
            chunk.rows.push((start..chunk.edges.len(), labels.given[row]));
        }
        chunk
    };
    let chunks: Vec<Chunk<T>> = order.par_chunks(CHUNK).map(chunk).collect();
    let step = |old: &[Line<T>], new: &mut [Line<T>]| {
        let tasks = new.par_chunks_mut(CHUNK * width).zip(old.par_chunks(CHUNK * width)).zip(&chunks);
        let changes = tasks.map(|((new, own), chunk)| {
            vectorised(
                #[inline(always)]
                || {
                    let mut change = [T::zeroed(); LANES];
                    for ((new, own), (span, given)) in
                        new.chunks_exact_mut(width).zip(own.chunks_exact(width)).zip(&chunk.rows)
                    {
                        prefetch(own, PREFETCH_BYTES);
                        gather(&chunk.edges[span.clone()], old, new);
                        spreading.clamp(*given, own, new, &mut change);
                    }
                    // In sight of this sum, the compiler would shuffle the lanes for every row above.
                    total(&[std::hint::black_box(change)])
                },
            )
        });
        changes.collect::<Vec<f64>>().iter().sum()
    };
    spreading.iterate(labels, &places, step)
}

/// The weighted sum of the rows that `edges` point to, as many lines at a time as fit the registers.
#[inline(always)]
fn gather<T: Float>(edges: &[(u32, T)], old: &[Line<T>], new: &mut [Line<T>]) {
    for (part, new) in new.chunks_mut(8).enumerate() {
        let old = &old[8 * part..];
        match new.len() {
            1 => gather_lines::<T, 1>(edges, old, new),
            2 => gather_lines::<T, 2>(edges, old, new),
            3 => gather_lines::<T, 3>(edges, old, new),
            4 => gather_lines::<T, 4>(edges, old, new),
            5 => gather_lines::<T, 5>(edges, old, new),
            6 => gather_lines::<T, 6>(edges, old, new),
            7 => gather_lines::<T, 7>(edges, old, new),
            _ => gather_lines::<T, 8>(edges, old, new),
        }
    }
}

#[inline(always)]
fn gather_lines<T: Float, const LINES: usize>(edges: &[(u32, T)], old: &[Line<T>], new: &mut [Line<T>]) {
    let mut sums = [[T::zeroed(); LANES]; LINES];
    for &(first, factor) in edges {
        // One flat loop: nested ones get vectorised across the lines, with slow gather instructions.
        let scores = old[first as usize..][..LINES].as_flattened();
        for (sum, &score) in sums.as_flattened_mut().iter_mut().zip(scores) {
            *sum = *sum + factor * score;
        }
    }
    new.copy_from_slice(&sums);
}
