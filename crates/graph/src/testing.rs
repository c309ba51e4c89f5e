//! A small seeded film for the tests of the papers' methods.

use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;
use proptest::test_runner::{Config, RngSeed};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{Data, FeatureKind, Labels, Matrix, Method, Prepared, Propagation, Rows, Sparse};

pub(crate) const PEOPLE: usize = 3;
pub(crate) const ROWS: usize = 90;

pub(crate) fn seeded() -> Config {
    Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Shots of three frames, each showing two of three people. Each person's first row is labelled.
pub(crate) struct Footage {
    pub features: Vec<Matrix>,
    pub tracks: Vec<usize>,
    pub frames: Vec<i64>,
    pub people: Vec<usize>,
    pub given: Vec<Option<usize>>,
}

impl Footage {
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

impl Footage {
    /// `method` is its text, as in `lgc:k=3`.
    pub fn prepare(&self, method: &str) -> Prepared {
        method.parse::<Method>().unwrap().prepare(&self.data(&self.views())).unwrap()
    }

    pub fn run(&self, method: &str) -> Propagation {
        self.prepare(method).propagate(&self.labels()).unwrap()
    }

    /// The one-hot labels `Y`.
    pub fn seeds(&self) -> Mat<f64> {
        Mat::from_fn(ROWS, PEOPLE, |row, class| f64::from(self.given[row] == Some(class)))
    }

    /// `C_s` and `C_d`, straight from their definitions.
    pub fn links(&self) -> [Mat<f64>; 2] {
        let all_pairs = |same: &dyn Fn(usize, usize) -> bool| {
            Mat::from_fn(ROWS, ROWS, |a, b| f64::from(a != b && same(a, b)))
        };
        [
            all_pairs(&|a, b| self.tracks[a] == self.tracks[b]),
            all_pairs(&|a, b| self.frames[a] == self.frames[b]),
        ]
    }
}

pub(crate) fn dense(sparse: &Sparse) -> Mat<f64> {
    let mut dense = Mat::zeros(sparse.size(), sparse.size());
    sparse.entries().for_each(|(a, b, value)| dense[(a, b)] = value);
    dense
}

pub(crate) fn wide(matrix: &Matrix) -> Mat<f64> {
    Mat::from_fn(matrix.len(), matrix.width(), |row, at| matrix.row(row)[at].into())
}

pub(crate) fn diagonal(size: usize, value: impl Fn(usize) -> f64) -> Mat<f64> {
    Mat::from_fn(size, size, |a, b| if a == b { value(a) } else { 0.0 })
}

pub(crate) fn identity(size: usize) -> Mat<f64> {
    Mat::identity(size, size)
}

pub(crate) fn degrees(weights: &Mat<f64>) -> Mat<f64> {
    diagonal(weights.nrows(), |row| weights.row(row).sum())
}

pub(crate) fn laplacian(weights: &Mat<f64>) -> Mat<f64> {
    degrees(weights) - weights
}

pub(crate) fn inverse(matrix: Mat<f64>) -> Mat<f64> {
    matrix.full_piv_lu().inverse()
}

#[track_caller]
pub(crate) fn assert_close(found: &Mat<f64>, wanted: &Mat<f64>, tolerance: f64) {
    let (gap, size) = ((found - wanted).norm_max(), wanted.norm_max());
    assert!(size > 0.0 && gap <= tolerance * size, "they differ by {gap} of {size}");
}

pub fn dense_product(matrix: &Sparse, dense: &Mat<f64>) -> Mat<f64> {
    let cell = |row, at| matrix.row(row).map(|(other, weight)| weight * dense[(other, at)]).sum();
    Mat::from_fn(matrix.size(), dense.ncols(), cell)
}
