//! What the answers need from the shards, kept so that the next answer reads only the shards of its own tracks.

use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::centroid::Centroid;
use super::index::Index;
use super::shard::{Node, Shard, Shards, key, row_of, shard_of};
use super::split::{Pin, split};
use crate::{Matrix, Result};

/// Tracks that leave a cluster together.
pub(super) type Leavers = (Vec<usize>, Centroid);

/// It holds for one state of the index.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Excerpt {
    /// The cluster of each answered track.
    clusters: BTreeMap<usize, usize>,
    pub(super) unclear: BTreeMap<usize, Node>,
    faces: BTreeMap<usize, Centroid>,
    /// By a hash of the cluster and of what was said of it.
    splits: BTreeMap<u64, Vec<Leavers>>,
}

pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Fills a new excerpt, from the last one where it can.
pub(super) struct Reader<'a> {
    pub index: &'a Index,
    shards: &'a dyn Shards,
    last: Excerpt,
    pub excerpt: Excerpt,
    open: Option<(Arc<Shard>, Option<Arc<Matrix>>)>,
}

impl<'a> Reader<'a> {
    pub fn new(index: &'a Index, shards: &'a dyn Shards, last: Excerpt) -> Self {
        Self { index, shards, last, excerpt: Excerpt::default(), open: None }
    }

    fn shard(&mut self, number: u32) -> Result<Arc<Shard>> {
        let open = self.open.take().filter(|open| open.0.number == number);
        let open = open.map_or_else(|| self.shards.shard(number).map(|shard| (shard, None)), Ok)?;
        Ok(Arc::clone(&self.open.insert(open).0))
    }

    fn with_faces(&mut self, number: u32) -> Result<(Arc<Shard>, Arc<Matrix>)> {
        let shard = self.shard(number)?;
        let faces = self.open.take().and_then(|open| open.1).map_or_else(|| self.shards.faces(number), Ok)?;
        self.open = Some((Arc::clone(&shard), Some(Arc::clone(&faces))));
        Ok((shard, faces))
    }

    pub fn cluster(&mut self, track: usize) -> Result<usize> {
        let cluster = match self.last.clusters.get(&track) {
            Some(&cluster) => cluster,
            None => self.shard(shard_of(track))?.tracks[row_of(track)].cluster,
        };
        self.excerpt.clusters.insert(track, cluster);
        if !self.index.clusters.contains_key(&cluster) && !self.excerpt.unclear.contains_key(&cluster) {
            let node = match self.last.unclear.remove(&cluster) {
                Some(node) => node,
                None => self.shard(shard_of(cluster))?.unclear[&cluster].clone(),
            };
            self.excerpt.unclear.insert(cluster, node);
        }
        Ok(cluster)
    }

    pub fn face(&mut self, track: usize) -> Result<Centroid> {
        let face = match self.last.faces.remove(&track).or_else(|| self.excerpt.faces.remove(&track)) {
            Some(face) => face,
            None => {
                let ((shard, faces), row) = (self.with_faces(shard_of(track))?, row_of(track));
                let precision = self.index.model.evidence.precision(shard.tracks[row].quality);
                Centroid::of(faces.width(), [(faces.row(row), precision)])
            }
        };
        Ok(self.excerpt.faces.entry(track).or_insert(face).clone())
    }

    /// Divides what is left of a cluster without the `ignored`.
    pub fn split(
        &mut self,
        cluster: usize,
        pins: &[(usize, Pin)],
        ignored: &[usize],
    ) -> Result<Vec<Leavers>> {
        let said = hash((cluster, pins, ignored));
        let parts = self.last.splits.remove(&said).map_or_else(|| self.divide(cluster, pins, ignored), Ok)?;
        Ok(self.excerpt.splits.entry(said).or_insert(parts).clone())
    }

    fn divide(&mut self, cluster: usize, pins: &[(usize, Pin)], ignored: &[usize]) -> Result<Vec<Leavers>> {
        let (model, ignored) = (&self.index.model, HashSet::<&usize>::from_iter(ignored));
        let (mut tracks, mut precisions) = (Vec::new(), Vec::new());
        let mut vectors = Matrix::zeros(0, model.space.centre.len());
        for number in self.index.clusters.get(&cluster).map_or(vec![shard_of(cluster)], |one| one.1.clone()) {
            let (shard, faces) = self.with_faces(number)?;
            for (row, track) in shard.tracks.iter().enumerate() {
                if track.cluster == cluster && !ignored.contains(&key(number, row)) {
                    tracks.push(key(number, row));
                    precisions.push(model.evidence.precision(track.quality));
                    vectors.push(faces.row(row));
                }
            }
        }
        let leavers = |rows: Vec<usize>| {
            let centroid =
                Centroid::of(vectors.width(), rows.iter().map(|&row| (vectors.row(row), precisions[row])));
            (rows.iter().map(|&row| tracks[row]).collect(), centroid)
        };
        Ok(split(&model.space, &tracks, vectors.clone(), pins)?.into_iter().map(leavers).collect())
    }
}
