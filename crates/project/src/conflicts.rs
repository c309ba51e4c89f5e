//! Answers that cannot all be true. Ordinary edits settle them.

use std::collections::{BTreeMap, HashSet};

use crate::{Claim, PersonId, Project, Result};

/// Tracks are indices into [`Project::tracks`].
#[derive(Clone, Debug, PartialEq)]
pub enum Conflict {
    /// One person is twice in `frame`. Reject one track, or say that the two are the same.
    Twice { person: PersonId, tracks: [usize; 2], frame: u32 },
    /// A rescan has joined faces with different names; the last one holds. Name the track, or split it.
    TwoNames { track: usize, people: Vec<PersonId> },
    /// Said to be the same person, yet named differently. Merge them, rename one, or say that they differ.
    SameButNamedApart { tracks: [usize; 2], people: [PersonId; 2] },
    /// Said to be different people, yet named alike. Reject one, or say that they are the same.
    DifferentButNamedAlike { tracks: [usize; 2], person: PersonId },
}

impl Project {
    pub fn conflicts(&self) -> Result<Vec<Conflict>> {
        let verdicts = &self.names()?.verdicts;
        let person = |track: usize| verdicts[track].who.person();
        let mut conflicts = Vec::new();
        let mut linked = HashSet::new();
        let mut given: BTreeMap<usize, Vec<PersonId>> = BTreeMap::new();
        for placed in &self.answers.placed {
            if let Claim::Is(id) = placed.claim {
                let people = given.entry(placed.track).or_default();
                people.retain(|&earlier| earlier != id);
                people.push(id);
            }
            let Some(other) = placed.other.filter(|&other| other != placed.track) else { continue };
            let tracks = [placed.track.min(other), placed.track.max(other)];
            linked.insert(tracks);
            match (placed.claim, tracks.map(person)) {
                (Claim::Same(_), [Some(one), Some(two)]) if one != two => {
                    conflicts.push(Conflict::SameButNamedApart { tracks, people: [one, two] })
                }
                (Claim::Different(_), [Some(one), Some(two)]) if one == two => {
                    conflicts.push(Conflict::DifferentButNamedAlike { tracks, person: one })
                }
                _ => {}
            }
        }
        let joined = given.into_iter().filter(|(_, people)| people.len() > 1);
        conflicts.extend(joined.map(|(track, people)| Conflict::TwoNames { track, people }));
        for (first, second) in self.timeline.together() {
            let (one, two) = (&self.tracks()[first], &self.tracks()[second]);
            let frame = two.first.midpoint(one.last.min(two.last));
            if let Some(person) = person(first).filter(|&id| person(second) == Some(id))
                && !linked.contains(&[first, second])
            {
                conflicts.push(Conflict::Twice { person, tracks: [first, second], frame });
            }
        }
        Ok(conflicts)
    }
}
