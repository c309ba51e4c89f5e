//! Who each seed is. Labelled and clear clusters are the seeds, and an unnamed one takes a name or stays a person
//! of its own.
//!
//! A person goes by the key of their largest seed, so that giving them a name changes nothing in any shard.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::centroid::Centroid;
use super::correct::{Corrected, CorrectedCluster};
use super::excerpt::{Excerpt, Reader, hash};
use super::index::Index;
use super::model::Model;
use super::shard::{Shards, key, row_of, shard_of};
use super::tuning::TUNING;
use crate::{Answers, Result};

/// Stands for a class until its seeds are known, and for good if it has none.
const CLASS: usize = 1 << 63;
/// A seed's chance is rounded to this, so that a slight change does not reach all its films.
const CHANCE_STEP: f32 = 0.001;

/// `(person, chance)`.
pub(super) type Chances = Vec<(usize, f32)>;

/// What the answers make of the clear clusters and of their own.
pub struct Seeds {
    pub(super) corrected: Corrected,
    /// Each seed's person, and the chance of that.
    pub(super) people: FxHashMap<usize, (usize, f32)>,
    /// Who else an unnamed seed may be.
    pub(super) guesses: FxHashMap<usize, Chances>,
    classes: FxHashMap<usize, usize>,
    /// The answers by the keys of tracks, with people in place of classes.
    pub(super) answers: Answers,
    /// For each part, the people that were rejected for it, and the parts that it is cannot-linked to.
    pub(super) told: FxHashMap<usize, (Vec<usize>, Vec<usize>)>,
}

/// The odds with each of the `wanted` parts that are `near`, and whether they share a scene.
pub(super) fn edges<'a>(
    model: &Model,
    own: &Centroid,
    near: impl Iterator<Item = (usize, f32)>,
    wanted: impl Fn(usize) -> Option<&'a Centroid>,
) -> Vec<(usize, f32, bool)> {
    let mut near = Vec::from_iter(near);
    near.sort_by_key(|edge| edge.0);
    let weigh = |run: &[(usize, f32)]| {
        let other = wanted(run[0].0)?;
        let scene = run.iter().map(|edge| edge.1).sum::<f32>() / own.size.min(other.size) as f32;
        Some((run[0].0, model.odds(own, other, scene), scene > 0.0))
    };
    near.chunk_by(|a, b| a.0 == b.0).filter_map(weigh).collect()
}

impl Seeds {
    /// `excerpt` is that of the last answers, or empty. It becomes that of these.
    pub fn new(index: &Index, shards: &dyn Shards, excerpt: &mut Excerpt, answers: &Answers) -> Result<Self> {
        let mut reader = Reader::new(index, shards, std::mem::take(excerpt));
        let corrected = Corrected::new(&mut reader, answers)?;
        *excerpt = reader.excerpt;
        let Corrected { tracks, answers, said, parts, of, .. } = &corrected;

        // No shard sees both ends of these links, so they are settled here.
        let is_far = |&&(a, b): &&(usize, usize)| shard_of(tracks[a]) != shard_of(tracks[b]);
        let far = answers.must_links.iter().chain(&answers.cannot_links).filter(is_far);
        let far: HashSet<_> = far.flat_map(|&(a, b)| [of[a], of[b]]).collect();
        let own_person = |(&key, part): (&usize, &CorrectedCluster)| {
            let is_heeded = part.answered.iter().all(|&at| !said.ignored[at]);
            let is_seed = is_heeded && (part.node.centroid.is_clear() || far.contains(&key));
            Some((key, (corrected.class(part).map(|class| CLASS | class).or(is_seed.then_some(key))?, 1.0)))
        };
        let people: FxHashMap<_, _> = parts.iter().filter_map(own_person).collect();
        let mut told: FxHashMap<usize, (Vec<_>, Vec<_>)> = FxHashMap::default();
        answers
            .rejected
            .iter()
            .for_each(|&(at, class)| told.entry(of[at]).or_default().0.push(CLASS | class));
        for (a, b) in answers.cannot_links.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
            told.entry(of[a]).or_default().1.push(of[b]);
        }
        let mut answers = answers.renumbered(|at| Some(tracks[at]));
        answers.labels.iter_mut().chain(&mut answers.rejected).for_each(|answer| answer.1 |= CLASS);
        let (guesses, classes) = Default::default();
        let mut seeds = Self { corrected, people, guesses, classes, answers, told };

        let lone = seeds.lone_labels(&index.model);
        let unnamed = Vec::from_iter(seeds.people.iter().filter(|seed| seed.1.0 < CLASS).map(|seed| *seed.0));
        let guess = |&seed: &usize| (seed, seeds.guess(&index.model, seed, lone.get(&seed)));
        seeds.guesses = unnamed.par_iter().with_min_len(256).map(guess).collect();
        for (&seed, guesses) in &seeds.guesses {
            if let Some(&(name, chance)) =
                guesses.iter().find(|it| it.0 >= CLASS && it.1 >= TUNING.least_confidence)
            {
                seeds.people.insert(seed, (name, (chance / CHANCE_STEP).round() * CHANCE_STEP));
            }
        }
        seeds.part_far_tracks();
        seeds.call_by_largest_seed();
        Ok(seeds)
    }

    /// The class of a person, if they have one.
    pub fn class(&self, person: usize) -> Option<usize> {
        self.classes.get(&person).copied()
    }

    pub fn contains(&self, person: usize) -> bool {
        self.people.contains_key(&person)
    }

    /// A part's odds with each person, summed over the seeds that it may be, and its odds of being none of them.
    pub(super) fn by_person(
        &self,
        part: usize,
        edges: &[(usize, f32, bool)],
        apart: &[usize],
    ) -> (Chances, f32) {
        let (rejected, linked) = self.told.get(&part).map_or((&[][..], &[][..]), |told| (&told.0, &told.1));
        let held = apart.iter().chain(linked).filter_map(|other| self.people.get(other)).map(|seed| seed.0);
        let banned = Vec::from_iter(held.chain(rejected.iter().copied()));
        let (mut odds, mut unknown) = (BTreeMap::new(), 1.0);
        for &(other, weight, _) in edges {
            if let Some(&(person, chance)) = self.people.get(&other).filter(|seed| !banned.contains(&seed.0))
            {
                *odds.entry(person).or_insert(0.0) += weight * chance;
                unknown += weight * (1.0 - chance);
            }
        }
        (Chances::from_iter(odds), unknown)
    }

    fn edges_of(
        &self,
        model: &Model,
        seed: usize,
        wanted: impl Fn(usize, &CorrectedCluster) -> bool,
    ) -> Vec<(usize, f32, bool)> {
        let CorrectedCluster { node, origin, .. } = &self.corrected.parts[&seed];
        let centroid = |other: usize| {
            let part = self.corrected.parts.get(&other).filter(|part| other != seed && wanted(other, part));
            part.map(|part| &part.node.centroid)
        };
        edges(model, &node.centroid, self.corrected.near(node, *origin), centroid)
    }

    fn guess(&self, model: &Model, seed: usize, lone: Option<&Vec<(usize, f32, bool)>>) -> Chances {
        let mut edges = self.edges_of(model, seed, |other, _| self.people.contains_key(&other));
        edges.extend(lone.into_iter().flatten());
        let apart = self.corrected.parts[&seed].node.apart.iter().map(|&other| self.corrected.resolve(other));
        let (mut guesses, _) = self.by_person(seed, &edges, &Vec::from_iter(apart));
        // Unnamed clusters may be other looks of the same person, so only names compete.
        let total = 1.0 + guesses.iter().filter(|guess| guess.0 >= CLASS).map(|guess| guess.1).sum::<f32>();
        guesses.iter_mut().for_each(|guess| guess.1 /= if guess.0 >= CLASS { total } else { 1.0 + guess.1 });
        guesses
    }

    /// Users name people who appear. So a name that has no clear cluster gets a further edge to the likeliest
    /// unnamed one, the heavier the less of the project is unnamed.
    fn lone_labels(&self, model: &Model) -> FxHashMap<usize, Vec<(usize, f32, bool)>> {
        let centroid = |part: &usize| &self.corrected.parts[part].node.centroid;
        let mut by_name: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
        for (&seed, &(name, _)) in self.people.iter().filter(|seed| seed.1.0 >= CLASS) {
            by_name.entry(name).or_default().insert(seed);
        }
        let named: usize = by_name.values().flatten().map(|seed| centroid(seed).size).sum();
        let factor = TUNING.lone_label_odds * model.population as f32
            / model.population.saturating_sub(named).max(1) as f32;
        let is_open = |_, part: &CorrectedCluster| {
            part.node.centroid.is_clear() && self.corrected.class(part).is_none()
        };
        let mut edges: FxHashMap<usize, Vec<_>> = FxHashMap::default();
        for own in by_name.values().filter(|own| !own.iter().any(|seed| centroid(seed).is_clear())) {
            let all = own.iter().flat_map(|&label| {
                self.edges_of(model, label, is_open).into_iter().map(move |edge| (label, edge))
            });
            if let Some((label, (other, odds, _))) = all.max_by(|a, b| a.1.1.total_cmp(&b.1.1)) {
                edges.entry(other).or_default().push((label, factor * odds, false));
            }
        }
        edges
    }

    /// Where cannot-linked tracks of two shards have come to one name, takes it from the one that is less sure.
    fn part_far_tracks(&mut self) {
        let Corrected { tracks, answers, said, of, .. } = &self.corrected;
        for &(a, b) in
            answers.cannot_links.iter().filter(|&&(a, b)| shard_of(tracks[a]) != shard_of(tracks[b]))
        {
            let sureness =
                |at: usize| self.people.get(&of[at]).map(|seed| (seed.0, (said.given[at].is_some(), seed.1)));
            if let Some((first, second)) = sureness(a).zip(sureness(b)).filter(|(a, b)| a.0 == b.0) {
                self.answers.rejected.push((tracks[if first.1 < second.1 { a } else { b }], first.0));
            }
        }
    }

    fn call_by_largest_seed(&mut self) {
        let mut largest: FxHashMap<usize, (usize, usize)> = FxHashMap::default();
        for (&seed, &(name, _)) in self.people.iter().filter(|seed| seed.1.0 >= CLASS) {
            let best = largest.entry(name).or_default();
            *best = (self.corrected.parts[&seed].node.centroid.size, seed).max(*best);
        }
        let call = |person: &mut usize| *person = largest.get(person).map_or(*person, |best| best.1);
        self.people
            .values_mut()
            .chain(self.guesses.values_mut().flatten())
            .for_each(|seed| call(&mut seed.0));
        self.told.values_mut().flat_map(|told| &mut told.0).for_each(call);
        self.answers
            .labels
            .iter_mut()
            .chain(&mut self.answers.rejected)
            .for_each(|answer| call(&mut answer.1));
        self.classes = largest.iter().map(|(name, best)| (best.1, name ^ CLASS)).collect();
    }

    /// The places in [`Corrected::tracks`] of a shard's tracks.
    pub(super) fn answered_in(&self, shard: u32) -> std::ops::Range<usize> {
        let [start, end] =
            [shard, shard + 1].map(|next| self.corrected.tracks.partition_point(|&it| it < key(next, 0)));
        start..end
    }

    /// By the number of a shard, a hash of all in the seeds and answers that bears on it. While it stays the same, and the
    /// shard too, so does the shard's solution.
    pub fn fingerprints(&self, index: &Index, excerpt: &Excerpt) -> Vec<u64> {
        let Corrected { tracks, said, parts, of, moved, .. } = &self.corrected;
        let seed = |part: &usize| self.people.get(part).map(|seed| (seed.0, seed.1.to_bits()));
        let state = |part: usize, size_before: usize| {
            let centroid =
                parts.get(&part).map(|part| &part.node.centroid).filter(|it| it.size != size_before);
            hash((part, seed(&part), centroid.map(|it| (it.size, it.precision.to_bits()))))
        };
        let mut prints: Vec<u64> = Vec::new();
        let mut add = |shard: u32, print: u64| {
            prints.resize(prints.len().max(shard as usize + 1), 0);
            prints[shard as usize] = prints[shard as usize].wrapping_add(print);
        };
        let unclear = excerpt.unclear.iter().map(|(key, node)| {
            let near =
                node.near.iter().map(|edge| edge.0).filter(|other| !index.clusters.contains_key(other));
            (key, node, Vec::from_iter(near.chain([*key]).map(shard_of)))
        });
        let mut of_cluster = FxHashMap::default();
        let clear = index.clusters.iter().map(|(key, (node, users))| (key, node, users.clone()));
        for (&cluster, node, users) in clear.chain(unclear) {
            let heirs = self.corrected.heirs(cluster).filter(|heir| self.people.contains_key(heir));
            let heirs = Vec::from_iter(heirs.map(|heir| state(heir, 0)));
            let print = hash((cluster, state(self.corrected.resolve(cluster), node.centroid.size), heirs));
            users.into_iter().for_each(|shard| add(shard, print));
            of_cluster.insert(cluster, print);
        }
        // A part that is no seed is solved in its shards, from its edges and from what was said of it.
        let of_part = |key: usize| {
            let edges = parts.get(&key).filter(|_| seed(&key).is_none()).map(|part| {
                let near = part.node.near.iter().map(|edge| of_cluster.get(&edge.0));
                let told = self.told.get(&key).map(|told| (&told.0, Vec::from_iter(told.1.iter().map(seed))));
                hash((Vec::from_iter(near), told, state(key, 0)))
            });
            (key, edges)
        };
        for (&track, &part) in moved {
            add(shard_of(track), hash((track, of_part(self.corrected.resolve(part)))));
        }
        for (at, &track) in tracks.iter().enumerate() {
            let leader = tracks[said.leaders[at]];
            add(shard_of(track), hash((row_of(track), said.given[at].is_some(), leader, of_part(of[at]))));
        }
        let Answers { labels, rejected, must_links, cannot_links, ignored, skipped } = &self.answers;
        for (kind, pairs) in [labels, rejected, must_links, cannot_links].into_iter().enumerate() {
            pairs.iter().for_each(|pair| add(shard_of(pair.0), hash((kind, pair))));
        }
        for (kind, tracks) in [ignored, skipped].into_iter().enumerate() {
            tracks.iter().for_each(|&track| add(shard_of(track), hash((kind, track))));
        }
        prints
    }
}
