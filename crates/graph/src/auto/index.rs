//! All that does not depend on the answers: the model, the clear clusters, and shards that hold the rest.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::centroid::{Centroid, nearest, seen_with};
use super::clusters::{Clusters, TrackGraph};
use super::fit::fit;
use super::model::{Model, relative};
use super::scene::Scenes;
use super::shard::{Member, Node, Shard, key, shard_of};
use super::tracks::{Means, Position, Tracks};
use crate::{Error, Matrix, Result, Sparse};

/// An edge with lower odds changes no decision, and is not kept.
const LEAST_EDGE: f32 = 1e-4;
/// The same for an edge to a shard that was indexed earlier, which each such edge makes it solve again.
const LEAST_LATE_EDGE: f32 = 0.05;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Index {
    pub(super) model: Model,
    /// Clusters that are or were clear, each with the shards that have its tracks or an edge to it.
    pub(super) clusters: BTreeMap<usize, (Node, Vec<u32>)>,
}

impl Index {
    /// Fits the model to `tracks`, which are yet to be added.
    pub fn fit(tracks: &Tracks) -> Result<Self> {
        Ok(Self { model: fit(tracks, &tracks.together_graph()?)?, clusters: BTreeMap::new() })
    }

    /// Clusters `tracks` with each other and with the clusters so far, and returns their shards with their faces.
    ///
    /// `starts` has each shard's number, which must be new, and its first track. Both ascend.
    pub fn add(&mut self, mut tracks: Tracks, starts: &[(u32, usize)]) -> Result<Vec<(Shard, Matrix)>> {
        let count = tracks.len();
        // A cluster so far takes part through a row without observations.
        self.clusters.keys().try_for_each(|_| tracks.push(0.0, None, &[]).map(drop))?;
        let together = tracks.together_graph()?;
        let Tracks { seconds, positions, views: [faces, looks @ ..], .. } = tracks;
        let width = self.model.space.centre.len();
        let means =
            if faces.vectors.is_empty() { Matrix::zeros(seconds.len(), width) } else { faces.vectors };
        if means.width() != width {
            return Err(Error::Input("the new faces have another length than the rest".into()));
        }
        let qualities = relative(&faces.qualities, self.model.best_quality);
        let mut graph =
            TrackGraph::new(&self.model, self.model.space.embed(means, &qualities), qualities, together);
        let known = self.clusters.iter().map(|(&key, (node, _))| (key, node.centroid.clone()));
        let mut clusters = gather(&mut graph, known, &positions, looks)?;

        let place = |track: usize| {
            let (number, start) = starts[starts.partition_point(|shard| shard.1 <= track) - 1];
            key(number, track - start)
        };
        clusters.divide_unclear(&graph, |track| shard_of(place(track)));
        let keys = Vec::from_iter(clusters.all.iter().map(|cluster| {
            cluster.known.unwrap_or_else(|| place(cluster.tracks().min().expect("no cluster is empty")))
        }));
        let nodes = nodes(&graph, &clusters, &keys)?;
        let ends = starts.iter().skip(1).map(|shard| shard.1).chain([count]);
        let cut = |(&(number, start), end): (&(u32, usize), usize)| {
            let member = |track: usize| {
                let (quality, head) = (graph.qualities[track], positions[track].and_then(|at| at.head));
                Member {
                    cluster: keys[clusters.of[track] as usize],
                    quality,
                    membership: clusters.membership(&graph, track),
                    seconds: seconds[track],
                    merit: (quality + 0.1)
                        * (seconds[track].min(2.0) * head.map_or(1.0, |head| head.size)).sqrt(),
                }
            };
            let within = |all: &Sparse| {
                Sparse::from_rows(
                    (start..end).map(|track| all.row(track).map(|(other, odds)| (other - start, odds))),
                )
            };
            let shard = Shard {
                number,
                tracks: (start..end).map(member).collect(),
                together: within(&graph.together)
                    .entries()
                    .filter(|at| at.0 < at.1)
                    .map(|at| (at.0, at.1))
                    .collect(),
                scene: within(&graph.scene),
                unclear: BTreeMap::new(),
            };
            (shard, graph.faces.view().slice(start..end).to_matrix())
        };
        let mut shards: Vec<_> = Vec::from_iter(starts.iter().zip(ends)).into_par_iter().map(cut).collect();

        for ((mut node, cluster), key) in nodes.into_iter().zip(clusters.all).zip(keys) {
            let is_shared = cluster.is_shared();
            node.centroid = cluster.centroid;
            if is_shared {
                let (kept, _) = self.clusters.entry(key).or_default();
                node.near.append(&mut kept.near);
                node.near.sort_by_key(|edge| edge.0);
                node.near.dedup_by_key(|edge| edge.0);
                *kept = Node {
                    apart: if cluster.known.is_some() { kept.apart.clone() } else { node.apart },
                    ..node
                };
            } else {
                shards[starts.partition_point(|shard| shard.0 < shard_of(key))].0.unclear.insert(key, node);
            }
        }
        shards.iter().for_each(|(shard, _)| self.note_users(shard));
        Ok(shards)
    }

    fn note_users(&mut self, shard: &Shard) {
        let near = shard.unclear.values().flat_map(|node| &node.near).map(|edge| edge.0);
        for cluster in BTreeSet::from_iter(shard.tracks.iter().map(|track| track.cluster).chain(near)) {
            if let Some((_, users)) = self.clusters.get_mut(&cluster)
                && let Err(at) = users.binary_search(&shard.number)
            {
                users.insert(at, shard.number);
            }
        }
    }

    /// Gives the unclear clusters of an `earlier` shard their edges to the clusters of the `new` ones, and says
    /// whether there are any.
    pub fn link(&mut self, earlier: &mut Shard, new: &mut [(Shard, Matrix)]) -> Result<bool> {
        let mut targets = BTreeMap::new();
        for (shard, _) in new.iter() {
            let clear = self.clusters.range(key(shard.number, 0)..key(shard.number + 1, 0));
            let all = clear.map(|(key, (node, _))| (key, node)).chain(&shard.unclear);
            targets.extend(all.map(|(&key, node)| (key, &node.centroid)));
        }
        let queries = earlier.unclear.iter().map(|(&key, node)| (key, &node.centroid));
        let mut edges = nearest(queries, targets.iter().map(|(&key, &centroid)| (key, centroid)))?;
        edges.retain(|(a, b)| {
            self.model.odds(&earlier.unclear[a].centroid, targets[b], 0.0) >= LEAST_LATE_EDGE
        });
        for &(old, young) in &edges {
            earlier.unclear.entry(old).and_modify(|node| node.near.push((young, 0.0)));
            let holder = new.iter_mut().find_map(|(shard, _)| shard.unclear.get_mut(&young));
            holder.into_iter().for_each(|node| node.near.push((old, 0.0)));
        }
        self.note_users(earlier);
        Ok(!edges.is_empty())
    }

    /// Takes a shard's tracks out of the clusters.
    pub fn remove(&mut self, shard: &Shard, faces: &Matrix) {
        for (track, face) in shard.tracks.iter().zip(faces.view().iter()) {
            if let Some((node, _)) = self.clusters.get_mut(&track.cluster) {
                node.centroid.remove(&Centroid::of(
                    face.len(),
                    [(face, self.model.evidence.precision(track.quality))],
                ));
            }
        }
        self.clusters.retain(|_, (node, users)| {
            users.retain(|&user| user != shard.number);
            node.centroid.size > 0
        });
    }
}

/// Clusters by face, gives `graph` the odds by scene that are fitted on those clusters, and clusters by both.
fn gather(
    graph: &mut TrackGraph,
    known: impl ExactSizeIterator<Item = (usize, Centroid)>,
    positions: &[Option<Position>],
    [clothes, hair, head, setup]: [Means; 4],
) -> Result<Clusters> {
    let mut clusters = Clusters::new(graph, known).grown(graph)?;
    let scenes = Scenes::fit(graph, &clusters, positions, [clothes, hair, head], setup);
    for track in scenes.odd_ones_out(graph, &clusters) {
        let alone = clusters.detach(graph, &[track]);
        graph.qualities[track] = 0.0;
        clusters.all[alone] = graph.cluster_of([track]);
    }
    graph.scene = scenes.odds(graph, &clusters);
    if graph.scene.entries().any(|edge| edge.2 > 1.0) {
        clusters = clusters.grown(graph)?;
        // The returns of a set-up took up each other's edges, and now need edges to others.
        let more = scenes.odds(graph, &clusters);
        graph.scene = Sparse::undirected(graph.len(), more.entries().chain(graph.scene.entries()));
    }
    Ok(clusters)
}

/// The edges of each cluster. A shared one keeps only those to others, so that it stays small.
fn nodes(graph: &TrackGraph, clusters: &Clusters, keys: &[usize]) -> Result<Vec<Node>> {
    let all = &clusters.all;
    let new = || clusters.centroids().filter(|one| all[one.0].known.is_none());
    // The nearest of all to a poor face are other poor faces, so clear clusters are searched on their own.
    let mut pairs = nearest(new(), clusters.centroids())?;
    pairs.extend(nearest(new(), clusters.centroids().filter(|one| one.1.is_clear()))?);
    let is_kept =
        |&(a, b): &(usize, usize)| graph.model.odds(&all[a].centroid, &all[b].centroid, 0.0) >= LEAST_EDGE;
    let pairs: Vec<_> = pairs.into_par_iter().filter(is_kept).collect();
    let by_face = Sparse::undirected(all.len(), pairs.iter().map(|&(a, b)| (a, b, 1.0)));
    let node = |at: usize| {
        let (own, of) = (&all[at], |track: usize| clusters.of[track] as usize);
        let in_scene =
            own.tracks().flat_map(|track| graph.scene.row(track)).map(|(other, odds)| (of(other), odds));
        let mut near = BTreeMap::new();
        for (other, odds) in by_face.row(at).map(|(other, _)| (other, 0.0)).chain(in_scene) {
            if other != at && (all[other].is_shared() || !own.is_shared()) {
                *near.entry(keys[other]).or_default() += odds as f32;
            }
        }
        let met = own.tracks().flat_map(|track| graph.together.row(track)).map(|(other, _)| of(other));
        let apart = seen_with(&own.centroid, met.collect(), |other| all[other].centroid.size);
        let apart = apart.into_iter().map(|other| keys[other]).collect();
        Node { near: near.into_iter().collect(), apart, ..Node::default() }
    };
    Ok((0..all.len()).into_par_iter().with_min_len(64).map(node).collect())
}
