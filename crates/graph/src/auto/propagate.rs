//! The stereo paper's constrained system over clusters, with a column for "unknown".
//!
//! With `W` the odds between the clusters of a shard that are no seeds, `A` their odds to the
//! seeds, whose rows are `Y`, and `D` the row sums of both, `(D + I - W) F = A Y`. The `I` is the unknown column's
//! weight, so a row of `F` is the chance of each person, and what it lacks of 1 is the chance of none.
//! Cannot-links remove edges, and are enforced in decoding.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::centroid::seen_with;
use super::model::Model;
use super::seeds::{Chances, Seeds, edges};
use super::shard::{Node, Shard};
use super::tuning::TUNING;
use crate::links::Links;
use crate::solver::{Stopping, System};
use crate::{Matrix, Result, Sparse};

const STOPPING: Stopping = Stopping { tolerance: 1e-7, max_iterations: 200 };
/// Rows with more odds than this are scaled down, or the solver would stop before it had solved the others.
const MAX_ODDS: f32 = 1e4;
/// Smaller chances change no decision.
const NEGLIGIBLE: f32 = 0.005;

pub struct Problem<'a> {
    pub model: &'a Model,
    pub seeds: &'a Seeds,
    pub shard: &'a Shard,
    /// Each row's part.
    pub parts: &'a [usize],
    pub ignored: &'a [bool],
    pub cannot: &'a Links,
}

impl Problem<'_> {
    /// A part with the cluster that it came from. `None` for one of another shard that no answer has touched.
    pub fn node(&self, part: usize) -> Option<(&Node, usize)> {
        let corrected = self.seeds.corrected.parts.get(&part).map(|part| (&part.node, part.origin));
        corrected.or_else(|| Some((self.shard.unclear.get(&part)?, part)))
    }

    pub fn size(&self, part: usize) -> usize {
        self.node(part).map_or(0, |(node, _)| node.centroid.size)
    }

    /// The chances of each part that is no seed.
    pub fn solve(&self) -> Result<FxHashMap<usize, Chances>> {
        let Self { model, seeds, shard, parts, .. } = *self;
        let mut rows_of: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for row in
            (0..parts.len()).filter(|&row| !self.ignored[row] && !seeds.people.contains_key(&parts[row]))
        {
            rows_of.entry(parts[row]).or_default().push(row);
        }
        let free = Vec::from_iter(rows_of.keys().copied());
        let equation = |part: &usize| {
            let (rows, (node, origin)) =
                (&rows_of[part], self.node(*part).expect("a shard has its own clusters"));
            let by_face = seeds.corrected.near(node, origin).map(|(other, _)| (other, 0.0));
            let in_scene = rows.iter().flat_map(|&row| shard.scene.row(row));
            let near = by_face.chain(in_scene.map(|(other, odds)| (parts[other], odds as f32)));
            let edges = edges(model, &node.centroid, near, |other| {
                let is_wanted = other != *part
                    && (seeds.people.contains_key(&other) || free.binary_search(&other).is_ok());
                Some(&self.node(other).filter(|_| is_wanted)?.0.centroid)
            });
            let met = rows.iter().flat_map(|&row| self.cannot.partners(row)).map(|other| parts[other]);
            let mut apart = seen_with(&node.centroid, met.collect(), |other| self.size(other));
            let (sources, unknown) = seeds.by_person(*part, &edges, &apart);
            apart.extend(seeds.told.get(part).into_iter().flat_map(|told| &told.1));
            let linked = edges.iter().filter(|&&(other, odds, in_scene)| {
                in_scene && odds >= TUNING.least_link && !apart.contains(&other)
            });
            let links = linked.filter_map(|&(other, odds, _)| Some((free.binary_search(&other).ok()?, odds)));
            let scale = (MAX_ODDS / sources.iter().fold(unknown, |total, source| total + source.1)).min(1.0);
            let sources = sources.into_iter().map(|(person, odds)| (person, scale * odds)).collect();
            Equation { sources, unknown: scale * unknown, links: links.collect() }
        };
        let equations: Vec<Equation> = free.par_iter().with_min_len(64).map(equation).collect();
        let links = equations
            .iter()
            .enumerate()
            .flat_map(|(row, one)| one.links.iter().map(move |&(other, odds)| (row, other, odds.into())));
        let links = Sparse::undirected(free.len(), links);
        // No scene crosses films, so the system falls into small blocks with a few people each.
        let blocks = links.components();
        let solved: Vec<_> = blocks
            .par_iter()
            .with_min_len(16)
            .map(|rows| solve_block(rows, &equations, &links))
            .collect::<Result<_>>()?;
        Ok(blocks.iter().flatten().map(|&row| free[row]).zip(solved.into_iter().flatten()).collect())
    }
}

/// One row of the system.
struct Equation {
    /// The row of `A Y`, and its entry in the unknown column.
    sources: Chances,
    unknown: f32,
    /// The row of `W`.
    links: Vec<(usize, f32)>,
}

/// Solves for `rows`, which ascend and are linked only among themselves.
fn solve_block(rows: &[usize], equations: &[Equation], links: &Sparse) -> Result<Vec<Chances>> {
    let total = |row: usize| {
        equations[row].unknown + equations[row].sources.iter().map(|source| source.1).sum::<f32>()
    };
    let shares =
        |row: usize| equations[row].sources.iter().map(move |&(person, odds)| (person, odds / total(row)));
    if let [only] = *rows {
        return Ok(vec![shares(only).filter(|share| share.1 > NEGLIGIBLE).collect()]);
    }
    let mut people = Vec::from_iter(
        rows.iter().flat_map(|&row| shares(row)).filter(|share| share.1 > NEGLIGIBLE).map(|share| share.0),
    );
    people.sort_unstable();
    people.dedup();
    let mut scores = Matrix::zeros(rows.len(), people.len().max(1));
    for (scores, &row) in scores.iter_mut().zip(rows) {
        for &(person, odds) in &equations[row].sources {
            people.binary_search(&person).into_iter().for_each(|column| scores[column] = odds);
        }
    }
    let local = |(other, odds): (usize, f64)| (rows.partition_point(|&row| row < other), odds);
    let weights = Sparse::from_rows(rows.iter().map(|&row| links.row(row).map(local)));
    let diagonal =
        weights.degrees().iter().zip(rows).map(|(degree, &row)| degree + f64::from(total(row))).collect();
    System::symmetric(diagonal, weights).solve(&mut scores, STOPPING)?;
    let chances = |scores: &[f32]| {
        people.iter().copied().zip(scores.iter().copied()).filter(|chance| chance.1 > NEGLIGIBLE).collect()
    };
    Ok(scores.view().iter().map(chances).collect())
}
