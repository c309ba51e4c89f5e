//! Joins tracks into clusters, most alike first. A cluster is one look of one person.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::graph::Graph;
use super::rules::Rules;
use super::split::split;
use crate::rows::{add_scaled, dot};
use crate::{Matrix, Result, interrupt, neighbours};

const NONE: u32 = u32::MAX;
/// A name with no more tracks than this has found next to nobody.
const LONE: usize = 3;
const ROUNDS: usize = 8;
/// How many of its nearest tracks or clusters each is tried with in a round.
const TRIED: usize = 5;
/// Clusters this alike are one person even if they share a frame: a mirror, a poster, a face tracked twice.
const BEYOND_DOUBT: f32 = 8.5;
/// What a lone label's need for likeness falls by: at first, for each e-fold of its odds, and at most.
const SLACK: f32 = 0.7;
const SLACK_PER_ODDS: f32 = 0.4;
const MOST_SLACK: f32 = 1.4;
/// Likeness per unit of quality below 0.75.
const DOUBT_OF_POOR: f32 = 6.0;
/// The extra likeness that two large clusters need.
const MARGIN_OF_MEANS: f32 = 2.6;

#[derive(Clone, Debug, Default)]
pub struct Cluster {
    /// Empty once the cluster has been merged into another.
    pub members: Vec<u32>,
    pub class: Option<usize>,
    /// The cluster that stands for all that must-links make one person with this.
    pub leader: Option<usize>,
    /// Shared by the parts of a cluster that answers split. No track moves between them.
    pub origin: Option<usize>,
    /// The weighted sum of the members' vectors, and its squared length.
    sum: Vec<f32>,
    squared: f32,
    /// The sum of the members' weights.
    weight: f32,
}

impl Cluster {
    pub fn quality(&self) -> f32 {
        self.weight / self.members.len().max(1) as f32
    }

    fn add(&mut self, weight: f32, vector: &[f32]) {
        self.weight += weight;
        add_scaled(&mut self.sum, weight, vector);
        self.squared = dot(&self.sum, &self.sum);
    }

    fn cosine(&self, other: &Self) -> f32 {
        dot(&self.sum, &other.sum) / (self.squared * other.squared).sqrt().max(1e-12)
    }
}

#[derive(Clone, Debug)]
pub struct Clusters {
    all: Vec<Cluster>,
    of: Vec<u32>,
}

/// Two tracks whose clusters may be one, and the cosine of those clusters when they were paired.
type Edge = (f32, u32, u32);

impl Clusters {
    /// Clusters the carriers, before any answer.
    pub fn discover(graph: &Graph, rules: &Rules) -> Result<Self> {
        let mut clusters = Self { all: Vec::new(), of: vec![NONE; graph.len()] };
        let carriers: Vec<usize> = (0..graph.len()).filter(|&track| graph.carriers[track]).collect();
        clusters.grow(graph, rules, &carriers, Vec::new())?;
        // Early joins were made on little evidence: tracks that no longer fit get a second chance.
        let misfits: Vec<usize> =
            carriers.into_par_iter().filter(|&track| clusters.misfits(graph, track)).collect();
        clusters.remove(graph, &misfits);
        clusters.grow(graph, rules, &misfits, Vec::new())?;
        Ok(clusters)
    }

    /// These clusters as the answers change them. Those that contradict an answer are split.
    pub fn answered(&self, graph: &Graph, rules: &Rules) -> Result<Self> {
        let mut clusters = self.clone();
        clusters.remove(graph, &Vec::from_iter((0..graph.len()).filter(|&track| rules.ignored[track])));
        let labelled = (0..graph.len()).filter(|&track| rules.labels[track].is_some());
        let answered: Vec<usize> = labelled.chain(rules.bundles.iter().flatten().copied()).collect();
        let outside: BTreeSet<usize> =
            answered.iter().copied().filter(|&track| clusters.of(track).is_none()).collect();
        outside.iter().for_each(|&track| clusters.start(graph, rules, &[track], None));

        let (mut loose, mut changed) = (Vec::new(), answered);
        for cluster in 0..clusters.all.len() {
            let members = &clusters.all[cluster].members;
            let Some(split) = split(graph, rules, members, |other| clusters.of(other) == Some(cluster))
            else {
                clusters.all[cluster].class = members.iter().find_map(|&track| rules.labels[track as usize]);
                continue;
            };
            clusters.all[cluster] = Cluster::default();
            for part in &split.parts {
                clusters.start(graph, rules, part, Some(cluster));
                changed.extend(part.first());
            }
            loose.extend(split.loose);
        }
        clusters.grow(graph, rules, &loose, changed)?;
        clusters.settle_lone_labels(graph, rules)?;
        clusters.follow_must_links(rules);
        Ok(clusters)
    }

    /// Users name people who appear. So a name that has found next to nobody may take an unnamed cluster on less
    /// evidence: the less, the fewer tracks are unnamed and the fewer such names compete for them.
    fn settle_lone_labels(&mut self, graph: &Graph, rules: &Rules) -> Result<()> {
        let mut sizes: BTreeMap<Option<usize>, usize> = BTreeMap::new();
        self.all.iter().for_each(|cluster| *sizes.entry(cluster.class).or_default() += cluster.members.len());
        let lone = self.all.iter().filter(|cluster| cluster.class.is_some() && sizes[&cluster.class] <= LONE);
        let lone: Vec<usize> = lone.map(|cluster| cluster.members[0] as usize).collect();
        let Some(&unnamed) = sizes.get(&None).filter(|_| !lone.is_empty()) else { return Ok(()) };
        let odds = graph.carrier_count() as f32 / (unnamed * lone.len()) as f32;
        let slack = (SLACK + SLACK_PER_ODDS * odds.ln()).min(MOST_SLACK);
        let mut edges = self.edges_from(graph, &lone)?;
        let size = |track: u32| self.all[self.of[track as usize] as usize].members.len();
        edges.retain(|&(_, label, other)| size(other) > size(label).max(2));
        self.join_along(graph, rules, edges, slack);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn get(&self, cluster: usize) -> &Cluster {
        &self.all[cluster]
    }

    pub fn of(&self, track: usize) -> Option<usize> {
        Some(self.of[track]).filter(|&cluster| cluster != NONE).map(|cluster| cluster as usize)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Cluster> {
        self.all.iter()
    }

    /// The cosine of a track with a cluster's other members, and their number. `None` if there are none.
    pub fn compare(&self, graph: &Graph, track: usize, cluster: usize) -> Option<(f32, usize)> {
        let Cluster { members, sum, squared, .. } = &self.all[cluster];
        let inside = self.of(track) == Some(cluster);
        let (product, own) =
            (dot(graph.vectors.row(track), sum), if inside { graph.weight(track) } else { 0.0 });
        let (others, length) = (
            members.len() - usize::from(inside),
            (squared - 2.0 * own * product + own * own).max(1e-6).sqrt(),
        );
        (others > 0).then_some(((product - own) / length, others))
    }

    fn misfits(&self, graph: &Graph, track: usize) -> bool {
        let margin = |cluster: usize| {
            let (cosine, size) = self.compare(graph, track, cluster)?;
            Some(graph.strangers.likeness(cosine) - graph.likeness_needed(size))
        };
        let Some(own) = self.of(track).and_then(margin) else { return false };
        let others = graph
            .nearest(track)
            .filter_map(|(other, _)| self.of(other).filter(|&it| Some(it) != self.of(track)));
        own < 0.0 || others.filter_map(margin).any(|other| other > own)
    }

    fn start(&mut self, graph: &Graph, rules: &Rules, tracks: &[usize], origin: Option<usize>) {
        let mut cluster = Cluster { sum: vec![0.0; graph.vectors.width()], origin, ..Cluster::default() };
        cluster.members.reserve_exact(tracks.len());
        for &track in tracks {
            cluster.add(graph.weight(track), graph.vectors.row(track));
            cluster.members.push(track as u32);
            cluster.class = cluster.class.or(rules.labels[track]);
            self.of[track] = self.all.len() as u32;
        }
        self.all.push(cluster);
    }

    fn remove(&mut self, graph: &Graph, tracks: &[usize]) {
        let mut changed = BTreeSet::new();
        for &track in tracks {
            if let Some(cluster) = self.of(track) {
                self.all[cluster].add(-graph.weight(track), graph.vectors.row(track));
                self.of[track] = NONE;
                changed.insert(cluster);
            }
        }
        changed
            .into_iter()
            .for_each(|cluster| self.all[cluster].members.retain(|&track| self.of[track as usize] != NONE));
    }

    /// Makes must-linked clusters one person, each keeping its own look, unless they are plainly two.
    fn follow_must_links(&mut self, rules: &Rules) {
        let mut leaders: Vec<usize> = (0..self.all.len()).collect();
        let leader = |leaders: &[usize], mut cluster: usize| {
            while leaders[cluster] != cluster {
                cluster = leaders[cluster];
            }
            cluster
        };
        for pair in rules.bundles.iter().flat_map(|members| members.windows(2)) {
            let Some((first, second)) = self.of(pair[0]).zip(self.of(pair[1])) else { continue };
            let (small, large) = self.by_size(first, second);
            let (follower, head) = self.by_size(leader(&leaders, first), leader(&leaders, second));
            let (theirs, ours) = (self.all[follower].class, self.all[head].class);
            let shared = self.shared(rules, small, large);
            if theirs.zip(ours).is_none() && (shared < 3 || 4 * shared < self.all[small].members.len()) {
                (leaders[follower], self.all[head].class) = (head, ours.or(theirs));
            }
        }
        for cluster in 0..self.all.len() {
            let head = leader(&leaders, cluster);
            (self.all[cluster].class, self.all[cluster].leader) = (self.all[head].class, Some(head));
        }
    }

    /// How many tracks of one cluster share a frame with a track of another.
    fn shared(&self, rules: &Rules, small: usize, large: usize) -> usize {
        let meets =
            |track: &&u32| rules.together(**track as usize).any(|other| self.of(other) == Some(large));
        self.all[small].members.iter().filter(meets).count()
    }

    fn join(&mut self, first: usize, second: usize) {
        let (small, large) = self.by_size(first, second);
        let small = std::mem::take(&mut self.all[small]);
        small.members.iter().for_each(|&track| self.of[track as usize] = large as u32);
        let large = &mut self.all[large];
        add_scaled(&mut large.sum, 1.0, &small.sum);
        (large.squared, large.weight) = (dot(&large.sum, &large.sum), large.weight + small.weight);
        large.members.extend(small.members);
        (large.class, large.origin) = (large.class.or(small.class), large.origin.or(small.origin));
    }

    fn by_size(&self, first: usize, second: usize) -> (usize, usize) {
        if self.all[first].members.len() <= self.all[second].members.len() {
            (first, second)
        } else {
            (second, first)
        }
    }

    /// Starts a cluster for each of `loose`. Joins those, and the clusters of `changed`, until nothing more fits.
    fn grow(&mut self, graph: &Graph, rules: &Rules, loose: &[usize], mut changed: Vec<usize>) -> Result<()> {
        loose.iter().for_each(|&track| self.start(graph, rules, &[track], None));
        let edges = |&track: &usize| {
            graph.nearest(track).take(TRIED).map(move |(other, cosine)| (cosine, track as u32, other as u32))
        };
        self.join_along(graph, rules, loose.iter().flat_map(edges).collect(), 0.0);
        changed.extend(loose);
        for _ in 0..ROUNDS {
            interrupt::check()?;
            self.drop_empty();
            if changed.is_empty() {
                break;
            }
            changed = self.join_along(graph, rules, self.edges_from(graph, &changed)?, 0.0);
        }
        self.drop_empty();
        Ok(())
    }

    fn drop_empty(&mut self) {
        self.all.retain(|cluster| !cluster.members.is_empty());
        for (index, cluster) in self.all.iter().enumerate() {
            cluster.members.iter().for_each(|&track| self.of[track as usize] = index as u32);
        }
    }

    /// Each cluster's mean, at unit length.
    pub fn directions(&self, graph: &Graph) -> Matrix {
        let mut directions = Matrix::zeros(self.all.len(), graph.vectors.width());
        directions.par_iter_mut().zip(&self.all).with_min_len(1024).for_each(|(direction, cluster)| {
            add_scaled(direction, cluster.squared.max(1e-20).sqrt().recip(), &cluster.sum)
        });
        directions
    }

    /// Pairs the clusters of these tracks with their nearest clusters.
    fn edges_from(&self, graph: &Graph, tracks: &[usize]) -> Result<Vec<Edge>> {
        let directions = self.directions(graph);
        let mut wanted = vec![false; self.all.len()];
        tracks.iter().filter_map(|&track| self.of(track)).for_each(|cluster| wanted[cluster] = true);
        let asking: Vec<usize> = (0..self.all.len()).filter(|&cluster| wanted[cluster]).collect();
        let queries = directions.view().select(asking.iter().copied());
        let found = neighbours::nearest_to(queries.view(), directions.view(), TRIED + 1)?;
        let member = |cluster: usize| self.all[cluster].members[0];
        let edges = asking.iter().enumerate().flat_map(|(query, &cluster)| {
            found
                .of(query)
                .map(move |(other, distance)| (1.0 - distance / 2.0, member(cluster), member(other)))
        });
        Ok(edges.collect())
    }

    /// Returns a track of each cluster that should look for neighbours again.
    fn join_along(&mut self, graph: &Graph, rules: &Rules, mut edges: Vec<Edge>, slack: f32) -> Vec<usize> {
        let least = graph.likeness_needed(usize::MAX) - slack;
        edges.par_sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        edges.truncate(edges.partition_point(|edge| graph.strangers.likeness(edge.0) > least));
        let mut changed = Vec::new();
        for (promised, track, other) in edges {
            let (track, other) = (track as usize, other as usize);
            let Some((first, second)) = self.of(track).zip(self.of(other)).filter(|(a, b)| a != b) else {
                continue;
            };
            let cosine = self.all[first].cosine(&self.all[second]);
            if self.belong_together(graph, rules, first, second, graph.strangers.likeness(cosine) + slack) {
                // Clusters that have drifted apart wait a round, in which a better match may take them.
                if cosine > promised - 0.1 {
                    self.join(first, second);
                }
                changed.push(track);
            }
        }
        changed
    }

    fn belong_together(
        &self,
        graph: &Graph,
        rules: &Rules,
        first: usize,
        second: usize,
        likeness: f32,
    ) -> bool {
        let (small, large) = self.by_size(first, second);
        let (few, many) = (&self.all[small], &self.all[large]);
        if few.class.zip(many.class).is_some_and(|(a, b)| a != b)
            || (few.origin.is_some() && few.origin == many.origin)
        {
            return false;
        }
        let size = few.members.len() as f32;
        let needed = needed_to_join(graph, few.members.len(), many.members.len())
            + doubt(few.quality(), many.quality());
        if likeness < needed {
            return false;
        }
        let tracks = || few.members.iter().map(|&track| track as usize);
        let in_large = |other: usize| self.of(other) == Some(large);
        let rejects = |cluster: &Cluster, class: Option<usize>| {
            let rejects = |class| cluster.members.iter().any(|&track| rules.rejects(track as usize, class));
            cluster.class.is_none() && class.is_some_and(rejects)
        };
        if rejects(few, many.class)
            || rejects(many, few.class)
            || tracks().any(|track| rules.different(track).any(in_large))
        {
            return false;
        }
        let shared = self.shared(rules, small, large) as f32;
        likeness >= needed + (BEYOND_DOUBT - needed).max(0.0) * (4.0 * shared / size).min(1.0)
    }
}

/// The likeness that poor faces have to each other, whoever they are.
pub fn doubt(first_quality: f32, second_quality: f32) -> f32 {
    DOUBT_OF_POOR * (0.75 - first_quality.max(second_quality)).max(0.0)
}

/// Averaging takes out noise, so the means of strangers are more alike than their single tracks.
pub fn needed_to_join(graph: &Graph, fewer: usize, more: usize) -> f32 {
    graph.likeness_needed(more) + MARGIN_OF_MEANS * (fewer as f32 - 1.0) / (fewer as f32 + 3.0)
}
