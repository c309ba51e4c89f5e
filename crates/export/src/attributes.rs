//! The attributes that the user gave people, as columns and as groups to sum screen time by.

use std::collections::{BTreeMap, HashMap};

use castlist_project::{Cell, Person, Project, Who};
use castlist_tables::name_key;

use crate::error::{Error, Result};
use crate::selection::{FilmView, NamedTrack};
use crate::sheet::text;
use crate::shots::is_unnamed;

/// Each attribute's name and value.
pub(crate) fn of(_person: &Person) -> impl Iterator<Item = (&str, &str)> {
    std::iter::empty()
}

/// Case and spacing do not count in `name`.
fn value<'a>(person: &'a Person, name: &str) -> Option<&'a str> {
    let key = name_key(name);
    of(person).find(|(own, _)| *own == name || name_key(own) == key).map(|(_, value)| value)
}

/// The attributes that any of the people has, in the order in which they are met.
fn names(people: &[Person]) -> Vec<&str> {
    let mut seen = std::collections::HashSet::new();
    people.iter().flat_map(of).map(|(name, _)| name).filter(|name| seen.insert(name_key(name))).collect()
}

/// The project's spelling of an attribute.
pub(crate) fn named<'a>(project: &'a Project, name: &str) -> Result<&'a str> {
    let names = names(project.people());
    names.iter().copied().find(|own| name_key(own) == name_key(name)).ok_or_else(|| {
        let advice = match names.is_empty() {
            true => "import a cast list that has such a column".into(),
            false => format!("use {}", names.join(", ")),
        };
        Error::Invalid(format!("nobody has the attribute {name:?}: {advice}"))
    })
}

/// A heading for the attribute that none of the table's other columns has.
pub(crate) fn heading(name: &str, columns: &[String]) -> String {
    let is_taken = columns.iter().any(|column| column.eq_ignore_ascii_case(name));
    if is_taken { format!("{name} (attribute)") } else { name.into() }
}

/// A table's last columns: one for each attribute.
pub(crate) struct AttributeColumns(Vec<String>);

impl AttributeColumns {
    pub fn append(people: &[Person], columns: &mut Vec<String>) -> Self {
        let names = names(people);
        names.iter().for_each(|name| columns.push(heading(name, columns)));
        Self(names.into_iter().map(String::from).collect())
    }

    pub fn cells(&self, person: Option<&Person>) -> impl Iterator<Item = Cell> {
        self.0.iter().map(move |name| person.and_then(|person| value(person, name)).map_or(Cell::Empty, text))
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

/// The groups by falling screen time, and the summed screen time of everyone whose value is not known: those
/// without a name, and those named who lack the attribute.
pub(crate) fn screen_time<'a>(film: &FilmView<'a>, name: &str) -> Result<(Vec<Group<'a>>, f64)> {
    let (mut groups, mut keys, mut unknown) = (BTreeMap::<String, Group>::new(), HashMap::new(), 0.0);
    for part in &film.parts {
        let Some(value) = value(part.person, name) else {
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
