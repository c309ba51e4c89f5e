//! The input of `auto`: tracks, their faces, and who shares the screen.

use crate::rows::{add_scaled, normalise};
use crate::{Error, Matrix, Result, Rows};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// Collects tracks one at a time.
#[derive(Clone, Debug)]
pub struct Tracks {
    pub(super) features: Features,
    pub(super) seconds: Vec<f32>,
    pub(super) means: Matrix,
}

impl Tracks {
    /// `width` is the number of values in one view of a face.
    pub fn new(features: Features, width: usize) -> Self {
        Self { features, seconds: Vec::new(), means: Matrix::zeros(0, width.max(1)) }
    }

    /// Adds a track and returns its number. A portrait is a track of 0 seconds; `faces` may be empty.
    pub fn push<'a>(&mut self, seconds: f32, faces: impl IntoIterator<Item = Face<'a>>) -> Result<usize> {
        let (track, width) = (self.seconds.len(), self.means.width());
        let mut mean = vec![0.0; width];
        for face in faces {
            if face.values.len() != width {
                let found = face.values.len();
                return Err(Error::Input(format!("track {track} has a face of {found} values, not {width}")));
            }
            Rows::new(face.values, width)?.check_finite().map_err(|_| Error::NotFinite { row: track })?;
            add_scaled(&mut mean, face.quality, face.values);
        }
        normalise(&mut mean);
        self.means.push(&mean);
        self.seconds.push(seconds);
        Ok(track)
    }

    /// Tracks from a table with one row per face and one matrix per view. A row counts as one second.
    ///
    /// `track_of_row` numbers the tracks from 0.
    pub fn from_rows(features: Features, views: &[Rows], track_of_row: &[usize]) -> Result<Self> {
        let mut tracks = Self::new(features, views.first().map_or(1, |view| view.width()));
        let mut members = vec![Vec::new(); track_of_row.iter().max().map_or(0, |last| last + 1)];
        track_of_row.iter().enumerate().for_each(|(row, &track)| members[track].push(row));
        for rows in members {
            let faces = views.iter().enumerate().flat_map(|(view, values)| {
                rows.iter().map(move |&row| Face { view, quality: 1.0, values: values.row(row) })
            });
            tracks.push(rows.len() as f32, faces)?;
        }
        Ok(tracks)
    }
}
