//! Faces with their true names.

use castlist_graph::links::group_by_key;
use castlist_graph::{Data, FeatureKind, Matrix, Rows, sample_tracks, select};

use crate::Crop;

/// One entry per row in every part. The parts mean what they do in [`Data`].
#[derive(Clone, Debug, Default)]
pub struct Dataset {
    pub views: Vec<Matrix>,
    pub kind: FeatureKind,
    /// The shape of a row, if the rows are face crops.
    pub crop: Option<Crop>,
    pub tracks: Option<Vec<usize>>,
    pub frames: Option<Vec<i64>>,
    pub spans: Option<Vec<(i64, i64)>>,
    /// The true class, from 0. Rows without one stay in the graph, but are neither asked about nor scored.
    pub people: Vec<Option<usize>>,
}

impl Dataset {
    pub fn rows(&self) -> usize {
        self.people.len()
    }

    pub fn classes(&self) -> usize {
        self.people.iter().flatten().max().map_or(0, |last| last + 1)
    }

    /// The rows of each person who has any.
    pub fn rows_by_person(&self) -> Vec<Vec<usize>> {
        let mut people = group_by_key(&self.people);
        people.retain(|rows| self.people[rows[0]].is_some());
        people
    }

    /// These tracks and frames, with any views.
    pub(crate) fn data<'a>(&'a self, views: &'a [Rows<'a>], kind: FeatureKind) -> Data<'a> {
        let (tracks, frames, spans) = (self.tracks.as_deref(), self.frames.as_deref(), self.spans.as_deref());
        Data { views, kind, tracks, frames, spans, ..Data::default() }
    }

    /// Only the rows that the stereo paper would keep of each track.
    ///
    /// # Panics
    /// If the parts differ in length.
    pub fn sampled(&self) -> Self {
        let Some(tracks) = &self.tracks else { return self.clone() };
        let stand_ins = sample_tracks(tracks, self.frames.as_deref(), |_| false);
        let kept: Vec<usize> = (0..tracks.len()).filter(|&row| stand_ins[row] == row).collect();
        Self {
            views: self.views.iter().map(|view| view.view().select(kept.iter().copied())).collect(),
            tracks: Some(select(tracks, &kept)),
            frames: self.frames.as_ref().map(|frames| select(frames, &kept)),
            spans: self.spans.as_ref().map(|spans| select(spans, &kept)),
            people: select(&self.people, &kept),
            ..*self
        }
    }
}

pub(crate) fn borrowed(views: &[Matrix]) -> Vec<Rows<'_>> {
    views.iter().map(Matrix::view).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sampling_keeps_the_first_of_a_short_track_and_every_tenth_of_a_long_one() {
        let dataset = Dataset {
            views: vec![Matrix::from_fn(40, 1, |row, _| row as f32)],
            tracks: Some((0..40).map(|row| usize::from(row >= 19)).collect()),
            people: vec![Some(0); 40],
            ..Dataset::default()
        };
        assert_eq!(dataset.sampled().views[0].values(), [0.0, 19.0, 29.0, 39.0]);
    }
}
