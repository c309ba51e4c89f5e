//! The stereo paper's constrained system over clusters, with a column for "unknown".
//!
//! Labelled and clear clusters are the seeds. With `W` the odds between the other clusters, `A` their odds to the
//! seeds, whose rows are `Y`, and `D` the row sums of both, `(D + I - W) F = A Y`. The `I` is the unknown column's
//! weight, so a row of `F` is the chance of each person, and what it lacks of 1 is the chance of none.
//! Cannot-links remove edges, and are enforced in decoding.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use super::clusters::TrackGraph;
use super::correct::Corrected;
use super::tuning::TUNING;
use crate::links::Links;
use crate::solver::{Stopping, System};
use crate::{Answers, Matrix, Result, Sparse};

const STOPPING: Stopping = Stopping { tolerance: 1e-7, max_iterations: 200 };
/// Rows with more odds than this are scaled down, or the solver would stop before it had solved the others.
const MAX_ODDS: f32 = 1e4;
/// Smaller chances change no decision.
const NEGLIGIBLE: f32 = 0.005;

/// `(person, chance)`. A person is a class, or from `first_group` on an unnamed cluster.
pub type Chances = Vec<(usize, f32)>;

pub struct Problem<'a> {
    pub graph: &'a TrackGraph,
    pub corrected: &'a Corrected,
    /// The pairs of clusters, as they were before the answers, that are near by face.
    pub neighbours: &'a Sparse,
    pub cannot: &'a Links,
    pub answers: &'a Answers,
    pub ignored: &'a [bool],
    pub first_group: usize,
}

/// For each cluster.
pub struct Posterior {
    pub chances: Vec<Chances>,
    /// Who else an unnamed seed may be. Empty for the others.
    pub guesses: Vec<Chances>,
}

impl Problem<'_> {
    pub fn is_seed(&self, cluster: usize) -> bool {
        self.corrected.classes[cluster].is_some() || self.corrected.clusters.all[cluster].is_clear()
    }

    fn is_heeded(&self, cluster: usize) -> bool {
        self.corrected.clusters.all[cluster].tracks().next().is_some_and(|track| !self.ignored[track])
    }

    /// The clusters that share the screen with one too often for a mirror: in a quarter of its tracks.
    fn seen_with(&self, cluster: usize) -> Vec<usize> {
        let (own, of) = (&self.corrected.clusters.all[cluster], &self.corrected.clusters.of);
        let partners = own.tracks().flat_map(|track| self.cannot.partners(track));
        let mut others = Vec::from_iter(partners.map(|other| of[other] as usize));
        others.sort_unstable();
        // One person is now and then tracked twice, so a single meeting does not part two clusters of clear faces.
        let is_excused = |run: &[usize]| {
            run.len() == 1 && own.is_clear() && self.corrected.clusters.all[run[0]].members.len() > 1
        };
        let runs = others.chunk_by(|a, b| a == b).filter(|run| 4 * run.len() >= own.members.len());
        runs.filter(|run| !is_excused(run)).map(|run| run[0]).collect()
    }

    /// A cluster's odds with those that are near it by face or in its scene, and whether they are in its scene.
    fn edges(&self, cluster: usize, wanted: impl Fn(usize) -> bool) -> Vec<(usize, f32, bool)> {
        let Corrected { clusters, origins, heirs, .. } = self.corrected;
        let own = &clusters.all[cluster];
        let near = self.neighbours.row(origins[cluster]).map(|edge| edge.0).chain([origins[cluster]]);
        let by_face = near
            .flat_map(|old| heirs.get(&old).into_iter().flatten().copied().chain([old]))
            .map(|other| (other, 0.0));
        let in_scene = own.tracks().flat_map(|track| self.graph.scene.row(track));
        let all = by_face.chain(in_scene.map(|(other, odds)| (clusters.of[other] as usize, odds as f32)));
        let mut edges = Vec::from_iter(
            all.filter(|&(other, _)| other != cluster && wanted(other) && self.is_heeded(other)),
        );
        edges.sort_unstable_by_key(|edge| edge.0);
        let weigh = |run: &[(usize, f32)]| {
            let other = &clusters.all[run[0].0];
            let scene = run.iter().map(|edge| edge.1).sum::<f32>()
                / own.members.len().min(other.members.len()) as f32;
            (run[0].0, self.graph.odds(own, other, scene), scene > 0.0)
        };
        edges.chunk_by(|a, b| a.0 == b.0).map(weigh).collect()
    }

    pub fn solve(&self) -> Result<Posterior> {
        let count = self.corrected.classes.len();
        let mut rejected: HashMap<usize, Vec<usize>> = HashMap::new();
        for &(track, class) in &self.answers.rejected {
            rejected.entry(self.corrected.clusters.of[track] as usize).or_default().push(class);
        }
        let of = &self.corrected.clusters.of;
        let told = self.answers.cannot_links.iter().map(|&(a, b)| (of[a] as usize, of[b] as usize, 1.0));
        let told = Sparse::undirected(count, told);
        let apart = |cluster: usize| {
            Vec::from_iter(told.row(cluster).map(|edge| edge.0).chain(self.seen_with(cluster)))
        };
        // A cluster's odds with each person, summed over the seeds that it may be.
        let by_person = |cluster: usize, edges: &[(usize, f32, bool)], apart: &[usize], seeds: &[Chances]| {
            let held = apart.iter().flat_map(|&other| &seeds[other]).map(|seed| seed.0);
            let banned = Vec::from_iter(held.chain(rejected.get(&cluster).into_iter().flatten().copied()));
            let (mut odds, mut unknown) = (BTreeMap::new(), 1.0);
            for &(other, weight, _) in edges {
                for &(person, chance) in seeds[other].iter().filter(|seed| !banned.contains(&seed.0)) {
                    *odds.entry(person).or_insert(0.0) += weight * chance;
                    unknown += weight * (1.0 - chance);
                }
            }
            (Chances::from_iter(odds), unknown)
        };
        let own_person =
            |cluster: usize| self.corrected.classes[cluster].unwrap_or(self.first_group + cluster);
        let seeds =
            Vec::from_iter((0..count).map(|cluster| {
                Chances::from_iter(self.is_seed(cluster).then(|| (own_person(cluster), 1.0)))
            }));

        // Unnamed seeds first: each takes a name or stays a person of its own.
        let lone = self.lone_labels();
        let name_seed = |cluster: usize| {
            if seeds[cluster].is_empty() || self.corrected.classes[cluster].is_some() {
                return (seeds[cluster].clone(), Vec::new());
            }
            let mut edges = self.edges(cluster, |other| self.is_seed(other));
            edges.extend(lone.get(&cluster).into_iter().flatten());
            let (mut guesses, _) = by_person(cluster, &edges, &apart(cluster), &seeds);
            // Unnamed clusters may be other looks of the same person, so only names compete.
            let total = 1.0
                + guesses.iter().filter(|guess| guess.0 < self.first_group).map(|guess| guess.1).sum::<f32>();
            guesses
                .iter_mut()
                .for_each(|guess| guess.1 /= if guess.0 < self.first_group { total } else { 1.0 + guess.1 });
            let name =
                guesses.iter().find(|guess| guess.0 < self.first_group && guess.1 >= TUNING.least_confidence);
            (vec![name.copied().unwrap_or(seeds[cluster][0])], guesses)
        };
        let (mut chances, guesses): (Vec<_>, Vec<_>) =
            (0..count).into_par_iter().with_min_len(64).map(name_seed).unzip();

        let free =
            Vec::from_iter((0..count).filter(|&cluster| !self.is_seed(cluster) && self.is_heeded(cluster)));
        let row_of = |&cluster: &usize| {
            let (edges, apart) = (self.edges(cluster, |_| true), apart(cluster));
            let (sources, unknown) = by_person(cluster, &edges, &apart, &chances);
            let linked = edges.iter().filter(|&&(other, odds, in_scene)| {
                in_scene && odds >= TUNING.least_link && !apart.contains(&other)
            });
            let links = linked.filter_map(|&(other, odds, _)| Some((free.binary_search(&other).ok()?, odds)));
            let scale = (MAX_ODDS / sources.iter().fold(unknown, |total, source| total + source.1)).min(1.0);
            let sources = sources.into_iter().map(|(person, odds)| (person, scale * odds)).collect();
            Equation { sources, unknown: scale * unknown, links: links.collect() }
        };
        let equations: Vec<Equation> = free.par_iter().with_min_len(64).map(row_of).collect();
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
        for (&row, solution) in blocks.iter().flatten().zip(solved.into_iter().flatten()) {
            chances[free[row]] = solution;
        }
        Ok(Posterior { chances, guesses })
    }

    /// Users name people who appear. So a name that has no clear cluster gets a further edge to the likeliest
    /// unnamed one, the heavier the less of the project is unnamed.
    fn lone_labels(&self) -> HashMap<usize, Vec<(usize, f32, bool)>> {
        let Corrected { clusters, classes, .. } = self.corrected;
        let mut by_class: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        classes.iter().enumerate().for_each(|(cluster, class)| {
            class.iter().for_each(|&class| by_class.entry(class).or_default().push(cluster))
        });
        let named: usize =
            by_class.values().flatten().map(|&cluster| clusters.all[cluster].members.len()).sum();
        let factor =
            TUNING.lone_label_odds * self.graph.len() as f32 / (self.graph.len() - named).max(1) as f32;
        let mut edges: HashMap<usize, Vec<_>> = HashMap::new();
        for own in
            by_class.values().filter(|own| !own.iter().any(|&cluster| clusters.all[cluster].is_clear()))
        {
            let is_open = |other: usize| classes[other].is_none() && clusters.all[other].is_clear();
            let all = own
                .iter()
                .flat_map(|&label| self.edges(label, is_open).into_iter().map(move |edge| (label, edge)));
            if let Some((label, (other, odds, _))) = all.max_by(|a, b| a.1.1.total_cmp(&b.1.1)) {
                edges.entry(other).or_default().push((label, factor * odds, false));
            }
        }
        edges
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
