//! Everything that a user can say or change. Each edit is one step of undo.

use std::collections::HashSet;
use std::io::Read;
use std::path::Path;

use castlist_tables::Table;

use crate::draft::{Draft, checked_name};
use crate::facts::Fact;

use crate::{Anchor, Claim, Error, Person, PersonId, Project, Result, Step, TrackId, counted};

const MAX_NOTE_CHARACTERS: usize = 10_000;
const MAX_LIST_BYTES: u64 = 16 << 20;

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
    Describe {
        person: PersonId,
        note: String,
        identifier: String,
    },
    /// Removes a name and the answers that use it. The faces stay, unnamed.
    RemovePerson {
        person: PersonId,
    },
    /// Adds people who need not be on screen yet. See [`Listed::read`].
    ImportCast {
        people: Vec<Listed>,
    },
    /// Drops [`LostAnswer`](crate::LostAnswer)s by id.
    Dismiss {
        answers: Vec<i64>,
    },
}

/// A row of a cast list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listed {
    pub name: String,
    pub note: String,
    pub identifier: String,
}

impl Person {
    /// The edit that sets whichever of the two is given.
    pub fn described(&self, note: Option<String>, identifier: Option<String>) -> Edit {
        let (note, identifier) =
            (note.unwrap_or(self.note.clone()), identifier.unwrap_or(self.identifier.clone()));
        Edit::Describe { person: self.id, note, identifier }
    }
}

impl Listed {
    pub fn read_file(path: &Path) -> Result<Vec<Self>> {
        let mut bytes = Vec::new();
        let file = std::fs::File::open(path).map_err(Error::file(path))?;
        file.take(MAX_LIST_BYTES + 1).read_to_end(&mut bytes).map_err(Error::file(path))?;
        if bytes.len() as u64 > MAX_LIST_BYTES {
            return Err(Error::Invalid(format!(
                "{}: a cast list has at most {} MB",
                path.display(),
                MAX_LIST_BYTES >> 20
            )));
        }
        Self::read(path, &bytes)
    }

    /// Reads one name a line, or a table of `name`, `identifier` and `note`. `path` is for messages.
    pub fn read(path: &Path, bytes: &[u8]) -> Result<Vec<Self>> {
        let columns = ["name|character|role|person", "identifier|id|wikidata|actor", "note|notes"];
        let table = Table::parse_list(path, bytes, &columns)?;
        let name = table.column(columns[0])?;
        let (identifier, note) = (table.optional_column(columns[1])?, table.optional_column(columns[2])?);
        let rows = table.rows().filter(|row| !row.text(name).is_empty()).map(|row| {
            let text = |column: Option<_>| column.map_or("", |column| row.text(column)).to_owned();
            let name = checked_name(row.text(name)).map_err(|error| row.error(error))?;
            Ok(Self { name, note: text(note), identifier: text(identifier) })
        });
        let people: Vec<_> = rows.collect::<Result<_>>()?;
        if people.is_empty() {
            return Err(Error::Invalid(format!("{}: the cast list has no name", path.display())));
        }
        Ok(people)
    }
}

fn checked_note(text: &str) -> Result<String> {
    match text.chars().count() {
        0..=MAX_NOTE_CHARACTERS => Ok(text.trim().to_owned()),
        _ => {
            Err(Error::Invalid(format!("a note or identifier has at most {MAX_NOTE_CHARACTERS} characters")))
        }
    }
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
        self.edit_in_parts(edits.iter().map(|edit| |draft: &mut Draft| draft.plan(edit)))
    }
}

impl Draft<'_> {
    /// Each track once, in the order given.
    fn indices(&self, tracks: &[TrackId]) -> Result<Vec<usize>> {
        let mut seen = HashSet::new();
        tracks.iter().filter(|&id| seen.insert(id)).map(|&id| self.project.index_of(id)).collect()
    }

    fn claim_all(&mut self, tracks: &[TrackId], claim: Claim) -> Result<String> {
        let tracks = self.indices(tracks)?;
        tracks.iter().try_for_each(|&track| self.claim(track, None, claim))?;
        Ok(counted(tracks.len(), "track"))
    }

    fn retract_all(&mut self, tracks: &[TrackId], unwanted: impl Fn(Claim) -> bool) -> Result<String> {
        let tracks = self.indices(tracks)?;
        tracks.iter().for_each(|&track| self.retract(track, |placed| unwanted(placed.claim)));
        Ok(counted(tracks.len(), "track"))
    }

    fn link_to(&mut self, first: usize, others: &[usize], same: bool) -> Result<()> {
        others.iter().filter(|&&other| other != first).try_for_each(|&other| self.link(first, other, same))
    }

    fn merge(&mut self, from: &Person, into: &Person) -> Result<()> {
        let either =
            |own: &String, theirs: &String| if own.is_empty() { theirs.clone() } else { own.clone() };
        let mut note = either(&into.note, &from.note);
        if !note.contains(&from.note) {
            note = format!("{note}\n{}", from.note);
        }
        self.update(Person { note, identifier: either(&into.identifier, &from.identifier), ..into.clone() })?;

        // "Not the one" on a face that is the other told the two apart, which the merge takes back.
        let ours = |person| person == from.id || person == into.id;
        let mut void = HashSet::new();
        for placed in &self.project.answers.placed {
            let named =
                || self.about(placed.track).any(|other| matches!(other.claim, Claim::Is(id) if ours(id)));
            if matches!(placed.claim, Claim::IsNot(id) if ours(id)) && named() {
                void.insert(placed.fact);
            }
        }
        for (&id, fact) in &self.project.facts {
            let moved = match *fact {
                _ if void.contains(&id) => None,
                _ if fact.person() != Some(from.id) => continue,
                Fact::Answer { at, claim: Claim::Is(_) } => {
                    Some(Fact::Answer { at, claim: Claim::Is(into.id) })
                }
                Fact::Answer { at, .. } => Some(Fact::Answer { at, claim: Claim::IsNot(into.id) }),
                Fact::Portrait { sample, .. } => Some(Fact::Portrait { sample, person: into.id }),
                Fact::Person(_) | Fact::Method(_) => None,
            };
            self.remove(id);
            moved.into_iter().for_each(|fact| self.add(fact));
        }
        Ok(())
    }

    fn import(&mut self, listed: &Listed) -> Result<()> {
        let (note, identifier) = (checked_note(&listed.note)?, checked_note(&listed.identifier)?);
        let id = self.person_with(&listed.name, &note, &identifier)?;
        let Ok(known) = self.project.person(id) else { return Ok(()) };
        // What the user has typed outranks a list.
        let keep = |own: &String, new: String| if own.is_empty() { new } else { own.clone() };
        self.update(Person {
            note: keep(&known.note, note),
            identifier: keep(&known.identifier, identifier),
            ..known.clone()
        })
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
            Edit::Same { tracks } => {
                let tracks = self.indices(tracks)?;
                tracks.first().map(|&first| self.link_to(first, &tracks, true)).transpose()?;
                format!("mark {} as one person", counted(tracks.len(), "track"))
            }
            Edit::Different { first, second } => {
                if first == second {
                    return Err(Error::Contradiction("a face cannot be different from itself".into()));
                }
                self.link(project.index_of(*first)?, project.index_of(*second)?, false)?;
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
                let track = &project.tracks()[project.index_of(*track)?];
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
                format!("stop ignoring {}", self.retract_all(tracks, |claim| claim == Claim::Ignore)?)
            }
            Edit::Clear { tracks } => {
                format!("clear the answers on {}", self.retract_all(tracks, |claim| claim != Claim::Split)?)
            }
            Edit::Skip { track } => {
                self.claim(project.index_of(*track)?, None, Claim::Skipped)?;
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
                    self.merge(from, into)?;
                }
                format!("merge {} into {}", from.name, into.name)
            }
            Edit::Describe { person, note, identifier } => {
                let person = project.person(*person)?;
                let (note, identifier) = (checked_note(note)?, checked_note(identifier)?);
                self.update(Person { note, identifier, ..person.clone() })?;
                format!("edit the details of {}", person.name)
            }
            Edit::RemovePerson { person } => {
                let theirs = project.facts.iter().filter(|(_, fact)| fact.person() == Some(*person));
                theirs.for_each(|(&id, _)| self.remove(id));
                format!("remove the name {}", project.person(*person)?.name)
            }
            Edit::ImportCast { people } => {
                people.iter().try_for_each(|listed| self.import(listed))?;
                format!("import a cast list of {}", counted(people.len(), "name"))
            }
            Edit::Dismiss { answers } => {
                let wanted: HashSet<_> = answers.iter().collect();
                let lost = project.lost_answers().iter().filter(|lost| wanted.contains(&lost.id));
                let ids: Vec<_> = lost.map(|lost| lost.id).collect();
                ids.iter().for_each(|&id| self.remove(id));
                format!("dismiss {} without a face", counted(ids.len(), "answer"))
            }
        })
    }
}
