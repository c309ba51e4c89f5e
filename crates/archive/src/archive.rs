//! An open archive: its index, and the solution for the last answers.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use castlist_graph::auto::{Decision, Excerpt, Index, Inquiry, Seeds, Shards, row_of, shard_of};
use castlist_graph::{Answers, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::catalogue::Catalogue;
use crate::records::{Change, Name, Records, Unsaved};
use crate::summary::Sums;
use crate::{OnScreen, Source, Totals};

/// How many summaries one on the next level of the tree adds up.
const FAN_OUT: u32 = 8;

/// This many tracks are named faster than their records are saved.
const FEW: usize = if cfg!(test) { 200 } else { 1000 };

/// Where in a film an answer was given, in the source's terms.
type FilmPlace = [u32; 6];

#[derive(Clone, Default, Serialize, Deserialize)]
struct LastSolution {
    /// What each shard was last solved for.
    fingerprints: BTreeMap<u32, u64>,
    excerpt: Excerpt,
    /// For each film, the track at each place that has been looked up.
    places: BTreeMap<u32, HashMap<FilmPlace, Option<usize>>>,
}

#[derive(Clone)]
pub struct Archive {
    catalogue: Arc<Catalogue>,
    index: Arc<Index>,
    progress: Arc<LastSolution>,
    unsaved: Unsaved,
    /// Whether the saved records are of an earlier index, and must all go.
    is_afresh: bool,
    /// Shards that are gone or altered since they were solved.
    stale: BTreeSet<u32>,
    solved: Option<Arc<(Answers, Seeds, Arc<Sums>)>>,
}

impl Archive {
    /// Indexes the films, each of which comes with a stamp that changes whenever its tracks do.
    pub fn build<S: Source>(source: &S, films: &BTreeMap<u32, u64>) -> Result<Self, S::Error> {
        let (catalogue, index, unsaved) = Catalogue::build(source, films)?;
        let (catalogue, index, (progress, stale)) = (catalogue.into(), index.into(), Default::default());
        let mut archive = Self { catalogue, index, progress, unsaved, is_afresh: true, stale, solved: None };
        archive.put_index();
        Ok(archive)
    }

    /// The archive as it was saved.
    pub fn open(source: &impl Source) -> Result<Self> {
        let (unsaved, stale) = Default::default();
        let records = Records(&unsaved, source);
        let (catalogue, index) = (records.get(Name::Catalogue)?, records.get(Name::Index)?);
        let progress = records.get(Name::Progress)?;
        Ok(Self { catalogue, index, progress, unsaved, is_afresh: false, stale, solved: None })
    }

    fn put_index(&mut self) {
        self.unsaved.put(Name::Catalogue, Arc::clone(&self.catalogue));
        self.unsaved.put(Name::Index, Arc::clone(&self.index));
    }

    /// Takes in the films that are new, changed or gone.
    pub fn with_films<S: Source>(mut self, source: &S, films: &BTreeMap<u32, u64>) -> Result<Self, S::Error> {
        if self.catalogue.holds(films) {
            return Ok(self);
        }
        let progress = Arc::make_mut(&mut self.progress);
        progress.excerpt = Excerpt::default();
        progress
            .places
            .retain(|film, _| self.catalogue.films.get(film).map(|it| &it.stamp) == films.get(film));
        let (catalogue, index) = (Arc::make_mut(&mut self.catalogue), Arc::make_mut(&mut self.index));
        let Some(changed) = catalogue.update(index, &mut self.unsaved, source, films)? else {
            return Self::build(source, films);
        };
        self.stale.extend(changed);
        self.solved = None;
        self.put_index();
        Ok(self)
    }

    /// The key of a film's track.
    pub fn key(&self, film: u32, track: usize) -> Option<usize> {
        self.catalogue.films.get(&film).filter(|entry| track < entry.tracks).map(|entry| entry.first + track)
    }

    /// The film of the track with that key, and its place among the film's.
    pub fn locate(&self, key: usize) -> (u32, usize) {
        self.catalogue.locate(key)
    }

    /// The key of the track at a place, which `find` is asked for once: it has to read the film.
    pub fn key_at<E>(
        &mut self,
        film: u32,
        place: FilmPlace,
        find: impl FnOnce() -> Result<Option<usize>, E>,
    ) -> Result<Option<usize>, E> {
        let track = match self.progress.places.get(&film).and_then(|places| places.get(&place)) {
            Some(&track) => track,
            None => *Arc::make_mut(&mut self.progress)
                .places
                .entry(film)
                .or_default()
                .entry(place)
                .or_insert(find()?),
        };
        Ok(track.and_then(|track| self.key(film, track)))
    }

    /// Solves for `answers`, which refer to tracks by key, and returns how many shards that took.
    pub fn solve(&mut self, source: &impl Source, answers: Answers) -> Result<usize> {
        if self.solved.as_ref().is_some_and(|solved| solved.0 == answers) {
            return Ok(0);
        }
        let (index, records) = (&*self.index, Records(&self.unsaved, source));
        let LastSolution { fingerprints, excerpt, .. } = Arc::make_mut(&mut self.progress);
        let seeds = Seeds::new(index, &records, excerpt, &answers)?;
        let all = seeds.fingerprints(index, excerpt);
        let wanted =
            self.catalogue.shards.keys().map(|&shard| (shard, all.get(shard as usize).copied().unwrap_or(0)));
        let before = std::mem::replace(fingerprints, wanted.collect());
        let is_due = |shard: &u32| before.get(shard) != fingerprints.get(shard) || self.stale.contains(shard);
        let solve = |shard: u32| {
            let (decisions, stakes) = records.shard(shard)?.solve(index, &seeds)?;
            let spans: Arc<Vec<Vec<OnScreen>>> = records.get(Name::Spans(shard))?;
            let summary = Sums::of_shard(&decisions, stakes, &spans, |person| seeds.contains(person));
            Ok((shard, decisions, summary))
        };
        let due = Vec::from_iter(fingerprints.keys().copied().filter(is_due));
        let count = due.len();
        for (shard, decisions, summary) in due.into_par_iter().map(solve).collect::<Result<Vec<_>>>()? {
            self.unsaved.put(Name::Decisions(shard), Arc::new(decisions));
            self.unsaved.put(Name::Summary(0, shard), Arc::new(summary));
            self.stale.insert(shard);
        }
        if !self.stale.is_empty() {
            self.unsaved.put(Name::Progress, Arc::clone(&self.progress));
        }
        self.solved = Some(Arc::new((answers, seeds, self.add_up(source)?)));
        Ok(count)
    }

    /// Adds up the summaries above the stale shards, and returns the root.
    fn add_up(&mut self, source: &impl Source) -> Result<Arc<Sums>> {
        let (mut stale, mut level) = (std::mem::take(&mut self.stale), 0);
        let mut present = BTreeSet::from_iter(self.catalogue.shards.keys().copied());
        loop {
            stale.difference(&present).for_each(|&gone| self.unsaved.remove(Name::Summary(level, gone)));
            if present.last() == Some(&0) {
                return Records(&self.unsaved, source).get(Name::Summary(level, 0));
            }
            let [parents, due] =
                [&present, &stale].map(|all| BTreeSet::from_iter(all.iter().map(|at| at / FAN_OUT)));
            let sum = |&parent: &u32| {
                let children = Vec::from_iter(present.range(parent * FAN_OUT..(parent + 1) * FAN_OUT));
                let read = |&at: &u32| Records(&self.unsaved, source).get(Name::Summary(level, at));
                let children = children.into_par_iter().map(read).collect::<Result<Vec<Arc<Sums>>>>()?;
                Ok((parent, Sums::sum(&Vec::from_iter(children.iter().map(Arc::as_ref)))))
            };
            let sums = Vec::from_iter(due.intersection(&parents))
                .into_par_iter()
                .map(sum)
                .collect::<Result<Vec<_>>>()?;
            (stale, present, level) = (due, parents, level + 1);
            sums.into_iter().for_each(|(at, sum)| self.unsaved.put(Name::Summary(level, at), Arc::new(sum)));
        }
    }

    fn solution(&self) -> (&Seeds, &Sums) {
        let (_, seeds, summary) = &**self.solved.as_ref().expect("an archive is solved before it is read");
        (seeds, summary)
    }

    /// The class of a decision's person.
    pub fn class(&self, person: usize) -> Option<usize> {
        self.solution().0.class(person)
    }

    /// One for each of the film's tracks.
    pub fn decisions(&self, source: &impl Source, film: u32) -> Result<Vec<Decision>> {
        let entry = self.catalogue.films[&film];
        let all: Arc<Vec<Decision>> =
            Records(&self.unsaved, source).get(Name::Decisions(shard_of(entry.first)))?;
        Ok(all[row_of(entry.first)..][..entry.tracks].to_vec())
    }

    /// Most useful first.
    pub fn questions(&self) -> Vec<Inquiry> {
        let (seeds, summary) = self.solution();
        summary.stakes.questions(seeds)
    }

    pub fn totals(&self) -> Totals {
        let (seeds, summary) = self.solution();
        let shared = summary.shared.iter().map(|&(person, tally)| (seeds.class(person), tally));
        let people = shared.chain(summary.local.iter().map(|&tally| (None, tally))).collect();
        Totals { people, left_out: summary.left_out, seconds: summary.stakes.seconds }
    }

    /// The changes to save, and whether all other records must go. Nothing for a small archive.
    pub fn unsaved(&self) -> Option<(impl Iterator<Item = Change>, bool)> {
        let records = self.unsaved.iter();
        (records.len() > 0 && self.catalogue.tracks() > FEW).then_some((records, self.is_afresh))
    }

    pub fn mark_saved(&mut self) {
        (self.unsaved, self.is_afresh) = Default::default();
    }
}
