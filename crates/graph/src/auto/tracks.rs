//! The input of `auto`: tracks, each with optional geometry and any observations by view.

use serde::{Deserialize, Serialize};

use super::pixels;
use super::tuning::{CROPS, EMBEDDINGS, FaceTuning};
use crate::rows::{add_scaled, normalise};
use crate::{Error, Matrix, Result, Rows, Sparse};

/// Enough differences within tracks to estimate their scatter, and too few to outweigh those between tracks.
const RESIDUALS_PER_DIMENSION: usize = 2;

/// What the values of a face are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FaceKind {
    /// Embeddings of a model under which strangers are known to be nearly orthogonal.
    Centred,
    /// Embeddings of any model.
    Embeddings,
    /// Grey levels, row by row, of a crop with this many columns.
    Crops { columns: usize },
}

impl FaceKind {
    pub(super) fn tuning(self) -> &'static FaceTuning {
        if matches!(self, Self::Crops { .. }) { &CROPS } else { &EMBEDDINGS }
    }
}

/// What an observation shows. A face holds for the whole archive, and the others within a scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Face,
    Clothes,
    Hair,
    /// The colours of hair and skin together, which tell more than hair where the face is seen.
    Head,
    /// The whole picture, which is alike whenever the camera returns to a set-up.
    Setup,
}

/// One vector of one view. A face that both eyes see is two of these.
#[derive(Clone, Copy, Debug)]
pub struct Observation<'a> {
    pub view: View,
    /// From 0 (says nothing) to 1. Use 1 where it is not known.
    pub quality: f32,
    pub values: &'a [f32],
}

/// The middle and the height of a head, in fractions of the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HeadBox {
    pub x: f32,
    pub y: f32,
    pub size: f32,
}

/// When and where a track is. Tracks that have one are pushed by film and shot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub film: u32,
    pub shot: u32,
    pub head: Option<HeadBox>,
}

/// One view of every track: the mean of its unit vectors, weighted by quality, and the best quality.
#[derive(Clone, Debug)]
pub(super) struct Means {
    /// Empty until a track has this view.
    pub vectors: Matrix,
    /// 0 for a track without it.
    pub qualities: Vec<f32>,
}

/// Collects tracks one at a time.
#[derive(Clone, Debug)]
pub struct Tracks {
    pub(super) kind: FaceKind,
    pub(super) seconds: Vec<f32>,
    pub(super) positions: Vec<Option<Position>>,
    /// In the order of [`View`].
    pub(super) views: [Means; 5],
    /// Faces less their track's mean.
    pub(super) residuals: Vec<f32>,
    /// The pairs of tracks that share a frame, and so are different people.
    pub together: Vec<(usize, usize)>,
}

impl Tracks {
    pub fn new(kind: FaceKind) -> Self {
        let views = std::array::from_fn(|_| Means { vectors: Matrix::zeros(0, 1), qualities: Vec::new() });
        Self {
            kind,
            seconds: Vec::new(),
            positions: Vec::new(),
            views,
            residuals: Vec::new(),
            together: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.seconds.len()
    }

    pub fn is_empty(&self) -> bool {
        self.seconds.is_empty()
    }

    pub(super) fn together_graph(&self) -> Result<Sparse> {
        match self.together.iter().map(|&(a, b)| a.max(b)).find(|&track| track >= self.len()) {
            Some(row) => Err(Error::NoSuchRow { what: "a cannot-link", row, rows: self.len() }),
            None => Ok(Sparse::undirected(self.len(), self.together.iter().map(|&(a, b)| (a, b, 1.0)))),
        }
    }

    /// Adds a track and returns its number. A portrait is a track of 0 seconds without a position.
    pub fn push(&mut self, seconds: f32, position: Option<Position>, seen: &[Observation]) -> Result<usize> {
        let track = self.seconds.len();
        if !(0.0..f32::INFINITY).contains(&seconds) {
            return Err(Error::parameter("seconds", "finite and at least 0", seconds));
        }
        let mut units: Vec<(usize, f32, Vec<f32>)> = Vec::with_capacity(seen.len());
        for &Observation { view, quality, values } in seen {
            if !(0.0..=1.0).contains(&quality) {
                return Err(Error::parameter("quality", "from 0 to 1", quality));
            }
            Rows::new(values, values.len())?.check_finite().map_err(|_| Error::NotFinite { row: track })?;
            let mut unit = match (view, self.kind) {
                (View::Face, FaceKind::Crops { columns }) => {
                    pixels::gradient_histograms(Rows::new(values, columns)?)
                }
                _ => values.to_vec(),
            };
            normalise(&mut unit);
            let vectors = &mut self.views[view as usize].vectors;
            if vectors.is_empty() && units.iter().all(|(earlier, ..)| *earlier != view as usize) {
                *vectors = Matrix::zeros(track, unit.len());
            } else if unit.len() != vectors.width() {
                return Err(Error::Input(format!(
                    "track {track} has a vector of another length than the rest"
                )));
            }
            if quality > 0.0 && unit.iter().any(|&value| value != 0.0) {
                units.push((view as usize, quality, unit));
            }
        }
        for (view, Means { vectors, qualities }) in self.views.iter_mut().enumerate() {
            let own = units.iter().filter(|unit| unit.0 == view);
            let total: f32 = own.clone().map(|unit| unit.1).sum();
            qualities.push(own.clone().map(|unit| unit.1).fold(0.0, f32::max));
            if total == 0.0 && vectors.is_empty() {
                continue;
            }
            let mut mean = vec![0.0; vectors.width()];
            own.clone().for_each(|(_, quality, unit)| add_scaled(&mut mean, quality / total, unit));
            if view == View::Face as usize
                && own.clone().count() > 1
                && self.residuals.len() < RESIDUALS_PER_DIMENSION * mean.len().pow(2)
            {
                self.residuals
                    .extend(own.flat_map(|unit| unit.2.iter().zip(&mean).map(|(own, mean)| own - mean)));
            }
            vectors.push(&mean);
        }
        self.seconds.push(seconds);
        self.positions.push(position);
        Ok(track)
    }
}
