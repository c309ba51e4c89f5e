//! Excel workbooks. Each sheet becomes tab-separated text, so that one reader serves every kind of file.

use std::io::Cursor;
use std::path::Path;

use calamine::{DataRef, ExcelDateTime, ExcelDateTimeType, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use crate::error::{Error, Result};

/// A small workbook can unpack to any size.
const MAX_SHEET_BYTES: usize = 256 << 20;

/// The name and text of each visible sheet that holds anything. A line of the text is a row of the sheet.
pub(crate) fn sheets(path: &Path, bytes: &[u8]) -> Result<Vec<(String, String)>> {
    let unreadable = |cause: XlsxError| {
        Error::file(path, format!("this is not a whole .xlsx workbook ({cause}); save it as .xlsx or CSV"))
    };
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut sheets = Vec::new();
    for sheet in book.sheets_metadata().to_vec() {
        if sheet.visible != SheetVisible::Visible || sheet.typ != SheetType::WorkSheet {
            continue;
        }
        let mut cells = book.worksheet_cells_reader(&sheet.name).map_err(unreadable)?;
        let (mut text, mut row, mut column) = (String::new(), 0, 0);
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(unreadable)? {
            let format = cells.styles().get(style).and_then(|style| style.number_format.as_ref());
            let shown = shown(cell.get_value(), format.map_or("", |format| &format.format_code));
            if shown.is_empty() {
                continue;
            }
            let (cell_row, cell_column) = cell.get_position();
            let rows_down = cell_row.saturating_sub(row) as usize;
            let columns_across = cell_column.saturating_sub(if rows_down > 0 { 0 } else { column }) as usize;
            if text.len() + rows_down + columns_across + shown.len() > MAX_SHEET_BYTES {
                let limit = MAX_SHEET_BYTES >> 20;
                return Err(Error::file(
                    path,
                    format!("a sheet may hold at most {limit} MiB; save it as CSV"),
                ));
            }
            text.extend(
                std::iter::repeat_n('\n', rows_down).chain(std::iter::repeat_n('\t', columns_across)),
            );
            text += &format!("\"{}\"", shown.replace('"', "\"\""));
            (row, column) = (cell_row, cell_column);
        }
        if !text.is_empty() {
            sheets.push((sheet.name, text));
        }
    }
    Ok(sheets)
}

fn shown(value: &DataRef, format: &str) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => {
            // As text, 1.234 could be a grouped thousand.
            let text = number.to_string();
            if text.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 3) {
                text + "0"
            } else {
                text
            }
        }
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::DateTime(moment) => date_or_time(moment, format),
        DataRef::Error(error) => error.to_string(),
    }
}

/// As it was typed. Excel takes `1:02` for an hour and two minutes, but shows it without seconds.
fn date_or_time(moment: &ExcelDateTime, format: &str) -> String {
    if !moment.is_duration() && !(0.0..1.0).contains(&moment.as_f64()) {
        // LibreOffice counts back before 1900, which the library cannot. The calendar repeats every 400 years.
        let cycles = if moment.as_f64() < 0.0 { 5 } else { 0 };
        let later = moment.as_f64() + 146_097.0 * f64::from(cycles);
        let moment =
            if cycles > 0 { ExcelDateTime::new(later, ExcelDateTimeType::DateTime, false) } else { *moment };
        let (year, month, day, ..) = moment.to_ymd_hms_milli();
        return format!("{}-{month:02}-{day:02}", i32::from(year) - 400 * cycles);
    }
    let microseconds = (moment.as_f64() * 86_400e6).round() as i64;
    let (minutes, seconds) = (microseconds / 60_000_000, (microseconds % 60_000_000) as f64 / 1e6);
    let clock = format!("{}:{:02}", minutes / 60, minutes % 60);
    match seconds {
        0.0 if !format.contains(['s', 'S']) => clock,
        ..10.0 => format!("{clock}:0{seconds}"),
        _ => format!("{clock}:{seconds}"),
    }
}
