//! The distance from every row to the nearest of each of several sets of rows, in one pass.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, Par};
use rayon::prelude::*;

use crate::rows::{dot, squared_distance, vectorised};
use crate::{Matrix, Result, Rows, interrupt};

/// Rows that are compared at once, one to a lane.
const LANES: usize = 64;
/// Members that they are compared with at once, so that the products stay in the cache.
const SPAN: usize = 512;
/// A distance below this share of the row's length loses too many digits when it is taken from products.
const NEAR: f32 = 0.01;

/// Fills `distances`, which is rows by classes, with squared distances. A class with no member is infinitely far.
pub(crate) fn nearest_by_class(rows: Rows, classes: &[Vec<usize>], distances: &mut Matrix) -> Result<()> {
    let (members, width) = (rows.select(classes.concat()), distances.width());
    let each =
        classes.iter().enumerate().flat_map(|(class, members)| members.iter().map(move |&row| (class, row)));
    let halves = Vec::from_iter(each.map(|(class, row)| (class, dot(rows.row(row), rows.row(row)) / 2.0)));
    let blocks = distances.values_mut().par_chunks_mut(LANES * width).enumerate();
    let scratch = || (vec![[0.0; LANES]; SPAN], Vec::new());
    blocks.try_for_each_init(scratch, |(products, best), (block, distances)| {
        let own = rows.slice(block * LANES..rows.len().min((block + 1) * LANES));
        let columns = faer::Mat::from_fn(LANES, own.width(), |row, at| own.row(row.min(own.len() - 1))[at]);
        best.clear();
        best.resize(width, [f32::NEG_INFINITY; LANES]);
        for (start, halves) in (0..).step_by(SPAN).zip(halves.chunks(SPAN)) {
            let target = MatMut::from_column_major_slice_mut(
                products[..halves.len()].as_flattened_mut(),
                LANES,
                halves.len(),
            );
            let others = members.view().slice(start..start + halves.len()).as_faer();
            matmul(target, Accum::Replace, &columns, others.transpose(), 1.0, Par::Seq);
            vectorised(
                #[inline(always)]
                || {
                    let mut products = products.iter();
                    for members in halves.chunk_by(|a, b| a.0 == b.0) {
                        // A copy stays in the registers.
                        let mut highest = best[members[0].0];
                        for (&(_, half), products) in members.iter().zip(&mut products) {
                            for lane in 0..LANES {
                                let score = products[lane] - half;
                                highest[lane] = if score > highest[lane] { score } else { highest[lane] };
                            }
                        }
                        best[members[0].0] = highest;
                    }
                },
            );
        }
        for (lane, (row, distances)) in own.iter().zip(distances.chunks_exact_mut(width)).enumerate() {
            let squared = dot(row, row);
            for (class, (distance, best)) in distances.iter_mut().zip(best.iter()).enumerate() {
                *distance = squared - 2.0 * best[lane];
                if *distance <= NEAR * squared {
                    let exact = classes[class].iter().map(|&member| squared_distance(row, rows.row(member)));
                    *distance = exact.fold(f32::INFINITY, f32::min);
                }
            }
        }
        interrupt::check()
    })
}
