//! People and their details.

use std::collections::BTreeSet;

use castlist_tables::{name_key, tidy_name};

use crate::draft::Draft;
use crate::{Error, Person, PersonId, Project, Result};

impl Project {
    /// The attributes that anyone has, sorted.
    pub fn attribute_names(&self) -> Vec<&str> {
        let keys = self.people().iter().flat_map(|person| person.attributes.keys().map(String::as_str));
        Vec::from_iter(keys.collect::<BTreeSet<_>>())
    }

    /// The project's spelling of an attribute. Case, spacing and Unicode form do not count.
    pub fn attribute_named(&self, name: &str) -> Result<&str> {
        let known = self.attribute_names();
        known.iter().copied().find(|known| name_key(known) == name_key(name)).ok_or_else(|| {
            let others =
                if known.is_empty() { "a cast list's columns give them".into() } else { known.join(", ") };
            Error::NotFound(format!("nobody has the attribute {name:?} ({others})"))
        })
    }

    /// The key of [`Person::detail`] that a heading stands for.
    pub fn detail_key(&self, heading: &str) -> String {
        let own = ["name", "note", "identifier"].into_iter().find(|&own| own == name_key(heading));
        own.or(self.attribute_named(heading).ok()).map_or_else(|| tidy_name(heading), str::to_owned)
    }
}

impl Draft<'_> {
    /// Gives `into` the details of `from` where it has none of its own.
    pub(crate) fn merge_details(&mut self, from: &Person, into: &Person) -> Result<()> {
        let mut merged = Person { attributes: from.attributes.clone(), ..into.clone() };
        merged.attributes.extend(into.attributes.clone());
        if !into.note.contains(&from.note) {
            merged.note = format!("{}\n{}", into.note, from.note).trim_start().into();
        }
        if into.identifier.is_empty() {
            merged.identifier = from.identifier.clone();
        }
        self.update(merged)
    }

    /// An empty value removes an attribute. Those that are not mentioned stay.
    pub(crate) fn set_attributes(&mut self, person: PersonId, attributes: &[(String, String)]) -> Result<()> {
        let mut person = self.project.person(person)?.clone();
        for (heading, value) in attributes {
            match self.project.detail_key(heading).as_str() {
                "" | "name" => {
                    return Err(Error::Invalid(format!("an attribute cannot be called {heading:?}")));
                }
                key => person.set_detail(key, value)?,
            }
        }
        self.update(person)
    }
}
