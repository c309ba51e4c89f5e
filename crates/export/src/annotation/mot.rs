//! MOTChallenge results. Frames, ids and pixels count from 1.

use std::io::Write;

use castlist_project::Cell;

use super::boxes::{frame_size, placed};
use crate::attributes::AttributeColumns;
use crate::error::Result;
use crate::selection::FilmView;
use crate::sheet::{CsvWriter, count, text};
use crate::text::Decimals;

pub(crate) fn write(view: &FilmView, out: &mut dyn Write) -> Result<()> {
    let (film, mut line) = (&view.scanned.film, String::new());
    view.each_frame(1, |frame, present| {
        for named in present {
            let [left, top, width, height] = placed(film, named, frame, frame_size(film)).map(|side| side.0);
            line.clear();
            for value in
                [f64::from(frame + 1), (named.number + 1) as f64, left + 1.0, top + 1.0, width, height]
            {
                Decimals(value, 2).push_to(&mut line);
                line.push(',');
            }
            // This confidence is in the box, not the name, and a 0 would make readers drop the unnamed.
            writeln!(out, "{line}1,-1,-1,-1")?;
        }
        Ok(())
    })
}

/// The format has no column for names.
pub(crate) fn names(view: &FilmView, out: &mut dyn Write) -> Result<()> {
    let mut columns =
        ["id", "name", "confidence", "confirmed", "identifier", "note"].map(String::from).to_vec();
    let attributes = AttributeColumns::append(view.project, &mut columns);
    let mut writer = CsvWriter::new(out, &columns)?;
    for named in &view.tracks {
        let mut row = vec![
            count(named.number + 1),
            text(named.name()),
            Cell::Fraction(named.verdict.confidence),
            Cell::Flag(named.verdict.confirmed),
            named.person.map_or(Cell::Empty, |person| text(&person.identifier)),
            named.person.map_or(Cell::Empty, |person| text(&person.note)),
        ];
        row.extend(attributes.cells(named.person));
        writer.row(&row)?;
    }
    Ok(writer.finish()?)
}
