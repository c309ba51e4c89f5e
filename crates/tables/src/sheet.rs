//! From a file's bytes to rows of cells.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use csv::StringRecord;

use crate::error::{Error, Result};
use crate::workbook;

pub const MAX_TABLE_BYTES: u64 = 2 << 30;
/// Room for a row of 200,000 features.
pub(crate) const MAX_ROW_BYTES: usize = 4 << 20;
/// In order of preference: a file with semicolons or tabs may well have commas in its cells.
const DELIMITERS: &[u8] = b"\t;,|";
/// How far down the header may be.
const MAX_TITLE_ROWS: usize = 50;
/// Appended as a last line, which only a quote that never closes can swallow.
pub(crate) const END: &str = "\u{1a}";
const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
/// That of .xls, and of an .xlsx with a password.
const COMPOUND_FILE_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0";

/// The text of a CSV file, or of one sheet of a workbook.
pub(crate) struct SheetText {
    pub name: String,
    /// With plain line ends, and [`END`] as its last line.
    pub text: String,
    /// Those that it may have.
    pub delimiters: &'static [u8],
}

/// One of a sheet's first rows that are not blank, as one delimiter would split it.
pub(crate) struct OpeningRow {
    pub delimiter: u8,
    pub index: usize,
    pub cells: StringRecord,
}

impl SheetText {
    /// At least one.
    pub fn all(path: &Path, bytes: &[u8]) -> Result<Vec<Self>> {
        if bytes.starts_with(COMPOUND_FILE_SIGNATURE) {
            return Err(Error::file(path, "this is an old .xls or has a password; save it as .xlsx or CSV"));
        }
        if !bytes.starts_with(ZIP_SIGNATURE) {
            return Ok(vec![Self::new(String::new(), &decode(path, bytes)?, DELIMITERS)]);
        }
        let sheets = workbook::sheets(path, bytes)?;
        if sheets.is_empty() {
            return Err(Error::file(path, "the file is empty"));
        }
        Ok(sheets.into_iter().map(|(name, text)| Self::new(name, &text, b"\t")).collect())
    }

    fn new(name: String, text: &str, delimiters: &'static [u8]) -> Self {
        let text = text.trim_end_matches(END);
        let text =
            if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() };
        Self { name, text: text + "\n" + END, delimiters }
    }

    pub fn reader(&self, delimiter: u8) -> csv::Reader<&[u8]> {
        reader(self.text.as_bytes(), delimiter)
    }

    /// The first rows that are not blank.
    pub fn opening(&self, delimiter: u8) -> impl Iterator<Item = StringRecord> {
        // A wrong delimiter can make one quoted cell of the whole file.
        let start = &self.text.as_bytes()[..self.text.len().min(4 * MAX_ROW_BYTES)];
        let records = reader(start, delimiter).into_records().flatten();
        records.filter(|record| !is_blank(record) && &record[0] != END).take(MAX_TITLE_ROWS)
    }

    pub fn opening_rows(&self) -> impl Iterator<Item = OpeningRow> {
        self.delimiters.iter().flat_map(move |&delimiter| {
            self.opening(delimiter).enumerate().map(move |(index, cells)| OpeningRow {
                delimiter,
                index,
                cells,
            })
        })
    }
}

fn reader(text: &[u8], delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text)
}

/// The file's bytes, or enough of them to show that a row is too long.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut file = File::open(path).map_err(Error::read(path))?;
    let mut bytes = Vec::new();
    // A pipe has no size to ask for.
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    while size.max(bytes.len() as u64) <= limit {
        let start = bytes.len();
        let read = file.by_ref().take(MAX_ROW_BYTES as u64 + 1).read_to_end(&mut bytes);
        if read.map_err(Error::read(path))? <= MAX_ROW_BYTES || !bytes[start..].iter().any(is_line_end) {
            break;
        }
    }
    if size.max(bytes.len() as u64) > limit {
        return Err(Error::file(path, format!("such a table may be at most {} MiB", limit >> 20)));
    }
    Ok(bytes)
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

pub(crate) fn row_too_long(path: &Path, line: u64) -> Error {
    Error::line(path, line, format!("a row may be at most {} MiB long", MAX_ROW_BYTES >> 20))
}

fn decode<'a>(path: &Path, bytes: &'a [u8]) -> Result<std::borrow::Cow<'a, str>> {
    let mut start = 0;
    while let Some(window) = bytes.get(start..=start + MAX_ROW_BYTES) {
        match window.iter().rposition(is_line_end) {
            Some(end) => start += end + 1,
            None => {
                return Err(row_too_long(path, bytes[..start].split(|&byte| byte == b'\n').count() as u64));
            }
        }
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed || text.contains('\0') {
        let line = text.lines().position(|line| line.contains(['\u{fffd}', '\0'])).unwrap_or(0) + 1;
        let problem = "this is not UTF-8 text; save the table as .xlsx or \"CSV UTF-8\"";
        return Err(Error::line(path, line as u64, problem));
    }
    Ok(text)
}

/// Excel's `sep=;` line, and the fence round a table that was copied from Markdown, are as good as blank.
pub(crate) fn is_blank(record: &StringRecord) -> bool {
    let is_mark = |cell: &str| cell.starts_with("```") || (cell.starts_with("sep=") && cell.len() <= 5);
    filled(record) == 0 || (filled(record) == 1 && is_mark(&record[0]))
}

/// The number of cells up to the last that holds anything.
pub(crate) fn filled(record: &StringRecord) -> usize {
    record.len() - record.iter().rev().take_while(|cell| clean(cell).is_empty()).count()
}

pub(crate) fn clean(cell: &str) -> &str {
    let trimmed = cell.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
    // The reader leaves the quotes of `a, "b"`, since a space comes first.
    let unquoted = trimmed.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    unquoted.filter(|_| cell.starts_with(' ')).unwrap_or(trimmed)
}
