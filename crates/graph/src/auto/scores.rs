//! Sparse scores: for each track, the few people that it could be.

use rayon::prelude::*;

use super::clusters::{Clusters, doubt};
use super::graph::Graph;
use super::rules::Rules;

const KEPT: usize = 3;
const LOG_ODDS_PER_SPREAD: f32 = 2.5;
/// The tracks on either side that count as the scene.
const SCENE: usize = 8;
/// The scene is diluted with this many tracks of the film at large.
const UNSEEN: f32 = 4.0;
const MOST_PRESENCE: f32 = 3.0;
/// How far a track's nearest neighbour in a cluster speaks in place of the cluster's mean.
const NEIGHBOUR_SHARE: f32 = 0.3;
/// Likeness per unit by which a track is poorer than the cluster.
const CREDIT_FOR_POOR: f32 = 0.6;

/// A named class, or an unnamed cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Person {
    Named(usize),
    Unnamed(usize),
}

impl Person {
    pub fn of(clusters: &Clusters, cluster: usize) -> Self {
        let own = clusters.get(cluster);
        own.class.map_or(Self::Unnamed(own.leader.unwrap_or(cluster)), Self::Named)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub cluster: u32,
    /// Against the track being somebody not seen elsewhere. 0 marks an unused place.
    pub odds: f32,
    pub cosine: f32,
}

/// Best first, each another person.
#[derive(Clone, Copy, Debug)]
pub struct Choices([Choice; KEPT]);

impl Choices {
    const NONE: Self = Self([Choice { cluster: 0, odds: 0.0, cosine: 0.0 }; KEPT]);

    pub fn only(choice: Choice) -> Self {
        let mut only = Self::NONE;
        only.0[0] = choice;
        only
    }

    pub fn iter(&self) -> impl Iterator<Item = Choice> + Clone + '_ {
        self.0.iter().copied().take_while(|choice| choice.odds > 0.0)
    }

    fn offer(&mut self, clusters: &Clusters, new: Choice) {
        let person = |choice: Choice| Person::of(clusters, choice.cluster as usize);
        let mut place = self.iter().position(|choice| person(choice) == person(new)).unwrap_or(KEPT - 1);
        if new.odds > self.0[place].odds {
            self.0[place] = new;
            while place > 0 && self.0[place].odds > self.0[place - 1].odds {
                self.0.swap(place, place - 1);
                place -= 1;
            }
        }
    }
}

/// The odds that a likeness this far above the needed one stands for.
pub fn odds(margin: f32) -> f32 {
    (LOG_ODDS_PER_SPREAD * margin).clamp(-30.0, 60.0).exp()
}

pub fn probability(margin: f32) -> f32 {
    1.0 - (1.0 + odds(margin)).recip()
}

/// How many times likelier the cluster's person is in this track's scene than in the film at large.
fn presence(
    graph: &Graph,
    clusters: &Clusters,
    seconds: &[f32],
    track: usize,
    cluster: usize,
    size: usize,
) -> f32 {
    let scene = (track.saturating_sub(SCENE)..graph.len().min(track + SCENE + 1))
        .filter(|&other| other != track && seconds[other] > 0.0);
    let (mut seen, mut all) = (0.0, 0.0);
    for other in scene.filter_map(|other| clusters.of(other)) {
        (seen, all) = (seen + f32::from(other == cluster), all + 1.0);
    }
    let usual = size as f32 / graph.carrier_count().max(size) as f32;

    if seconds[track] > 0.0 {
        ((seen + UNSEEN * usual) / (all + UNSEEN) / usual).min(MOST_PRESENCE)
    } else {
        1.0
    }
}

/// Weighs each track against its own cluster and those of its neighbours in the graph.
pub fn score(graph: &Graph, clusters: &Clusters, rules: &Rules, timeline: Option<&[f32]>) -> Vec<Choices> {
    let tracks = (0..graph.len()).into_par_iter().with_min_len(256);
    let weigh = |reached: &mut Vec<usize>, track: usize| {
        let mut choices = Choices::NONE;
        if rules.ignored[track] || graph.qualities[track].is_none() {
            return choices;
        }
        reached.clear();
        reached.extend(
            graph
                .nearest(track)
                .map(|(other, _)| other)
                .chain([track])
                .filter_map(|other| clusters.of(other)),
        );
        reached.sort_unstable();
        reached.dedup();
        if let Some(own) = clusters.of(track).filter(|&own| clusters.get(own).origin.is_some()) {
            reached.retain(|&cluster| {
                cluster == own || clusters.get(cluster).origin != clusters.get(own).origin
            });
        }
        for &cluster in reached.iter() {
            let Some((cosine, size)) = clusters.compare(graph, track, cluster) else { continue };
            let mut inside = graph.nearest(track).filter(|&(other, _)| clusters.of(other) == Some(cluster));
            let local = inside.next().map_or(cosine, |(_, cosine)| cosine).max(cosine);
            let likeness = graph.strangers.likeness(cosine + NEIGHBOUR_SHARE * (local - cosine));
            let (own, theirs) = (graph.weight(track), clusters.get(cluster).quality());
            // A poor face resembles even its owner little, so a modest likeness to good faces says more.
            let poor = doubt(own, theirs) - CREDIT_FOR_POOR * (theirs - own).max(0.0);
            let odds = odds(likeness - graph.likeness_needed(size) - poor);
            let odds = odds
                * timeline.map_or(1.0, |seconds| presence(graph, clusters, seconds, track, cluster, size));
            choices.offer(clusters, Choice { cluster: cluster as u32, odds, cosine });
        }
        choices
    };
    tracks.map_init(Vec::new, weigh).collect()
}
