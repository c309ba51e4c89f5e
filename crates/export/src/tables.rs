//! The four CSV formats.

use std::collections::BTreeMap;
use std::io::Write;

use castlist_project::{Appearance, Cell, Sheet};

use crate::selection::{FilmView, Part, Selection};
use crate::sheet::{CsvWriter, count, text};
use crate::{Error, Format, Result};

type Emit<'a> = &'a mut dyn FnMut(&[Cell]) -> Result<()>;
type Rows = fn(&FilmView, Emit) -> Result<()>;

fn layout(format: Format) -> Result<(Vec<&'static str>, Rows)> {
    let (columns, rows): (_, Rows) = match format {
        Format::Faces => ("video frame time track x y width height name confidence confirmed", faces),
        Format::Appearances => ("name start end video seconds identifier note", appearances),
        Format::ScreenTime => {
            ("video name seconds share appearances first last identifier note", screen_time)
        }
        Format::Together => ("video name other seconds scene_seconds", together),
        _ => return Err(Error::Invalid(format!("{format} is not a table"))),
    };
    Ok((columns.split(' ').collect(), rows))
}

pub(crate) fn write(selection: &Selection, format: Format, out: &mut dyn Write) -> Result<()> {
    let (columns, rows) = layout(format)?;
    let mut writer = CsvWriter::new(out, &columns)?;
    selection.films.iter().try_for_each(|film| rows(film, &mut |row| Ok(writer.row(row)?)))?;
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
    let ((columns, rows_of), mut rows) = (layout(format)?, Vec::new());
    for film in &selection.films {
        rows_of(film, &mut |row| {
            rows.push(row.to_vec());
            if rows.len() == size {
                take(Sheet { columns: columns.clone(), rows: std::mem::take(&mut rows) });
            }
            Ok(())
        })?;
    }
    take(Sheet { columns, rows });
    Ok(())
}

fn faces(film: &FilmView, emit: Emit) -> Result<()> {
    let frames = film.frames()?;
    film.each_frame(film.options.every, |frame, present| {
        present.iter().try_for_each(|named| {
            let rect = named.track.rect_at(frame).clipped();
            emit(&[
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
            ])
        })
    })
}

fn appearances(film: &FilmView, emit: Emit) -> Result<()> {
    film.appearances().into_iter().try_for_each(|(Part { person, .. }, appearance)| {
        emit(&[
            text(&person.name),
            Cell::Seconds(appearance.start),
            Cell::Seconds(appearance.end),
            text(&film.scanned.name),
            Cell::Seconds(appearance.seconds),
            text(&person.identifier),
            text(&person.note),
        ])
    })
}

fn screen_time(film: &FilmView, emit: Emit) -> Result<()> {
    film.parts.iter().try_for_each(|Part { person, seconds, spans, appearances }| {
        emit(&[
            text(&film.scanned.name),
            text(&person.name),
            Cell::Seconds(*seconds),
            Cell::Fraction((seconds / film.scanned.end) as f32),
            count(appearances.len()),
            spans.first().map_or(Cell::Empty, |span| Cell::Seconds(span.start)),
            spans.last().map_or(Cell::Empty, |span| Cell::Seconds(span.end)),
            text(&person.identifier),
            text(&person.note),
        ])
    })
}

fn together(film: &FilmView, emit: Emit) -> Result<()> {
    pairs(film).into_iter().try_for_each(|Pair { parts: [one, other], seconds, scene_seconds }| {
        emit(&[
            text(&film.scanned.name),
            text(&one.person.name),
            text(&other.person.name),
            Cell::Seconds(seconds),
            Cell::Seconds(scene_seconds),
        ])
    })
}

pub(crate) struct Pair<'a> {
    pub parts: [&'a Part<'a>; 2],
    /// In the same frame.
    pub seconds: f64,
    /// In overlapping appearances, which takes in the shot and reverse shot of a dialogue.
    pub scene_seconds: f64,
}

/// Everyone who shares a frame or a scene, longest first.
pub(crate) fn pairs<'a>(film: &'a FilmView) -> Vec<Pair<'a>> {
    let mut shared = BTreeMap::<_, [f64; 2]>::new();
    overlaps(film.parts.iter().map(|part| &part.spans), |key, seconds| {
        shared.entry(key).or_default()[0] += seconds
    });
    overlaps(film.parts.iter().map(|part| &part.appearances), |key, seconds| {
        shared.entry(key).or_default()[1] += seconds;
    });
    let mut pairs: Vec<_> = shared
        .into_iter()
        .map(|(key, [seconds, scene_seconds])| Pair {
            parts: key.map(|part| &film.parts[part]),
            seconds,
            scene_seconds,
        })
        .collect();
    pairs.sort_by(|a, b| b.seconds.total_cmp(&a.seconds).then(b.scene_seconds.total_cmp(&a.scene_seconds)));
    pairs
}

/// Visits each overlap between two of the lists, with their places in order.
fn overlaps<'a>(lists: impl Iterator<Item = &'a Vec<Appearance>>, mut visit: impl FnMut([usize; 2], f64)) {
    let mut all: Vec<_> =
        lists.enumerate().flat_map(|(place, list)| list.iter().map(move |one| (place, one))).collect();
    all.sort_by_key(|(_, span)| span.first);
    for (index, &(place, span)) in all.iter().enumerate() {
        for &(other, later) in all[index + 1..].iter().take_while(|(_, later)| later.first <= span.last) {
            visit([place.min(other), place.max(other)], span.end.min(later.end) - later.start);
        }
    }
}
