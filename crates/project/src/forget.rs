//! Removing face data for good: from the tables, from the undo history and from the file's free pages.

use std::collections::{BTreeSet, HashMap, HashSet};

use castlist_tables::name_key;

use crate::{Anchor, Claim, Error, FilmId, Person, PersonId, Project, Result, Who};
use castlist_store::facts::{Fact, FactId};
use castlist_store::history::{self, PastFact};
use castlist_store::model::Origin;
use castlist_store::{self as store, films, scans};

/// How much was removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Forgotten {
    pub tracks: usize,
    pub answers: usize,
    pub portraits: usize,
}

impl Project {
    /// The person of that name, even one who has been removed and is only in the history.
    pub fn person_to_forget(&self, name: &str) -> Result<Person> {
        self.person_named(name).cloned().or_else(|nobody| {
            let past = history::past(&self.db())?;
            let mut people = past.iter().rev().filter_map(PastFact::person);
            let former = people.find(|person| name_key(&person.name) == name_key(name)).ok_or(nobody)?;
            let merged = self.facts.values().find_map(|fact| match *fact {
                Fact::Merged { from, into } if from == former.id => Some(into),
                _ => None,
            });
            match self.person(merged.unwrap_or(former.id)) {
                Ok(now) => Err(Error::NotFound(format!("{} is now named {}", former.name, now.name))),
                Err(_) => Ok(former.clone()),
            }
        })
    }

    /// How many tracks [`Self::forget_person`] would remove.
    pub fn tracks_to_forget(&mut self, person: PersonId) -> Result<usize> {
        let tracks = self.all_tracks_of(person);
        self.discard_unsaved()?;
        Ok(tracks?.len())
    }

    /// Removes the person, every track of theirs, named by an answer or by inference, and every still that shows
    /// one. No edit before it can be undone afterwards.
    pub fn forget_person(&mut self, person: PersonId) -> Result<Forgotten> {
        self.forget(|project| {
            let theirs = project.all_tracks_of(person)?;
            project.delete_tracks(&theirs)?;
            let is_theirs =
                |at| project.track_of(at).is_some_and(|track| theirs.binary_search(&track).is_ok());
            let facts = history::facts(&project.db())?;
            let doomed = facts
                .iter()
                .filter(|(_, fact)| fact.person() == Some(person) || fact.anchors().any(is_theirs));
            Ok((theirs.len(), doomed.map(|(&id, _)| id).collect()))
        })
    }

    /// Removes the film with its tracks and the answers given in it. The video file is left alone.
    /// No edit before it can be undone afterwards.
    pub fn forget_film(&mut self, film: FilmId) -> Result<Forgotten> {
        self.forget(|project| {
            project.film(film)?;
            films::delete_film(&project.db(), film)?;
            let in_it = project.facts.iter().filter(|(_, fact)| fact.is_in(film));
            Ok((project.tracks_of(film).len(), in_it.map(|(&id, _)| id).collect()))
        })
    }

    fn track_of(&self, at: Anchor) -> Option<usize> {
        self.timeline.at_anchor(self.frames(at.film).ok()?, at).map(|hit| hit.track)
    }

    /// In increasing order, the tracks that would be the person's had they not been removed, and nothing ignored.
    /// The snapshot is left with those facts, unsaved.
    fn all_tracks_of(&mut self, person: PersonId) -> Result<Vec<usize>> {
        let past = history::past(&self.db())?;
        let (verdicts, leaves_unknown) = (self.names()?.verdicts.clone(), self.method()?.is_auto());
        let is_ignored = |track: usize| verdicts[track].who == Who::Ignored;
        // The name that each ignored track was last given.
        let mut former_names = HashMap::new();
        for past in past.iter().filter(|past| !past.undone) {
            if let Fact::Answer { at, claim: Claim::Is(person) } | Fact::Suspended { at, person } = past.fact
            {
                former_names.extend(
                    self.track_of(at).filter(|&track| is_ignored(track)).map(|track| (track, person)),
                );
            }
        }
        let is_free = |track: usize| match verdicts[track].who {
            Who::Person(_) => !(verdicts[track].confirmed || leaves_unknown),
            _ => former_names.get(&track).is_none_or(|&former| former == person),
        };
        let mut theirs: BTreeSet<_> = former_names.keys().copied().filter(|&track| is_free(track)).collect();

        let is_listed = self.people().iter().any(|listed| listed.id == person);
        let mut restored = Vec::new();
        if is_listed {
            theirs.extend(self.tracks_of_person(person)?);
        } else {
            let record = past.iter().rfind(|past| past.person().is_some_and(|former| former.id == person));
            let record = record.ok_or_else(|| Error::NotFound("that person has been forgotten".into()))?;
            let removed_with_them =
                |past: &&PastFact| past.removed_by.is_some() && past.removed_by == record.removed_by;
            let is_still_theirs = |fact: &Fact| {
                fact.person() == Some(person)
                    && fact.anchors().filter_map(|at| self.track_of(at)).all(is_free)
                    && fact
                        .sample()
                        .is_none_or(|sample| self.facts.values().all(|now| now.sample() != Some(sample)))
            };
            let facts = past.iter().filter(removed_with_them).filter(|past| is_still_theirs(&past.fact));
            restored.extend(facts.map(|past| (past.id, past.fact.clone())));
        }
        if !restored.is_empty() || is_listed && (0..verdicts.len()).any(is_ignored) {
            self.take_in(|facts| {
                facts.retain(|_, fact| !matches!(fact, Fact::Answer { claim: Claim::Ignore, .. }));
                facts.extend(restored);
            })?;
            let found = self.tracks_of_person(person)?.into_iter();
            theirs.extend(found.filter(|&track| is_free(track) && (!is_listed || is_ignored(track))));
        }
        Ok(theirs.into_iter().collect())
    }

    /// `delete` removes tracks, and returns their number and the facts that must go with them.
    fn forget(
        &mut self,
        delete: impl FnOnce(&mut Self) -> Result<(usize, BTreeSet<FactId>)>,
    ) -> Result<Forgotten> {
        let forgotten = self.write(|project| {
            project.catch_up_fully()?;
            let (tracks, doomed) = delete(project)?;
            let facts = history::facts(&project.db())?;
            let count = |kind: fn(&Fact) -> bool| doomed.iter().filter(|id| kind(&facts[id])).count();
            history::start_afresh(&project.db(), facts.iter().filter(|(id, _)| !doomed.contains(id)))?;
            Ok(Forgotten {
                tracks,
                answers: count(|fact| matches!(fact, Fact::Answer { .. })),
                portraits: count(|fact| matches!(fact, Fact::Portrait { .. })),
            })
        });
        self.discard_unsaved()?;
        let forgotten = forgotten?;
        self.write(Self::catch_up_fully)?;
        store::compact(&self.db())?;
        Ok(forgotten)
    }

    /// `doomed` are increasing indices. The other pieces of a split track become tracks of their own.
    fn delete_tracks(&self, doomed: &[usize]) -> Result<()> {
        let origins: HashSet<_> = doomed.iter().map(|&index| self.tracks()[index].id.origin()).collect();
        let db = self.db();
        for (index, track) in
            self.tracks().iter().enumerate().filter(|(_, track)| origins.contains(&track.id.origin()))
        {
            let scan = self.film(track.film)?.scan;
            match (doomed.binary_search(&index), track.id.origin()) {
                (Ok(_), _) => scans::delete_stills(&db, scan, track)?,
                (Err(_), Origin::Scanned(row)) => {
                    scans::copy_piece(&db, scan, row, self.scanned.whole(track), track)?
                }
                (Err(_), Origin::Drawn(_)) => {}
            }
        }
        for origin in origins {
            if let Origin::Scanned(row) = origin {
                scans::delete_track(&db, row)?;
            }
        }
        films::drop_pending_rescans(&db)
    }
}
