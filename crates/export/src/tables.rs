//! The CSV formats.

use std::io::Write;

use castlist_project::{Cell, Person, Sheet};

use crate::attributes::{self, AttributeColumns};
use crate::error::{Error, Result};
use crate::format::Format;
use crate::pairs::{Pair, pairs};
use crate::selection::{FilmView, Part, Selection};
use crate::sheet::{CsvWriter, count, text};
use crate::timeline::Timeline;

/// Takes a row, and the person whose attributes belong after it.
type Emit<'a> = &'a mut dyn FnMut(&[Cell], Option<&Person>) -> Result<()>;
type Rows = fn(&FilmView, Emit) -> Result<()>;

/// A table's own columns, then the timecodes of its times, then the people's attributes.
struct Layout {
    columns: Vec<String>,
    rows: Rows,
    /// The columns that are given as timecode too.
    times: Vec<usize>,
    attributes: AttributeColumns,
}

impl Layout {
    fn new(selection: &Selection, format: Format) -> Result<Self> {
        let Selection { project, options, .. } = *selection;
        let (own, rows): (_, Rows) = match format {
            Format::Faces | Format::People => {
                ("video frame time track x y width height name confidence confirmed", boxes)
            }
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
        let mut columns: Vec<String> = own.split(' ').map(String::from).collect();
        if format == Format::People {
            columns.push("face".into());
        }
        if let Some(by) = &options.by {
            columns.insert(1, attributes::heading(attributes::named(project, by)?, &columns));
        }
        let is_time = |&at: &usize| ["time", "start", "end", "first", "last"].contains(&&*columns[at]);
        let times: Vec<usize> =
            (0..columns.len()).filter(|_| options.timecode && options.by.is_none()).filter(is_time).collect();
        for &at in &times {
            columns.push(format!("{}_timecode", columns[at]).replace("time_", ""));
        }
        let people = if own.ends_with("note") { project.people() } else { &[] };
        let attributes = AttributeColumns::append(people, &mut columns);
        let rows = if format == Format::People { people_boxes } else { rows };
        Ok(Self { columns, rows, times, attributes })
    }

    fn each_row(&self, selection: &Selection, take: &mut dyn FnMut(&[Cell]) -> Result<()>) -> Result<()> {
        for film in &selection.films {
            let mut timeline = None;
            (self.rows)(film, &mut |own, person| {
                if own.len() == self.columns.len() {
                    return take(own);
                }
                let mut row = own.to_vec();
                for &at in &self.times {
                    let timeline = match &mut timeline {
                        Some(timeline) => timeline,
                        empty => empty.insert(Timeline::new(film, 0)?),
                    };
                    row.push(match own[at] {
                        Cell::Seconds(time) => {
                            Cell::Text(timeline.timecode(timeline.frame_at(time)).to_string())
                        }
                        _ => Cell::Empty,
                    });
                }
                row.extend(self.attributes.cells(person));
                take(&row)
            })?;
        }
        Ok(())
    }

    fn sheet(&self, rows: Vec<Vec<Cell>>) -> Sheet {
        Sheet { columns: self.columns.iter().map(|name| (&*name.clone().leak()).into()).collect(), rows }
    }
}

pub(crate) fn write(selection: &Selection, format: Format, out: &mut dyn Write) -> Result<()> {
    let layout = Layout::new(selection, format)?;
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
    let (layout, mut rows) = (Layout::new(selection, format)?, Vec::new());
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
fn people_boxes(film: &FilmView, emit: Emit) -> Result<()> {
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
            emit(&row, None)
        })
    })
}

fn boxes(film: &FilmView, emit: Emit) -> Result<()> {
    people_boxes(film, &mut |row, person| emit(&row[..row.len() - 1], person))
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
        emit(&row, Some(person))
    })
}

fn screen_time(film: &FilmView, emit: Emit) -> Result<()> {
    film.parts.iter().try_for_each(|Part { person, seconds, spans, appearances }| {
        let row = [
            text(&film.scanned.name),
            text(&person.name),
            Cell::Seconds(*seconds),
            Cell::Fraction((seconds / film.scanned.end) as f32),
            count(appearances.len()),
            spans.first().map_or(Cell::Empty, |span| Cell::Seconds(span.start)),
            spans.last().map_or(Cell::Empty, |span| Cell::Seconds(span.end)),
            text(&person.identifier),
            text(&person.note),
        ];
        emit(&row, Some(person))
    })
}

fn by_attribute(film: &FilmView, emit: Emit) -> Result<()> {
    let (mut groups, unknown) =
        attributes::screen_time(film, film.options.by.as_deref().unwrap_or_default())?;
    let total = groups.iter().fold(unknown, |sum, group| sum + group.seconds);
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
        emit(&row, None)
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
        emit(&row, None)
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
            emit(&row, None)?;
        }
    }
    Ok(())
}
