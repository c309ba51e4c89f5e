//! Removing face data for good: from the tables, from the undo history and from the file's free pages.

use std::collections::{BTreeSet, HashSet};

use crate::facts::{Fact, FactId};
use crate::model::Origin;
use crate::store::{self, films, history, scans};
use crate::{FilmId, PersonId, Project, Result, Who};

/// How much was removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Forgotten {
    pub tracks: usize,
    pub answers: usize,
    pub portraits: usize,
}

impl Project {
    /// Removes the person, every track that has their name, given or inferred, and every still that shows
    /// one. No edit before it can be undone afterwards.
    pub fn forget_person(&mut self, person: PersonId) -> Result<Forgotten> {
        self.forget(|project| {
            project.person(person)?;
            let theirs = project.names()?.role(Who::Person(person)).map_or(&[][..], |role| &role.tracks);
            project.delete_tracks(theirs)?;
            let gone = |track: usize| theirs.binary_search(&track).is_ok();
            let on_them = project
                .answers
                .placed
                .iter()
                .filter(|placed| gone(placed.track) || placed.other.is_some_and(gone));
            let mut facts: BTreeSet<_> = on_them.map(|placed| placed.fact).collect();
            facts.extend(
                project.facts.iter().filter(|(_, fact)| fact.person() == Some(person)).map(|(&id, _)| id),
            );
            Ok((theirs.len(), facts))
        })
    }

    /// Removes the film with its tracks and the answers given in it. The video file is left alone.
    /// No edit before it can be undone afterwards.
    pub fn forget_film(&mut self, film: FilmId) -> Result<Forgotten> {
        self.forget(|project| {
            project.film(film)?;
            films::delete_film(&project.db(), film)?;
            let in_it = project.facts.iter().filter(|(_, fact)| match fact {
                Fact::Answer { at, claim } => {
                    claim.other().iter().chain([at]).any(|anchor| anchor.film == film)
                }
                _ => false,
            });
            Ok((project.tracks_of(film).len(), in_it.map(|(&id, _)| id).collect()))
        })
    }

    /// `delete` removes tracks, and returns their number and the facts that must go with them.
    fn forget(
        &mut self,
        delete: impl FnOnce(&Self) -> Result<(usize, BTreeSet<FactId>)>,
    ) -> Result<Forgotten> {
        let forgotten = self.write(|project| {
            let (tracks, facts) = delete(project)?;
            let count = |kind: fn(&Fact) -> bool| facts.iter().filter(|id| kind(&project.facts[id])).count();
            history::start_afresh(&project.db(), project.facts.iter().filter(|(id, _)| !facts.contains(id)))?;
            Ok(Forgotten {
                tracks,
                answers: count(|fact| matches!(fact, Fact::Answer { .. })),
                portraits: count(|fact| matches!(fact, Fact::Portrait { .. })),
            })
        })?;
        store::compact(&self.db())?;
        self.refresh()?;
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
                    scans::copy_piece(&db, scan, row, self.as_scanned(track), track)?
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
