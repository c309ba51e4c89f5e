//! What a scan found: frames, tracks, features and pictures.

use std::sync::Arc;

use castlist_vision::{Cue, CueVector, Eye, Face, Resume, Segment, Span, Still};
use rusqlite::{Connection, OptionalExtension, Row};

use crate::{Counter, blob, from_json, to_json};
use crate::{Error, Frames, Result, ScannedFilm, Track, TrackFace, TrackId};

fn bytes<'row>(row: &'row Row, column: usize) -> Result<&'row [u8]> {
    row.get_ref(column)?.as_blob().map_err(|error| Error::Damaged(error.to_string()))
}

/// The film's tracks as scanned, by first frame.
pub fn tracks(db: &Connection, film: &ScannedFilm) -> Result<Vec<Track>> {
    let mut query = db.prepare_cached(
        "SELECT id, first_frame, last_frame, start_time, end_time, sightings, faces, face_spans, body, depicted
         FROM tracks WHERE scan = ? AND first_frame < ?",
    )?;
    let read = |row: &Row| {
        let sightings: Arc<[_]> = blob::sightings(bytes(row, 5)?).collect();
        let (first, last) = (row.get(1)?, row.get(2)?);
        if sightings.is_empty() || first > last {
            return Err(Error::Damaged(format!("a track of {} is empty", film.name)));
        }
        Ok(Track {
            id: TrackId::piece(row.get(0)?, 0),
            film: film.id,
            first,
            last,
            start: row.get(3)?,
            end: row.get(4)?,
            sightings,
            face_spans: bytes(row, 7).map_or([[first, last]].into(), |spans| blob::spans(spans).collect()),
            body: blob::sightings(bytes(row, 8)?).collect(),
            depicted: row.get(9)?,
            faces: blob::faces(bytes(row, 6)?).collect(),
        })
    };
    let mut tracks: Vec<_> = query.query_and_then((film.scan, film.frames), read)?.collect::<Result<_>>()?;
    tracks.sort_by_key(|track| (track.first, track.id));
    Ok(tracks)
}

/// How many tracks the file has ever had, which needs no counting.
pub fn tracks_ever(db: &Connection) -> Result<i64> {
    Ok(db.query_row("SELECT coalesce(max(id), 0) FROM tracks", [], |row| row.get(0))?)
}

pub fn frames(db: &Connection, film: &ScannedFilm) -> Result<Frames> {
    let mut query = db.prepare_cached(
        "SELECT times, cuts FROM segments WHERE scan = ? AND first_frame < ? ORDER BY first_frame",
    )?;
    let mut rows = query.query((film.scan, film.frames))?;
    let mut frames = Frames { end: film.end, ..Frames::default() };
    while let Some(row) = rows.next()? {
        frames.times.extend(blob::times(bytes(row, 0)?));
        frames.cuts.extend(blob::frames(bytes(row, 1)?));
    }
    if frames.times.len() != film.frames as usize {
        return Err(Error::NotFound(format!("{} has been scanned again or forgotten meanwhile", film.name)));
    }
    Ok(frames)
}

/// The frames that begin a shot.
pub fn cuts(db: &Connection, scan: i64) -> Result<Vec<u32>> {
    let mut query = db.prepare_cached("SELECT cuts FROM segments WHERE scan = ? ORDER BY first_frame")?;
    let read = |row: &Row| Ok(Vec::from_iter(blob::frames(bytes(row, 0)?)));
    Ok(query.query_and_then([scan], read)?.collect::<Result<Vec<_>>>()?.concat())
}

/// The vectors of stored track `row`, face by face and eye by eye.
pub fn features(db: &Connection, row: i64) -> Result<Vec<f32>> {
    let mut query = db.prepare_cached("SELECT vectors FROM features WHERE track = ?")?;
    let mut rows = query.query([row])?;
    rows.next()?.map_or(Ok(Vec::new()), |row| Ok(blob::floats(bytes(row, 0)?).collect()))
}

pub fn observations(db: &Connection, row: i64) -> Result<Vec<CueVector>> {
    let mut query =
        db.prepare_cached("SELECT cue, frame, quality, vector FROM observations WHERE track = ?")?;
    let read = |row: &Row| {
        let number: u8 = row.get(0)?;
        let cue =
            [Cue::Clothes, Cue::Hair, Cue::Setup, Cue::Head].into_iter().find(|&cue| cue as u8 == number);
        let cue = cue.ok_or_else(|| Error::Damaged(format!("an observation is of cue {number}")))?;
        Ok(CueVector {
            cue,
            frame: row.get(1)?,
            quality: row.get(2)?,
            values: blob::floats(bytes(row, 3)?).collect(),
        })
    };
    query.query_and_then([row], read)?.collect()
}

pub fn thumbnail(db: &Connection, row: i64, slot: u32) -> Result<Option<Vec<u8>>> {
    let mut query = db.prepare_cached("SELECT jpeg FROM thumbnails WHERE track = ? AND slot = ?")?;
    Ok(query.query_row((row, slot), |row| row.get(0)).optional()?)
}

/// The still within `track` that is nearest to its best frame.
pub fn still(db: &Connection, scan: i64, track: &Track) -> Result<Option<Still>> {
    let mut query = db.prepare_cached(
        "SELECT frame, jpeg FROM stills WHERE scan = ? AND frame BETWEEN ? AND ? ORDER BY abs(frame - ?) LIMIT 1",
    )?;
    let read = |row: &Row| Ok(Still { frame: row.get(0)?, jpeg: row.get(1)? });
    Ok(query.query_row((scan, track.first, track.last, track.best_frame()), read).optional()?)
}

fn outline(face: &Face) -> TrackFace {
    let eyes = [Eye::Left, Eye::Right].map(|eye| face.views.iter().any(|view| view.0 == eye));
    TrackFace { frame: face.frame, rect: face.rect, quality: face.quality, eyes, slot: 0 }
}

pub fn append(db: &Connection, scan: i64, segment: &Segment) -> Result<()> {
    let missing = db
        .query_row(
            "SELECT missing FROM scans WHERE id = ? AND frames = ? AND NOT complete",
            (scan, segment.first_frame),
            |row| row.get::<_, String>(0),
        )
        .optional()?
        .ok_or_else(|| Error::Invalid("another command is scanning or has removed this film".into()))?;
    let mut missing: Vec<Span> = from_json(&missing)?;
    for span in &segment.missing {
        match missing.last_mut() {
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => missing.push(*span),
        }
    }
    let Resume { frame, time } = segment.resume();
    db.execute(
        "UPDATE scans SET frames = ?, end_time = ?, missing = ? WHERE id = ?",
        (frame, time, to_json(&missing)?, scan),
    )?;
    let timing =
        (scan, segment.first_frame, blob::from_times(&segment.times), blob::from_frames(&segment.cuts));
    db.execute("INSERT INTO segments VALUES (?, ?, ?, ?)", timing)?;

    let time_of = |frame: u32| {
        let index = frame.saturating_sub(segment.first_frame) as usize;
        segment.times.get(index).copied().unwrap_or(segment.end)
    };
    let mut add_track =
        db.prepare_cached("INSERT INTO tracks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
    let mut add_features = db.prepare_cached("INSERT INTO features VALUES (?, ?)")?;
    let mut add_observation = db.prepare_cached("INSERT INTO observations VALUES (?, ?, ?, ?, ?)")?;
    let mut add_thumbnail = db.prepare_cached("INSERT INTO thumbnails VALUES (?, ?, ?)")?;
    for track in &segment.tracks {
        let (sightings, faces) =
            (blob::from_sightings(&track.sightings), blob::from_faces(track.faces.iter().map(outline)));
        let (start, end) = (time_of(track.first), time_of(track.last + 1));
        let (spans, body) =
            (blob::from_frames(track.face_spans.as_flattened()), blob::from_sightings(&track.body));
        let row = add_track.insert((
            scan,
            track.first,
            track.last,
            start,
            end,
            sightings,
            faces,
            spans,
            body,
            track.depicted,
        ))?;
        for seen in &track.observations {
            add_observation.execute((
                row,
                seen.cue as u8,
                seen.frame,
                seen.quality,
                blob::from_floats(&seen.values),
            ))?;
        }
        let views = track.faces.iter().flat_map(|face| &face.views);
        add_features.execute((row, blob::from_floats(views.flat_map(|(_, vector)| vector))))?;
        for (face, slot) in track.faces.iter().zip(0..) {
            add_thumbnail.execute((row, slot, &face.thumbnail))?;
        }
    }
    let mut add_still = db.prepare_cached("REPLACE INTO stills VALUES (?, ?, ?)")?;
    for still in &segment.stills {
        add_still.execute((scan, still.frame, &still.jpeg))?;
    }
    Counter::Scans.advance(db)?;
    Ok(())
}

/// Stores `piece` of `whole`, which is in `row`, as a track of its own.
pub fn copy_piece(db: &Connection, scan: i64, row: i64, whole: &Track, piece: &Track) -> Result<()> {
    let (sightings, faces) =
        (blob::from_sightings(&piece.sightings), blob::from_faces(piece.faces.iter().copied()));
    let mut add_track =
        db.prepare_cached("INSERT INTO tracks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
    let mut body = piece.body.to_vec();
    body.retain(|seen| (piece.first..=piece.last).contains(&seen.frame));
    let (spans, body) = (blob::from_frames(piece.face_spans.as_flattened()), blob::from_sightings(&body));
    let copy = add_track.insert((
        scan,
        piece.first,
        piece.last,
        piece.start,
        piece.end,
        sightings,
        faces,
        spans,
        body,
        piece.depicted,
    ))?;
    let sql = "INSERT INTO observations SELECT ?, cue, frame, quality, vector FROM observations
               WHERE track = ? AND frame BETWEEN ? AND ?";
    db.execute(sql, (copy, row, piece.first, piece.last))?;
    let vectors = features(db, row)?;
    let own = piece.views(whole, &vectors).flat_map(|view| view.1);
    db.execute("INSERT INTO features VALUES (?, ?)", (copy, blob::from_floats(own)))?;
    for (face, slot) in piece.faces.iter().zip(0..) {
        let sql = "INSERT INTO thumbnails SELECT ?, ?, jpeg FROM thumbnails WHERE track = ? AND slot = ?";
        db.execute(sql, (copy, slot, row, face.slot))?;
    }
    Ok(())
}

pub fn delete_track(db: &Connection, row: i64) -> Result<()> {
    db.prepare_cached("DELETE FROM tracks WHERE id = ?")?.execute([row])?;
    Ok(())
}

pub fn delete_stills(db: &Connection, scan: i64, showing: &Track) -> Result<()> {
    let mut delete = db.prepare_cached("DELETE FROM stills WHERE scan = ? AND frame BETWEEN ? AND ?")?;
    delete.execute((scan, showing.first, showing.last))?;
    Ok(())
}
