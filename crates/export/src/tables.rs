//! The CSV formats.

use std::io::Write;

use castlist_audit::Audit;
use castlist_project::{Cell, Person, Sheet, sheet_heading};

use crate::attributes::{self, AttributeColumns};
use crate::error::{Error, Result};
use crate::format::Format;
use crate::pairs::{Pair, pairs};
use crate::selection::{FilmView, Part, Selection};
use crate::sheet::{CsvWriter, count, text};
use crate::timeline::Timebase;

/// Takes a row, and the people whom it is about.
type Emit<'a> = &'a mut dyn FnMut(&[Cell], &[&Person]) -> Result<()>;
type RowWriter = fn(&FilmView, Emit) -> Result<()>;

/// A table's own columns, then the timecodes of its times, the audit's estimate, and the people's attributes.
struct TableLayout<'a> {
    columns: Vec<String>,
    rows: RowWriter,
    /// The columns that are given as timecode too.
    times: Vec<usize>,
    audit: Option<&'a Audit<'a>>,
    attributes: AttributeColumns<'a>,
}

impl<'a> TableLayout<'a> {
    fn new(selection: &'a Selection<'a>, format: Format) -> Result<Self> {
        const BOXES: &str = "video frame time track x y width height name confidence confirmed face";
        let (project, options) = (selection.project, selection.options);
        let (own, rows): (&str, RowWriter) = match format {
            Format::Faces => (BOXES.trim_end_matches(" face"), faces),
            Format::People => (BOXES, people),
            Format::Appearances => ("name start end video seconds identifier note", appearances),
            Format::ScreenTime if options.by.is_some() => {
                ("video seconds share people any_seconds unknown_seconds unknown_share", by_attribute)
            }
            Format::ScreenTime => {
                ("video name seconds share appearances first last identifier note", screen_time)
            }
            Format::Together => ("video name other seconds scene_seconds", together),
            Format::Shots => ("video shot start end scale names unnamed", shots),
            _ => return Err(Error::Invalid(format!("{format} is not a table"))),
        };
        let (mut columns, mut times) = (Vec::from_iter(own.split(' ').map(String::from)), Vec::new());
        for (at, name) in own.split(' ').enumerate().filter(|_| options.timecode) {
            if ["time", "start", "end", "first", "last"].contains(&name) {
                columns.push(if name == "time" { "timecode".into() } else { format!("{name}_timecode") });
                times.push(at);
            }
        }
        let audit = selection.audit.as_ref().filter(|_| format == Format::ScreenTime);
        if audit.is_some() {
            // For a group it is the time in which any of them is on screen that is estimated.
            let of = if options.by.is_some() { "any_" } else { "" };
            columns.extend(["estimate", "low", "high"].map(|name| format!("{of}{name}")));
            columns.push("audited_frames".into());
        }
        if let Some(by) = &options.by {
            columns.insert(1, sheet_heading(&columns, project.attribute_named(by)?));
        }
        let attributes = match own.ends_with("note") {
            true => AttributeColumns::append(project, &mut columns),
            false => AttributeColumns::default(),
        };
        Ok(Self { columns, rows, times, audit, attributes })
    }

    fn each_row(&self, selection: &Selection, take: &mut dyn FnMut(&[Cell]) -> Result<()>) -> Result<()> {
        for film in &selection.films {
            let mut timeline = None;
            (self.rows)(film, &mut |own, people| {
                if own.len() == self.columns.len() {
                    return take(own);
                }
                // Made at the first row, since it reads the film's frame times.
                if timeline.is_none() && !self.times.is_empty() {
                    timeline = Some(Timebase::new(film, 0)?);
                }
                let mut row = own.to_vec();
                row.extend(self.times.iter().map(|&at| match (&own[at], &timeline) {
                    (Cell::Seconds(time), Some(timeline)) => {
                        Cell::Text(timeline.timecode(timeline.frame_at(*time)).to_string())
                    }
                    _ => Cell::Empty,
                }));
                if let Some(audit) = self.audit {
                    let estimate = audit
                        .estimate(film.scanned.id, &Vec::from_iter(people.iter().map(|person| person.id)));
                    row.extend(estimate.map_or([const { Cell::Empty }; 3], |it| {
                        [it.seconds, it.low, it.high].map(Cell::Seconds)
                    }));
                    row.push(Cell::Count(estimate.map_or(0, |it| it.frames.into())));
                }
                row.extend(self.attributes.cells(people.first().copied()));
                take(&row)
            })?;
        }
        Ok(())
    }

    fn sheet(&self, rows: Vec<Vec<Cell>>) -> Sheet {
        Sheet { columns: self.columns.clone(), rows }
    }
}

pub(crate) fn write(selection: &Selection, format: Format, out: &mut dyn Write) -> Result<()> {
    let layout = TableLayout::new(selection, format)?;
    let mut writer = CsvWriter::new(out, &layout.columns)?;
    layout.each_row(selection, &mut |row| Ok(writer.row(row)?))?;
    Ok(writer.finish()?)
}

pub(crate) fn sheet(selection: &Selection, format: Format) -> Result<Sheet> {
    let mut whole = Sheet { columns: Vec::new(), rows: Vec::new() };
    in_parts(selection, format, usize::MAX, &mut |part| whole = part)?;
    Ok(whole)
}

/// The last part may have no rows.
pub(crate) fn in_parts(
    selection: &Selection,
    format: Format,
    size: usize,
    take: &mut dyn FnMut(Sheet),
) -> Result<()> {
    let (layout, mut rows) = (TableLayout::new(selection, format)?, Vec::new());
    layout.each_row(selection, &mut |row| {
        rows.push(row.to_vec());
        if rows.len() == size {
            take(layout.sheet(std::mem::take(&mut rows)));
        }
        Ok(())
    })?;
    take(layout.sheet(rows));
    Ok(())
}

/// A row for each track in each frame. The last cell tells whether the face is seen.
fn people(film: &FilmView, emit: Emit) -> Result<()> {
    let frames = film.frames()?;
    film.each_frame(film.options.every, |frame, present| {
        present.iter().try_for_each(|named| {
            let rect = named.rect_at(frame);
            let row = [
                text(&film.scanned.name),
                Cell::Count(frame.into()),
                Cell::Seconds(frames.time(frame)),
                count(named.number),
                Cell::Fraction(rect.x),
                Cell::Fraction(rect.y),
                Cell::Fraction(rect.width),
                Cell::Fraction(rect.height),
                text(named.name()),
                Cell::Fraction(named.verdict.confidence),
                Cell::Flag(named.verdict.confirmed),
                Cell::Flag(named.track.shows_face(frame)),
            ];
            emit(&row, &[])
        })
    })
}

fn faces(film: &FilmView, emit: Emit) -> Result<()> {
    people(film, &mut |row, about| emit(&row[..row.len() - 1], about))
}

fn appearances(film: &FilmView, emit: Emit) -> Result<()> {
    film.appearances().into_iter().try_for_each(|(&Part { person, .. }, appearance)| {
        let row = [
            text(&person.name),
            Cell::Seconds(appearance.start),
            Cell::Seconds(appearance.end),
            text(&film.scanned.name),
            Cell::Seconds(appearance.seconds),
            text(&person.identifier),
            text(&person.note),
        ];
        emit(&row, &[person])
    })
}

fn screen_time(film: &FilmView, emit: Emit) -> Result<()> {
    film.parts.iter().try_for_each(|&Part { person, seconds, ref spans, ref appearances }| {
        let row = [
            text(&film.scanned.name),
            text(&person.name),
            Cell::Seconds(seconds),
            Cell::Fraction((seconds / film.scanned.end) as f32),
            count(appearances.len()),
            spans.first().map_or(Cell::Empty, |span| Cell::Seconds(span.start)),
            spans.last().map_or(Cell::Empty, |span| Cell::Seconds(span.end)),
            text(&person.identifier),
            text(&person.note),
        ];
        emit(&row, &[person])
    })
}

fn by_attribute(film: &FilmView, emit: Emit) -> Result<()> {
    let name = film.project.attribute_named(film.options.by.as_deref().unwrap_or_default())?;
    let (mut groups, unknown) = attributes::screen_time(film, name)?;
    let total = groups.iter().fold(unknown, |sum, group| sum + group.seconds).max(f64::MIN_POSITIVE);
    // A film in which nobody has a value still shows how much is unknown.
    if groups.is_empty() && unknown > 0.0 {
        groups.push(attributes::Group::default());
    }
    groups.iter().try_for_each(|group| {
        let row = [
            text(&film.scanned.name),
            text(group.value),
            Cell::Seconds(group.seconds),
            Cell::Fraction((group.seconds / total) as f32),
            count(group.people),
            Cell::Seconds(group.any_seconds),
            Cell::Seconds(unknown),
            Cell::Fraction((unknown / total) as f32),
        ];
        emit(&row, &attributes::members(film.project, name, group.value))
    })
}

fn together(film: &FilmView, emit: Emit) -> Result<()> {
    pairs(film).into_iter().try_for_each(|Pair { parts: [one, other], seconds, scene_seconds }| {
        let row = [
            text(&film.scanned.name),
            text(&one.person.name),
            text(&other.person.name),
            Cell::Seconds(seconds),
            Cell::Seconds(scene_seconds),
        ];
        emit(&row, &[])
    })
}

fn shots(film: &FilmView, emit: Emit) -> Result<()> {
    let chosen = &film.options.people;
    for shot in film.shots.iter().flatten() {
        if chosen.is_empty() || chosen.iter().any(|person| shot.people.contains(person)) {
            let names = shot.people.iter().map(|&id| Ok(film.project.person(id)?.name.as_str()));
            let row = [
                text(&film.scanned.name),
                Cell::Count(shot.number.into()),
                Cell::Seconds(shot.start),
                Cell::Seconds(shot.end),
                shot.scale.map_or(Cell::Empty, |scale| Cell::Text(scale.to_string())),
                text(&names.collect::<Result<Vec<_>>>()?.join("; ")),
                count(shot.unnamed),
            ];
            emit(&row, &[])?;
        }
    }
    Ok(())
}
