//! Answers that cannot all be true. Ordinary edits settle them.

use std::collections::{BTreeMap, HashSet};

use crate::{Anchor, Claim, PersonId, Project, Result};
use castlist_store::facts::Fact;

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
    /// An imported project said `claim`, and this one says otherwise. Say the same, or dismiss the `answer`.
    Disputed { answer: i64, track: usize, other: Option<usize>, claim: Claim },
}

impl Project {
    /// Imported answers that disagreed with ours, with their ids.
    pub fn disputed_answers(&self) -> impl Iterator<Item = (i64, Anchor, Claim)> {
        self.facts.iter().filter_map(|(&id, fact)| match *fact {
            Fact::Disputed { at, claim } => Some((id, at, claim)),
            _ => None,
        })
    }

    /// The answers about a track, each with the other track of its pair.
    pub fn claims_with_pairs(&self, track: usize) -> impl Iterator<Item = (Claim, Option<usize>)> {
        let placed = self.answers.about(track).iter();
        placed.map(move |it| (it.claim, if it.track == track { it.other } else { Some(it.track) }))
    }

    /// Whether to say `claim` of the track, or of the pair, would replace an answer.
    pub fn disagrees(&self, track: usize, other: Option<usize>, claim: Claim) -> bool {
        self.claims_with_pairs(track).any(|(ours, pair)| match (ours, claim) {
            (Claim::Is(one), Claim::Is(two)) => one != two,
            (Claim::Is(one), Claim::IsNot(two)) | (Claim::IsNot(one), Claim::Is(two)) => one == two,
            (Claim::Is(_), Claim::Ignore) | (Claim::Ignore, Claim::Is(_)) => true,
            (Claim::Same(_), Claim::Different(_)) | (Claim::Different(_), Claim::Same(_)) => pair == other,
            _ => false,
        })
    }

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
        for (first, second) in self.timeline.together(0..self.tracks().len()) {
            let (one, two) = (&self.tracks()[first], &self.tracks()[second]);
            let frame = two.first.midpoint(one.last.min(two.last));
            if let Some(person) = person(first).filter(|&id| person(second) == Some(id))
                && !linked.contains(&[first, second])
            {
                conflicts.push(Conflict::Twice { person, tracks: [first, second], frame });
            }
        }
        for (answer, at, claim) in self.disputed_answers() {
            let track_at = |anchor| self.track_at_anchor(anchor).ok().flatten().map(|hit| hit.0);
            let other = claim.other().and_then(track_at);
            let track = track_at(at).filter(|&track| self.disagrees(track, other, claim));
            conflicts.extend(track.map(|track| Conflict::Disputed { answer, track, other, claim }));
        }
        Ok(conflicts)
    }
}
