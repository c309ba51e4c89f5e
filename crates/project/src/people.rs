//! People, their details, and cast lists.

use std::collections::HashSet;
use std::io::Read;
use std::path::Path;

use castlist_tables::Table;
use serde::{Deserialize, Serialize};

use crate::draft::{Draft, checked_name};
use crate::facts::Fact;
use crate::{Claim, Edit, Error, PersonId, Result};

const MAX_NOTE_CHARACTERS: usize = 10_000;
const MAX_LIST_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Person {
    pub id: PersonId,
    pub name: String,
    pub note: String,
    /// Whatever identifies them elsewhere: the actor, a Wikidata id.
    pub identifier: String,
}

/// A row of a cast list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listed {
    pub name: String,
    pub note: String,
    pub identifier: String,
}

impl Person {
    /// Someone with a name and no details.
    pub fn new(id: PersonId, name: String) -> Self {
        Self { id, name, note: String::new(), identifier: String::new() }
    }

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
        let table = Table::parse(path, bytes, &columns[..1])?;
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

pub(crate) fn checked_note(text: &str) -> Result<String> {
    match text.chars().count() {
        0..=MAX_NOTE_CHARACTERS => Ok(text.trim().to_owned()),
        _ => {
            Err(Error::Invalid(format!("a note or identifier has at most {MAX_NOTE_CHARACTERS} characters")))
        }
    }
}

impl Draft<'_> {
    /// Gives `into` the details of `from` where it has none of its own.
    pub(crate) fn merge_details(&mut self, from: &Person, into: &Person) -> Result<()> {
        let either =
            |own: &String, theirs: &String| if own.is_empty() { theirs.clone() } else { own.clone() };
        let mut note = either(&into.note, &from.note);
        if !note.contains(&from.note) {
            note = format!("{note}\n{}", from.note);
        }
        self.update(Person { note, identifier: either(&into.identifier, &from.identifier), ..into.clone() })
    }

    pub(crate) fn merge(&mut self, from: &Person, into: &Person) -> Result<()> {
        self.merge_details(from, into)?;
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
                _ => None,
            };
            self.remove(id);
            moved.into_iter().for_each(|fact| self.add(fact));
        }
        Ok(())
    }

    pub(crate) fn import(&mut self, listed: &Listed) -> Result<()> {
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
}
