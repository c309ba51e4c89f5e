//! What the columns of a cast list hold, from headings in the user's own words.

use std::collections::HashSet;

use castlist_tables::{Column, Table, name_key};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum ColumnKind {
    // The kinds that can give the name, the likeliest first.
    Name,
    Character,
    Person,
    GivenName,
    FamilyName,
    Role,
    Actor,
    Identifier,
    Note,
    Attribute,
}

/// Of a heading's words, the first in this order decides: "Actor name" is the actor, "Actor ID" an identifier.
const WORDS: [(ColumnKind, &str); 10] = [
    (
        ColumnKind::Attribute,
        "gender sex age born birth date year type group category episode episodes season \
                       nationality country ethnicity occupation job party language photo file no nr number",
    ),
    (ColumnKind::Identifier, "identifier id qid wikidata imdb tmdb viaf isni orcid gnd"),
    (ColumnKind::Note, "note notes comment comments remark remarks description notiz bemerkung nota notas"),
    (ColumnKind::GivenName, "first given forename firstname vorname prénom voornaam"),
    (ColumnKind::FamilyName, "last family surname lastname nachname apellido apellidos cognome achternaam"),
    (ColumnKind::Character, "character characters figur personnage personaje personaggio personagem"),
    (ColumnKind::Role, "role roles part rolle rôle rol ruolo"),
    (
        ColumnKind::Actor,
        "actor actors actress performer played portrayed artist talent real darsteller \
                   schauspieler acteur actrice attore interprète",
    ),
    (
        ColumnKind::Person,
        "person people who cast member speaker participant interviewee guest subject contributor",
    ),
    (
        ColumnKind::Name,
        "name names fullname nom nombre nome naam namn navn nimi imię имя 名前 氏名 姓名 이름",
    ),
];
/// Words that a heading may have beside those above.
const FILLERS: &str = "the of by or and in s full display stage screen list link url item du de des la";
/// Beside the words for a name or an identifier, those that mark a header wherever they stand.
const SURE_WORDS: &str =
    "character role surname firstname lastname gender sex age born notes figur personnage";

fn words(heading: &str) -> Vec<String> {
    // "CharacterName" is two words, and "IMDb" one.
    let mut spaced = String::new();
    for letter in heading.chars().take(100) {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    spaced
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(name_key)
        .collect()
}

fn has(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// The kind of a heading whose words are all known.
fn kind(heading: &str) -> Option<ColumnKind> {
    let words = words(heading);
    let is_known = |word: &String| has(FILLERS, word) || WORDS.iter().any(|(_, list)| has(list, word));
    let first = WORDS.iter().find(|(_, list)| words.iter().any(|word| has(list, word)));
    first.filter(|_| words.iter().all(is_known)).map(|&(kind, _)| kind)
}

/// As [`kind`], and also for "Musician's name" or "Staff ID".
fn loose_kind(heading: &str) -> Option<ColumnKind> {
    let by_word = |word: &String| match kind(word)? {
        ColumnKind::Name => Some(ColumnKind::Person),
        other => Some(other).filter(|&other| other == ColumnKind::Identifier),
    };
    kind(heading).or_else(|| words(heading).iter().find_map(by_word))
}

/// For [`Table::parse_list`].
pub(crate) fn heading_weight(cell: &str) -> usize {
    let is_sure = |word: &String| {
        has(SURE_WORDS, word) || matches!(kind(word), Some(ColumnKind::Name | ColumnKind::Identifier))
    };
    if kind(cell).is_some() && words(cell).iter().any(is_sure) {
        2
    } else {
        loose_kind(cell).is_some().into()
    }
}

pub(crate) struct CastColumns {
    /// The name, or its parts in order.
    pub name: Vec<Column>,
    /// The others, as "identifier", "note" or an attribute.
    pub details: Vec<(String, Column)>,
    /// Says what was assumed, if no heading told where the names are.
    pub assumed: Option<String>,
    /// Whether the table's first row is a header in words that are not known here.
    pub first_row_is_header: bool,
}

impl CastColumns {
    pub fn of(table: &Table) -> Option<Self> {
        let values = |column| table.rows().map(move |row| row.text(column)).filter(|text| !text.is_empty());
        let has_header = table.headings().iter().any(|heading| !heading.is_empty());
        let has_digit = |text: &str| text.contains(|letter: char| letter.is_ascii_digit());
        let first_row = table.rows().next()?;
        // A word above a column of ages or identifiers is a heading.
        let first_row_is_header = !has_header
            && table.columns().skip(1).any(|column| {
                let top = first_row.text(column);
                !top.is_empty()
                    && !has_digit(top)
                    && values(column).count() > 2
                    && values(column).skip(1).all(has_digit)
            });
        let heading = |index: usize, column| {
            if first_row_is_header { first_row.text(column) } else { &table.headings()[index] }
        };
        let mut columns: Vec<_> = (table.columns().enumerate())
            .map(|(index, column)| {
                (column, heading(index, column), loose_kind(heading(index, column)), index + 1)
            })
            .collect();

        let has_words = |column| values(column).any(|text| text.contains(char::is_alphabetic));
        let of_kind = |wanted| {
            columns.iter().find(|it| it.2 == Some(wanted) && values(it.0).next().is_some()).map(|it| it.0)
        };
        let distinct = |column| values(column).collect::<HashSet<_>>().len();
        // "Role" is the character, unless it says "lead" and "guest" again and again.
        let role = of_kind(ColumnKind::Role).filter(|&role| 4 * distinct(role) >= 3 * values(role).count());
        let whole = of_kind(ColumnKind::Character).or(of_kind(ColumnKind::Person));
        let name = match (
            of_kind(ColumnKind::Name),
            of_kind(ColumnKind::GivenName),
            of_kind(ColumnKind::FamilyName),
        ) {
            (Some(name), Some(given), None) => vec![given, name],
            (Some(name), None, Some(family)) => vec![name, family],
            (Some(name), ..) => vec![name],
            (None, given, family) if whole.is_none() && given.or(family).is_some() => {
                given.into_iter().chain(family).collect()
            }
            _ => Vec::from_iter(whole.or(role).or(of_kind(ColumnKind::Actor))),
        };
        // "Name" beside "First name" may be the whole name already.
        let is_whole = |whole, part| table.rows().all(|row| row.text(whole).contains(row.text(part)));
        let (name, assumed) = match name[..] {
            [one, two] if is_whole(one, two) => (vec![one], None),
            [one, two] if is_whole(two, one) => (vec![two], None),
            [] => {
                let mut unknown = columns.iter().filter(|it| it.2.is_none() && has_words(it.0));
                let is_code = |text: &str| has_digit(text) && !text.contains(' ');
                let without_codes = unknown
                    .clone()
                    .find(|it| 2 * values(it.0).filter(|text| is_code(text)).count() <= values(it.0).count());
                let &(column, _, _, number) = without_codes.or(unknown.next())?;
                let assumed =
                    format!("no heading says \"name\", so the names were taken from column {number}");
                (vec![column], (columns.len() > 1).then_some(assumed))
            }
            _ => (name, None),
        };

        let identifier = of_kind(ColumnKind::Identifier)
            .or(of_kind(ColumnKind::Actor).filter(|actor| !name.contains(actor)));
        let (mut identifier, mut note) = (identifier, of_kind(ColumnKind::Note));
        if !has_header && !first_row_is_header {
            let is_numbering = |column| Some(column) == table.columns().next() && !has_words(column);
            let mut others = table.columns().filter(|&column| column != name[0] && !is_numbering(column));
            (identifier, note) = (others.next(), others.next());
        }
        columns.retain(|it| !name.contains(&it.0));
        let mut taken: HashSet<_> = ["name", "identifier", "note"].map(String::from).into();
        let details = columns.into_iter().filter_map(|(column, heading, _, number)| {
            let key = match heading {
                _ if Some(column) == identifier => "identifier".into(),
                _ if Some(column) == note => "note".into(),
                // Row numbers, as pandas and R write them.
                "" if !has_words(column) && number == 1 => return None,
                "" => format!("column {number}"),
                _ if !taken.insert(name_key(heading)) => format!("{heading} {number}"),
                _ => heading.into(),
            };
            Some((key, column))
        });
        Some(Self { details: details.collect(), name, assumed, first_row_is_header })
    }
}
