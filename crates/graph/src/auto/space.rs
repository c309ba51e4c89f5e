//! The space in which faces are compared, fitted on the project: `x -> unit(L⁻¹(x - centre - (1 - q) blur))`.
//!
//! `L L'` is the scatter within people, so whitening by it damps pose and light. `blur` is what poor faces of
//! anybody have in common. With little footage the space stays close to the plain cosine.

use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Mat, MatMut, Par, Side};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::tuning::TUNING;
use crate::rows::{add_scaled, dot, normalise};
use crate::{Matrix, Rows};

/// Wider features are only centred.
const MAX_WHITENED_WIDTH: usize = 2048;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Space {
    pub centre: Vec<f32>,
    blur: Vec<f32>,
    /// `L`, lower triangular.
    factor: Option<Matrix>,
}

impl Space {
    /// `within_tracks` holds faces less their track's mean.
    pub fn new(centre: Vec<f32>, within_tracks: Rows) -> Self {
        Self { blur: vec![0.0; centre.len()], factor: scatter_factor(within_tracks), centre }
    }

    /// Fits to `people`, each the rows of `faces` that seem to be one person, with `self` as the prior.
    pub fn refitted(&self, faces: Rows, qualities: &[f32], people: &[&[u32]], within_tracks: Rows) -> Self {
        // Ridge regression of faces on 1 and 1 - q. Each person counts once, so that the centre is not the lead.
        let (mut sums, mut moments) =
            (Matrix::zeros(2, faces.width()), [TUNING.centre_prior, 0.0, TUNING.blur_prior]);
        add_scaled(sums.row_mut(0), TUNING.centre_prior, &self.centre);
        for members in people {
            for row in members.iter().map(|&row| row as usize) {
                let terms = [0, 1, 2].map(|power| (1.0 - qualities[row]).powi(power) / members.len() as f32);
                (0..3).for_each(|power| moments[power] += terms[power]);
                (0..2).for_each(|power| add_scaled(sums.row_mut(power), terms[power], faces.row(row)));
            }
        }
        let [a, b, c] = moments.map(|moment| moment / (moments[0] * moments[2] - moments[1].powi(2)));
        let mix = |first: f32, second: f32| {
            Vec::from_iter(sums.row(0).iter().zip(sums.row(1)).map(|(x, y)| first * x + second * y))
        };
        let mut space = Self { centre: mix(c, -b), blur: mix(-b, a), factor: None };

        let mut residuals = within_tracks.to_matrix();
        for members in people.iter().filter(|members| members.len() > 1) {
            let mut own = faces.select(members.iter().map(|&row| row as usize));
            own.iter_mut()
                .zip(*members)
                .for_each(|(face, &row)| add_scaled(face, qualities[row as usize] - 1.0, &space.blur));
            let mean = mean_of(own.view());
            own.iter_mut().for_each(|face| add_scaled(face, -1.0, &mean));
            own.view().iter().for_each(|residual| residuals.push(residual));
        }
        space.factor = scatter_factor(residuals.view());
        space
    }

    /// Turns mean faces into unit vectors. A face of quality 0 becomes zero.
    pub fn embed(&self, mut faces: Matrix, qualities: &[f32]) -> Matrix {
        let width = faces.width();
        faces.values_mut().par_chunks_mut(256 * width).zip(qualities.par_chunks(256)).for_each(
            |(block, qualities)| {
                for (face, quality) in
                    block.chunks_exact_mut(width).zip(qualities).filter(|face| *face.1 > 0.0)
                {
                    add_scaled(face, -1.0, &self.centre);
                    add_scaled(face, quality - 1.0, &self.blur);
                }
                if let Some(factor) = &self.factor {
                    let columns = MatMut::from_column_major_slice_mut(block, width, qualities.len());
                    solve_lower_triangular_in_place(factor.view().as_faer(), columns, Par::Seq);
                }
                block.chunks_exact_mut(width).for_each(normalise);
            },
        );
        faces
    }

    /// Undoes the whitening, which also damps what parts two people who were taken for one.
    pub fn unwhiten(&self, mut vectors: Matrix) -> Matrix {
        if let Some(factor) = &self.factor {
            let product = vectors.view().as_faer() * factor.view().as_faer().transpose();
            vectors.as_faer_mut().copy_from(product);
            vectors.normalise_rows();
        }
        vectors
    }
}

/// The Cholesky factor of the residuals' scatter, shrunk towards a sphere as their number falls.
fn scatter_factor(residuals: Rows) -> Option<Matrix> {
    let (count, width, trace) =
        (residuals.len() as f32, residuals.width(), dot(residuals.values(), residuals.values()));
    if width > MAX_WHITENED_WIDTH || trace < 1e-6 {
        return None;
    }
    let trust = TUNING.most_whitening * count / (count + width as f32);
    let scatter =
        residuals.as_faer().transpose() * residuals.as_faer() * faer::Scale(trust * width as f32 / trace)
            + Mat::<f32>::identity(width, width) * faer::Scale(1.0 - trust);
    let factor = scatter.llt(Side::Lower).ok()?;
    Some(Matrix::from_fn(
        width,
        width,
        |row, column| if column <= row { factor.L()[(row, column)] } else { 0.0 },
    ))
}

pub fn mean_of(rows: Rows) -> Vec<f32> {
    let mut mean = vec![0.0; rows.width()];
    rows.iter().for_each(|row| add_scaled(&mut mean, (rows.len() as f32).recip(), row));
    mean
}
