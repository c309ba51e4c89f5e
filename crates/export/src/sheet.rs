//! Tables as CSV and JSON. Text stays text in a spreadsheet.

use std::io::{self, Write};

use castlist_project::{Cell, Sheet};
use castlist_tables::safe_cell;
use serde_json::Value;

use crate::text::Decimals;

/// A tenth of a millisecond, and a pixel of an 8K picture.
const DECIMALS: u32 = 4;

pub(crate) struct CsvWriter<'a> {
    writer: csv::Writer<&'a mut dyn Write>,
    cell: String,
}

impl<'a> CsvWriter<'a> {
    pub fn new(out: &'a mut dyn Write, columns: &[impl AsRef<str>]) -> io::Result<Self> {
        let mut writer = csv::Writer::from_writer(out);
        let headings = columns.iter().map(|name| safe_cell(name.as_ref()).into_owned());
        writer.write_record(headings).map_err(io_error)?;
        Ok(Self { writer, cell: String::new() })
    }

    pub fn row(&mut self, cells: &[Cell]) -> io::Result<()> {
        for cell in cells {
            self.cell.clear();
            match *cell {
                Cell::Empty => {}
                Cell::Text(ref text) => self.cell.push_str(&safe_cell(text)),
                Cell::Count(count) => self.cell.push_str(itoa::Buffer::new().format(count)),
                Cell::Fraction(value) => Decimals(value.into(), DECIMALS).push_to(&mut self.cell),
                Cell::Seconds(seconds) => Decimals(seconds, DECIMALS).push_to(&mut self.cell),
                Cell::Flag(flag) => self.cell.push_str(if flag { "true" } else { "false" }),
            }
            self.writer.write_field(&self.cell).map_err(io_error)?;
        }
        self.writer.write_record(None::<&[u8]>).map_err(io_error)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Keeps the kind, by which a closed pipe is told from a full disk.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => io::Error::other(format!("{other:?}")),
    }
}

pub fn write_sheet(sheet: &Sheet, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = CsvWriter::new(out, &sheet.columns)?;
    sheet.rows.iter().try_for_each(|row| writer.row(row))?;
    writer.finish()
}

/// A list with one object for each row.
pub fn sheet_json(sheet: &Sheet) -> Value {
    let value = |cell: &Cell| match *cell {
        Cell::Empty => Value::Null,
        Cell::Text(ref text) => text.as_str().into(),
        Cell::Count(count) => count.into(),
        Cell::Fraction(value) => Decimals(value.into(), DECIMALS).value().into(),
        Cell::Seconds(seconds) => Decimals(seconds, DECIMALS).value().into(),
        Cell::Flag(flag) => flag.into(),
    };
    let keys = || sheet.columns.iter().map(|key| key.to_string());
    sheet.rows.iter().map(|row| Value::Object(keys().zip(row.iter().map(value)).collect())).collect()
}

pub(crate) fn text(text: &str) -> Cell {
    if text.is_empty() { Cell::Empty } else { Cell::Text(text.into()) }
}

pub(crate) fn count(count: usize) -> Cell {
    Cell::Count(count as u64)
}
