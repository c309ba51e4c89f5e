//! The answers, checked and arranged for looking up.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Answers;
use super::graph::{Graph, Pairs};
use crate::{Error, Result};

pub struct Rules<'a> {
    graph: &'a Graph,
    /// The user's labels, and those that follow from must-links.
    pub labels: Vec<Option<usize>>,
    pub ignored: Vec<bool>,
    /// Sets of tracks that must-links make one person.
    pub bundles: Vec<Vec<usize>>,
    bundle_of: HashMap<usize, usize>,
    rejected: HashMap<usize, Vec<usize>>,
    different: Pairs,
    twice: HashSet<(usize, usize)>,
}

impl<'a> Rules<'a> {
    pub fn new(graph: &'a Graph, answers: &Answers) -> Self {
        let mut rules = Self {
            graph,
            labels: vec![None; graph.len()],
            ignored: vec![false; graph.len()],
            bundles: Vec::new(),
            bundle_of: HashMap::new(),
            rejected: HashMap::new(),
            different: Pairs::new(graph.len(), answers.different.iter().copied()),
            twice: answers.twice.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).collect(),
        };
        answers.labels.iter().for_each(|&(track, class)| rules.labels[track] = Some(class));
        answers.ignored.iter().for_each(|&track| rules.ignored[track] = rules.labels[track].is_none());
        answers
            .rejected
            .iter()
            .for_each(|&(track, class)| rules.rejected.entry(track).or_default().push(class));
        rules.tie(&answers.same);
        rules
    }

    /// Makes the bundles. A must-link that other answers contradict is left out.
    fn tie(&mut self, same: &[(usize, usize)]) {
        let mut bundles: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for &(first, second) in same.iter().filter(|&&(a, b)| !self.ignored[a] && !self.ignored[b]) {
            let mut keys = [first, second].map(|track| *self.bundle_of.entry(track).or_insert(track));
            for key in keys {
                bundles.entry(key).or_insert_with(|| vec![key]);
            }
            keys.sort_by_key(|key| bundles[key].len());
            let [small, large] = keys;
            let label = self.labels[large].or(self.labels[small]);
            let refuses = |key: usize| match self.labels[key] {
                Some(own) => Some(own) != label,
                None => {
                    label.is_some_and(|class| bundles[&key].iter().any(|&track| self.rejects(track, class)))
                }
            };
            let apart = |&track: &usize| {
                self.different.of(track).any(|other| self.bundle_of.get(&other) == Some(&large))
            };
            if small == large || refuses(small) || refuses(large) || bundles[&small].iter().any(apart) {
                continue;
            }
            for key in keys {
                if self.labels[key] != label {
                    bundles[&key].iter().for_each(|&track| self.labels[track] = label);
                }
            }
            let moved = bundles.remove(&small).unwrap_or_default();
            self.bundle_of.extend(moved.iter().map(|&track| (track, large)));
            bundles.entry(large).or_default().extend(moved);
        }
        self.bundles = bundles.into_values().filter(|members| members.len() > 1).collect();
        let numbered = self.bundles.iter().enumerate();
        self.bundle_of = numbered
            .flat_map(|(bundle, members)| members.iter().map(move |&track| (track, bundle)))
            .collect();
    }

    /// The tracks that are one person with this one, itself included.
    pub fn bundle<'b>(&'b self, track: &'b usize) -> &'b [usize] {
        self.bundle_of.get(track).map_or(std::slice::from_ref(track), |&bundle| &self.bundles[bundle])
    }

    pub fn rejects(&self, track: usize, class: usize) -> bool {
        self.rejected.get(&track).is_some_and(|classes| classes.contains(&class))
    }

    /// The tracks that the user said are other people.
    pub fn different(&self, track: usize) -> impl Iterator<Item = usize> + '_ {
        self.different.of(track)
    }

    /// The tracks that share a frame with this one, unless the user said that they may be the same person.
    pub fn together(&self, track: usize) -> impl Iterator<Item = usize> + '_ {
        let bundle = self.bundle_of.get(&track);
        self.graph.together.of(track).filter(move |&other| {
            !self.twice.contains(&(track, other))
                && (bundle.is_none() || self.bundle_of.get(&other) != bundle)
        })
    }
}

pub fn check_tracks(what: &'static str, mut tracks: impl Iterator<Item = usize>, count: usize) -> Result<()> {
    tracks
        .find(|&track| track >= count)
        .map_or(Ok(()), |row| Err(Error::NoSuchRow { what, row, rows: count }))
}
