//! The odds that two tracks near in time are one person, by every view but the face.
//!
//! They are a prior, which falls with the shots between the two, times `exp(τ · x)`. The terms `x` are the
//! views' standardised similarities, and their weights `τ` are fitted on the clusters of clear faces.

use faer::linalg::solvers::Solve;
use faer::{Col, Mat, Side};
use rayon::prelude::*;

use super::clusters::{Cluster, Clusters, TrackGraph};
use super::tracks::{Means, Position};
use super::tuning::TUNING;
use crate::Sparse;
use crate::rows::dot;

/// Tracks on either side that are compared: some minutes of film.
const WINDOW: usize = 150;
/// Edges kept for each track.
const EDGES: usize = 12;
/// Tracks whose pairs are fitted on.
const SAMPLE: usize = 200;
const NEWTON_STEPS: usize = 4;
const TERMS: usize = 7;

/// Clothes, hair or head, with the mean and the standard deviation of its similarity between two people.
struct Look {
    means: Means,
    mean: f32,
    deviation: f32,
}

pub struct Scenes<'a> {
    positions: &'a [Option<Position>],
    looks: [Look; 3],
    setup: Means,
    /// Whether a track lacks a clear face.
    is_turned: Vec<bool>,
    weights: [f32; TERMS],
}

/// The cosine of two tracks in a view, and how far it can be trusted. `None` if either lacks the view.
fn compare(Means { vectors, qualities }: &Means, a: usize, b: usize) -> Option<(f32, f32)> {
    let quality = (qualities[a] * qualities[b]).sqrt();
    (quality > 0.0).then(|| (dot(vectors.row(a), vectors.row(b)), quality))
}

/// Histograms' cosines crowd below 1, and this spreads them out.
fn similarity(cosine: f32) -> f32 {
    -(1.01 - cosine.min(1.0)).ln()
}

/// The other tracks of the film within the window.
fn window(positions: &[Option<Position>], track: usize) -> impl Iterator<Item = usize> {
    let film = |track: usize| positions[track].map(|position| position.film);
    let near = track.saturating_sub(WINDOW)..positions.len().min(track + WINDOW + 1);
    near.filter(move |&other| other != track && film(other).is_some() && film(other) == film(track))
}

/// Evenly spaced `tracks`, each with all in its window.
fn sample_pairs(positions: &[Option<Position>], tracks: impl Iterator<Item = usize>) -> Vec<(usize, usize)> {
    let tracks = Vec::from_iter(tracks.filter(|&track| positions[track].is_some()));
    let some = tracks.iter().step_by(tracks.len().div_ceil(SAMPLE).max(1));
    some.flat_map(|&track| window(positions, track).map(move |other| (track, other))).collect()
}

impl<'a> Scenes<'a> {
    /// `looks` are clothes, hair and head.
    pub fn fit(
        graph: &TrackGraph,
        clusters: &Clusters,
        positions: &'a [Option<Position>],
        looks: [Means; 3],
        mut setup: Means,
    ) -> Self {
        let clear = (0..graph.len()).filter(|&track| clusters.is_clear(track));
        let mut known = sample_pairs(positions, clear);
        known.retain(|&(a, b)| clusters.is_clear(b) && !graph.together.contains(a, b));
        let is_same = |&(a, b): &(usize, usize)| clusters.of[a] == clusters.of[b];
        let mut strangers = Vec::from_iter(known.iter().copied().filter(|pair| !is_same(pair)));
        if strangers.len() < WINDOW {
            // Most pairs of any kind are of two people.
            strangers = sample_pairs(positions, 0..graph.len());
        }
        let look = |mut means: Means| {
            means.vectors.normalise_rows();
            let pairs = strangers.iter().filter_map(|&(a, b)| compare(&means, a, b));
            let all = Vec::from_iter(pairs.map(|(cosine, _)| similarity(cosine)));
            let mean = all.iter().sum::<f32>() / all.len().max(1) as f32;
            // A few pairs that are all alike must not make small differences look large.
            let squares = all.iter().map(|one| (one - mean).powi(2)).sum::<f32>() + TUNING.prior_cases;
            Look { means, mean, deviation: (squares / (all.len() as f32 + TUNING.prior_cases)).sqrt() }
        };
        setup.vectors.normalise_rows();
        let is_turned = graph.qualities.iter().map(|&quality| quality < TUNING.clear_quality).collect();
        let mut scenes =
            Self { positions, looks: looks.map(look), setup, is_turned, weights: TUNING.view_weights };
        let cases: Vec<_> =
            known.par_iter().map(|pair| (scenes.terms(pair.0, pair.1), f32::from(is_same(pair)))).collect();
        scenes.weights = logistic_regression(&cases, TUNING.view_weights);
        scenes
    }

    /// From 1 in one shot towards 0 in another scene.
    fn nearness(&self, a: usize, b: usize) -> f32 {
        let shots = self.positions[a].zip(self.positions[b]).map(|(a, b)| a.shot.abs_diff(b.shot));
        shots.map_or(0.0, |shots| (-(shots as f32) / TUNING.scene_shots).exp())
    }

    /// A constant where there is any look; clothes; clothes within the scene; hair; head; the same place in the
    /// same set-up; shot and reverse shot.
    fn terms(&self, a: usize, b: usize) -> [f32; TERMS] {
        let looks = self.looks.each_ref().map(|look| {
            compare(&look.means, a, b)
                .map(|(cosine, quality)| quality * (similarity(cosine) - look.mean) / look.deviation)
        });
        let [clothes, hair, head] = looks.map(Option::unwrap_or_default);
        let heads = self.positions[a].and_then(|at| at.head).zip(self.positions[b].and_then(|at| at.head));
        let returns = compare(&self.setup, a, b).zip(heads).map_or(0.0, |((cosine, quality), (a, b))| {
            let apart = (3.0 * (a.x - b.x).powi(2) + (a.y - b.y).powi(2)) / (a.size * b.size)
                + 4.0 * (a.size / b.size).ln().powi(2);
            // Unrelated pictures seldom have a cosine above 0.6, and a set-up's returns seldom one below 0.9.
            quality * ((cosine - 0.6) / 0.3).clamp(0.0, 1.0) * (-apart).exp().max(0.0)
        });
        let next =
            self.positions[a].zip(self.positions[b]).is_some_and(|(a, b)| a.shot.abs_diff(b.shot) == 1);
        // Whoever is seen from behind mostly faces the camera in the next shot, on the same side of the picture.
        let reverse = heads.filter(|_| next && self.is_turned[a] != self.is_turned[b]);
        let side = reverse.map_or(0.0, |(a, b)| 0.5 + (8.0 * (a.x - 0.5) * (b.x - 0.5)).clamp(-0.5, 0.5));
        let any = f32::from(looks.iter().any(Option::is_some));
        [any, clothes, clothes * self.nearness(a, b), hair, head, returns, side]
    }

    /// The tracks that are dressed like no other of their cluster, where all the rest, three or more, keep
    /// their clothes. None where the face can be trusted over the clothes.
    pub fn odd_ones_out(&self, graph: &TrackGraph, clusters: &Clusters) -> Vec<usize> {
        let clothes = &self.looks[0].means;
        let odd_one = |cluster: &Cluster| {
            let dressed =
                Vec::from_iter(cluster.tracks().filter(|&track| clothes.qualities[track] > 0.0).take(WINDOW));
            let matches =
                |a: usize, b: usize| a != b && compare(clothes, a, b).is_some_and(|(cosine, _)| cosine > 0.5);
            let alone = Vec::from_iter(dressed.iter().filter(|&&a| !dressed.iter().any(|&b| matches(a, b))));
            (alone.len() == 1 && dressed.len() > 3).then(|| *alone[0])
        };
        clusters
            .all
            .iter()
            .filter(|_| graph.model.kind.tuning().confuses_people)
            .filter_map(odd_one)
            .collect()
    }

    /// The likeliest pairs of each track that is in no clear cluster, with tracks of other clusters.
    pub fn odds(&self, graph: &TrackGraph, clusters: &Clusters) -> Sparse {
        let precisions = Vec::from_iter((0..graph.len()).map(|track| graph.precision(track)));
        let anywhere = graph.model.kind.tuning().window_prior / (2 * WINDOW) as f32;
        let likeliest = |track: usize| {
            let weigh = |other: usize| {
                let near = TUNING.scene_prior * self.nearness(track, other) / (2.0 * TUNING.scene_shots);
                let odds = (near + anywhere) * dot(&self.terms(track, other), &self.weights).exp();
                let cosine = dot(graph.faces.row(track), graph.faces.row(other));
                (odds * graph.model.evidence.ratio(cosine, precisions[track], precisions[other]), other, odds)
            };
            let others = window(self.positions, track).filter(|&other| {
                clusters.of[other] != clusters.of[track] && !graph.together.contains(track, other)
            });
            let mut edges = Vec::from_iter(others.map(weigh));
            if edges.len() > EDGES {
                edges.select_nth_unstable_by(EDGES, |a, b| b.0.total_cmp(&a.0));
            }
            edges.into_iter().take(EDGES).map(move |(_, other, odds)| (track, other, f64::from(odds)))
        };
        let is_open = |&track: &usize| self.positions[track].is_some() && !clusters.is_clear(track);
        let edges: Vec<_> =
            (0..graph.len()).into_par_iter().filter(is_open).flat_map_iter(likeliest).collect();
        Sparse::undirected(graph.len(), edges.into_iter())
    }
}

/// The weights of the terms for cases of one person (1) and of two (0), with a Gaussian prior round `usual`.
fn logistic_regression(cases: &[([f32; TERMS], f32)], usual: [f32; TERMS]) -> [f32; TERMS] {
    let count: f32 = cases.iter().map(|case| case.1).sum();
    let offset = ((count + 1.0) / (cases.len() as f32 - count + 1.0)).ln();
    let mut weights = usual;
    for _ in 0..NEWTON_STEPS {
        // A track's pairs are far from independent, so the prior counts as a window of them.
        let ridge = WINDOW as f32;
        let mut gradient = Col::from_fn(TERMS, |at| ridge * (usual[at] - weights[at]));
        let mut curvature = Mat::<f32>::identity(TERMS, TERMS) * faer::Scale(ridge);
        for (terms, same) in cases {
            let chance = (1.0 + (-offset - dot(terms, &weights)).exp()).recip();
            for row in 0..TERMS {
                gradient[row] += (same - chance) * terms[row];
                (0..=row)
                    .for_each(|at| curvature[(row, at)] += chance * (1.0 - chance) * terms[row] * terms[at]);
            }
        }
        let Ok(factor) = curvature.llt(Side::Lower) else { break };
        weights.iter_mut().zip(factor.solve(gradient).iter()).for_each(|(weight, step)| *weight += step);
    }
    weights
}
