//! Merges tracks that are surely one person, strongest evidence first.

use rayon::prelude::*;

use super::evidence::Evidence;
use super::tuning::TUNING;
use crate::neighbours::nearest_to;
use crate::rows::{add_scaled, dot};
use crate::{Matrix, Result, Sparse, interrupt};

const MAX_ROUNDS: usize = 8;
const GATHERING_ROUND: usize = 2;
/// How many nearest clusters each is compared with.
const NEIGHBOURS: usize = 5;

/// All that is known of tracks and pairs of tracks before any answer.
#[derive(Clone, Debug)]
pub struct TrackGraph {
    /// Each track's face at unit length, or zero.
    pub faces: Matrix,
    pub qualities: Vec<f32>,
    pub evidence: Evidence,
    /// The odds at which clusters are merged.
    pub sure_odds: f32,
    /// The pairs that share a frame.
    pub together: Sparse,
    /// The odds that two tracks near in time are one person, by every view but the face.
    pub scene: Sparse,
}

#[derive(Clone, Debug, Default)]
pub struct Cluster {
    /// Empty once the cluster has been merged into another.
    pub members: Vec<u32>,
    /// The sum of the members' faces times their precisions, and its length.
    sum: Vec<f32>,
    length: f32,
    pub precision: f32,
}

impl Cluster {
    pub fn tracks(&self) -> impl Iterator<Item = usize> + Clone + '_ {
        self.members.iter().map(|&track| track as usize)
    }

    /// Whether its faces tell one person well enough for others to be compared with it.
    pub fn is_clear(&self) -> bool {
        self.members.len() > 1 && self.precision >= TUNING.seed_precision
    }

    fn add(&mut self, weight: f32, vector: &[f32], precision: f32) {
        add_scaled(&mut self.sum, weight, vector);
        (self.length, self.precision) =
            (dot(&self.sum, &self.sum).sqrt(), (self.precision + precision).max(0.0));
    }
}

impl TrackGraph {
    pub fn len(&self) -> usize {
        self.qualities.len()
    }

    pub fn cluster_of(&self, tracks: impl IntoIterator<Item = usize>) -> Cluster {
        let mut cluster = Cluster { sum: vec![0.0; self.faces.width()], ..Cluster::default() };
        for track in tracks {
            let precision = self.evidence.precision(self.qualities[track]);
            cluster.add(precision, self.faces.row(track), precision);
            cluster.members.push(track as u32);
        }
        cluster
    }

    /// The odds that two clusters are one person: the face's likelihood ratio times the prior odds, which are
    /// the larger one's share of the project and `scene`.
    pub fn odds(&self, first: &Cluster, second: &Cluster, scene: f32) -> f32 {
        let cosine = dot(&first.sum, &second.sum) / (first.length * second.length).max(1e-12);
        self.odds_at(
            cosine,
            [first.precision, second.precision],
            first.members.len().max(second.members.len()),
            scene,
        )
    }

    fn odds_at(&self, cosine: f32, [first, second]: [f32; 2], size: usize, scene: f32) -> f32 {
        let share = if first.min(second) > 0.0 { size as f32 / self.len() as f32 } else { 0.0 };
        self.evidence.ratio(cosine, first, second) * (share + scene)
    }
}

#[derive(Clone, Debug)]
pub struct Clusters {
    pub all: Vec<Cluster>,
    /// Each track's cluster.
    pub of: Vec<u32>,
}

impl Clusters {
    /// Every track on its own.
    pub fn new(graph: &TrackGraph) -> Self {
        let all = (0..graph.len()).into_par_iter().map(|track| graph.cluster_of([track])).collect();
        Self { all, of: (0..graph.len() as u32).collect() }
    }

    /// Merges until no two clusters are surely one, then parts the tracks that were taken in too early.
    pub fn grown(mut self, graph: &TrackGraph) -> Result<Self> {
        let mut changed = Vec::from_iter(0..self.all.len());
        // The scene's prior alone is below 1, and would make nothing sure that the face does not.
        let in_scene = Vec::from_iter(graph.scene.entries().filter(|&(a, b, odds)| a < b && odds > 1.0));
        for round in 0..MAX_ROUNDS {
            interrupt::check()?;
            let mut by_face = self.nearest(graph, &changed, |_| true)?;
            // A cluster finds only a few tracks in a round, so once there are clusters, tracks look for them.
            if round == GATHERING_ROUND {
                let unclear =
                    Vec::from_iter((0..self.all.len()).filter(|&cluster| !self.all[cluster].is_clear()));
                by_face.extend(self.nearest(graph, &unclear, Cluster::is_clear)?);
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
        let is_misfit = |&track: &usize| self.membership(graph, track) < graph.sure_odds;
        for track in (0..graph.len()).into_par_iter().filter(is_misfit).collect::<Vec<_>>() {
            self.detach(graph, &[track]);
        }
        self.drop_empty();
        Ok(self)
    }

    fn odds_if_sure(&self, graph: &TrackGraph, (a, b, scene): (usize, usize, f64)) -> Option<f32> {
        let (first, second) = (self.of[a] as usize, self.of[b] as usize);
        let odds = (first != second).then(|| graph.odds(&self.all[first], &self.all[second], scene as f32));
        odds.filter(|&odds| odds >= graph.sure_odds)
    }

    /// The odds that a track is the person of the rest of its cluster. Infinite if it is alone.
    pub fn membership(&self, graph: &TrackGraph, track: usize) -> f32 {
        let cluster = &self.all[self.of[track] as usize];
        if cluster.members.len() == 1 {
            return f32::INFINITY;
        }
        let (own, product) =
            (graph.evidence.precision(graph.qualities[track]), dot(graph.faces.row(track), &cluster.sum));
        let rest = (cluster.length.powi(2) - 2.0 * own * product + own * own).max(1e-9).sqrt();
        let scene: f64 = graph
            .scene
            .row(track)
            .filter(|&(other, _)| self.of[other] == self.of[track])
            .map(|edge| edge.1)
            .sum();
        let precisions = [own, (cluster.precision - own).max(0.0)];
        graph.odds_at((product - own) / rest, precisions, cluster.members.len() - 1, scene as f32)
    }

    /// Whether two clusters are in one frame too often for a mirror or a face that was tracked twice.
    pub fn share_the_screen(&self, graph: &TrackGraph, first: usize, second: usize) -> bool {
        let (small, large) = self.by_size(first, second);
        let meets =
            |&track: &usize| graph.together.row(track).any(|(other, _)| self.of[other] as usize == large);
        4 * self.all[small].tracks().filter(meets).count() >= self.all[small].members.len()
    }

    fn by_size(&self, first: usize, second: usize) -> (usize, usize) {
        if self.all[first].members.len() <= self.all[second].members.len() {
            (first, second)
        } else {
            (second, first)
        }
    }

    /// Returns the one that is left.
    pub fn merge(&mut self, first: usize, second: usize) -> usize {
        let (small, large) = self.by_size(first, second);
        let small = std::mem::take(&mut self.all[small]);
        small.tracks().for_each(|track| self.of[track] = large as u32);
        self.all[large].add(1.0, &small.sum, small.precision);
        self.all[large].members.extend(small.members);
        large
    }

    /// Makes a new cluster of `tracks`, which are all of one, and returns it.
    pub fn detach(&mut self, graph: &TrackGraph, tracks: &[usize]) -> usize {
        let (old, new, part) =
            (self.of[tracks[0]] as usize, self.all.len(), graph.cluster_of(tracks.iter().copied()));
        tracks.iter().for_each(|&track| self.of[track] = new as u32);
        self.all[old].add(-1.0, &part.sum, -part.precision);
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

    /// The mean faces of `clusters`, at unit length.
    pub fn directions(&self, graph: &TrackGraph, clusters: &[usize]) -> Matrix {
        let mut directions = Matrix::zeros(clusters.len(), graph.faces.width());
        directions.par_iter_mut().zip(clusters).with_min_len(1024).for_each(|(direction, &cluster)| {
            add_scaled(direction, self.all[cluster].length.max(1e-12).recip(), &self.all[cluster].sum)
        });
        directions
    }

    /// Pairs each of `clusters` with the nearest by face of those that are `wanted`.
    pub fn nearest(
        &self,
        graph: &TrackGraph,
        clusters: &[usize],
        wanted: fn(&Cluster) -> bool,
    ) -> Result<Vec<(usize, usize)>> {
        let has_face = |&cluster: &usize| self.all[cluster].precision > 0.0;
        let queries = Vec::from_iter(clusters.iter().copied().filter(has_face));
        let targets = Vec::from_iter(
            (0..self.all.len()).filter(has_face).filter(|&cluster| wanted(&self.all[cluster])),
        );
        if queries.is_empty() || targets.is_empty() {
            return Ok(Vec::new());
        }
        let (known, other) = (
            self.directions(graph, &targets),
            (queries != targets).then(|| self.directions(graph, &queries)),
        );
        let found = match other {
            Some(asked) => nearest_to(asked.view(), known.view(), NEIGHBOURS + 1)?,
            None => crate::neighbours::nearest(known.view(), NEIGHBOURS, crate::neighbours::Candidates::All)?,
        };
        let pairs = queries
            .iter()
            .enumerate()
            .flat_map(|(query, &cluster)| found.of(query).map(move |(at, _)| (cluster, at)));
        Ok(pairs.map(|(cluster, at)| (cluster, targets[at])).filter(|(a, b)| a != b).collect())
    }
}
