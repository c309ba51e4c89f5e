//! The clusters as the answers change them.

use std::collections::{BTreeMap, HashSet};

use rustc_hash::FxHashMap;

use super::excerpt::{Leavers, Reader};
use super::shard::{DERIVED, Node};
use super::split::Pin;
use crate::{Answers, Reconciled, Result, Sparse};

/// A cluster keeps its centroid while the answers move less than one in this many of its tracks, so that a
/// correction to a lead does not reach every film.
const TRACKS_PER_NEGLIGIBLE: usize = 100;

/// A cluster after the answers.
#[derive(Default)]
pub(super) struct CorrectedCluster {
    pub node: Node,
    /// The cluster that it was part of before the answers.
    pub origin: usize,
    /// Those of its tracks that are answered, as places in [`Corrected::tracks`].
    pub answered: Vec<usize>,
}

/// Holds the clear clusters and those with an answer. The others are as their shards have them.
pub(super) struct Corrected {
    /// The keys of the answered tracks, ascending. `answers` and `said` refer to tracks by their place here.
    pub tracks: Vec<usize>,
    pub answers: Answers,
    pub said: Reconciled,
    pub parts: BTreeMap<usize, CorrectedCluster>,
    /// The part of each answered track.
    pub of: Vec<usize>,
    /// The tracks that have left their clusters, with the parts that they made.
    pub moved: BTreeMap<usize, usize>,
    /// The part that another was merged into.
    merged: FxHashMap<usize, usize>,
    /// The parts that have left each cluster.
    heirs: FxHashMap<usize, Vec<usize>>,
}

impl Corrected {
    pub fn new(reader: &mut Reader, answers: &Answers) -> Result<Self> {
        let mut tracks = Vec::from_iter(answers.tracks());
        tracks.sort_unstable();
        tracks.dedup();
        let answers = answers.renumbered(|track| tracks.binary_search(&track).ok());
        let said = answers.reconcile(tracks.len(), &[])?;
        let before = tracks.iter().map(|&track| reader.cluster(track)).collect::<Result<Vec<_>>>()?;
        let nodes =
            reader.index.clusters.iter().map(|(key, (node, _))| (key, node)).chain(&reader.excerpt.unclear);
        let mut parts = BTreeMap::from_iter(nodes.map(|(&origin, node)| {
            (origin, CorrectedCluster { node: node.clone(), origin, answered: Vec::new() })
        }));
        before.iter().enumerate().for_each(|(at, &key)| parts.entry(key).or_default().answered.push(at));
        // A clear cluster does not list the unclear ones that are near it.
        for (&key, node) in &reader.excerpt.unclear {
            for &(other, scene) in node.near.iter().filter(|edge| reader.index.clusters.contains_key(&edge.0))
            {
                parts.entry(other).or_default().node.near.push((key, scene));
            }
        }
        let (moved, merged, heirs) = Default::default();
        let mut corrected = Self { tracks, answers, said, parts, of: before.clone(), moved, merged, heirs };

        let mut ignored: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        for (at, track) in corrected.tracks.clone().into_iter().enumerate() {
            if corrected.said.ignored[at] {
                corrected.detach(before[at], (vec![track], reader.face(track)?));
                ignored.entry(before[at]).or_default().push(track);
            }
        }
        for (cluster, pins) in corrected.pins() {
            if pins.iter().any(|pin| pin.1 != pins[0].1) {
                for leavers in
                    reader.split(cluster, &pins, ignored.get(&cluster).map_or(&[], Vec::as_slice))?
                {
                    corrected.detach(corrected.part_of(leavers.0[0], cluster), leavers);
                }
            }
        }
        corrected.follow_must_links(reader)?;
        for (key, (Node { centroid, .. }, _)) in &reader.index.clusters {
            if let Some(CorrectedCluster { node, .. }) = corrected.parts.get_mut(key)
                && (1..centroid.size.div_ceil(TRACKS_PER_NEGLIGIBLE))
                    .contains(&node.centroid.size.abs_diff(centroid.size))
            {
                node.centroid = centroid.clone();
            }
        }
        Ok(corrected)
    }

    /// What has become of a cluster or a part.
    pub fn resolve(&self, mut part: usize) -> usize {
        while let Some(&into) = self.merged.get(&part) {
            part = into;
        }
        part
    }

    /// The part of a track that was in `cluster` before the answers.
    pub fn part_of(&self, track: usize, cluster: usize) -> usize {
        self.resolve(self.moved.get(&track).copied().unwrap_or(cluster))
    }

    /// The parts that have left a cluster.
    pub fn heirs(&self, cluster: usize) -> impl Iterator<Item = usize> {
        self.heirs.get(&cluster).into_iter().flatten().map(|&part| self.resolve(part))
    }

    /// The parts that are near one which came from `origin`, with their odds by scene. Some come several times.
    pub fn near(&self, node: &Node, origin: usize) -> impl Iterator<Item = (usize, f32)> {
        let clusters = node.near.iter().copied().chain([(origin, 0.0)]);
        clusters.flat_map(|(old, scene)| {
            self.heirs(old).map(|heir| (heir, 0.0)).chain([(self.resolve(old), scene)])
        })
    }

    pub fn class(&self, part: &CorrectedCluster) -> Option<usize> {
        part.answered.iter().find_map(|&at| self.said.given[at])
    }

    /// Makes a new part of tracks that are all in `old`, unless they are the whole of it, and returns theirs.
    fn detach(&mut self, old: usize, (tracks, centroid): Leavers) -> usize {
        let is_free = |key: &usize| !self.parts.contains_key(key) && !self.merged.contains_key(key);
        let new = (1..)
            .map(|times| tracks[0] + times * DERIVED)
            .find(is_free)
            .expect("there are more keys than parts");
        let from = self.parts.get_mut(&old).expect("an answered track has a part");
        if centroid.size == from.node.centroid.size {
            return old;
        }
        from.node.centroid.remove(&centroid);
        let answered =
            Vec::from_iter(tracks.iter().filter_map(|track| self.tracks.binary_search(track).ok()));
        answered.iter().for_each(|&at| self.of[at] = new);
        from.answered.retain(|&at| self.of[at] == old);
        // What the cluster shared with others in a scene or a frame stays with the rest of it.
        let near = from.node.near.iter().map(|edge| (edge.0, 0.0)).collect();
        let part = CorrectedCluster {
            node: Node { centroid, near, apart: Vec::new() },
            origin: from.origin,
            answered,
        };
        self.heirs.entry(part.origin).or_default().push(new);
        self.moved.extend(tracks.into_iter().map(|track| (track, new)));
        self.parts.insert(new, part);
        new
    }

    fn merge(&mut self, mut pair: [usize; 2]) {
        pair.sort_by_key(|part| self.parts[part].node.centroid.size);
        let (CorrectedCluster { node, origin, answered }, into) =
            (self.parts.remove(&pair[0]).unwrap_or_default(), self.parts.entry(pair[1]).or_default());
        into.node.centroid.add(&node.centroid);
        into.node.near.extend(node.near.into_iter().chain([(origin, 0.0)]));
        answered.iter().for_each(|&at| self.of[at] = pair[1]);
        into.answered.extend(answered);
        self.merged.insert(pair[0], pair[1]);
    }

    /// The pinned tracks of each cluster. Those with a label come last, in the order of the answers.
    fn pins(&self) -> BTreeMap<usize, Vec<(usize, Pin)>> {
        let Self { answers, said, of, .. } = self;
        let linked = answers.must_links.iter().flat_map(|&(a, b)| [a, b]);
        let labels = linked
            .chain(answers.labels.iter().map(|label| label.0))
            .filter_map(|track| Some((track, said.given[track]?)));
        let held: HashSet<_> = labels.clone().map(|(track, class)| (of[track], class)).collect();
        let rejected = answers.rejected.iter().filter(|&&(track, class)| held.contains(&(of[track], class)));
        let inside = answers.cannot_links.iter().filter(|&&(a, b)| a != b && of[a] == of[b]);
        // Tracks take the first side that none of their partners has, so that "not this one" does not part the rest.
        let apart =
            Sparse::undirected(of.len(), inside.map(|&(a, b)| (said.leaders[a], said.leaders[b], 1.0)));
        let mut sides: BTreeMap<usize, usize> = BTreeMap::new();
        for (track, ..) in apart.entries() {
            if !sides.contains_key(&track) {
                let taken =
                    Vec::from_iter(apart.row(track).filter_map(|(other, _)| sides.get(&other).copied()));
                sides.insert(track, (0..).find(|side| !taken.contains(side)).unwrap_or(0));
            }
        }
        let ends = answers.cannot_links.iter().flat_map(|&(a, b)| [a, b]);
        let sided = ends.filter_map(|track| Some((track, Pin::Side(*sides.get(&said.leaders[track])?))));
        let open = rejected.map(|&(track, _)| (track, Pin::Rejection)).chain(sided);
        let open = open.filter(|&(track, _)| said.given[track].is_none());
        let mut pins: BTreeMap<usize, Vec<_>> = BTreeMap::new();
        for (track, pin) in open.chain(labels.map(|(track, class)| (track, Pin::Label(class)))) {
            pins.entry(of[track]).or_default().push((self.tracks[track], pin));
        }
        pins
    }

    /// Merges must-linked parts. Where other answers or shared frames forbid that, only the linked tracks move.
    fn follow_must_links(&mut self, reader: &mut Reader) -> Result<()> {
        for (a, b) in self.answers.must_links.clone() {
            let (mut pair, leader) = ([self.of[a], self.of[b]], self.said.leaders[a]);
            if pair[0] == pair[1] || leader != self.said.leaders[b] {
                continue;
            }
            let inside = |at: usize| pair.contains(&self.of[at]);
            let [first, second] = pair.map(|part| &self.parts[&part]);
            let label = self.class(first).or(self.class(second));
            let meets = |one: &CorrectedCluster| {
                one.node.apart.iter().any(|&other| other != one.origin && pair.contains(&self.resolve(other)))
            };
            if self.class(second).is_some_and(|class| Some(class) != label)
                || self.answers.rejected.iter().any(|&(at, class)| inside(at) && Some(class) == label)
                || self.answers.cannot_links.iter().any(|&(a, b)| inside(a) && inside(b))
                || (first.node.centroid.size.min(second.node.centroid.size) > 2
                    && (meets(first) || meets(second)))
            {
                for part in &mut pair {
                    let linked =
                        self.parts[part].answered.iter().filter(|&&at| self.said.leaders[at] == leader);
                    let tracks = Vec::from_iter(linked.map(|&at| self.tracks[at]));
                    let mut centroid = reader.face(tracks[0])?;
                    tracks[1..]
                        .iter()
                        .try_for_each(|&track| reader.face(track).map(|face| centroid.add(&face)))?;
                    *part = self.detach(*part, (tracks, centroid));
                }
            }
            self.merge(pair);
        }
        Ok(())
    }
}
