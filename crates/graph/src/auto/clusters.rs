//! Merges tracks that are surely one person, strongest evidence first.

use rayon::prelude::*;

use super::centroid::{Centroid, nearest};
use super::model::Model;
use crate::links::group_by_key;
use crate::{Matrix, Result, Sparse, interrupt};

const MAX_ROUNDS: usize = 8;
const GATHERING_ROUND: usize = 2;

/// All that is known of tracks and pairs of tracks before any answer.
pub struct TrackGraph<'a> {
    pub model: &'a Model,
    /// Each track's face at unit length, or zero.
    pub faces: Matrix,
    pub qualities: Vec<f32>,
    /// The pairs that share a frame.
    pub together: Sparse,
    /// The odds that two tracks near in time are one person, by every view but the face.
    pub scene: Sparse,
}

#[derive(Default)]
pub struct Cluster {
    /// Empty once the cluster has been merged into another.
    pub members: Vec<u32>,
    pub centroid: Centroid,
    /// The key of a cluster of earlier tracks, for all of which one member stands.
    pub known: Option<usize>,
}

impl Cluster {
    pub fn tracks(&self) -> impl Iterator<Item = usize> + Clone + '_ {
        self.members.iter().map(|&track| track as usize)
    }

    /// Whether it may have tracks in several shards.
    pub fn is_shared(&self) -> bool {
        self.known.is_some() || self.centroid.is_clear()
    }
}

impl<'a> TrackGraph<'a> {
    pub fn new(model: &'a Model, faces: Matrix, qualities: Vec<f32>, together: Sparse) -> Self {
        Self { model, faces, scene: Sparse::zeros(qualities.len()), qualities, together }
    }

    pub fn len(&self) -> usize {
        self.qualities.len()
    }

    pub fn precision(&self, track: usize) -> f32 {
        self.model.evidence.precision(self.qualities[track])
    }

    pub fn cluster_of(&self, tracks: impl IntoIterator<Item = usize>) -> Cluster {
        let members = Vec::from_iter(tracks.into_iter().map(|track| track as u32));
        let faces =
            members.iter().map(|&track| (self.faces.row(track as usize), self.precision(track as usize)));
        Cluster { centroid: Centroid::of(self.faces.width(), faces), members, known: None }
    }
}

pub struct Clusters {
    pub all: Vec<Cluster>,
    /// Each track's cluster.
    pub of: Vec<u32>,
    /// The rows from this one on stand for known clusters.
    tracks: usize,
}

impl Clusters {
    /// Every track on its own. The graph's last rows stand for the `known` clusters.
    pub fn new(
        graph: &TrackGraph,
        known: impl IntoIterator<Item = (usize, Centroid), IntoIter: ExactSizeIterator>,
    ) -> Self {
        let known = known.into_iter();
        let tracks = graph.len() - known.len();
        let mut all: Vec<_> = (0..tracks).into_par_iter().map(|track| graph.cluster_of([track])).collect();
        let stand_in = |((key, centroid), row)| Cluster { members: vec![row], centroid, known: Some(key) };
        all.extend(known.zip(tracks as u32..).map(stand_in));
        Self { all, of: (0..graph.len() as u32).collect(), tracks }
    }

    pub fn centroids(&self) -> impl Iterator<Item = (usize, &Centroid)> {
        self.all.iter().map(|cluster| &cluster.centroid).enumerate()
    }

    pub fn is_clear(&self, track: usize) -> bool {
        self.all[self.of[track] as usize].centroid.is_clear()
    }

    /// Merges until no two clusters are surely one, then parts the tracks that were taken in too early.
    pub fn grown(mut self, graph: &TrackGraph) -> Result<Self> {
        let mut changed = Vec::from_iter((0..self.all.len()).filter(|&at| self.all[at].known.is_none()));
        // The scene's prior alone is below 1, and would make nothing sure that the face does not.
        let in_scene = Vec::from_iter(graph.scene.entries().filter(|&(a, b, odds)| a < b && odds > 1.0));
        for round in 0..MAX_ROUNDS {
            interrupt::check()?;
            let mut by_face =
                nearest(changed.iter().map(|&at| (at, &self.all[at].centroid)), self.centroids())?;
            // A cluster finds only a few tracks in a round, so once there are clusters, tracks look for them.
            if round == GATHERING_ROUND {
                let those = |clear: bool| self.centroids().filter(move |one| one.1.is_clear() == clear);
                by_face.extend(nearest(those(false), those(true))?);
            }
            let by_face = by_face.into_iter();
            let member = |cluster: usize| self.all[cluster].members[0] as usize;
            let pairs = Vec::from_iter(
                by_face.map(|(a, b)| (member(a), member(b), 0.0)).chain(in_scene.iter().copied()),
            );
            let mut edges: Vec<_> = pairs
                .into_par_iter()
                .filter_map(|pair| Some((self.odds_if_sure(graph, pair)?, pair)))
                .collect();
            edges.par_sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then((a.1.0, a.1.1).cmp(&(b.1.0, b.1.1))));
            let mut merged = Vec::new();
            for (_, pair) in edges {
                let (first, second) = (self.of[pair.0] as usize, self.of[pair.1] as usize);
                if self.odds_if_sure(graph, pair).is_some() && !self.share_the_screen(graph, first, second) {
                    self.merge(first, second);
                    merged.push(pair.0);
                }
            }
            self.drop_empty();
            changed = merged.into_iter().map(|track| self.of[track] as usize).collect();
            changed.sort_unstable();
            changed.dedup();
            if changed.is_empty() {
                break;
            }
        }
        let is_misfit = |&track: &usize| self.membership(graph, track) < graph.model.kind.tuning().sure_odds;
        for track in (0..self.tracks).into_par_iter().filter(is_misfit).collect::<Vec<_>>() {
            self.detach(graph, &[track]);
        }
        self.drop_empty();
        Ok(self)
    }

    fn odds_if_sure(&self, graph: &TrackGraph, (a, b, scene): (usize, usize, f64)) -> Option<f32> {
        let (first, second) = (self.of[a] as usize, self.of[b] as usize);
        let pair = [&self.all[first], &self.all[second]];
        let is_open = first != second && pair.iter().any(|cluster| cluster.known.is_none());
        let odds = is_open.then(|| graph.model.odds(&pair[0].centroid, &pair[1].centroid, scene as f32));
        odds.filter(|&odds| odds >= graph.model.kind.tuning().sure_odds)
    }

    /// The odds that a track is the person of the rest of its cluster. Infinite if it is alone.
    pub fn membership(&self, graph: &TrackGraph, track: usize) -> f32 {
        let (centroid, own) = (&self.all[self.of[track] as usize].centroid, graph.precision(track));
        if centroid.size == 1 {
            return f32::INFINITY;
        }
        let scene: f64 = graph
            .scene
            .row(track)
            .filter(|&(other, _)| self.of[other] == self.of[track])
            .map(|edge| edge.1)
            .sum();
        let precisions = [own, (centroid.precision - own).max(0.0)];
        let cosine = centroid.cosine_with_rest(graph.faces.row(track), own);
        graph.model.odds_at(cosine, precisions, centroid.size - 1, scene as f32)
    }

    /// Whether two clusters are in one frame too often for a mirror or a face that was tracked twice.
    fn share_the_screen(&self, graph: &TrackGraph, first: usize, second: usize) -> bool {
        let (small, large) = self.by_size(first, second);
        let meets =
            |&track: &usize| graph.together.row(track).any(|(other, _)| self.of[other] as usize == large);
        4 * self.all[small].tracks().filter(meets).count() >= self.all[small].centroid.size
    }

    fn by_size(&self, first: usize, second: usize) -> (usize, usize) {
        if self.all[first].centroid.size <= self.all[second].centroid.size {
            (first, second)
        } else {
            (second, first)
        }
    }

    fn merge(&mut self, first: usize, second: usize) {
        let (small, large) = self.by_size(first, second);
        let small = std::mem::take(&mut self.all[small]);
        small.tracks().for_each(|track| self.of[track] = large as u32);
        let large = &mut self.all[large];
        large.centroid.add(&small.centroid);
        large.members.extend(small.members);
        large.known = large.known.or(small.known);
    }

    /// Makes a new cluster of `tracks`, which are all of one, and returns it.
    pub fn detach(&mut self, graph: &TrackGraph, tracks: &[usize]) -> usize {
        let (old, new, part) =
            (self.of[tracks[0]] as usize, self.all.len(), graph.cluster_of(tracks.iter().copied()));
        tracks.iter().for_each(|&track| self.of[track] = new as u32);
        self.all[old].centroid.remove(&part.centroid);
        self.all[old].members.retain(|&track| self.of[track as usize] as usize == old);
        self.all.push(part);
        new
    }

    fn drop_empty(&mut self) {
        self.all.retain(|cluster| !cluster.members.is_empty());
        self.all
            .iter()
            .zip(0..)
            .for_each(|(cluster, index)| cluster.tracks().for_each(|track| self.of[track] = index));
    }

    /// Divides the clusters that are not shared, so that each lies in one shard.
    pub fn divide_unclear(&mut self, graph: &TrackGraph, shard_of: impl Fn(usize) -> u32) {
        for at in 0..self.all.len() {
            if !self.all[at].is_shared() && self.all[at].members.len() > 1 {
                let tracks = Vec::from_iter(self.all[at].tracks());
                for part in &group_by_key(&Vec::from_iter(tracks.iter().map(|&track| shard_of(track))))[1..] {
                    self.detach(graph, &Vec::from_iter(part.iter().map(|&member| tracks[member])));
                }
            }
        }
    }
}
