//! A member of the cast, with their details.

use std::collections::BTreeMap;

use castlist_tables::tidy_name;
use serde::{Deserialize, Serialize};

use crate::{Error, PersonId, Result};

const MAX_NAME_CHARACTERS: usize = 200;
const MAX_NOTE_CHARACTERS: usize = 10_000;
const MAX_ATTRIBUTES: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Person {
    pub id: PersonId,
    pub name: String,
    pub note: String,
    /// Whatever identifies them elsewhere: the actor, a Wikidata id.
    pub identifier: String,
    /// Such as role or age, as the user gave them. No value is empty, and a project spells a key one way.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub attributes: BTreeMap<String, String>,
    /// The file of the last cast list that had them, and its row by heading. What differs from it was typed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listed: Option<(String, BTreeMap<String, String>)>,
}

impl Person {
    /// Someone with a name and no details.
    pub fn new(id: PersonId, name: String) -> Self {
        let (note, identifier, attributes, listed) = Default::default();
        Self { id, name, note, identifier, attributes, listed }
    }

    /// The value of "name", "note", "identifier" or an attribute; empty if there is none.
    pub fn detail(&self, key: &str) -> &str {
        match key {
            "name" => &self.name,
            "note" => &self.note,
            "identifier" => &self.identifier,
            _ => self.attributes.get(key).map_or("", String::as_str),
        }
    }

    /// An empty value removes an attribute.
    pub fn set_detail(&mut self, key: &str, value: &str) -> Result<()> {
        match (key, checked_note(value)?) {
            ("name", name) => self.name = checked_name(&name)?,
            ("note", note) => self.note = note,
            ("identifier", identifier) => self.identifier = identifier,
            (_, value) if value.is_empty() => drop(self.attributes.remove(key)),
            (_, value) => drop(self.attributes.insert(checked_name(key)?, value)),
        }
        match self.attributes.len() {
            0..=MAX_ATTRIBUTES => Ok(()),
            _ => Err(Error::Invalid(format!("a person has at most {MAX_ATTRIBUTES} attributes"))),
        }
    }
}

fn checked_note(text: &str) -> Result<String> {
    match text.chars().count() {
        0..=MAX_NOTE_CHARACTERS => Ok(text.trim().to_owned()),
        _ => Err(Error::Invalid(format!("a person's detail has at most {MAX_NOTE_CHARACTERS} characters"))),
    }
}

/// The name as it will be stored.
pub fn checked_name(name: &str) -> Result<String> {
    let name = tidy_name(name);
    match name.chars().count() {
        0 => Err(Error::Invalid("a name cannot be empty".into())),
        1..=MAX_NAME_CHARACTERS => Ok(name),
        length => {
            Err(Error::Invalid(format!("a name has at most {MAX_NAME_CHARACTERS} characters, not {length}")))
        }
    }
}
