//! Tables as spreadsheets save them: CSV with any usual delimiter and decimal mark, or .xlsx.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use csv::StringRecord;

use crate::error::{Error, Result, quoted};
use crate::header::{Header, first_name, is_heading};
use crate::names::unguard;
use crate::number::{self, DecimalMark, Reading};
use crate::sheet::{
    END, MAX_ROW_BYTES, MAX_TABLE_BYTES, SheetText, clean, filled, is_blank, read_bytes, row_too_long,
};
use crate::time::Time;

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
        Self::parse(path, &read_bytes(path, MAX_TABLE_BYTES)?, required)
    }

    /// As [`Table::read`], for bytes that are already here. `path` is for messages.
    pub fn parse(path: &Path, bytes: &[u8], required: &[&str]) -> Result<Self> {
        Self::of_one(path, &SheetText::all(path, bytes)?, |sheet| Header::with(path, sheet, required))
    }

    /// Reads a file of numbers that need not have a header, such as MOT boxes. Its first columns are
    /// `names`, wherever a header has them. The rows above the first row of numbers are passed over; the last
    /// gives the headings.
    pub fn read_numbers(path: &Path, names: &[&str]) -> Result<Self> {
        let sheets = SheetText::all(path, &read_bytes(path, MAX_TABLE_BYTES)?)?;
        Ok(Self::of_one(path, &sheets, |sheet| Header::above_numbers(path, sheet, names))?.with_first(names))
    }

    /// Moves the columns of these headings to the front.
    fn with_first(self, names: &[&str]) -> Self {
        let mut order: Vec<usize> = (0..self.headings.len()).collect();
        order.sort_by_key(|&column| {
            names.iter().position(|name| *name == self.headings[column]).unwrap_or(names.len())
        });
        if order.is_sorted() {
            return self;
        }
        let (mut cells, mut rows) = (StringRecord::new(), Vec::new());
        for row in self.rows() {
            rows.push((row.line, cells.len()..cells.len() + order.len()));
            order.iter().for_each(|&column| cells.push_field(row.text(Column(column))));
        }
        let headings = order.iter().map(|&column| self.headings[column].clone()).collect();
        Self { headings, cells, rows, ..self }
    }

    /// Reads a list, such as of names, whose header is in the user's own words or absent: then every heading
    /// is empty. `weight` is 1 for a cell that may be a heading, 2 for one that surely is, and else 0.
    pub fn parse_list(path: &Path, bytes: &[u8], weight: impl Fn(&str) -> usize) -> Result<Self> {
        let sheets = SheetText::all(path, bytes)?;
        let header = |sheet: &SheetText| Header::of_list(sheet, &weight);
        if sheets.iter().all(|sheet| header(sheet).is_none()) {
            return Self::of_one(path, &sheets, |sheet| Header::absent(path, sheet));
        }
        Self::of_one(path, &sheets, |sheet| {
            header(sheet).ok_or_else(|| Error::file(path, "there is no header"))
        })
    }

    /// The one sheet that has a header. Of two, neither may be passed over in silence.
    fn of_one(
        path: &Path,
        sheets: &[SheetText],
        header: impl Fn(&SheetText) -> Result<Header>,
    ) -> Result<Self> {
        let mut fitting = sheets.iter().filter_map(|sheet| Some((sheet, header(sheet).ok()?)));
        match (fitting.next(), fitting.next()) {
            (Some((sheet, header)), None) => Self::load(path, sheet, header),
            (Some((one, _)), Some((other, _))) => {
                let both = format!("{} and {}", quoted(&one.name), quoted(&other.name));
                Err(Error::file(path, format!("the sheets {both} both hold such a table; hide all but one")))
            }
            (None, _) => Self::load(path, &sheets[0], header(&sheets[0])?),
        }
    }

    fn load(path: &Path, sheet: &SheetText, header: Header) -> Result<Self> {
        let (text, Header { delimiter, rows_above_data: skip, headings }) = (&sheet.text, header);
        let (mut cells, mut rows) = (StringRecord::with_capacity(text.len(), 0), Vec::new());
        let mut reader = sheet.reader(delimiter);
        let (mut record, mut index, mut line) = (StringRecord::new(), 0, 1);
        // In a workbook, a remark beside the table cannot be a cell that a delimiter has cut in two.
        let is_unnamed = |(column, cell): (usize, &str)| {
            column >= headings.len() && !clean(cell).is_empty() && sheet.delimiters.len() > 1
        };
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
            // Line ends within quotes do not end a row.
            if record.as_slice().len() + record.len() > MAX_ROW_BYTES
                && reader.position().byte() < text.len() as u64
            {
                return Err(row_too_long(path, line));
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
    fn a_list_has_any_header_or_none() {
        let list = |text: &str| {
            let weight =
                |cell: &str| ["actor", "name"].iter().position(|word| *word == cell).map_or(0, |at| at + 1);
            let table = Table::parse_list(Path::new("cast"), text.as_bytes(), weight)?;
            let cells =
                |row: Row| table.columns().map(|column| row.text(column)).collect::<Vec<_>>().join("/");
            Ok::<_, Error>((table.headings().join("/"), table.rows().map(cells).collect::<Vec<_>>()))
        };
        for (text, headings, rows) in [
            ("Lovelace, Ada\nBo\n", "", ["Lovelace, Ada", "Bo"]),
            ("\"Lovelace, Ada\",Q1\nBo\n", "/", ["Lovelace, Ada/Q1", "Bo/"]),
            ("Ada, Q1\nBo, Q2\n", "/", ["Ada/Q1", "Bo/Q2"]),
            ("Ada;actor\nBo;host", "/", ["Ada/actor", "Bo/host"]),
            ("Ada\nactor", "", ["Ada", "actor"]),
            ("Our film\nactor,age\nAda,36\nBo,40", "actor/age", ["Ada/36", "Bo/40"]),
            ("Film;1\nage;name\n36;Ada\n40;Bo", "age/name", ["36/Ada", "40/Bo"]),
        ] {
            assert_eq!(list(text).unwrap(), (headings.into(), rows.map(String::from).to_vec()), "{text:?}");
        }
        let error = list("Ada Lovelace, lead\nBo Diddley, guest").unwrap_err().to_string();
        assert!(error.contains("one name or two cells"), "{error}");
    }

    #[test]
    fn a_header_puts_columns_of_numbers_in_order() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for text in ["1,2,3,4", "Left,score,ID,frame\n3,4,2,1", "id,frame,x,score\n2,1,3,4"] {
            std::fs::write(&file, text).unwrap();
            let table = Table::read_numbers(file.path(), &["frame", "id", "left"]).unwrap();
            let row = table.rows().next().unwrap();
            assert_eq!(
                table.columns().map(|column| row.text(column)).collect::<String>(),
                "1234",
                "{text:?}"
            );
        }
    }

    #[test]
    fn a_row_has_a_limit_with_or_without_quotes() {
        for row in [",".repeat(MAX_ROW_BYTES + 1), format!("2,\"{}\"", "a\n".repeat(MAX_ROW_BYTES / 2))] {
            let error = labels(format!("time,name\n1,Ada\n{row}\n3,Bo")).unwrap_err().to_string();
            assert!(error.contains("line 3: a row may be at most 4 MiB"), "{error}");
        }
        assert_eq!(labels(format!("time,name\n1,{}", "a".repeat(MAX_ROW_BYTES - 3))).unwrap().len(), 1);
    }
}
