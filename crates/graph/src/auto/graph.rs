//! The graph over tracks: who resembles whom, and who shares a frame with whom.

use super::space::Strangers;
use crate::neighbours::{self, Candidates};
use crate::{Matrix, Result};

const NEIGHBOURS: usize = 12;
/// In spreads above strangers, for a person who fills the film.
const LIKENESS_NEEDED: f32 = 3.1;

/// For each track, the other tracks that it is paired with.
#[derive(Clone, Debug)]
pub struct Pairs {
    starts: Vec<usize>,
    others: Vec<u32>,
}

impl Pairs {
    pub fn new(tracks: usize, pairs: impl Iterator<Item = (usize, usize)> + Clone) -> Self {
        let directed = pairs.filter(|(a, b)| a != b).flat_map(|(a, b)| [(a, b), (b, a)]);
        let mut starts = vec![0; tracks + 1];
        directed.clone().for_each(|(track, _)| starts[track] += 1);
        (1..=tracks).for_each(|track| starts[track] += starts[track - 1]);
        let mut others = vec![0; starts[tracks]];
        for (track, other) in directed {
            starts[track] -= 1;
            others[starts[track]] = other as u32;
        }
        Self { starts, others }
    }

    pub fn is_empty(&self) -> bool {
        self.others.is_empty()
    }

    pub fn of(&self, track: usize) -> impl Iterator<Item = usize> + '_ {
        self.others[self.starts[track]..self.starts[track + 1]].iter().map(|&other| other as usize)
    }
}

#[derive(Clone, Debug)]
pub struct Graph {
    /// One per track, of unit length.
    pub vectors: Matrix,
    /// `None` for a track without a face.
    pub qualities: Vec<Option<f32>>,
    /// The tracks that are good enough to carry names to others.
    pub carriers: Vec<bool>,
    pub together: Pairs,
    pub strangers: Strangers,
    pub unwhitening: Option<faer::Mat<f32>>,
    /// Each track's nearest carriers with their cosines, nearest first; unused places hold the track itself.
    nearest: Vec<[(u32, f32); NEIGHBOURS]>,
    carrier_count: usize,
}

impl Graph {
    pub fn new(
        vectors: Matrix,
        qualities: Vec<Option<f32>>,
        carriers: Vec<bool>,
        together: Pairs,
        strangers: Strangers,
    ) -> Result<Self> {
        let with_faces = (0..vectors.len()).filter(|&track| qualities[track].is_some());
        let (good, poor): (Vec<usize>, Vec<usize>) = with_faces.partition(|&track| carriers[track]);
        let copy = (good.len() < vectors.len()).then(|| vectors.view().select(good.iter().copied()));
        let rows = copy.as_ref().unwrap_or(&vectors).view();
        let mut nearest: Vec<_> = (0..vectors.len()).map(|track| [(track as u32, 0.0); NEIGHBOURS]).collect();
        let mut keep = |tracks: &[usize], found: neighbours::Neighbours| {
            for (row, &track) in tracks.iter().enumerate() {
                for (place, (other, distance)) in nearest[track].iter_mut().zip(found.of(row)) {
                    *place = (good[other] as u32, 1.0 - distance / 2.0);
                }
            }
        };
        keep(&good, neighbours::nearest(rows, NEIGHBOURS, Candidates::All)?);
        if !poor.is_empty() {
            keep(
                &poor,
                neighbours::nearest_to(vectors.view().select(poor.iter().copied()).view(), rows, NEIGHBOURS)?,
            );
        }
        Ok(Self {
            vectors,
            qualities,
            carriers,
            together,
            strangers,
            unwhitening: None,
            nearest,
            carrier_count: good.len(),
        })
    }

    pub fn len(&self) -> usize {
        self.carriers.len()
    }

    /// The track's nearest carriers, with their cosines.
    pub fn nearest(&self, track: usize) -> impl Iterator<Item = (usize, f32)> + '_ {
        let all = self.nearest[track].iter().map(|&(other, cosine)| (other as usize, cosine));
        all.take_while(move |&(other, _)| other != track)
    }

    pub fn carrier_count(&self) -> usize {
        self.carrier_count
    }

    /// These tracks' vectors before whitening, which damps what parts two people that it took for one.
    pub fn unwhitened(&self, tracks: &[usize]) -> Matrix {
        let mut vectors = self.vectors.view().select(tracks.iter().copied());
        if let Some(unwhitening) = &self.unwhitening {
            let product = vectors.view().as_faer() * unwhitening.transpose();
            vectors.as_faer_mut().copy_from(product);
            vectors.normalise_rows();
        }
        vectors
    }

    /// How much the track counts in its person's mean.
    pub fn weight(&self, track: usize) -> f32 {
        self.qualities[track].map_or(0.0, super::tracks::face_weight)
    }

    /// The likeness at which a track is as likely a person of `size` tracks as somebody else.
    ///
    /// The rarer the person, the more strangers there are to resemble them by chance.
    pub fn likeness_needed(&self, size: usize) -> f32 {
        let rarity = (self.carrier_count.max(size).max(1) as f32 / size.max(1) as f32).ln();
        LIKENESS_NEEDED + (0.1 * rarity).max(0.25 * rarity - 0.65)
    }
}
