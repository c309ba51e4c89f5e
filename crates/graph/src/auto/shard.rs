//! The part of the graph that belongs to a few films, and can be solved without the others.
//!
//! A track's key is its shard's number and its row there. A cluster's key is that of one of its tracks.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::centroid::Centroid;
use crate::{Matrix, Result, Sparse};

pub fn key(shard: u32, row: usize) -> usize {
    (shard as usize) << 32 | row
}

pub fn shard_of(key: usize) -> u32 {
    (key >> 32) as u32 & 0xff_ffff
}

pub fn row_of(key: usize) -> usize {
    key & 0xffff_ffff
}

/// Added to a key, it gives one that no track has, in the same shard.
pub(super) const DERIVED: usize = 1 << 56;

/// A cluster before any answer.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Node {
    pub centroid: Centroid,
    /// The clusters that are near by face or in a scene, each with the summed odds of their tracks by scene.
    pub near: Vec<(usize, f32)>,
    /// The clusters that it shares the screen with.
    pub apart: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Member {
    pub cluster: usize,
    pub quality: f32,
    /// Its odds of being the person of its cluster.
    pub membership: f32,
    pub seconds: f32,
    /// How easily a user will know it, and how surely its name will reach the rest of its cluster.
    pub merit: f32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shard {
    pub number: u32,
    pub(super) tracks: Vec<Member>,
    /// The pairs of rows that share a frame.
    pub(super) together: Vec<(usize, usize)>,
    /// The odds that two rows are one person, by every view but the face.
    pub(super) scene: Sparse,
    /// The clusters that are not clear, each of which lies in one shard.
    pub(super) unclear: BTreeMap<usize, Node>,
}

/// Where shards are kept.
pub trait Shards {
    fn shard(&self, number: u32) -> Result<Arc<Shard>>;
    /// Each of its tracks' faces, at unit length or zero.
    fn faces(&self, number: u32) -> Result<Arc<Matrix>>;
}
