//! `auto` on a table of rows: rows become tracks, and each track's name returns to its rows.

use super::{Data, FeatureKind, Labels, Propagation};
use crate::auto::{Answers, Features, Namer, Naming, Tracks};
use crate::links::{Constraints, group_by_key};
use crate::solver::Convergence;
use crate::{Matrix, Result};

#[derive(Clone, Debug)]
pub(crate) struct ByTrack {
    pub namer: Namer,
    /// The rows of each track.
    pub tracks: Vec<Vec<usize>>,
    track_of: Vec<usize>,
    /// The extra links, between tracks.
    links: Answers,
}

impl ByTrack {
    pub fn new(data: &Data, constraints: &Constraints) -> Result<Self> {
        let rows = data.rows()?;
        let tracks = data.tracks.map_or_else(|| (0..rows).map(|row| vec![row]).collect(), group_by_key);
        let mut track_of = vec![0; rows];
        for (track, members) in tracks.iter().enumerate() {
            members.iter().for_each(|&row| track_of[row] = track);
        }
        let between = |(a, b): (usize, usize)| (track_of[a].min(track_of[b]), track_of[a].max(track_of[b]));
        let seen_with = |row| constraints.cannot.partners(row).map(move |other| between((row, other)));
        constraints.cannot.check_expandable()?;
        let mut together: Vec<_> = (0..rows).flat_map(seen_with).collect();
        together.sort_unstable();
        together.dedup();
        let features = if data.kind == FeatureKind::Pixels { Features::Pixels } else { Features::Embeddings };
        let links = Answers {
            same: data.must_links.iter().copied().map(between).filter(|(a, b)| a != b).collect(),
            different: data.cannot_links.iter().copied().map(between).collect(),
            ..Answers::default()
        };
        let namer = Namer::new(Tracks::from_rows(features, data.views, &track_of)?, &together)?;
        Ok(Self { namer, tracks, track_of, links })
    }

    pub fn name(&self, labels: &Labels) -> Result<(Answers, Naming)> {
        let on_track = |(row, class): (usize, usize)| (self.track_of[row], class);
        let answers = Answers {
            labels: labels.labelled().map(on_track).collect(),
            rejected: labels.denied.iter().copied().map(on_track).collect(),
            ..self.links.clone()
        };
        let naming = self.namer.name(&answers)?;
        Ok((answers, naming))
    }

    pub fn by_row(&self, naming: &Naming) -> Propagation {
        let classes: Vec<_> = self.track_of.iter().map(|&track| naming.classes[track]).collect();
        let confidences: Vec<f32> = self.track_of.iter().map(|&track| naming.confidences[track]).collect();

        Propagation {
            scores: Matrix::zeros(0, 1),
            classes,
            confidences,
            dummy: None,
            view_weights: self.namer.view_weights().iter().map(|&weight| weight.into()).collect(),
            convergence: Convergence::EXACT,
        }
    }
}
