//! Everything that a user can say or change. Each edit is one step of undo.

mod merge;
mod seen;

use std::collections::HashSet;

use crate::draft::Draft;
use crate::{Anchor, Claim, Error, Person, PersonId, Project, Result, Step, TrackId, counted};
use castlist_store::checked_name;
use castlist_store::facts::Fact;

pub use seen::Seen;

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// These are NAME, who is added if new. It also confirms, moves, and names a group.
    Name {
        tracks: Vec<TrackId>,
        name: String,
    },
    /// These are not that person.
    Reject {
        tracks: Vec<TrackId>,
        person: PersonId,
    },
    /// Takes back a [`Self::Reject`].
    Unreject {
        tracks: Vec<TrackId>,
        person: PersonId,
    },
    /// These are all one person, even where they share a frame: "yes, twice in this frame".
    /// One track of each of several unnamed groups merges the groups.
    Same {
        tracks: Vec<TrackId>,
    },
    Different {
        first: TrackId,
        second: TrackId,
    },
    /// `tracks` are one person, and not the person of the `rest` of their group.
    SplitGroup {
        tracks: Vec<TrackId>,
        rest: Vec<TrackId>,
    },
    /// From `frame` on, the track follows someone else. Answers stay with the piece that they were given on.
    SplitTrack {
        track: TrackId,
        frame: u32,
    },
    Ignore {
        tracks: Vec<TrackId>,
    },
    /// A name that a track had before it was ignored comes back.
    Unignore {
        tracks: Vec<TrackId>,
    },
    /// Takes back all that was said of these faces. Splits stay; a drawn box goes.
    Clear {
        tracks: Vec<TrackId>,
    },
    /// Do not ask about this face again.
    Skip {
        track: TrackId,
    },
    /// Fails with [`Error::NameTaken`] if someone else has the name.
    Rename {
        person: PersonId,
        name: String,
    },
    /// `into` takes the answers of `from`, and the note and identifier too where it has none.
    Merge {
        from: PersonId,
        into: PersonId,
    },
    /// `into` takes the answers and portraits of `from`. Both stay in the cast, with their details.
    MoveFaces {
        from: PersonId,
        into: PersonId,
    },
    /// Sets the "note", "identifier" or attributes. An empty value removes an attribute; the rest stay.
    SetDetails {
        person: PersonId,
        details: Vec<(String, String)>,
    },
    /// Removes a name and the answers that use it. The faces stay, unnamed.
    RemovePerson {
        person: PersonId,
    },
    /// Drops [`LostAnswer`](crate::LostAnswer)s, and answers that an import disputed, by id.
    Dismiss {
        answers: Vec<i64>,
    },
}

impl Project {
    /// Makes the edit, on top of whatever others have written. It is on disk when this returns.
    ///
    /// Returns `None`, and leaves nothing to undo, if the project already was as the edit asks.
    pub fn apply(&mut self, edit: &Edit) -> Result<Option<Step>> {
        self.edit(|draft| draft.plan(edit))
    }

    /// Makes the edits in turn, as one step of undo: all of them or none.
    pub fn apply_all(&mut self, edits: &[Edit]) -> Result<Option<Step>> {
        self.apply_seen(edits, &[])
    }

    /// As [`Self::apply_all`], for the faces as they were seen.
    ///
    /// Fails with [`Error::Contradiction`] if it would change a face that has an answer which was not seen.
    pub fn apply_seen(&mut self, edits: &[Edit], seen: &[Seen]) -> Result<Option<Step>> {
        self.edit_in_parts(
            edits.iter().map(|edit| |draft: &mut Draft| draft.as_seen(seen, |draft| draft.plan(edit))),
        )
    }
}

impl Draft<'_> {
    /// Each track once, in the order given.
    fn indices(&self, tracks: &[TrackId]) -> Result<Vec<usize>> {
        let mut seen = HashSet::new();
        tracks.iter().filter(|&id| seen.insert(id)).map(|&id| self.index(id)).collect()
    }

    fn claim_all(&mut self, tracks: &[TrackId], claim: Claim) -> Result<String> {
        let tracks = self.indices(tracks)?;
        tracks.iter().try_for_each(|&track| self.claim(track, None, claim))?;
        Ok(counted(tracks.len(), "track"))
    }

    fn link_to(&mut self, first: usize, others: &[usize], same: bool) -> Result<()> {
        others.iter().filter(|&&other| other != first).try_for_each(|&other| self.link(first, other, same))
    }

    fn plan(&mut self, edit: &Edit) -> Result<String> {
        let project = self.project;
        Ok(match edit {
            Edit::Name { tracks, name } => {
                let person = self.person(name)?;
                let name = project.person(person).map_or(checked_name(name)?, |known| known.name.clone());
                format!("name {} as {name}", self.claim_all(tracks, Claim::Is(person))?)
            }
            Edit::Reject { tracks, person } => {
                let name = &project.person(*person)?.name;
                format!("reject {} as {name}", self.claim_all(tracks, Claim::IsNot(*person))?)
            }
            Edit::Unreject { tracks, person } => {
                let tracks = self.indices(tracks)?;
                for &track in &tracks {
                    self.retract(track, |placed| placed.claim == Claim::IsNot(*person));
                }
                format!(
                    "stop rejecting {} as {}",
                    counted(tracks.len(), "track"),
                    project.person(*person)?.name
                )
            }
            Edit::Same { tracks } => {
                let tracks = self.indices(tracks)?;
                tracks.first().map(|&first| self.link_to(first, &tracks, true)).transpose()?;
                format!("mark {} as one person", counted(tracks.len(), "track"))
            }
            Edit::Different { first, second } => {
                if first == second {
                    return Err(Error::Contradiction("a face cannot be different from itself".into()));
                }
                self.link(self.index(*first)?, self.index(*second)?, false)?;
                "mark 2 tracks as different people".into()
            }
            Edit::SplitGroup { tracks, rest } => {
                let (mut tracks, mut rest) = (self.indices(tracks)?, self.indices(rest)?);
                let chosen: HashSet<_> = tracks.iter().copied().collect();
                rest.retain(|track| !chosen.contains(track));
                tracks.sort_by(|&a, &b| {
                    project.tracks()[b].quality().total_cmp(&project.tracks()[a].quality())
                });
                if let Some(&best) = tracks.first() {
                    self.untie(&tracks);
                    self.link_to(best, &tracks, true)?;
                    self.link_to(best, &rest, false)?;
                }
                format!("split {} off a group", counted(tracks.len(), "track"))
            }
            Edit::SplitTrack { track, frame } => {
                let track = &project.tracks()[self.index(*track)?];
                if track.is_drawn() || !(track.first + 1..=track.last).contains(frame) {
                    return Err(Error::Invalid(
                        "a scanned track can be split at any frame after its first".into(),
                    ));
                }
                let time = project.frames(track.film)?.time(*frame);
                let at = Anchor { film: track.film, time, rect: track.rect_at(*frame) };
                self.add(Fact::Answer { at, claim: Claim::Split });
                format!("split a track at {}", crate::moment(time))
            }
            Edit::Ignore { tracks } => format!("ignore {}", self.claim_all(tracks, Claim::Ignore)?),
            Edit::Unignore { tracks } => {
                let tracks = self.indices(tracks)?;
                for &track in &tracks {
                    self.retract(track, |placed| placed.claim == Claim::Ignore);
                    self.take_suspended(track).into_iter().for_each(|name| self.add(name));
                }
                format!("stop ignoring {}", counted(tracks.len(), "track"))
            }
            Edit::Clear { tracks } => {
                let tracks = self.indices(tracks)?;
                for &track in &tracks {
                    self.take_suspended(track);
                    self.retract(track, |placed| match placed.claim {
                        Claim::Split => false,
                        // This keeps a box that was drawn over the face from being taken for it.
                        Claim::Different(_) => {
                            placed.track == track || !project.tracks()[placed.track].is_drawn()
                        }
                        _ => true,
                    });
                }
                format!("clear the answers on {}", counted(tracks.len(), "track"))
            }
            Edit::Skip { track } => {
                self.claim(self.index(*track)?, None, Claim::Skipped)?;
                "skip a question".into()
            }
            Edit::Rename { person, name } => {
                let (person, name) = (project.person(*person)?, checked_name(name)?);
                if let Some(other) = project.person_named(&name).ok().filter(|other| other.id != person.id) {
                    return Err(Error::NameTaken { name: other.name.clone(), by: other.id });
                }
                self.update(Person { name: name.clone(), ..person.clone() })?;
                format!("rename {} to {name}", person.name)
            }
            Edit::Merge { from, into } => {
                let (from, into) = (project.person(*from)?, project.person(*into)?);
                if from.id != into.id {
                    self.merge_people(from, into)?;
                }
                format!("merge {} into {}", from.name, into.name)
            }
            Edit::MoveFaces { from, into } => {
                let (from, into) = (project.person(*from)?, project.person(*into)?);
                if from.id != into.id {
                    self.move_faces(from.id, into.id);
                }
                format!("give the faces of {} to {}", from.name, into.name)
            }
            Edit::SetDetails { person, details } => {
                self.set_attributes(*person, details)?;
                format!("edit the details of {}", project.person(*person)?.name)
            }
            Edit::RemovePerson { person } => {
                let theirs = project.facts.iter().filter(|(_, fact)| fact.person() == Some(*person));
                theirs.for_each(|(&id, _)| self.remove(id));
                format!("remove the name {}", project.person(*person)?.name)
            }
            Edit::Dismiss { answers } => {
                let lost: HashSet<_> = project.lost_answers().iter().map(|lost| lost.id).collect();
                let idle = |id: &&i64| {
                    lost.contains(id) || matches!(project.facts.get(id), Some(Fact::Disputed { .. }))
                };
                let ids: Vec<_> = answers.iter().filter(idle).collect();
                ids.iter().for_each(|&&id| self.remove(id));
                format!("dismiss {}", counted(ids.len(), "answer"))
            }
        })
    }
}
