//! The input of `auto`: tracks, their faces, and who shares the screen.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::pixels::{self, Lesson};
use crate::rows::{add_scaled, dot, normalise};
use crate::{Error, Matrix, Result, Rows};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Features {
    /// From a face recognition model.
    Embeddings,
    /// Grey levels of face crops.
    Pixels,
}

/// One view of one face. A face that both eyes see is two of these.
#[derive(Clone, Copy, Debug)]
pub struct Face<'a> {
    /// 0 for the left eye or a flat film, 1 for the right eye, and so on.
    pub view: usize,
    /// From 0 (blurred, tiny or side-on) to 1. Use 1 where it is not known.
    pub quality: f32,
    pub values: &'a [f32],
}

/// More views than this are a mistake in the caller's numbering.
const MOST_VIEWS: usize = 64;

/// The form of the faces that tracks are made of.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Layout {
    pub features: Features,
    width: usize,
    /// Whether each view has columns of its own: views of different kinds cannot be added up.
    apart: bool,
}

impl Layout {
    fn described_width(self) -> usize {
        match self.features {
            Features::Embeddings => self.width,
            Features::Pixels => pixels::described_width(self.width),
        }
    }

    /// One row of unit length for each face.
    fn describe<'a>(self, faces: impl ExactSizeIterator<Item = &'a [f32]>) -> Matrix {
        let mut described = Matrix::zeros(faces.len(), self.described_width());
        for (row, values) in described.iter_mut().zip(faces) {
            match self.features {
                Features::Embeddings => row.copy_from_slice(values),
                Features::Pixels => pixels::describe(values, row),
            }
            normalise(row);
        }
        described
    }
}

/// Collects tracks one at a time. It keeps a sum for each track and view, not the faces.
#[derive(Clone, Debug)]
pub struct Tracks {
    pub(super) layout: Layout,
    /// Nothing is known of the model that made the features.
    pub(super) foreign: bool,
    pub(super) seconds: Vec<f32>,
    /// That of each track's best face, or `None` if it has no face.
    pub(super) qualities: Vec<Option<f32>>,
    pub(super) lesson: Option<Lesson>,
    views: Vec<View>,
}

#[derive(Clone, Debug)]
struct View {
    /// For each track, the weighted sum of its faces at unit length, and the sum of the weights.
    sums: Matrix,
    weights: Vec<f32>,
    /// The squared distances of faces from their tracks' means, and the degrees of freedom in them.
    scatter: f64,
    freedom: f64,
}

impl Tracks {
    /// `width` is the number of values in one view of a face.
    pub fn new(features: Features, width: usize) -> Self {
        let (seconds, qualities, views) = Default::default();
        let layout = Layout { features, width: width.max(1), apart: false };
        let lesson = (features == Features::Pixels).then(|| Lesson::new(layout.described_width()));
        Self { layout, foreign: false, seconds, qualities, lesson, views }
    }

    /// Adds a track and returns its number. A portrait is a track of 0 seconds; `faces` may be empty.
    pub fn push<'a>(&mut self, seconds: f32, faces: impl IntoIterator<Item = Face<'a>>) -> Result<usize> {
        let track = self.seconds.len();
        let mut faces: Vec<Face> = faces.into_iter().collect();
        self.check(seconds, &faces)?;
        faces.retain(|face| face.values.iter().any(|&value| value != 0.0));
        let views = faces.iter().map(|face| face.view + 1).max().unwrap_or(0).max(self.views.len());
        let empty = || View {
            sums: Matrix::zeros(track, self.layout.described_width()),
            weights: vec![0.0; track],
            scatter: 0.0,
            freedom: 0.0,
        };
        self.views.resize_with(views, empty);
        let described = self.layout.describe(faces.iter().map(|face| face.values));
        for (index, view) in self.views.iter_mut().enumerate() {
            let own = faces.iter().zip(described.view().iter()).filter(|(face, _)| face.view == index);
            view.push(own.map(|(face, unit)| (face_weight(face.quality), unit)));
        }
        if let Some(lesson) = &mut self.lesson {
            lesson.offer(track, &described);
        }
        self.seconds.push(seconds);
        self.qualities.push(faces.iter().map(|face| face.quality).reduce(f32::max));
        Ok(track)
    }

    fn check(&self, seconds: f32, faces: &[Face]) -> Result<()> {
        let (track, width) = (self.seconds.len(), self.layout.width);
        if !(0.0..f32::INFINITY).contains(&seconds) {
            return Err(Error::parameter("seconds", "finite and at least 0", seconds));
        }
        for &Face { view, quality, values } in faces {
            if values.len() != width {
                return Err(Error::Input(format!(
                    "track {track} has a face of {} values, not {width}",
                    values.len()
                )));
            } else if !(0.0..=1.0).contains(&quality) {
                return Err(Error::parameter("quality", "from 0 to 1", quality));
            } else if view >= MOST_VIEWS {
                return Err(Error::parameter(
                    "the number of views",
                    format!("at most {MOST_VIEWS}"),
                    view + 1,
                ));
            }
            Rows::new(values, width)?.check_finite().map_err(|_| Error::NotFinite { row: track })?;
        }
        Ok(())
    }

    /// Tracks from a table with one row per face and one matrix per view. A row counts as one second.
    ///
    /// `track_of_row` numbers the tracks from 0.
    pub fn from_rows(features: Features, views: &[Rows], track_of_row: &[usize]) -> Result<Self> {
        Self::from_rated_rows(features, views, track_of_row, None)
    }

    /// As [`Self::from_rows`], with each row's quality where it is known.
    pub fn from_rated_rows(
        features: Features,
        views: &[Rows],
        track_of_row: &[usize],
        qualities: Option<&[f32]>,
    ) -> Result<Self> {
        let apart = !views.windows(2).all(|pair| comparable(features, pair[0], pair[1]));
        let widths = views.iter().map(|view| view.width());
        let width = if apart { widths.sum() } else { widths.max().unwrap_or(1) };
        Self::laid_out(Layout { features, width, apart }, views, track_of_row, qualities)
    }

    pub(super) fn laid_out(
        layout: Layout,
        views: &[Rows],
        track_of_row: &[usize],
        qualities: Option<&[f32]>,
    ) -> Result<Self> {
        let (Layout { features, width, apart }, count) = (layout, track_of_row.len());
        let widths = || views.iter().map(|view| view.width());
        if if apart { widths().sum::<usize>() != width } else { widths().any(|own| own != width) } {
            return Err(Error::Input("the views have other widths than those that were named".into()));
        }
        if let Some(found) =
            views.iter().map(|view| view.len()).chain(qualities.map(<[_]>::len)).find(|&found| found != count)
        {
            return Err(Error::Input(format!(
                "every view and the qualities must have {count} rows, not {found}"
            )));
        }
        views.iter().try_for_each(|view| view.check_finite())?;
        let mut members = vec![Vec::new(); track_of_row.iter().max().map_or(0, |last| last + 1)];
        track_of_row.iter().enumerate().for_each(|(row, &track)| members[track].push(row));

        let mut tracks = Self { foreign: true, layout, ..Self::new(features, width) };
        let mut values = Vec::new();
        for rows in members {
            values.clear();
            values.resize(rows.len() * views.len() * width, 0.0);
            let (mut places, mut faces, mut first) = (values.chunks_exact_mut(width), Vec::new(), 0);
            for (view, source) in views.iter().enumerate() {
                for (&row, place) in rows.iter().zip(&mut places) {
                    place[first..first + source.width()].copy_from_slice(source.row(row));
                    faces.push(Face { view, quality: qualities.map_or(1.0, |all| all[row]), values: place });
                }
                first += if apart { source.width() } else { 0 };
            }
            tracks.push(rows.len() as f32, faces)?;
        }
        Ok(tracks)
    }

    /// Each view's share, by how much more its faces differ between tracks than within them.
    pub(super) fn view_weights(&self) -> Vec<f32> {
        let ratios: Option<Vec<f64>> = self.views.iter().map(View::signal_to_noise).collect();
        let ratios = ratios.unwrap_or_else(|| vec![1.0; self.views.len()]);
        ratios.iter().map(|ratio| (ratio / ratios.iter().sum::<f64>()) as f32).collect()
    }

    /// Takes out each track's mean face, with the views fused by these weights.
    pub(super) fn take_means(&mut self, view_weights: &[f32]) -> Matrix {
        let mut views = std::mem::take(&mut self.views).into_iter();
        let Some(View { sums: mut means, weights, .. }) = views.next() else {
            return Matrix::zeros(self.seconds.len(), self.layout.described_width());
        };
        let others = || views.as_slice().iter().zip(&view_weights[1..]);
        means.par_iter_mut().enumerate().with_min_len(1024).for_each(|(track, mean)| {
            let own = view_weights[0] * weights[track];
            let total =
                (own + others().map(|(view, share)| share * view.weights[track]).sum::<f32>()).max(1e-20);
            mean.iter_mut().for_each(|value| *value *= view_weights[0] / total);
            others().for_each(|(view, share)| add_scaled(mean, share / total, view.sums.row(track)));
        });
        means
    }
}

impl View {
    fn push<'a>(&mut self, faces: impl Iterator<Item = (f32, &'a [f32])>) {
        let mut sum = vec![0.0; self.sums.width()];
        let (mut total, mut squares) = (0.0, 0.0);
        for (weight, unit) in faces {
            add_scaled(&mut sum, weight, unit);
            (total, squares) = (total + weight, squares + weight * weight);
        }
        if total > 0.0 {
            self.scatter += f64::from(total - dot(&sum, &sum) / total);
            self.freedom += f64::from(total - squares / total);
        }
        self.sums.push(&sum);
        self.weights.push(total);
    }

    /// `None` if too few tracks have several faces to tell.
    fn signal_to_noise(&self) -> Option<f64> {
        if self.freedom < 20.0 {
            return None;
        }
        let (mut sum, mut total) = (vec![0.0; self.sums.width()], 0.0);
        for (row, weight) in
            self.sums.view().iter().zip(&self.weights).step_by(self.weights.len().div_ceil(4096))
        {
            add_scaled(&mut sum, 1.0, row);
            total += weight;
        }
        let variance = f64::from(1.0 - dot(&sum, &sum) / (total * total).max(1e-20));
        let noise = (self.scatter / self.freedom).max(1e-4);
        Some(((variance - noise) / noise).clamp(1e-3, 20.0))
    }
}

/// How much a face of this quality counts beside others.
pub(super) fn face_weight(quality: f32) -> f32 {
    quality.max(0.02)
}

/// Whether two views share one space, in which a face resembles its own other view.
fn comparable(features: Features, first: Rows, second: Rows) -> bool {
    if first.width() != second.width() {
        return false;
    }
    let layout = Layout { features, width: first.width(), apart: false };
    let [left, right] =
        [first, second].map(|rows| layout.describe(rows.iter().step_by(rows.len().div_ceil(256).max(1))));
    let margins = left.view().iter().zip(right.view().iter()).map(|(left, right)| dot(left, right) - 0.25);
    margins.sum::<f32>() >= 0.0
}
