//! The one policy for answers that contradict each other.
//!
//! Labels, rejections and cannot-links always stand. Must-links are taken in order, and one that would join what
//! those keep apart is left out. A must-link outranks a shared frame, since a mirror shows one person twice.

use std::collections::BTreeMap;

use crate::{Error, Result};

/// What the user has said of tracks. Classes are any numbers, such as a person's key in a database.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answers {
    /// `(track, class)`. Of two labels on one track, the later holds.
    pub labels: Vec<(usize, usize)>,
    /// `(track, class)`: the track is not that class.
    pub rejected: Vec<(usize, usize)>,
    pub must_links: Vec<(usize, usize)>,
    pub cannot_links: Vec<(usize, usize)>,
    /// Tracks that get no name and pass none on, unless they have a label.
    pub ignored: Vec<usize>,
    /// Tracks whose questions were passed over.
    pub skipped: Vec<usize>,
}

/// Answers that any method can follow, with one entry per track.
#[derive(Clone, Debug, PartialEq)]
pub struct Reconciled {
    /// The labels, and those that follow by must-links.
    pub given: Vec<Option<usize>>,
    pub ignored: Vec<bool>,
    /// The track that stands for each one's must-link component.
    pub leaders: Vec<usize>,
    /// The cannot-links, and the pairs that share a frame, between components.
    pub apart: Vec<(usize, usize)>,
}

/// Tracks that must-links join, with the tracks and classes that any of them is not.
#[derive(Default)]
struct Component {
    members: Vec<usize>,
    apart: Vec<usize>,
    rejected: Vec<usize>,
}

impl Answers {
    /// The tracks that it speaks of, some of them several times.
    pub fn tracks(&self) -> impl Iterator<Item = usize> {
        let pairs = self.must_links.iter().chain(&self.cannot_links).flat_map(|&(a, b)| [a, b]);
        let classed = self.labels.iter().chain(&self.rejected).map(|&(track, _)| track);
        pairs.chain(classed).chain(self.ignored.iter().chain(&self.skipped).copied())
    }

    /// The same with other numbers for the tracks, less what it says of those that get none.
    pub fn renumbered(&self, new: impl Fn(usize) -> Option<usize>) -> Self {
        let [labels, rejected] = [&self.labels, &self.rejected]
            .map(|all| all.iter().filter_map(|&(track, class)| Some((new(track)?, class))).collect());
        let [must_links, cannot_links] = [&self.must_links, &self.cannot_links]
            .map(|all| all.iter().filter_map(|&(a, b)| new(a).zip(new(b))).collect());
        let [ignored, skipped] =
            [&self.ignored, &self.skipped].map(|all| all.iter().filter_map(|&track| new(track)).collect());
        Self { labels, rejected, must_links, cannot_links, ignored, skipped }
    }

    /// `together` lists the pairs of the `tracks` that share a frame.
    pub fn reconcile(&self, tracks: usize, together: &[(usize, usize)]) -> Result<Reconciled> {
        if let Some(row) = self.tracks().find(|&track| track >= tracks) {
            return Err(Error::NoSuchRow { what: "an answer", row, rows: tracks });
        }
        let (mut given, mut ignored) = (vec![None; tracks], vec![false; tracks]);
        self.labels.iter().for_each(|&(track, class)| given[track] = Some(class));
        self.ignored.iter().for_each(|&track| ignored[track] = given[track].is_none());
        let heeded = |&&(a, b): &&(usize, usize)| !ignored[a] && !ignored[b];

        let mut leaders = Vec::from_iter(0..tracks);
        let mut components: BTreeMap<usize, Component> = BTreeMap::new();
        for track in self.must_links.iter().flat_map(|&(a, b)| [a, b]) {
            components.insert(track, Component { members: vec![track], ..Component::default() });
        }
        for (track, other) in self.cannot_links.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
            components.entry(track).and_modify(|component| component.apart.push(other));
        }
        for &(track, class) in &self.rejected {
            components.entry(track).and_modify(|component| component.rejected.push(class));
        }
        for &(a, b) in self.must_links.iter().filter(heeded) {
            let mut pair = [leaders[a], leaders[b]];
            pair.sort_by_key(|leader| components[leader].members.len());
            let ([small, large], label) = (pair, given[pair[0]].or(given[pair[1]]));
            let refuses = |leader: &usize| match given[*leader] {
                None => label.is_some_and(|class| components[leader].rejected.contains(&class)),
                own => own != label,
            };
            let is_apart = components[&small].apart.iter().any(|&other| leaders[other] == large);
            if small != large && !is_apart && !pair.iter().any(refuses) {
                let (moved, kept) =
                    (components.remove(&small).unwrap_or_default(), components.entry(large).or_default());
                moved.members.iter().for_each(|&track| leaders[track] = large);
                kept.members.extend(moved.members);
                kept.apart.extend(moved.apart);
                kept.rejected.extend(moved.rejected);
                given[large] = label;
            }
        }
        components
            .values()
            .flat_map(|one| &one.members)
            .for_each(|&track| given[track] = given[leaders[track]]);
        let apart = together.iter().chain(&self.cannot_links).filter(heeded);
        let apart = apart.copied().filter(|&(a, b)| leaders[a] != leaders[b]).collect();
        Ok(Reconciled { given, ignored, leaders, apart })
    }
}
