//! Where a sheet's header is, and which delimiter it has.

use std::cmp::Reverse;
use std::path::Path;

use csv::StringRecord;

use crate::error::{Error, Result, quoted};
use crate::names::name_key;
use crate::number::{self, Reading};
use crate::sheet::{OpeningRow, SheetText, clean, filled};

pub(crate) struct Header {
    pub delimiter: u8,
    /// How many rows that are not blank come before the data.
    pub rows_above_data: usize,
    pub headings: Vec<String>,
}

impl From<OpeningRow> for Header {
    fn from(row: OpeningRow) -> Self {
        let headings = row.cells.iter().map(|cell| clean(cell).to_owned()).collect();
        Self { delimiter: row.delimiter, rows_above_data: row.index + 1, headings }
    }
}

impl Header {
    /// The first row that has all the `required` columns.
    pub fn with(path: &Path, sheet: &SheetText, required: &[&str]) -> Result<Self> {
        let missing = |row: &OpeningRow| -> Vec<&str> {
            let absent = |name: &&str| !row.cells.iter().any(|cell| is_heading(cell, name));
            required.iter().copied().filter(absent).collect()
        };
        let best = sheet
            .opening_rows()
            .min_by_key(|row| (missing(row).len(), row.index, Reverse(row.cells.len())))
            .ok_or_else(|| Error::file(path, "the file is empty"))?;
        let Some(name) = missing(&best).first().map(|name| first_name(name)) else { return Ok(best.into()) };
        let found = quoted(&best.cells.iter().collect::<Vec<_>>().join(", "));
        let needed = required.iter().map(|name| first_name(name)).collect::<Vec<_>>().join(", ");
        Err(Error::file(path, format!("no column {name:?} in {found}; the header needs {needed}")))
    }

    /// The row above the first row of numbers gives the headings. The `names` that it lacks come first.
    pub fn above_numbers(path: &Path, sheet: &SheetText, names: &[&str]) -> Result<Self> {
        let OpeningRow { delimiter, index, cells: first } = sheet
            .opening_rows()
            .filter(|row| is_numbers(&row.cells))
            .min_by_key(|row| (row.cells.len() == 1, row.index))
            .ok_or_else(|| Error::file(path, "there are no rows of numbers"))?;
        let above = index.checked_sub(1).and_then(|above| sheet.opening(delimiter).nth(above));
        let above = above.filter(|row| filled(row) + 1 >= filled(&first) && row.len() >= filled(&first));
        let written =
            |column: usize| above.as_ref().map(|above| clean(above.get(column).unwrap_or_default()));
        let width = filled(&first).max(names.len());
        let place = |name: &str| {
            (0..width).find(|&column| written(column).is_some_and(|cell| is_heading(cell, name)))
        };
        let mut unplaced = names.iter().filter(|name| place(name).is_none());
        let heading = |column: usize| {
            let name = names.iter().find(|name| place(name) == Some(column)).or_else(|| unplaced.next());
            name.copied().or(written(column)).map_or_else(|| format!("column {}", column + 1), str::to_owned)
        };
        let headings = (0..width).map(heading).collect();
        Ok(Self { delimiter, rows_above_data: index, headings })
    }

    /// The row with the most words of a header in it. `weight` says how surely a cell is a heading: 1 for a
    /// word that data may hold too, such as "actor", and 2 for one that it hardly does.
    pub fn of_list(sheet: &SheetText, weight: impl Fn(&str) -> usize) -> Option<Self> {
        let is_likely = |row: &OpeningRow| {
            let cells = || row.cells.iter().map(clean).filter(|cell| !cell.is_empty());
            let mut above = sheet.opening(row.delimiter).take(row.index);
            cells().any(|cell| weight(cell) >= 2)
                || (cells().next().is_some_and(|first| weight(first) > 0)
                    && !cells().any(has_digit)
                    && above.all(|title| filled(&title) < filled(&row.cells)))
        };
        let score = |row: &OpeningRow| row.cells.iter().map(clean).map(&weight).sum::<usize>();
        let likely = sheet.opening_rows().filter(is_likely);
        likely.min_by_key(|row| (Reverse(score(row)), row.index, Reverse(row.cells.len()))).map(Into::into)
    }

    /// For a list without a header. Its headings are empty.
    pub fn absent(path: &Path, sheet: &SheetText) -> Result<Self> {
        let splits = |delimiter: u8| sheet.opening(delimiter).filter(|row| row.len() > 1).collect::<Vec<_>>();
        // The comma of "Lovelace, Ada" has a space after it, and then no digit.
        let commas = splits(b',');
        let commas_part_cells = commas
            .iter()
            .flat_map(|row| row.iter().skip(1))
            .any(|cell| !cell.starts_with(' ') || has_digit(cell));
        let marks = sheet.delimiters.iter().filter(|&&mark| mark != b',' || commas_part_cells);
        let delimiter = marks.min_by_key(|&&mark| Reverse(splits(mark).len())).copied().unwrap_or(b'\t');
        let two_words = commas.iter().filter(|row| clean(&row[0]).contains(' ')).count();
        if sheet.delimiters.len() > 1
            && splits(delimiter).is_empty()
            && 2 * two_words > sheet.opening(b',').count()
        {
            let example = quoted(&commas[0].iter().collect::<Vec<_>>().join(","));
            let advice = "add a header such as \"name, role\", or put quotes round each name";
            return Err(Error::file(path, format!("{example} may be one name or two cells; {advice}")));
        }
        let columns = sheet.reader(delimiter).into_records().flatten().map(|row| filled(&row)).max();
        Ok(Self { delimiter, rows_above_data: 0, headings: vec![String::new(); columns.unwrap_or(1)] })
    }
}

fn has_digit(cell: &str) -> bool {
    cell.contains(|letter: char| letter.is_ascii_digit())
}

/// Tells data from a title or header. A row of data with a fault in it must count, or it would be passed over.
fn is_numbers(record: &StringRecord) -> bool {
    let readings = || record.iter().map(clean).filter(|cell| number::read(cell) != Reading::NotANumber);
    // pandas numbers a matrix's columns, and leaves the corner blank.
    let is_numbering = readings().zip(0..).all(|(cell, place)| cell.parse() == Ok(place));
    let is_header = clean(&record[0]).is_empty() && is_numbering;
    !is_header
        && (2 * readings().count() >= filled(record) || readings().any(|cell| cell.contains(['.', ','])))
}

/// Headings match whatever their case and punctuation, and a unit of seconds may follow.
pub(crate) fn is_heading(cell: &str, names: &str) -> bool {
    let key = |text: &str| {
        let key = name_key(text);
        let units = ["(s)", "[s]", "(sec)", "(seconds)"];
        let bare = units.iter().find_map(|unit| key.strip_suffix(unit)).unwrap_or(&key);
        bare.replace(['_', '-', '#', ':', '"', '*'], "")
    };
    cell.len() < 100 && names.split('|').map(key).any(|name| name == key(cell))
}

pub(crate) fn first_name(names: &str) -> &str {
    names.split('|').next().unwrap_or(names)
}
