//! Quadratic forms of the rows `X`, of which the eigenproblems are made.

use faer::{Mat, MatRef};
use rayon::prelude::*;

use crate::eigen::{add_lower_product, mirrored};
use crate::links::Links;
use crate::{Rows, Sparse};

/// Rows that are held in double precision at a time.
const BLOCK: usize = 1024;

/// `A' B`, known to be symmetric. `fill` gets a row's number, and that row of `A` and of `B` as zeros.
fn form(x: Rows, fill: impl Fn(usize, &mut [f64], &mut [f64]) + Sync) -> Mat<f64> {
    let width = x.width();
    let (mut sum, mut pairs) = (Mat::zeros(width, width), Vec::new());
    for start in (0..x.len()).step_by(BLOCK) {
        let height = BLOCK.min(x.len() - start);
        pairs.resize(height * 2 * width, 0.0);
        pairs.par_chunks_mut(2 * width).enumerate().with_min_len(64).for_each(|(at, pair)| {
            pair.fill(0.0);
            let (a, b) = pair.split_at_mut(width);
            fill(start + at, a, b);
        });
        let (a, b) = MatRef::from_row_major_slice(&pairs, height, 2 * width).split_at_col(width);
        add_lower_product(&mut sum, a, b);
    }
    mirrored(&sum)
}

fn add(sum: &mut [f64], factor: f64, row: &[f32]) {
    sum.iter_mut().zip(row).for_each(|(sum, &value)| *sum += factor * f64::from(value));
}

/// `X' diag(weights) X`.
pub(super) fn of_diagonal(x: Rows, weight: impl Fn(usize) -> f64 + Sync) -> Mat<f64> {
    form(x, |row, own, weighted| {
        add(own, 1.0, x.row(row));
        add(weighted, weight(row), x.row(row));
    })
}

/// Adds a row of `Lap(W) X`.
fn add_differences(sum: &mut [f64], x: Rows, graph: &Sparse, row: usize) {
    add(sum, graph.row(row).map(|edge| edge.1).sum(), x.row(row));
    graph.row(row).for_each(|(other, weight)| add(sum, -weight, x.row(other)));
}

/// `X' Lap(W) X`.
pub(super) fn of_laplacian(x: Rows, graph: &Sparse) -> Mat<f64> {
    if graph.entry_count() == 0 {
        return Mat::zeros(x.width(), x.width());
    }
    form(x, |row, own, differences| {
        add(own, 1.0, x.row(row));
        add_differences(differences, x, graph, row);
    })
}

/// `X' Lap(C) X`.
pub(super) fn of_links(x: Rows, links: &Links) -> Mat<f64> {
    if links.is_empty() {
        return Mat::zeros(x.width(), x.width());
    }
    let sums = sums_of(x, &links.groups);
    form(x, |row, own, differences| {
        add(own, 1.0, x.row(row));
        if let Some(group) = links.group_of[row].map(|group| group as usize) {
            differences.iter_mut().zip(&sums[group]).for_each(|(cell, sum)| *cell = -sum);
            add(differences, links.groups[group].len() as f64, x.row(row));
        }
        add_differences(differences, x, &links.pairs, row);
    })
}

/// `X'(I - V)'(I - V)X`.
pub(super) fn of_residuals(x: Rows, reconstruction: &Sparse) -> Mat<f64> {
    form(x, |row, missed, again| {
        add(missed, 1.0, x.row(row));
        reconstruction.row(row).for_each(|(other, weight)| add(missed, -weight, x.row(other)));
        again.copy_from_slice(missed);
    })
}

/// `(X'Y + Y'X) / 2`.
pub(super) fn of_pairs(x: Rows, y: Rows) -> Mat<f64> {
    let half = |a: Rows, b: Rows| {
        form(x, |row, left, right| {
            add(left, 0.5, a.row(row));
            add(right, 1.0, b.row(row));
        })
    };
    // Neither half is symmetric, but their lower triangles add up to that of the sum.
    half(x, y) + half(y, x)
}

/// The sum of each group's rows.
pub(super) fn sums_of(x: Rows, groups: &[Vec<usize>]) -> Vec<Vec<f64>> {
    let sum = |rows: &Vec<usize>| {
        let mut sum = vec![0.0; x.width()];
        rows.iter().for_each(|&row| add(&mut sum, 1.0, x.row(row)));
        sum
    };
    groups.par_iter().map(sum).collect()
}
