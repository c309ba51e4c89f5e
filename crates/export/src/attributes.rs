//! The attributes that the user gave people, as columns and as groups to sum screen time by.

use std::collections::{BTreeMap, HashMap};

use castlist_project::{Cell, Person, Project, Who, sheet_heading};
use castlist_tables::name_key;

use crate::error::Result;
use crate::selection::{FilmView, NamedTrack};
use crate::sheet::text;
use crate::shots::is_unnamed;

/// A table's last columns: one for each attribute.
#[derive(Default)]
pub(crate) struct AttributeColumns<'a>(Vec<&'a str>);

impl<'a> AttributeColumns<'a> {
    pub fn append(project: &'a Project, columns: &mut Vec<String>) -> Self {
        let names = project.attribute_names();
        names.iter().for_each(|name| columns.push(sheet_heading(columns, name)));
        Self(names)
    }

    pub fn cells(&self, person: Option<&Person>) -> Vec<Cell> {
        let value = |name: &&str| person?.attributes.get(*name).map(|value| text(value));
        self.0.iter().map(|name| value(name).unwrap_or(Cell::Empty)).collect()
    }
}

/// The people of one film who have one value of an attribute.
#[derive(Default)]
pub(crate) struct Group<'a> {
    pub value: &'a str,
    pub people: usize,
    /// The sum of their screen times.
    pub seconds: f64,
    /// For how long at least one of them is on screen.
    pub any_seconds: f64,
}

/// Everyone in the project who has this value, whatever its case and spacing.
pub(crate) fn members<'a>(project: &'a Project, name: &str, value: &str) -> Vec<&'a Person> {
    let has_it =
        |person: &&Person| person.attributes.get(name).is_some_and(|own| name_key(own) == name_key(value));
    project.people().iter().filter(has_it).collect()
}

/// The groups by falling screen time, and the summed screen time of everyone whose value is not known: those
/// without a name, and those named who lack the attribute.
pub(crate) fn screen_time<'a>(film: &FilmView<'a>, name: &str) -> Result<(Vec<Group<'a>>, f64)> {
    let (mut groups, mut keys, mut unknown) = (BTreeMap::<String, Group>::new(), HashMap::new(), 0.0);
    for part in &film.parts {
        let Some(value) = part.person.attributes.get(name) else {
            unknown += part.seconds;
            continue;
        };
        let group = groups.entry(name_key(value)).or_insert(Group { value, ..Group::default() });
        (group.people, group.seconds) = (group.people + 1, group.seconds + part.seconds);
        keys.insert(Who::Person(part.person.id), name_key(value));
    }
    let mut members = HashMap::<&String, Vec<&NamedTrack>>::new();
    for named in &film.tracks {
        if let Some(key) = keys.get(&named.verdict.who) {
            members.entry(key).or_default().push(named);
        } else if is_unnamed(named.track, named.verdict) {
            unknown += film.seconds([named])?;
        }
    }
    for (key, group) in &mut groups {
        group.any_seconds = film.seconds(members.remove(key).unwrap_or_default())?;
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    Ok((groups, unknown))
}
