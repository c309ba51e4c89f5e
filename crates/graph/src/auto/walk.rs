//! Propagation for features too weak to gather a person into one cluster.
//!
//! A track's score for a name is the chance that a random walk from it over the graph meets that name first.
//! The walk may give up at each step, the likelier the less a track resembles any other: that is "unknown".

use std::collections::BTreeMap;

use super::clusters::Clusters;
use super::graph::Graph;
use super::rules::Rules;
use super::scores::{Choice, Choices};
use super::space::quantile;
use crate::{Result, Sparse, interrupt};

const NEIGHBOURS: usize = 8;
/// The heat kernel's σ, in mean neighbour distances.
const SCALE: f32 = 0.3;
/// The chance of giving up at a usual track.
const GIVING_UP: f64 = 0.02;
const SWEEPS: usize = 40;
/// Names kept for each track.
const KEPT: usize = 3;

#[derive(Clone, Debug)]
pub struct Walk {
    /// The chance of each step. Only carriers are stepped on.
    steps: Sparse,
}

impl Walk {
    pub fn new(graph: &Graph) -> Self {
        let edges = |track: usize| {
            graph
                .nearest(track)
                .take(NEIGHBOURS)
                .map(move |(other, cosine)| (track, other, (2.0 - 2.0 * cosine).max(0.0)))
        };
        let edges: Vec<_> = (0..graph.len()).flat_map(edges).collect();
        let mean = edges.iter().map(|edge| edge.2.sqrt()).sum::<f32>() / edges.len().max(1) as f32;
        let rate = (2.0 * (SCALE * mean).powi(2)).max(1e-6).recip();
        let weighted =
            edges.iter().map(|&(track, other, squared)| (track, other, f64::from(-squared * rate).exp()));
        let weights = Sparse::undirected(graph.len(), weighted).filter(|_, other| graph.carriers[other]);
        let degrees = weights.degrees();
        let usual =
            quantile(&mut Vec::from_iter(degrees.iter().map(|&degree| degree as f32)), 0.5).unwrap_or(1.0);
        let total = |track: usize| degrees[track] + GIVING_UP / 2.0 * (degrees[track] + f64::from(usual));
        Self { steps: weights.map(|track, _, weight| weight / total(track)) }
    }

    /// Offers a name to each track outside the named clusters that is likelier to meet it than not.
    pub fn extend(&self, clusters: &Clusters, rules: &Rules, scores: &mut [Choices]) -> Result<()> {
        // Names are numbered densely, and each is known by its largest cluster.
        let mut largest: BTreeMap<usize, usize> = BTreeMap::new();
        for (index, cluster) in clusters.iter().enumerate() {
            if let Some(best) = cluster.class.map(|class| largest.entry(class).or_insert(index)) {
                *best = if cluster.members.len() > clusters.get(*best).members.len() { index } else { *best };
            }
        }
        let (classes, homes): (Vec<usize>, Vec<usize>) = largest.into_iter().unzip();
        let mut chances = vec![[(0u32, 0.0f32); KEPT]; scores.len()];
        let mut open = Vec::new();
        for (track, chances) in chances.iter_mut().enumerate().filter(|(track, _)| !rules.ignored[*track]) {
            match clusters
                .of(track)
                .and_then(|cluster| classes.binary_search(&clusters.get(cluster).class?).ok())
            {
                Some(name) => chances[0] = (name as u32, 1.0),
                None => open.push(track),
            }
        }
        let mut sums = vec![0.0f32; classes.len()];
        for _ in (0..SWEEPS).take_while(|_| !classes.is_empty()) {
            interrupt::check()?;
            let mut moved = 0.0f32;
            for &track in &open {
                let best = self.step(track, &chances, &mut sums, |name| !rules.rejects(track, classes[name]));
                moved = moved.max((best[0].1 - chances[track][0].1).abs());
                chances[track] = best;
            }
            if moved < 2e-3 {
                break;
            }
            open.reverse();
        }
        for track in open {
            let (name, chance) = chances[track][0];
            if chance > 0.5 {
                let odds = chance / (1.0 - chance).max(1e-3);
                scores[track] = Choices::only(Choice {
                    cluster: homes[name as usize] as u32,
                    odds,
                    cosine: chance / 2.0,
                });
            }
        }
        Ok(())
    }

    /// The best allowed names one step from `track`. `sums` is zero before and after.
    fn step(
        &self,
        track: usize,
        chances: &[[(u32, f32); KEPT]],
        sums: &mut [f32],
        allowed: impl Fn(usize) -> bool,
    ) -> [(u32, f32); KEPT] {
        for (other, step) in self.steps.row(track) {
            chances[other].iter().for_each(|&(name, chance)| sums[name as usize] += step as f32 * chance);
        }
        let mut best = [(0, 0.0); KEPT];
        let mut take = |name: u32| {
            let chance = std::mem::take(&mut sums[name as usize]);
            if chance > best[KEPT - 1].1 && allowed(name as usize) {
                best[KEPT - 1] = (name, chance);
                best.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
            }
        };
        self.steps.row(track).flat_map(|(other, _)| chances[other]).for_each(|(name, _)| take(name));
        best
    }
}
