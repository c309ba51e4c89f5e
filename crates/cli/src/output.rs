//! Printing. Results go to standard output, and remarks to standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use castlist_export::{sheet_json, write_sheet};
use castlist_project::{Cell, Sheet, Step, moment};
use console::{Alignment, measure_text_width, pad_str, style};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum SheetFormat {
    Text,
    Csv,
    Json,
}

#[derive(clap::Args)]
pub struct FormatArg {
    /// How to print the table
    #[arg(long, value_enum, default_value = "text")]
    pub format: SheetFormat,
}

/// Keeps a file's name from moving the cursor or breaking the line.
pub fn one_line(text: impl Display) -> String {
    text.to_string().replace(char::is_control, " ")
}

pub fn say(line: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{}", one_line(line))
}

pub fn remark(line: impl Display) {
    // With nowhere to complain to, the work still goes on.
    let _ = writeln!(io::stderr(), "castlist: {}", one_line(line));
}

pub fn say_done(step: Option<Step>) -> io::Result<()> {
    say(step.map_or("Nothing changed: the project already says so.".into(), |step| {
        format!("Done: {}.", step.description)
    }))
}

fn for_people(cell: &Cell) -> String {
    match *cell {
        Cell::Empty => String::new(),
        Cell::Text(ref text) => one_line(text),
        Cell::Count(count) => count.to_string(),
        Cell::Fraction(value) => format!("{value:.2}"),
        Cell::Seconds(seconds) => moment(seconds),
        Cell::Flag(flag) => if flag { "yes" } else { "no" }.into(),
    }
}

fn write_text(out: &mut impl Write, sheet: &Sheet) -> io::Result<()> {
    let mut lines = vec![String::new(); sheet.rows.len() + 1];
    for (column, heading) in sheet.columns.iter().enumerate() {
        let cells = || sheet.rows.iter().map(|row| &row[column]);
        let align = match cells().find(|cell| **cell != Cell::Empty) {
            None => continue,
            Some(Cell::Text(_) | Cell::Flag(_)) => Alignment::Left,
            Some(_) => Alignment::Right,
        };
        let heading = if *heading == "seconds" { "length".into() } else { heading.replace('_', " ") };
        let texts: Vec<_> = std::iter::once(heading).chain(cells().map(for_people)).collect();
        let width = texts.iter().map(|text| measure_text_width(text)).max().unwrap_or(0);
        for (line, text) in lines.iter_mut().zip(&texts) {
            *line += &format!("{}  ", pad_str(text, width, align, None));
        }
    }
    writeln!(out, "{}", style(lines[0].trim_end()).bold())?;
    lines[1..].iter().try_for_each(|line| writeln!(out, "{}", line.trim_end()))
}

impl SheetFormat {
    /// As text, empty columns are left out, and `if_empty` stands for a table without rows.
    pub fn print(self, sheet: &Sheet, if_empty: &str) -> io::Result<()> {
        let mut out = BufWriter::new(io::stdout().lock());
        match self {
            Self::Text if sheet.rows.is_empty() => writeln!(out, "{if_empty}")?,
            Self::Text => write_text(&mut out, sheet)?,
            Self::Csv => write_sheet(sheet, &mut out)?,
            Self::Json => writeln!(out, "{:#}", sheet_json(sheet))?,
        }
        out.flush()
    }
}
