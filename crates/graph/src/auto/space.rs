//! The space in which tracks are compared, learned from the film itself.
//!
//! It takes out what all faces share, damps the directions in which one person's tracks vary (pose, light,
//! blur), and measures how alike strangers are. With little footage it stays close to the plain cosine.

use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Accum, Mat, MatMut, Par, Side};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::rows::{add_scaled, dot, normalise};
use crate::{Matrix, Rows};

/// Wider features are only centred.
const WIDEST_WHITENED: usize = 2048;
/// The mean of this many people is trusted half way.
const PEOPLE_FOR_CENTRE: f32 = 25.0;
/// The share of the scatter that may come from the film; the rest is a sphere.
const MOST_WHITENING: f32 = 0.8;

/// How alike the tracks of strangers are: the middle and the spread of atanh(cosine).
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Strangers {
    middle: f32,
    spread: f32,
}

impl Strangers {
    /// What face recognition models give before anything is learned.
    const USUAL: Self = Self { middle: 0.08, spread: 0.1 };

    /// How many spreads a cosine lies above that of strangers.
    pub fn likeness(self, cosine: f32) -> f32 {
        (cosine.clamp(-0.9999, 0.9999).atanh() - self.middle) / self.spread
    }

    /// Measures `rows`, most of them different people, and leans on `prior` while they are few.
    fn measure(rows: Rows, prior: Self) -> Self {
        let mut values = pair_cosines(rows);
        values.iter_mut().for_each(|value| *value = value.clamp(-0.9999, 0.9999).atanh());
        // Pairs of one person lie in the upper half, so the spread is taken from the lower.
        let (Some(low), Some(middle)) = (quantile(&mut values, 0.16), quantile(&mut values, 0.5)) else {
            return prior;
        };
        let trust = rows.len() as f32 / (rows.len() as f32 + 10.0);
        Self {
            middle: (prior.middle + trust * (middle - prior.middle)).max(0.0),
            spread: (prior.spread + trust * (middle - low - prior.spread)).max(0.9 * Self::USUAL.spread),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Space {
    centre: Vec<f32>,
    whitening: Option<Matrix>,
    pub strangers: Strangers,
}

impl Space {
    /// A first space for these means. Features on which even strangers are alike get centred at once.
    pub fn plain(means: Rows, foreign: bool) -> Self {
        let mut space =
            Self { centre: vec![0.0; means.width()], whitening: None, strangers: Strangers::USUAL };
        if foreign {
            let sample = means.select((0..means.len()).step_by(means.len().div_ceil(256).max(1)));
            let mut cosines = pair_cosines(space.placed(sample.view()).view());
            if quantile(&mut cosines, 0.25).is_some_and(|cosine| cosine > 0.2) {
                space.centre = mean_of(means.iter(), means.width());
            }
            space.strangers = Strangers::measure(space.placed(sample.view()).view(), Strangers::USUAL);
            space.strangers.middle = space.strangers.middle.min(2.0 * Strangers::USUAL.middle);
        }
        space
    }

    /// Whether even tracks that share a frame are alike, as they are to no ArcFace-style model.
    pub fn is_off_centre(means: Rows, together: &[(usize, usize)]) -> bool {
        let cosine = |&(a, b): &(usize, usize)| {
            let (a, b) = (means.row(a), means.row(b));
            dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(1e-12)
        };
        together.len() >= 8 && quantile(&mut Vec::from_iter(together.iter().map(cosine)), 0.25) > Some(0.25)
    }

    /// Learns from `people`, each a list of rows of `means` that seem to be one person.
    pub fn refined(&self, means: Rows, people: &[&[u32]], first: &Self) -> Self {
        let width = means.width();
        let (mut centres, mut residuals) = (Matrix::zeros(0, width), Matrix::zeros(0, width));
        for members in people {
            let rows = || members.iter().map(|&row| means.row(row as usize));
            let centre = mean_of(rows(), width);
            for row in rows().filter(|_| members.len() > 1) {
                residuals.push(row);
                add_scaled(residuals.row_mut(residuals.len() - 1), -1.0, &centre);
            }
            centres.push(&centre);
        }
        // Each person counts once, so that the centre is not the lead's face.
        let trust = people.len() as f32 / (people.len() as f32 + PEOPLE_FOR_CENTRE);
        let mut centre = mean_of(centres.view().iter(), width);
        centre.iter_mut().zip(&first.centre).for_each(|(new, old)| *new = old + trust * (*new - old));
        let freedom = people.iter().map(|members| members.len() - 1).sum();
        let mut space =
            Self { centre, whitening: whitening(residuals.view(), freedom), strangers: self.strangers };

        let one_each =
            people.iter().step_by(people.len().div_ceil(256).max(1)).map(|members| members[0] as usize);
        let prior = Strangers { middle: (1.0 - trust) * first.strangers.middle, ..first.strangers };
        space.strangers = Strangers::measure(space.placed(means.select(one_each).view()).view(), prior);
        space
    }

    /// The inverse of the whitening, if there is any.
    pub fn unwhitening(&self) -> Option<Mat<f32>> {
        let whitening = self.whitening.as_ref()?;
        let mut inverse = Mat::identity(whitening.width(), whitening.width());
        solve_lower_triangular_in_place(whitening.view().as_faer(), inverse.as_mut(), Par::Seq);
        Some(inverse)
    }

    pub fn placed(&self, means: Rows) -> Matrix {
        let mut placed = means.to_matrix();
        self.place(&mut placed);
        placed
    }

    /// Turns means into vectors of unit length, whose products are cosines.
    pub fn place(&self, means: &mut Matrix) {
        let width = means.width();
        means.values_mut().par_chunks_mut(256 * width).for_each(|block| {
            block.chunks_exact_mut(width).for_each(|row| add_scaled(row, -1.0, &self.centre));
            if let Some(whitening) = &self.whitening {
                let (count, centred) = (block.len() / width, block.to_vec());
                let centred = faer::MatRef::from_column_major_slice(&centred, width, count);
                let whitened = MatMut::from_column_major_slice_mut(block, width, count);
                matmul(whitened, Accum::Replace, whitening.view().as_faer(), centred, 1.0, Par::Seq);
            }
            block.chunks_exact_mut(width).for_each(normalise);
        });
    }
}

/// The inverse Cholesky factor of the residuals' scatter, shrunk towards a sphere as their number falls.
fn whitening(residuals: Rows, freedom: usize) -> Option<Matrix> {
    let width = residuals.width();
    let trace = dot(residuals.values(), residuals.values());
    if width > WIDEST_WHITENED || trace < 1e-6 {
        return None;
    }
    let trust = MOST_WHITENING * freedom as f32 / (freedom as f32 + width.min(256) as f32);
    let mut scatter = Mat::<f32>::identity(width, width) * faer::Scale(1.0 - trust);
    let residuals = residuals.as_faer();
    matmul(
        &mut scatter,
        Accum::Add,
        residuals.transpose(),
        residuals,
        trust * width as f32 / trace,
        Par::Seq,
    );
    let mut inverse = Mat::identity(width, width);
    solve_lower_triangular_in_place(scatter.llt(Side::Lower).ok()?.L(), inverse.as_mut(), Par::Seq);
    Some(Matrix::from_fn(width, width, |row, column| inverse[(row, column)]))
}

fn mean_of<'a>(rows: impl ExactSizeIterator<Item = &'a [f32]>, width: usize) -> Vec<f32> {
    let (mut mean, share) = (vec![0.0; width], (rows.len() as f32).recip());
    rows.for_each(|row| add_scaled(&mut mean, share, row));
    mean
}

fn pair_cosines(rows: Rows) -> Vec<f32> {
    (0..rows.len()).flat_map(|row| (0..row).map(move |other| dot(rows.row(row), rows.row(other)))).collect()
}

pub fn quantile(values: &mut [f32], share: f32) -> Option<f32> {
    let rank = (values.len().checked_sub(1)? as f32 * share).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}
