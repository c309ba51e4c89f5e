//! Makes grey levels comparable: edge directions in place of brightness, then the stereo paper's MLPP.

use crate::projection::Projection;
use crate::{Algorithm, Data, Labels, Matrix, Method, Result};

/// The crops of the classic engine, row by row. Pixels of any other size are used as they are.
const HEIGHT: usize = 41;
const WIDTH: usize = 31;
/// Cells of three pixels, over the left half of the face.
const DOWN: usize = 14;
const ACROSS: usize = 5;
const DIAGONAL: f32 = std::f32::consts::FRAC_1_SQRT_2;
const RIGHT: [f32; 8] = [1.0, DIAGONAL, 0.0, -DIAGONAL, -1.0, -DIAGONAL, 0.0, DIAGONAL];
const BELOW: [f32; 8] = [0.0, DIAGONAL, 1.0, DIAGONAL, 0.0, -DIAGONAL, -1.0, -DIAGONAL];
/// A Gaussian with a standard deviation of 1.5 pixels.
const POOL: [f32; 7] = [0.135, 0.411, 0.801, 1.0, 0.801, 0.411, 0.135];
/// MLPP learns from at most this many faces, and this many of each track.
const LESSON_FACES: usize = 4000;
const FACES_PER_TRACK: usize = 6;

pub fn described_width(width: usize) -> usize {
    if width == HEIGHT * WIDTH { DOWN * ACROSS * 8 } else { width }
}

/// Fills `described`, which is [`described_width`] long and zero.
pub fn describe(pixels: &[f32], described: &mut [f32]) {
    if pixels.len() != HEIGHT * WIDTH {
        let level = pixels.iter().sum::<f32>() / pixels.len() as f32;
        return described.iter_mut().zip(pixels).for_each(|(cell, grey)| *cell = grey - level);
    }
    let mut greys: Vec<f32> = pixels.iter().map(|grey| (grey.max(0.0) + 4.0).sqrt()).collect();
    // Adding the mirror image makes a face that looks left resemble itself looking right.
    for _ in 0..2 {
        let cells = edge_cells(&greys);
        let floor = 0.5 * cells.as_flattened().iter().sum::<f32>() / cells.len() as f32 + 1e-6;
        for (cell, described) in cells.iter().zip(described.as_chunks_mut::<8>().0) {
            let strength = cell.iter().sum::<f32>() + floor;
            (0..8).for_each(|way| described[way] += (cell[way] / strength).sqrt());
        }
        greys.chunks_exact_mut(WIDTH).for_each(<[f32]>::reverse);
    }
}

/// The strength of edges in eight directions, pooled round each cell.
fn edge_cells(greys: &[f32]) -> [[f32; 8]; DOWN * ACROSS] {
    let near = |centre: usize, size: usize| {
        POOL.into_iter()
            .enumerate()
            .map(move |(at, weight)| ((centre + at).saturating_sub(3).min(size - 1), weight))
    };
    let mut pooled_across = [[[0.0; 8]; ACROSS]; HEIGHT];
    for (y, pooled) in pooled_across.iter_mut().enumerate() {
        let edges: [[f32; 8]; 3 * ACROSS + 3] = std::array::from_fn(|x| {
            let right = greys[y * WIDTH + x + 1] - greys[y * WIDTH + x.saturating_sub(1)];
            let below = greys[(y + 1).min(HEIGHT - 1) * WIDTH + x] - greys[y.saturating_sub(1) * WIDTH + x];
            let scale = (right * right + below * below + 1e-6).recip();
            std::array::from_fn(|way| (right * RIGHT[way] + below * BELOW[way]).max(0.0).powi(3) * scale)
        });
        for (across, cell) in pooled.iter_mut().enumerate() {
            near(3 * across + 2, WIDTH)
                .for_each(|(x, weight)| (0..8).for_each(|way| cell[way] += weight * edges[x][way]));
        }
    }
    std::array::from_fn(|index| {
        let mut cell = [0.0; 8];
        for (y, weight) in near(3 * (index / ACROSS) + 1, HEIGHT) {
            (0..8).for_each(|way| cell[way] += weight * pooled_across[y][index % ACROSS][way]);
        }
        cell
    })
}

/// Described faces of evenly spaced tracks.
#[derive(Clone, Debug)]
pub struct Lesson {
    faces: Matrix,
    tracks: Vec<usize>,
    stride: usize,
}

impl Lesson {
    pub fn new(width: usize) -> Self {
        Self { faces: Matrix::zeros(0, width), tracks: Vec::new(), stride: 1 }
    }

    pub fn offer(&mut self, track: usize, faces: &Matrix) {
        if !track.is_multiple_of(self.stride) {
            return;
        }
        for face in faces.view().iter().step_by(faces.len().div_ceil(FACES_PER_TRACK).max(1)) {
            self.faces.push(face);
            self.tracks.push(track);
        }
        if self.tracks.len() > LESSON_FACES {
            self.stride *= 2;
            let kept = |track: &usize| track.is_multiple_of(self.stride);
            self.faces =
                self.faces.view().select((0..self.tracks.len()).filter(|&face| kept(&self.tracks[face])));
            self.tracks.retain(kept);
        }
    }

    /// The projection that keeps each track's faces together. `None` without faces.
    pub fn learn(&self) -> Result<Option<Projection>> {
        if self.tracks.is_empty() {
            return Ok(None);
        }
        // With as many components as faces, MLPP would tell every track from every other.
        let components = (self.tracks.len() / 5).clamp(40, 200);
        let method = Method::new(Algorithm::MlppClp).with("components", components)?;
        let data = Data { views: &[self.faces.view()], tracks: Some(&self.tracks), ..Data::default() };
        Ok(method.fit_projection(&data, &Labels::default())?.projections.pop())
    }
}
