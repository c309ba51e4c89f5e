//! Cast lists. A list corrects what earlier lists said, and never what the user typed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use castlist_project::{Batch, Error, Person, PersonId, Project, Result, counted};
use castlist_tables::{Row, Table, name_key, read_bytes, tidy_name};

use crate::cast_columns::{CastColumns, heading_weight};
use crate::imported::Imported;
use crate::matching::{is_misspelling, is_same_holder, qualified};

const MAX_COLUMNS: usize = 1000;
const MAX_LIST_BYTES: u64 = 16 << 20;
/// More pairs of new and vanished names than this are another list, not a few slips.
const MAX_PAIRS_COMPARED: usize = 250_000;

#[derive(Clone, Debug, PartialEq)]
pub struct CastList {
    /// The file, by which a corrected list is told from another one.
    source: String,
    /// Their ids mean nothing, and their names differ.
    rows: Vec<Person>,
    notes: Vec<String>,
}

/// All but the name, without the empty ones.
pub(crate) fn details(person: &Person) -> impl Iterator<Item = (&str, &str)> {
    let keys = ["identifier", "note"].into_iter().chain(person.attributes.keys().map(String::as_str));
    keys.map(|key| (key, person.detail(key))).filter(|(_, value)| !value.is_empty())
}

impl CastList {
    pub fn read(path: &Path) -> Result<Self> {
        let list = Self::parse(path, &read_bytes(path, MAX_LIST_BYTES)?)?;
        Ok(Self { source: path.canonicalize().unwrap_or(path.into()).display().to_string(), ..list })
    }

    /// Reads one name a line, or a table with any headings or none, from the bytes of a CSV or .xlsx file.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let table = Table::parse_list(path, bytes, heading_weight)?;
        if table.headings().len() > MAX_COLUMNS {
            return Err(Error::Invalid(format!(
                "{}: a cast list has at most {MAX_COLUMNS} columns",
                path.display()
            )));
        }
        let no_names = || Error::Invalid(format!("{}: the cast list has no names", path.display()));
        let columns = CastColumns::of(&table).ok_or_else(no_names)?;
        let (mut rows, mut notes) = (Vec::new(), Vec::from_iter(columns.assumed));
        let above = if columns.first_row_is_header { 1 } else { title_rows(&table) };
        if let Some(title) = table.rows().take(above).last() {
            notes.push(format!("the list was taken to begin after line {}", title.line()));
        }
        for (index, row) in table.rows().enumerate().skip(above) {
            let name =
                tidy_name(&columns.name.iter().map(|&part| row.text(part)).collect::<Vec<_>>().join(" "));
            let is_total = index + 1 == table.len()
                && ["total", "totals", "sum"].contains(&name_key(&name).trim_end_matches(':'));
            if name.is_empty() || is_total {
                notes.push(format!("line {} has no name, and was passed over", row.line()));
                continue;
            }
            let mut person = Person::new(PersonId(0), String::new());
            let cells = columns.details.iter().map(|(key, column)| (key.as_str(), row.text(*column)));
            for (key, value) in cells.chain([("name", name.as_str())]) {
                person.set_detail(key, value).map_err(|error| row.error(error))?;
            }
            rows.push(person);
        }
        if rows.is_empty() {
            return Err(no_names());
        }
        Ok(Self { source: path.display().to_string(), rows: part_namesakes(rows, &mut notes)?, notes })
    }

    /// For a list that is no file, and so cannot be told from an earlier one: it withdraws nothing.
    pub fn without_file(self) -> Self {
        Self { source: String::new(), ..self }
    }

    pub fn apply(mut self, project: &mut Project) -> Result<Imported> {
        let step = project.batch(&mut self, &[Self::plan])?;
        Ok(Imported { step, notes: self.notes })
    }

    fn is_source_of(&self, person: &Person) -> bool {
        person.listed.as_ref().is_some_and(|(source, _)| *source == self.source && !source.is_empty())
    }

    /// Each row's person, and the people that no row means.
    fn pair<'a>(&self, project: &'a Project) -> (Vec<Option<&'a Person>>, Vec<&'a Person>) {
        let by_name = |row: &Person| project.person_named(&row.name).ok();
        let mut paired: Vec<_> = self.rows.iter().map(by_name).collect();
        let mut taken: HashSet<_> = paired.iter().flatten().map(|person| person.id).collect();
        // Pairs the rows and people that are left, where they have one key and `agree`.
        let mut pair_by = |of_row: &dyn Fn(&Person) -> String,
                           of_person: &dyn Fn(&Person) -> String,
                           agree: &dyn Fn(&Person, &Person) -> bool| {
            let mut left: HashMap<String, Vec<&Person>> = HashMap::new();
            for person in project.people().iter().filter(|person| !taken.contains(&person.id)) {
                left.entry(of_person(person)).or_default().push(person);
            }
            left.remove("");
            let open = paired.iter().filter(|person| person.is_none()).count();
            left.retain(|_, people| people.len() <= 2 || people.len() * open <= MAX_PAIRS_COMPARED);
            for (row, slot) in self.rows.iter().zip(&mut paired).filter(|(_, slot)| slot.is_none()) {
                let candidates = left.get(&of_row(row)).into_iter().flatten();
                let mut fitting =
                    candidates.filter(|person| !taken.contains(&person.id) && agree(row, person));
                *slot = fitting.next().filter(|_| fitting.next().is_none()).copied();
                taken.extend(slot.map(|person| person.id));
            }
        };
        // Someone whom the user has renamed since.
        pair_by(&|row| name_key(&row.name), &|person| name_key(listed(person, "name")), &|_, _| true);
        let identifier = |person: &Person| name_key(&person.identifier);
        pair_by(&identifier, &identifier, &|row, person| {
            is_same_holder(&row.name, &person.name, &row.identifier)
        });
        let source =
            |person: &Person| if self.is_source_of(person) { self.source.clone() } else { String::new() };
        pair_by(&|_| self.source.clone(), &source, &|row, person| {
            let identifiers = [row, person].map(identifier);
            is_misspelling(&row.name, &person.name)
                && (identifiers[0] == identifiers[1] || identifiers.contains(&String::new()))
        });
        (paired, project.people().iter().filter(|person| !taken.contains(&person.id)).collect())
    }

    fn plan(&mut self, batch: &mut Batch) -> Result<String> {
        let project = batch.project();
        let (paired, mut others) = self.pair(project);
        let is_the_same_list = paired.iter().flatten().any(|person| self.is_source_of(person));
        let mut keys: HashMap<&str, String> = HashMap::new();
        for (row, known) in self.rows.iter().zip(paired) {
            let mut said = BTreeMap::from([("name".to_owned(), row.name.clone())]);
            for (heading, value) in details(row) {
                let key = keys.entry(heading).or_insert_with(|| project.detail_key(heading));
                said.insert(key.clone(), value.into());
            }
            let mut person = known.cloned().unwrap_or(Person::new(PersonId(0), String::new()));
            let is_from_this_list = self.is_source_of(&person);
            let mut before = person.listed.take().unwrap_or_default().1;
            // Only the list that gave a detail can take it away.
            let withdrawn = before.keys().filter(|key| is_from_this_list && !said.contains_key(*key));
            for (key, value) in
                said.iter().map(|(key, value)| (key, &**value)).chain(withdrawn.map(|key| (key, "")))
            {
                let (own, earlier) = (person.detail(key), before.get(key).map(String::as_str));
                let is_alike = own == value || (key == "name" && name_key(own) == name_key(value));
                if earlier == Some(own) || (own.is_empty() && earlier != Some(value)) {
                    if !own.is_empty() && !is_alike {
                        self.notes.push(format!("{}: {key} was {own:?} and is now {value:?}", row.name));
                    }
                    // Another list may spell a name in capitals.
                    if !is_alike || is_from_this_list {
                        person.set_detail(key, value)?;
                    }
                } else if !is_alike && earlier != Some(value) && !value.is_empty() {
                    self.notes
                        .push(format!("{}: {key} stays {own:?}, as typed; the list has {value:?}", row.name));
                }
            }
            before.retain(|_, _| !is_from_this_list);
            before.extend(said);
            batch.put_person(Person { listed: Some((self.source.clone(), before)), ..person })?;
        }
        others.retain(|person| is_the_same_list && self.is_source_of(person));
        for person in others {
            let is_untouched = details(person)
                .chain([("name", &*person.name)])
                .all(|(key, value)| listed(person, key) == value);
            if is_untouched && batch.remove_unused(person.id) {
                self.notes.push(format!(
                    "{} is no longer in this list and has no answers, so was removed",
                    person.name
                ));
            }
        }
        Ok(format!("import a cast list of {}", counted(self.rows.len(), "name")))
    }
}

/// In a list of several columns without a header: the first rows of one cell each, if they are comments or a
/// blank line follows them.
fn title_rows(table: &Table) -> usize {
    let cells = |row: Row| table.columns().filter(|&column| !row.text(column).is_empty()).count();
    let mut rows = table.rows().enumerate();
    let Some((count, first)) = rows.find(|&(_, row)| cells(row) > 1) else { return 0 };
    let is_comment = |row: Row| table.columns().any(|column| row.text(column).starts_with('#'));
    let is_set_off = |title: Row| title.line() + 1 < first.line() || is_comment(title);
    let has_header = table.headings().iter().any(|heading| !heading.is_empty());
    if !has_header && count <= 3 && table.rows().take(count).last().is_some_and(is_set_off) {
        count
    } else {
        0
    }
}

/// What the last list said.
fn listed<'a>(person: &'a Person, key: &str) -> &'a str {
    person.listed.as_ref().and_then(|(_, said)| said.get(key)).map_or("", String::as_str)
}

/// The first detail in which two rows of one name are of two people. One identifier makes them one.
fn difference<'a>(one: &'a Person, other: &Person) -> Option<&'a str> {
    if !one.identifier.is_empty() && name_key(&one.identifier) == name_key(&other.identifier) {
        return None;
    }
    let differs =
        |key, value| !other.detail(key).is_empty() && name_key(other.detail(key)) != name_key(value);
    details(one).find(|&(key, value)| differs(key, value)).map(|(key, _)| key)
}

/// Joins the rows of one person, and gives namesakes names of their own, such as "John Smith (Q101)".
fn part_namesakes(rows: Vec<Person>, notes: &mut Vec<String>) -> Result<Vec<Person>> {
    const MAX_NAMESAKES: usize = 100;
    let (mut people, mut by_name) = (Vec::<Person>::new(), BTreeMap::<String, Vec<usize>>::new());
    for row in rows {
        let namesakes = by_name.entry(name_key(&row.name)).or_default();
        let Some(&index) = namesakes.iter().find(|&&index| difference(&people[index], &row).is_none()) else {
            if namesakes.len() == MAX_NAMESAKES {
                return Err(Error::Invalid(format!(
                    "over {MAX_NAMESAKES} people in the list are called {:?}",
                    row.name
                )));
            }
            namesakes.push(people.len());
            people.push(row);
            continue;
        };
        for (key, value) in details(&row) {
            match people[index].detail(key) {
                "" => people[index].set_detail(key, value)?,
                own if own.split("; ").any(|part| name_key(part) == name_key(value)) => {}
                own => {
                    let both = format!("{own}; {value}");
                    people[index].set_detail(key, &both)?;
                }
            }
        }
    }
    let mut taken: HashSet<_> = by_name.keys().cloned().collect();
    for namesakes in by_name.values().filter(|namesakes| namesakes.len() > 1) {
        let name = people[namesakes[0]].name.clone();
        let key = difference(&people[namesakes[0]], &people[namesakes[1]]).unwrap_or_default().to_owned();
        for &index in namesakes {
            let detail = Some(people[index].detail(&key).to_owned()).filter(|detail| !detail.is_empty());
            let mut names =
                detail.into_iter().chain((1..).map(|n: u32| n.to_string())).map(|it| qualified(&name, &it));
            let free = names.find(|name| taken.insert(name_key(name))).unwrap_or_default();
            people[index].set_detail("name", &free)?;
        }
        let names: Vec<_> = namesakes.iter().map(|&index| people[index].name.as_str()).collect();
        notes.push(format!(
            "{} people are called {name}: they are kept apart as {}",
            names.len(),
            names.join(", ")
        ));
    }
    Ok(people)
}
