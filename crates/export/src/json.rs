//! Everything in one JSON document.

use std::io::Write;

use castlist_project::{Cell, Frames, Who};
use castlist_vision::{Sighting, rect_at};
use serde::Serialize;
use serde_json::{Value, json};

use crate::details::with_details;
use crate::error::Result;
use crate::format::Format;
use crate::selection::{FilmView, NamedTrack, Selection, key_frames};
use crate::sheet::sheet_json;
use crate::tables;
use crate::text::Decimals;

/// Rises when a field changes its meaning or goes.
const VERSION: u32 = 1;

/// Writes a JSON list an item at a time, so that a long one is never in memory.
pub(crate) struct List<'a> {
    out: &'a mut dyn Write,
    line: Vec<u8>,
    started: bool,
}

impl<'a> List<'a> {
    pub fn open(out: &'a mut dyn Write) -> Result<Self> {
        out.write_all(b"[")?;
        Ok(Self { out, line: Vec::new(), started: false })
    }

    pub fn push(&mut self, item: &impl Serialize) -> Result<()> {
        self.line.clear();
        self.line.extend_from_slice(if std::mem::replace(&mut self.started, true) { b",\n" } else { b"\n" });
        serde_json::to_writer(&mut self.line, item)?;
        Ok(self.out.write_all(&self.line)?)
    }

    pub fn close(self) -> Result<()> {
        Ok(self.out.write_all(b"\n]")?)
    }
}

#[derive(Serialize)]
struct FilmEntry {
    #[serde(flatten)]
    facts: Value,
    tracks: Vec<TrackEntry>,
}

#[derive(Serialize)]
struct TrackEntry {
    #[serde(flatten)]
    facts: Value,
    boxes: Vec<BoxEntry>,
    body: Vec<BoxEntry>,
}

#[derive(Serialize)]
struct BoxEntry {
    frame: u32,
    time: Decimals,
    x: Decimals,
    y: Decimals,
    width: Decimals,
    height: Decimals,
    eye: castlist_vision::Eye,
}

pub(crate) fn write(selection: &Selection, out: &mut dyn Write) -> Result<()> {
    let Selection { project, options, .. } = *selection;
    let screen_times = selection.screen_times();
    let people =
        project.people().iter().filter(|one| options.people.is_empty() || options.people.contains(&one.id));
    let people: Vec<_> = people.collect();
    let mut answers = project.answer_sheet(false)?;
    let cell = |row: &[Cell], column| {
        answers.columns.iter().position(|name| *name == column).map(|at| row[at].clone())
    };
    let is = |cell: &Option<Cell>, text: &str| matches!(cell, Some(Cell::Text(own)) if own == text);
    let kept = std::mem::take(&mut answers.rows).into_iter().filter(|row| {
        let (video, name) = (cell(row, "video"), cell(row, "name"));
        (options.film.is_none() || selection.films.iter().any(|film| is(&video, &film.scanned.name)))
            && (options.people.is_empty() || people.iter().any(|person| is(&name, &person.name)))
    });
    answers.rows = kept.collect();
    let people = people.iter().map(|person| {
        let seconds = screen_times.get(&person.id).copied().unwrap_or(0.0);
        with_details(json!({"name": person.name, "seconds": Decimals(seconds, 4)}), person)
    });

    write!(out, "{{\"format\":\"castlist\",\"version\":{VERSION},\n\"people\":{}", Value::from_iter(people))?;
    for format in [Format::ScreenTime, Format::Appearances, Format::Together] {
        write!(
            out,
            ",\n\"{}\":{}",
            format.id().replace('-', "_"),
            sheet_json(&tables::sheet(selection, format)?)
        )?;
    }
    write!(out, ",\n\"answers\":{},\n\"films\":", sheet_json(&answers))?;
    let mut films = List::open(out)?;
    selection.films.iter().try_for_each(|film| films.push(&film_entry(film)?))?;
    films.close()?;
    Ok(out.write_all(b"}\n")?)
}

fn film_entry(view: &FilmView) -> Result<FilmEntry> {
    let (scanned, film, frames) = (view.scanned, &view.scanned.film, view.frames()?);
    let cuts =
        frames.cuts.iter().map(|&frame| json!({"frame": frame, "time": Decimals(frames.time(frame), 4)}));
    let facts = json!({
        "video": scanned.name,
        "path": film.path.to_string_lossy(),
        "right_path": film.right_path.as_ref().map(|path| path.to_string_lossy()),
        "layout": film.layout.to_string(),
        "width": film.width,
        "height": film.height,
        "rate": [film.rate.num, film.rate.den],
        "timecode": film.timecode,
        "container_start": film.start,
        "frames": scanned.frames,
        "seconds": Decimals(scanned.end, 4),
        "complete": scanned.complete,
        "missing": scanned.missing,
        "notes": film.notes,
        "cuts": Value::from_iter(cuts),
    });
    Ok(FilmEntry { facts, tracks: view.tracks.iter().map(|named| track_entry(named, frames)).collect() })
}

fn track_entry(named: &NamedTrack, frames: &Frames) -> TrackEntry {
    let NamedTrack { number, track, verdict, person, .. } = *named;
    let facts = json!({
        "track": number,
        "name": person.map(|person| &person.name),
        "group": if let Who::Group(group) = verdict.who { Some(group + 1) } else { None },
        "ignored": verdict.who == Who::Ignored,
        "confidence": Decimals(verdict.confidence.into(), 4),
        "confirmed": verdict.confirmed,
        "quality": Decimals(track.quality().into(), 4),
        "first": track.first,
        "last": track.last,
        "start": Decimals(track.start, 4),
        "end": Decimals(track.end, 4),
        "face_spans": &track.face_spans[..],
        "depicted": track.depicted,
    });
    let boxes = |path: &[Sighting]| {
        let keys = named.spans.iter().filter(|_| !path.is_empty()).flat_map(|&span| key_frames(path, span));
        let entry = |frame| {
            let rect = rect_at(path, frame).clipped();
            let [x, y, width, height] =
                [rect.x, rect.y, rect.width, rect.height].map(|value| Decimals(value.into(), 4));
            BoxEntry {
                frame,
                time: Decimals(frames.time(frame), 4),
                x,
                y,
                width,
                height,
                eye: track.eye_at(frame),
            }
        };
        keys.map(entry).collect()
    };
    TrackEntry { facts, boxes: boxes(&track.sightings), body: boxes(&track.body) }
}
