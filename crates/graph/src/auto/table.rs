//! `auto` on a table with a row for each face: rows become tracks, and each track's name returns to its rows.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::centroid::directions;
use super::evidence::Evidence;
use super::namer::{Namer, Naming};
use super::space::{Space, mean_of};
use super::tracks::{FaceKind, Observation, Position, Tracks, View};
use super::tuning::{MAX_CONFIDENCE, TUNING};
use crate::links::{Constraints, group_by_key};
use crate::neighbours::nearest_to;
use crate::projection::scaled;
use crate::rows::{add_scaled, dot};
use crate::solver::Convergence;
use crate::{Answers, Data, FeatureKind, Labels, Matrix, Propagation, Result, Rows};

/// Enough tracks to weigh the views.
const SAMPLE_TRACKS: usize = 1000;

/// How the views of a row make one vector.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Fusion {
    kind: FeatureKind,
    /// The paper's τ.
    weights: Vec<f32>,
    /// Whether the views share a space and are added up, as the eyes are. Otherwise they stand side by side.
    added: bool,
}

impl Fusion {
    fn fit(data: &Data, tracks: &[Vec<usize>]) -> Self {
        let kind = if data.kind == FeatureKind::Raw { FeatureKind::Embeddings } else { data.kind };
        let sample = Vec::from_iter(tracks.iter().step_by(tracks.len().div_ceil(SAMPLE_TRACKS)));
        let units = |view: &Rows| {
            Vec::from_iter(sample.iter().map(|rows| scaled(view.select(rows.iter().copied()).view(), kind)))
        };
        let views = Vec::from_iter(data.views.iter().map(units));
        // A view counts by how much more it varies between tracks than within them.
        let signal_to_noise = |tracks: &Vec<Matrix>| {
            let (mut sum, mut rows, mut scatter) = (vec![0.0; tracks[0].width()], 0.0, 0.0);
            for (mean, size) in tracks.iter().map(|track| (mean_of(track.view()), track.len() as f32)) {
                add_scaled(&mut sum, size, &mean);
                (rows, scatter) = (rows + size, scatter + size * (1.0 - dot(&mean, &mean)));
            }
            let (variance, freedom) = (1.0 - dot(&sum, &sum) / (rows * rows), rows - tracks.len() as f32);
            if freedom < TUNING.prior_cases {
                1.0
            } else {
                (variance / (scatter / freedom).max(1e-4) - 1.0).clamp(1e-3, 20.0)
            }
        };
        let ratios = Vec::from_iter(views.iter().map(signal_to_noise));
        let share_a_space = |pair: &[Vec<Matrix>]| {
            let cosines = pair[0].iter().zip(&pair[1]).map(|(left, right)| dot(left.row(0), right.row(0)));
            pair[0][0].width() == pair[1][0].width()
                && cosines.sum::<f32>() > 2.0 * TUNING.spread * sample.len() as f32
        };
        let weights = ratios.iter().map(|ratio| ratio / ratios.iter().sum::<f32>()).collect();
        Self { kind, weights, added: views.windows(2).all(share_a_space) }
    }

    fn fuse(&self, views: &[Rows], rows: &[usize]) -> Matrix {
        let widths = views.iter().map(|view| view.width());
        let (mut fused, mut first) =
            (Matrix::zeros(rows.len(), if self.added { views[0].width() } else { widths.sum() }), 0);
        for (view, &weight) in views.iter().zip(&self.weights) {
            let units = scaled(view.select(rows.iter().copied()).view(), self.kind);
            for (fused, unit) in fused.iter_mut().zip(units.view().iter()) {
                add_scaled(
                    &mut fused[first..first + unit.len()],
                    if self.added { weight } else { weight.sqrt() },
                    unit,
                );
            }
            first += if self.added { 0 } else { view.width() };
        }
        fused.normalise_rows();
        fused
    }
}

#[derive(Clone, Debug)]
pub(crate) struct TrackTable {
    namer: Namer,
    fusion: Fusion,
    /// The rows of each track. Tracks are in time order.
    pub tracks: Vec<Vec<usize>>,
    track_of: Vec<usize>,
    /// The extra links, between tracks.
    links: Answers,
}

impl TrackTable {
    pub fn new(data: &Data, constraints: &Constraints) -> Result<Self> {
        let rows = data.rows()?;
        let mut tracks = data.tracks.map_or_else(|| (0..rows).map(|row| vec![row]).collect(), group_by_key);
        let time =
            |row: usize| data.frames.map(|frames| frames[row]).or(data.spans.map(|spans| spans[row].0));
        tracks.sort_by_key(|rows| time(rows[0]));
        let (fusion, mut track_of, mut pushed) =
            (Fusion::fit(data, &tracks), vec![0; rows], Tracks::new(FaceKind::Embeddings));
        for (track, members) in tracks.iter().enumerate() {
            members.iter().for_each(|&row| track_of[row] = track);
            let faces = fusion.fuse(data.views, members);
            let seen = Vec::from_iter(faces.view().iter().map(|values| Observation {
                view: View::Face,
                quality: 1.0,
                values,
            }));
            // A row counts as a second and, as no cuts are known, a track as a shot.
            let position = time(members[0]).map(|_| Position { film: 0, shot: track as u32, head: None });
            pushed.push(members.len() as f32, position, &seen)?;
        }
        let between = |(a, b): (usize, usize)| (track_of[a].min(track_of[b]), track_of[a].max(track_of[b]));
        let seen_with = |row| constraints.cannot.partners(row).map(move |other| between((row, other)));
        constraints.cannot.check_expandable()?;
        pushed.together.extend((0..rows).flat_map(seen_with));
        let [must_links, cannot_links] =
            [data.must_links, data.cannot_links].map(|links| links.iter().copied().map(between).collect());
        let links = Answers { must_links, cannot_links, ..Answers::default() };
        Ok(Self { namer: Namer::new(pushed)?, fusion, tracks, track_of, links })
    }

    fn answers(&self, labels: &Labels) -> Answers {
        let on_track = |(row, class): (usize, usize)| (self.track_of[row], class);
        let rejected = labels.denied.iter().copied().map(on_track).collect();
        Answers { labels: labels.labelled().map(on_track).collect(), rejected, ..self.links.clone() }
    }

    pub fn name(&self, labels: &Labels) -> Result<Naming> {
        self.namer.name(&self.answers(labels))
    }

    pub fn by_row(&self, naming: &Naming) -> Propagation {
        Propagation {
            scores: Matrix::zeros(0, 1),
            classes: self.track_of.iter().map(|&track| naming.classes[track]).collect(),
            confidences: self.track_of.iter().map(|&track| naming.confidences[track]).collect(),
            dummy: None,
            view_weights: self.fusion.weights.iter().map(|&weight| weight.into()).collect(),
            convergence: Convergence::EXACT,
        }
    }

    pub fn fit(&self, labels: &Labels) -> Result<(Propagation, Gallery)> {
        let (naming, seeds) = self.namer.name_with_seeds(&self.answers(labels))?;
        let model = &self.namer.index.model;
        let centroids = seeds.corrected.parts.iter().map(|(&key, part)| (key, &part.node.centroid));
        let kept = Vec::from_iter(centroids.filter(|one| seeds.people.contains_key(&one.0)));
        let known = kept.iter().map(|(key, centroid)| Seed {
            class: seeds.class(seeds.people[key].0),
            precision: centroid.precision,
            share: centroid.size as f32 / model.population as f32,
        });
        let gallery = Gallery {
            fusion: self.fusion.clone(),
            space: model.space.clone(),
            evidence: model.evidence,
            directions: directions(&kept),
            seeds: known.collect(),
        };
        Ok((self.by_row(&naming), gallery))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Seed {
    class: Option<usize>,
    precision: f32,
    share: f32,
}

/// The people of a named table, for naming faces that were not part of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gallery {
    fusion: Fusion,
    space: Space,
    evidence: Evidence,
    directions: Matrix,
    seeds: Vec<Seed>,
}

impl Gallery {
    /// Each row's class and the confidence in it, or `None` for a stranger. Rows do not affect each other.
    pub fn recognise(&self, views: &[Rows]) -> Result<Vec<Option<(usize, f32)>>> {
        let rows = Vec::from_iter(0..views[0].len());
        let faces = self.space.embed(self.fusion.fuse(views, &rows), &vec![1.0; rows.len()]);
        if self.seeds.is_empty() {
            return Ok(vec![None; rows.len()]);
        }
        let found = nearest_to(faces.view(), self.directions.view(), 4)?;
        let recognise = |row: usize| {
            let mut odds: BTreeMap<Option<usize>, f32> = BTreeMap::new();
            for (Seed { class, precision, share }, distance) in
                found.of(row).map(|(at, distance)| (&self.seeds[at], distance))
            {
                let ratio =
                    self.evidence.ratio(1.0 - distance / 2.0, self.evidence.precision(1.0), *precision);
                *odds.entry(*class).or_default() += ratio * share;
            }
            let (class, best) = odds.iter().max_by(|a, b| a.1.total_cmp(b.1))?;
            let chance = best / (1.0 + odds.values().sum::<f32>());
            (chance >= TUNING.least_confidence).then_some(((*class)?, chance.min(MAX_CONFIDENCE)))
        };
        Ok(rows.into_iter().map(recognise).collect())
    }
}
