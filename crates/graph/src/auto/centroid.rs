//! The faces of a set of tracks, summed.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::tuning::TUNING;
use crate::neighbours::nearby;
use crate::rows::{add_scaled, dot};
use crate::{Matrix, Result};

/// How many nearest clusters each is compared with.
const NEIGHBOURS: usize = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Centroid {
    /// The sum of the faces times their precisions, and its length.
    sum: Vec<f32>,
    length: f32,
    pub precision: f32,
    /// The number of tracks.
    pub size: usize,
}

impl Centroid {
    /// Of unit faces with their precisions.
    pub fn of<'a>(width: usize, faces: impl IntoIterator<Item = (&'a [f32], f32)>) -> Self {
        let mut centroid = Self { sum: vec![0.0; width], ..Self::default() };
        for (face, precision) in faces {
            add_scaled(&mut centroid.sum, precision, face);
            (centroid.precision, centroid.size) = (centroid.precision + precision, centroid.size + 1);
        }
        Self { length: dot(&centroid.sum, &centroid.sum).sqrt(), ..centroid }
    }

    pub fn add(&mut self, other: &Self) {
        self.shift(1.0, other, self.size + other.size);
    }

    pub fn remove(&mut self, part: &Self) {
        self.shift(-1.0, part, self.size - part.size);
    }

    fn shift(&mut self, sign: f32, by: &Self, size: usize) {
        add_scaled(&mut self.sum, sign, &by.sum);
        self.length = dot(&self.sum, &self.sum).sqrt();
        (self.precision, self.size) = ((self.precision + sign * by.precision).max(0.0), size);
    }

    /// Whether its faces tell one person well enough for others to be compared with it.
    pub fn is_clear(&self) -> bool {
        self.size > 1 && self.precision >= TUNING.seed_precision
    }

    pub fn cosine(&self, other: &Self) -> f32 {
        dot(&self.sum, &other.sum) / (self.length * other.length).max(1e-12)
    }

    /// The cosine of one of its faces, which has that precision, with the others.
    pub fn cosine_with_rest(&self, face: &[f32], precision: f32) -> f32 {
        let product = dot(face, &self.sum);
        (product - precision)
            / (self.length.powi(2) - 2.0 * precision * product + precision.powi(2)).max(1e-9).sqrt()
    }
}

/// Centroids, each with a number of the caller's.
pub type Numbered<'a> = [(usize, &'a Centroid)];

/// The mean faces, at unit length.
pub fn directions(centroids: &Numbered) -> Matrix {
    let mut directions = Matrix::zeros(centroids.len(), centroids.first().map_or(1, |one| one.1.sum.len()));
    directions.par_iter_mut().zip(centroids).with_min_len(1024).for_each(|(direction, (_, centroid))| {
        add_scaled(direction, centroid.length.max(1e-12).recip(), &centroid.sum)
    });
    directions
}

/// Pairs each of `queries` with the nearest of `targets` by face, in the caller's numbers.
pub fn nearest<'a>(
    queries: impl Iterator<Item = (usize, &'a Centroid)>,
    targets: impl Iterator<Item = (usize, &'a Centroid)>,
) -> Result<Vec<(usize, usize)>> {
    let has_face = |one: &(usize, &Centroid)| one.1.precision > 0.0;
    let (queries, targets) =
        (Vec::from_iter(queries.filter(has_face)), Vec::from_iter(targets.filter(has_face)));
    if queries.is_empty() || targets.is_empty() {
        return Ok(Vec::new());
    }
    let known = directions(&targets);
    let found = match queries.iter().map(|one| one.0).eq(targets.iter().map(|one| one.0)) {
        true => nearby(None, known.view(), NEIGHBOURS)?,
        false => nearby(Some(directions(&queries).view()), known.view(), NEIGHBOURS + 1)?,
    };
    let pairs =
        queries.iter().enumerate().flat_map(|(row, query)| found.of(row).map(|(at, _)| (query.0, at)));
    Ok(pairs.map(|(query, at)| (query, targets[at].0)).filter(|(a, b)| a != b).collect())
}

/// Of the clusters that a cluster's tracks have `met` in a frame, those that it meets too often for a mirror: in
/// a quarter of its tracks.
pub fn seen_with(own: &Centroid, mut met: Vec<usize>, size_of: impl Fn(usize) -> usize) -> Vec<usize> {
    met.sort_unstable();
    // One person is now and then tracked twice, so a single meeting does not part two clusters of clear faces.
    let is_excused = |run: &[usize]| run.len() == 1 && own.is_clear() && size_of(run[0]) > 1;
    let runs = met.chunk_by(|a, b| a == b).filter(|run| 4 * run.len() >= own.size);
    runs.filter(|run| !is_excused(run)).map(|run| run[0]).collect()
}
