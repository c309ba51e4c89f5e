//! Dividing a cluster whose answers contradict each other.
//!
//! Either it holds look-alikes, and one correction should part them all, or it holds a stray track, and the
//! correction should cost the person nothing else.

use super::graph::Graph;
use super::rules::Rules;
use crate::Matrix;
use crate::rows::{add_scaled, dot, normalise};

const ROUNDS: usize = 8;
/// Parts are two people if their tracks resemble each other less than this share of how they resemble their own.
const DISTINCT: f32 = 0.8;
/// Further contradicting tracks are set aside alone.
const MOST_PARTS: usize = 16;

/// Why a track must start a part.
#[derive(Clone, Copy, PartialEq)]
enum Seed {
    Labelled(usize),
    Rejected,
    Different(usize),
}

pub struct Split {
    /// Each is free of contradictions.
    pub parts: Vec<Vec<usize>>,
    /// Answered tracks that belong to no part.
    pub loose: Vec<usize>,
}

/// `None` if the answers allow these tracks to be one person. `inside` tells the members from other tracks.
pub fn split(graph: &Graph, rules: &Rules, members: &[u32], inside: impl Fn(usize) -> bool) -> Option<Split> {
    let tracks = || members.iter().map(|&track| track as usize);
    let mut classes: Vec<usize> = tracks().filter_map(|track| rules.labels[track]).collect();
    classes.sort_unstable();
    classes.dedup();
    let seed = |track: usize| match rules.labels[track] {
        Some(class) => Some(Seed::Labelled(class)),
        None if rules.different(track).any(&inside) => Some(Seed::Different(track)),
        None => classes.iter().any(|&class| rules.rejects(track, class)).then_some(Seed::Rejected),
    };
    let mut seeds = Vec::new();
    for seed in tracks().filter_map(seed) {
        if seeds.len() < MOST_PARTS && !seeds.contains(&seed) {
            seeds.push(seed);
        }
    }
    if seeds.len() < 2 {
        return None;
    }
    let place = |track| seed(track).map(|seed| seeds.iter().position(|&known| known == seed));
    let (kept, mut loose): (Vec<usize>, Vec<usize>) = tracks().partition(|&track| place(track) != Some(None));
    let pinned: Vec<Option<usize>> = kept.iter().map(|&track| place(track).flatten()).collect();
    let vectors = graph.unwhitened(&kept);
    let (parts, sums) = gather(&vectors, &pinned, seeds.len());

    let rows_of = |part: usize| (0..kept.len()).filter(|&row| parts[row] == Some(part)).collect::<Vec<_>>();
    let sizes: Vec<f32> = (0..seeds.len()).map(|part| rows_of(part).len() as f32).collect();
    let within = |part: usize| {
        (dot(sums.row(part), sums.row(part)) - sizes[part]) / (sizes[part] * (sizes[part] - 1.0))
    };
    let largest = (0..seeds.len()).max_by(|&a, &b| sizes[a].total_cmp(&sizes[b]))?;
    let distinct = |part: usize| {
        let between = dot(sums.row(part), sums.row(largest)) / (sizes[part] * sizes[largest]);
        part != largest && sizes[part] > 1.0 && between < DISTINCT * (within(part) * within(largest)).sqrt()
    };
    // The parts that are one person stay together, under the name that most of their labels bear.
    let (apart, rest): (Vec<usize>, Vec<usize>) = (0..seeds.len()).partition(|&part| distinct(part));
    let labels = |part: usize| pinned.iter().filter(|&&pin| pin == Some(part)).count();
    let named = rest.iter().copied().filter(|&part| matches!(seeds[part], Seed::Labelled(_)));
    let owner = named.max_by_key(|&part| (labels(part), sizes[part] as usize)).unwrap_or(largest);
    let (main, strays): (Vec<usize>, Vec<usize>) =
        rest.into_iter().flat_map(rows_of).partition(|&row| pinned[row].is_none_or(|pin| pin == owner));
    loose.extend(strays.into_iter().map(|row| kept[row]));
    let parts = apart.into_iter().map(rows_of).chain([main]);
    Some(Split { parts: parts.map(|rows| rows.into_iter().map(|row| kept[row]).collect()).collect(), loose })
}

/// k-means from the pinned rows: each row's part, and each part's sum.
fn gather(vectors: &Matrix, pinned: &[Option<usize>], count: usize) -> (Vec<Option<usize>>, Matrix) {
    let add_up = |parts: &[Option<usize>]| {
        let mut sums = Matrix::zeros(count, vectors.width());
        for (vector, part) in vectors.view().iter().zip(parts) {
            part.iter().for_each(|&part| add_scaled(sums.row_mut(part), 1.0, vector));
        }
        sums
    };
    let mut parts = pinned.to_vec();
    for _ in 0..ROUNDS {
        let mut directions = add_up(&parts);
        directions.iter_mut().for_each(normalise);
        let nearest = |vector: &[f32]| {
            let cosines = directions.view().iter().map(|direction| dot(vector, direction));
            cosines.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map(|best| best.0)
        };
        let next: Vec<_> =
            vectors.view().iter().zip(pinned).map(|(vector, pin)| pin.or_else(|| nearest(vector))).collect();
        if std::mem::replace(&mut parts, next) == parts {
            break;
        }
    }
    let sums = add_up(&parts);
    (parts, sums)
}
