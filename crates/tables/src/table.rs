//! CSV as spreadsheets save it: any usual delimiter and decimal mark, a title above the header, blank rows.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use csv::StringRecord;

use crate::error::{Error, Result, quoted};
use crate::names::{name_key, unguard};
use crate::number::{self, DecimalMark, Reading};
use crate::time::Time;

pub const MAX_TABLE_BYTES: u64 = 2 << 30;
/// In order of preference: a file with semicolons or tabs may well have commas in its cells.
const DELIMITERS: [u8; 4] = *b"\t;,|";
/// How far down the header may be.
const MAX_TITLE_ROWS: usize = 50;
/// Appended as a last line, which only a quote that never closes can swallow.
const END: &str = "\u{1a}";

/// A table in memory. Wherever a column is named, `"name|person"` accepts either heading.
#[derive(Debug)]
pub struct Table {
    path: PathBuf,
    delimiter: u8,
    headings: Vec<String>,
    cells: StringRecord,
    /// Each row's line in the file, and its cells.
    rows: Vec<(u64, Range<usize>)>,
    decimal_mark: OnceLock<Option<DecimalMark>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column(usize);

impl Table {
    /// Reads a file whose header is the first row that has all the `required` columns.
    pub fn read(path: &Path, required: &[&str]) -> Result<Self> {
        Self::parse(path, &read_bytes(path)?, required)
    }

    /// As [`Table::read`], for bytes that are already here. `path` is for messages.
    pub fn parse(path: &Path, bytes: &[u8], required: &[&str]) -> Result<Self> {
        let text = decode(path, bytes)?;
        let missing = |record: &StringRecord| -> Vec<&str> {
            required
                .iter()
                .copied()
                .filter(|name| !record.iter().any(|cell| is_heading(cell, name)))
                .collect()
        };
        let best = opening_rows(&text)
            .min_by_key(|(_, index, record)| (missing(record).len(), *index, usize::MAX - record.len()))
            .ok_or_else(|| Error::file(path, "the file is empty"))?;
        let (delimiter, index, header) = best;
        if let Some(name) = missing(&header).first() {
            let found = header.iter().collect::<Vec<_>>().join(", ");
            let needed = required.iter().map(|name| first_name(name)).collect::<Vec<_>>().join(", ");
            let (name, found) = (first_name(name), quoted(&found));
            return Err(Error::file(
                path,
                format!("no column {name:?} in {found}; the header needs {needed}"),
            ));
        }
        let headings = header.iter().map(|cell| clean(cell).to_owned()).collect();
        Self::load(path, &text, delimiter, index + 1, headings)
    }

    /// Reads a file of numbers that need not have a header, such as MOT boxes. Its first columns are
    /// called `names`. The rows above the first row of numbers are passed over; the last gives the headings
    /// of the other columns.
    pub fn read_numbers(path: &Path, names: &[&str]) -> Result<Self> {
        let text = decode(path, &read_bytes(path)?)?;
        let (delimiter, index, first) = opening_rows(&text)
            .filter(|(_, _, record)| is_numbers(record))
            .min_by_key(|(_, index, record)| (record.len() == 1, *index))
            .ok_or_else(|| Error::file(path, "there are no rows of numbers"))?;
        let above = index.checked_sub(1).and_then(|above| records(&text, delimiter).nth(above));
        let above =
            above.filter(|record| filled(record) + 1 >= filled(&first) && record.len() >= filled(&first));
        let heading = |column: usize| match (names.get(column), &above) {
            (Some(name), _) => name.to_string(),
            (None, Some(above)) => clean(above.get(column).unwrap_or_default()).to_owned(),
            (None, None) => format!("column {}", column + 1),
        };
        let headings = (0..filled(&first).max(names.len())).map(heading).collect();
        Self::load(path, &text, delimiter, index, headings)
    }

    /// Reads a list, such as of names, whose header may be absent: then its first columns are `names`.
    pub fn parse_list(path: &Path, bytes: &[u8], names: &[&str]) -> Result<Self> {
        let text = decode(path, bytes)?;
        let key = &names[..names.len().min(1)];
        let has_any = |row: &StringRecord, names: &[&str]| {
            row.iter().any(|cell| names.iter().any(|name| is_heading(cell, name)))
        };
        if opening_rows(&text).any(|(_, index, row)| has_any(&row, if index == 0 { names } else { key })) {
            return Self::parse(path, bytes, key);
        }
        // Without a header, a comma is as likely to be that of "Lovelace, Ada".
        let delimiter = if text.contains(';') && !text.contains('\t') { b';' } else { b'\t' };
        Self::load(path, &text, delimiter, 0, names.iter().map(|name| first_name(name).to_owned()).collect())
    }

    fn load(path: &Path, text: &str, delimiter: u8, skip: usize, headings: Vec<String>) -> Result<Self> {
        let (mut cells, mut rows) = (StringRecord::with_capacity(text.len(), 0), Vec::new());
        let mut reader = reader(text, delimiter);
        let (mut record, mut index, mut line) = (StringRecord::new(), 0, 1);
        let is_unnamed = |(column, cell): (usize, &str)| column >= headings.len() && !clean(cell).is_empty();
        loop {
            if !reader.read_record(&mut record).map_err(|error| Error::file(path, error))? {
                return Err(Error::line(path, line, "a quotation mark is never closed"));
            }
            if let Some(position) = record.position() {
                // The reader places a record before the empty lines that it skipped.
                let skipped = text[position.byte() as usize..].bytes().take_while(|&byte| byte == b'\n');
                line = position.line() + skipped.count() as u64;
            }
            if &record[0] == END && reader.position().byte() as usize == text.len() {
                break;
            }
            if is_blank(&record) {
                continue;
            }
            index += 1;
            // Files that were joined end to end repeat their header.
            if index <= skip || (skip > 0 && record.iter().map(clean).eq(&headings)) {
                continue;
            }
            if record.iter().enumerate().any(is_unnamed) {
                let (found, expected) = (filled(&record), headings.len());
                let hint = format!("put quotes round any cell that holds {:?}", char::from(delimiter));
                return Err(Error::line(path, line, format!("{found} cells in {expected} columns; {hint}")));
            }
            let start = cells.len();
            record.iter().for_each(|cell| cells.push_field(clean(cell)));
            rows.push((line, start..cells.len()));
        }
        Ok(Self { path: path.to_owned(), delimiter, headings, cells, rows, decimal_mark: OnceLock::new() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn headings(&self) -> &[String] {
        &self.headings
    }

    pub fn columns(&self) -> impl ExactSizeIterator<Item = Column> + use<> {
        (0..self.headings.len()).map(Column)
    }

    pub fn column(&self, name: &str) -> Result<Column> {
        self.optional_column(name)?
            .ok_or_else(|| Error::file(&self.path, format!("no column {:?}", first_name(name))))
    }

    /// Fails only if two columns have the name. Of `"a|b"`, `a` is preferred.
    pub fn optional_column(&self, name: &str) -> Result<Option<Column>> {
        for name in name.split('|') {
            let mut matches = self.columns().filter(|column| is_heading(&self.headings[column.0], name));
            match (matches.next(), matches.next()) {
                (Some(column), None) => return Ok(Some(column)),
                (Some(_), Some(_)) => {
                    return Err(Error::file(&self.path, format!("two columns are {name:?}")));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The rows below the header, without the blank ones.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        self.rows.iter().map(|(line, cells)| Row {
            table: self,
            line: *line,
            start: cells.start,
            end: cells.end,
        })
    }

    /// The mark that all of the table's telling numbers use.
    fn decimal_mark(&self) -> Option<DecimalMark> {
        *self.decimal_mark.get_or_init(|| {
            let mut marks = self.cells.iter().filter_map(|cell| match number::read(cell) {
                Reading::Certain(_, mark) => mark,
                _ => None,
            });
            let first = marks.next()?;
            marks.all(|mark| mark == first).then_some(first)
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    table: &'a Table,
    line: u64,
    start: usize,
    end: usize,
}

impl<'a> Row<'a> {
    /// The line of the file, from 1.
    pub fn line(self) -> u64 {
        self.line
    }

    /// The cell, trimmed; empty where the row is short.
    pub fn text(self, column: Column) -> &'a str {
        let index = self.start + column.0;
        if index < self.end { unguard(&self.table.cells[index]) } else { "" }
    }

    /// The column, if the table has it and this row fills it in.
    pub fn filled(self, column: Option<Column>) -> Option<Column> {
        column.filter(|&column| !self.text(column).is_empty())
    }

    /// A finite number. `50%` is 0.5.
    pub fn number(self, column: Column) -> Result<f64> {
        let text = self.text(column);
        let value = match number::read(text) {
            Reading::Certain(value, _) => value,
            Reading::NotANumber => f64::NAN,
            Reading::Either { point, comma } => match self.table.decimal_mark() {
                Some(DecimalMark::Point) => point,
                Some(DecimalMark::Comma) => comma,
                None if text.contains('.') => point,
                // Spreadsheets write semicolons where the comma is the decimal mark.
                None if self.table.delimiter == b';' => comma,
                None => return Err(self.ambiguous(column, point, comma)),
            },
        };
        if value.is_finite() { Ok(value) } else { Err(self.not_a(column, "a finite number")) }
    }

    /// A whole number from 0 that fits `T`.
    pub fn integer<T: TryFrom<u64>>(self, column: Column) -> Result<T> {
        let value = match number::read(self.text(column)) {
            Reading::Certain(value, _) => value,
            Reading::NotANumber => f64::NAN,
            Reading::Either { point, comma } if self.table.decimal_mark().is_none() => {
                match (point.fract() == 0.0, comma.fract() == 0.0) {
                    (true, false) if self.table.delimiter != b';' => point,
                    (false, true) if self.table.delimiter == b';' => comma,
                    _ => return Err(self.ambiguous(column, point, comma)),
                }
            }
            Reading::Either { .. } => self.number(column)?,
        };
        if value < 0.0 || value.fract() != 0.0 {
            return Err(self.not_a(column, "a whole number from 0"));
        }
        T::try_from(value as u64).ok().filter(|_| value < 9e15).ok_or_else(|| self.not_a(column, "in range"))
    }

    pub fn time(self, column: Column) -> Result<Time> {
        let text = self.text(column);
        if number::read(text) == Reading::NotANumber || text.ends_with('%') {
            return text.parse().map_err(|problem: String| self.error(problem));
        }
        match self.number(column)? {
            seconds if seconds >= 0.0 => Ok(Time::Seconds(seconds)),
            _ => Err(self.not_a(column, "a time from 0")),
        }
    }

    /// An error that names this row's file and line.
    pub fn error(self, problem: impl Display) -> Error {
        Error::line(&self.table.path, self.line, problem)
    }

    fn not_a(self, column: Column, expected: &str) -> Error {
        let heading = quoted(&self.table.headings[column.0]);
        match self.text(column) {
            "" => self.error(format!("{heading} is empty")),
            text => self.error(format!("{heading} is {}, which is not {expected}", quoted(text))),
        }
    }

    fn ambiguous(self, column: Column, point: f64, comma: f64) -> Error {
        let text = quoted(self.text(column));
        self.error(format!(
            "{text} may be {point} or {comma}; write it without grouping, with a decimal point"
        ))
    }
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(Error::read(path))?;
    let mut bytes = Vec::new();
    // A pipe has no size to ask for.
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    if size <= MAX_TABLE_BYTES {
        file.take(MAX_TABLE_BYTES + 1).read_to_end(&mut bytes).map_err(Error::read(path))?;
    }
    if size.max(bytes.len() as u64) > MAX_TABLE_BYTES {
        return Err(Error::file(path, format!("a table may be at most {} GiB", MAX_TABLE_BYTES >> 30)));
    }
    Ok(bytes)
}

/// The text with plain line ends, and [`END`] as its last line.
fn decode(path: &Path, bytes: &[u8]) -> Result<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed || text.contains('\0') {
        let line = text.lines().position(|line| line.contains(['\u{fffd}', '\0'])).unwrap_or(0) + 1;
        return Err(Error::line(
            path,
            line as u64,
            "this is not UTF-8 text; save the table as \"CSV UTF-8\"",
        ));
    }
    let text = text.trim_end_matches(END);
    let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() };
    Ok(text + "\n" + END)
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes())
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    reader(text, delimiter).into_records().flatten().filter(|record| !is_blank(record) && &record[0] != END)
}

/// The first rows that are not blank, with their index, as each delimiter would split them.
fn opening_rows(text: &str) -> impl Iterator<Item = (u8, usize, StringRecord)> {
    DELIMITERS.into_iter().flat_map(move |delimiter| {
        let rows = records(text, delimiter).take(MAX_TITLE_ROWS).enumerate();
        rows.map(move |(index, record)| (delimiter, index, record))
    })
}

/// The fence round a table that was copied from Markdown is as good as blank.
fn is_blank(record: &StringRecord) -> bool {
    filled(record) == 0 || (record.len() == 1 && record[0].starts_with("```"))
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

/// The number of cells up to the last that holds anything.
fn filled(record: &StringRecord) -> usize {
    record.len() - record.iter().rev().take_while(|cell| clean(cell).is_empty()).count()
}

fn clean(cell: &str) -> &str {
    let trimmed = cell.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
    // The reader leaves the quotes of `a, "b"`, since a space comes first.
    let unquoted = trimmed.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    unquoted.filter(|_| cell.starts_with(' ')).unwrap_or(trimmed)
}

/// Headings match whatever their case and punctuation, and a unit of seconds may follow.
fn is_heading(cell: &str, names: &str) -> bool {
    let key = |text: &str| {
        let key = name_key(text);
        let units = ["(s)", "[s]", "(sec)", "(seconds)"];
        let bare = units.iter().find_map(|unit| key.strip_suffix(unit)).unwrap_or(&key);
        bare.replace(['_', '-', '#', ':', '"', '*'], "")
    };
    cell.len() < 100 && names.split('|').map(key).any(|name| name == key(cell))
}

fn first_name(names: &str) -> &str {
    names.split('|').next().unwrap_or(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(bytes: impl AsRef<[u8]>) -> Result<Vec<(Time, String)>> {
        let table = Table::parse(Path::new("t.csv"), bytes.as_ref(), &["time", "name|person"])?;
        let (time, name) = (table.column("time")?, table.column("name|person")?);
        table.rows().map(|row| Ok((row.time(time)?, row.text(name).to_owned()))).collect()
    }

    #[test]
    fn every_way_of_saving_gives_the_same_rows() {
        let expected = [(Time::Seconds(1.5), "Zoë".to_owned()), (Time::Seconds(1234.0), "=Bo".to_owned())];
        let utf16 =
            "\u{feff}time\tname\r\n1.5\tZoë\r\n1234\t'=Bo\r\n".encode_utf16().flat_map(u16::to_le_bytes);
        assert_eq!(labels(utf16.collect::<Vec<u8>>()).unwrap(), expected);
        for text in [
            "time,name\n1.5,Zoë\n1234,'=Bo",
            "```csv\ntime,name\n１．５,Zoë\n1234,'=Bo\n```",
            "\u{feff}sep=;\r\nTime (s);PERSON;\r\n;;\r\n1,5;Zoë;\r\n1.234;=Bo;\r\n",
            "Cast, by time\r\rname , time\r Zoë , 0:01.5\r=Bo,\"1,234.0\"\r",
            "time, name\n\"1,5\", \"Zoë\"\ntime, name\n20:34,=Bo\n\u{1a}",
        ] {
            assert_eq!(labels(text).unwrap(), expected, "{text:?}");
        }
    }

    #[test]
    fn faults_name_their_line_and_cause() {
        for (bytes, message) in [
            (&b""[..], "t.csv: the file is empty"),
            (b"when,name\n1,Ada", "no column \"time\" in \"when, name\""),
            (b"time,name,Name\n1,Ada,Bo", "two columns are \"name\""),
            (b"time,name\r\n\r\n\r\nsoon,Ada", "line 4: \"soon\" is not a time"),
            (b"time,name\n1,5,Ada", "line 2: 3 cells in 2 columns"),
            (b"time,name\n\"1,234\",Ada", "line 2: \"1,234\" may be 1234 or 1.234"),
            (b"time,name\n1,\"Ada\n2,Bo\n", "line 2: a quotation mark is never closed"),
            (b"time,name\n1,Zo\xeb\n", "line 2: this is not UTF-8"),
            (b"time,name\nNaN,Ada\n", "not a finite number"),
        ] {
            let error = labels(bytes).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }

    #[test]
    fn whole_numbers_may_be_grouped_but_not_guessed() {
        let first = |text: &str| {
            let table = Table::parse(Path::new("t.csv"), text.as_bytes(), &["row"])?;
            table.rows().next().unwrap().integer::<u16>(table.column("row")?)
        };
        for text in ["row\n1234.0", "row,a\n\"1,234\",b", "row;a\n1.234;b"] {
            assert_eq!(first(text).unwrap(), 1234, "{text:?}");
        }
        for text in ["row\n1.5", "row\n-1", "row\n70000", "row;a\n1.000;b", "row\n1.234", "row\nnan"] {
            assert!(first(text).is_err(), "{text:?}");
        }
    }

    #[test]
    fn a_list_needs_no_header() {
        for text in ["Lovelace, Ada\nBo\n", "Note,Name\nlead,\"Lovelace, Ada\"\n,Bo"] {
            let table = Table::parse_list(Path::new("cast"), text.as_bytes(), &["name", "note"]).unwrap();
            let name = table.column("name").unwrap();
            assert_eq!(table.rows().map(|row| row.text(name)).collect::<Vec<_>>(), ["Lovelace, Ada", "Bo"]);
        }
        assert!(Table::parse_list(Path::new("cast"), b"note,role\nlead,Ada", &["name", "note"]).is_err());
    }
}
