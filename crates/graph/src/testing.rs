//! A small seeded film for the tests of the papers' methods.

use proptest::test_runner::{Config, RngSeed};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{Data, FeatureKind, Labels, Matrix, Rows};

pub(crate) const PEOPLE: usize = 3;
pub(crate) const ROWS: usize = 90;

pub(crate) fn seeded() -> Config {
    Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Shots of three frames, each showing two of three people. Each person's first row is labelled.
pub(crate) struct Film {
    pub features: Vec<Matrix>,
    pub tracks: Vec<usize>,
    pub frames: Vec<i64>,
    pub people: Vec<usize>,
    pub given: Vec<Option<usize>>,
}

impl Film {
    /// Each further view is noisier than the one before.
    pub fn new(seed: u64, views: usize) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let people: Vec<usize> = (0..ROWS).map(|row| (row / 6 + row % 2) % PEOPLE).collect();
        let view = |view: usize| {
            let noise = 0.5 + 0.2 * view as f32;
            Matrix::from_fn(ROWS, 8, |row, at| {
                f32::from(at == people[row]) + noise * random.random_range(-1.0..1.0)
            })
        };
        let is_first = |row: usize| !people[..row].contains(&people[row]);
        Self {
            features: (0..views).map(view).collect(),
            tracks: (0..ROWS).map(|row| row / 6 * 2 + row % 2).collect(),
            frames: (0..ROWS as i64).map(|row| row / 2).collect(),
            given: (0..ROWS).map(|row| is_first(row).then_some(people[row])).collect(),
            people,
        }
    }

    pub fn views(&self) -> Vec<Rows<'_>> {
        self.features.iter().map(Matrix::view).collect()
    }

    pub fn data<'a>(&'a self, views: &'a [Rows<'a>]) -> Data<'a> {
        let (tracks, frames) = (Some(&self.tracks[..]), Some(&self.frames[..]));
        Data { views, kind: FeatureKind::Raw, tracks, frames, ..Data::default() }
    }

    pub fn labels(&self) -> Labels<'_> {
        Labels { classes: PEOPLE, given: &self.given, denied: &[] }
    }
}
