//! Films and what their scans found.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use castlist_vision::{Eye, Face, Film, Resume, Segment, Span, Still};
use rusqlite::{Connection, OptionalExtension, Row};

use super::{Counter, blob, from_json, to_json};
use crate::{Error, FilmId, Frames, Result, ScannedFilm, Track, TrackFace, TrackId};

fn bytes<'row>(row: &'row Row, column: usize) -> Result<&'row [u8]> {
    row.get_ref(column)?.as_blob().map_err(|error| Error::Damaged(error.to_string()))
}

/// Where `path` is now, if it was moved together with a project that has gone from `then` to `now`.
fn follow(path: PathBuf, then: &Path, now: &Path) -> PathBuf {
    if then == now || path.exists() {
        return path;
    }
    let mut moved = then.ancestors().zip(now.ancestors());
    let found = moved.find_map(|(old, new)| Some(new.join(path.strip_prefix(old).ok()?)));
    found.filter(|moved| moved.exists()).unwrap_or(path)
}

/// Where the film's files are now, from a row with the columns of `films`.
fn paths(row: &Row, home: &Path) -> rusqlite::Result<(PathBuf, Option<PathBuf>)> {
    let then = blob::path(row.get("home")?);
    let locate = |stored| follow(blob::path(stored), &then, home);
    Ok((locate(row.get("path")?), row.get::<_, Option<_>>("right_path")?.map(locate)))
}

/// Gives each film the shortest end of its path that no other has.
fn name_films(films: &mut [ScannedFilm]) {
    let mut unnamed: Vec<usize> = (0..films.len()).collect();
    for depth in 1.. {
        let mut uses: HashMap<String, usize> = HashMap::new();
        for &index in &unnamed {
            let parts: Vec<_> = films[index].film.path.iter().collect();
            let tail: PathBuf = parts[parts.len().saturating_sub(depth)..].iter().collect();
            films[index].name = tail.display().to_string();
            *uses.entry(films[index].name.clone()).or_default() += 1;
        }
        unnamed.retain(|&index| {
            let film = &mut films[index];
            let (shared, whole) = (uses[&film.name] > 1, film.film.path.iter().count() <= depth);
            if shared && whole {
                let file = film.film.path.file_name().unwrap_or_default();
                film.name = format!("{} #{}", file.display(), film.id.0);
            }
            shared && !whole
        });
        if unnamed.is_empty() {
            break;
        }
    }
}

/// Every film with the scan that it shows, by id. `home` is the project's folder.
pub(crate) fn films(db: &Connection, home: &Path) -> Result<Vec<ScannedFilm>> {
    let mut query = db.prepare(
        "SELECT film, min(scans.id), probe, space, frames, end_time, missing, complete, path, right_path, home
         FROM scans JOIN films ON films.id = film GROUP BY film ORDER BY film",
    )?;
    let read = |row: &Row| {
        let (path, right_path) = paths(row, home)?;
        Ok(ScannedFilm {
            id: FilmId(row.get(0)?),
            scan: row.get(1)?,
            name: String::new(),
            film: Film { path, right_path, ..from_json(&row.get::<_, String>(2)?)? },
            space: row.get(3)?,
            frames: row.get(4)?,
            end: row.get(5)?,
            missing: from_json(&row.get::<_, String>(6)?)?,
            complete: row.get(7)?,
            timing: OnceLock::new(),
        })
    };
    let mut films: Vec<_> = query.query_and_then([], read)?.collect::<Result<_>>()?;
    name_films(&mut films);
    Ok(films)
}

/// The film's tracks as scanned, by first frame.
pub(crate) fn tracks(db: &Connection, film: &ScannedFilm) -> Result<Vec<Track>> {
    let mut query = db.prepare_cached(
        "SELECT id, first_frame, last_frame, start_time, end_time, sightings, faces FROM tracks WHERE scan = ?",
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
            faces: blob::faces(bytes(row, 6)?).collect(),
        })
    };
    let mut tracks: Vec<_> = query.query_and_then([film.scan], read)?.collect::<Result<_>>()?;
    tracks.sort_by_key(|track| (track.first, track.id));
    Ok(tracks)
}

pub(crate) fn frames(db: &Connection, film: &ScannedFilm) -> Result<Frames> {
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

/// Puts the vectors of stored track `row` into `vectors`, face by face and view by view.
pub(crate) fn features(db: &Connection, row: i64, vectors: &mut Vec<f32>) -> Result<()> {
    vectors.clear();
    let mut query = db.prepare_cached("SELECT vectors FROM features WHERE track = ?")?;
    if let Some(row) = query.query([row])?.next()? {
        vectors.extend(blob::floats(bytes(row, 0)?));
    }
    Ok(())
}

pub(crate) fn thumbnail(db: &Connection, row: i64, slot: u32) -> Result<Option<Vec<u8>>> {
    let mut query = db.prepare_cached("SELECT jpeg FROM thumbnails WHERE track = ? AND slot = ?")?;
    Ok(query.query_row((row, slot), |row| row.get(0)).optional()?)
}

/// The still within `track` that is nearest to its best frame.
pub(crate) fn still(db: &Connection, scan: i64, track: &Track) -> Result<Option<Still>> {
    let mut query = db.prepare_cached(
        "SELECT frame, jpeg FROM stills WHERE scan = ? AND frame BETWEEN ? AND ? ORDER BY abs(frame - ?) LIMIT 1",
    )?;
    let read = |row: &Row| Ok(Still { frame: row.get(0)?, jpeg: row.get(1)? });
    Ok(query.query_row((scan, track.first, track.last, track.best_frame()), read).optional()?)
}

/// A film as a scan needs to know it.
pub(crate) struct StoredFilm {
    pub id: FilmId,
    pub path: PathBuf,
    pub right_path: Option<PathBuf>,
    /// Oldest first.
    pub scans: Vec<StoredScan>,
}

pub(crate) struct StoredScan {
    pub id: i64,
    pub recipe: String,
    pub space: String,
    pub complete: bool,
    pub resume: Resume,
}

pub(crate) fn stored_by_fingerprint(
    db: &Connection,
    fingerprint: &str,
    home: &Path,
) -> Result<Option<StoredFilm>> {
    let id = db
        .query_row("SELECT id FROM films WHERE fingerprint = ?", [fingerprint], |row| row.get(0))
        .optional()?;
    id.map_or(Ok(None), |id| stored_by_id(db, FilmId(id), home))
}

pub(crate) fn stored_by_id(db: &Connection, id: FilmId, home: &Path) -> Result<Option<StoredFilm>> {
    let mut query = db.prepare_cached(
        "SELECT id, recipe, space, complete, frames, end_time FROM scans WHERE film = ? ORDER BY id",
    )?;
    let scans = query.query_map([id.0], |row| {
        let resume = Resume { frame: row.get(4)?, time: row.get(5)? };
        Ok(StoredScan {
            id: row.get(0)?,
            recipe: row.get(1)?,
            space: row.get(2)?,
            complete: row.get(3)?,
            resume,
        })
    })?;
    let scans = scans.collect::<Result<_, _>>()?;
    let paths =
        db.query_row("SELECT path, right_path, home FROM films WHERE id = ?", [id.0], |row| paths(row, home));
    Ok(paths.optional()?.map(|(path, right_path)| StoredFilm { id, path, right_path, scans }))
}

pub(crate) fn is_right_eye(db: &Connection, fingerprint: &str) -> Result<bool> {
    Ok(db
        .prepare_cached("SELECT 1 FROM scans WHERE json_extract(recipe, '$.right') = ?")?
        .exists([fingerprint])?)
}

/// A film besides `film` that was scanned from `path`.
pub(crate) fn other_film_at(db: &Connection, path: &Path, film: FilmId) -> Result<Option<FilmId>> {
    let sql = "SELECT film FROM films JOIN scans ON film = films.id WHERE path = ? AND film != ?";
    Ok(db.query_row(sql, (blob::from_path(path), film.0), |row| row.get(0)).optional()?.map(FilmId))
}

pub(crate) fn set_fingerprint(db: &Connection, film: FilmId, fingerprint: &str) -> Result<()> {
    db.execute("UPDATE films SET fingerprint = ? WHERE id = ?", (fingerprint, film.0))?;
    Ok(())
}

/// The scan's number of tracks, its seconds of film, and what could not be decoded.
pub(crate) fn summary(db: &Connection, scan: i64) -> Result<(usize, f64, Vec<Span>)> {
    let sql =
        "SELECT (SELECT count(*) FROM tracks WHERE scan = ?1), end_time, missing FROM scans WHERE id = ?1";
    db.query_row_and_then(sql, [scan], |row| {
        Ok((row.get::<_, u32>(0)? as usize, row.get(1)?, from_json(&row.get::<_, String>(2)?)?))
    })
}

/// Adds the film, or notes where it is now.
pub(crate) fn put_film(
    db: &Connection,
    fingerprint: &str,
    path: &Path,
    right: Option<&Path>,
    home: &Path,
) -> Result<FilmId> {
    let values = (fingerprint, blob::from_path(path), right.map(blob::from_path), blob::from_path(home));
    // An upsert would use up a film number each time.
    let update = "UPDATE films SET path = ?2, right_path = coalesce(?3, right_path), home = ?4
                  WHERE fingerprint = ?1 RETURNING id";
    let insert = "INSERT INTO films (fingerprint, path, right_path, home) VALUES (?, ?, ?, ?) RETURNING id";
    let id = match db.query_row(update, values, |row| row.get(0)).optional()? {
        Some(id) => id,
        None => db.query_row(insert, values, |row| row.get(0))?,
    };
    Counter::Scans.advance(db)?;
    Ok(FilmId(id))
}

/// Starts a scan, in place of any of the film's that was not finished.
pub(crate) fn begin(db: &Connection, id: FilmId, film: &Film, recipe: &str, space: &str) -> Result<i64> {
    db.execute("DELETE FROM scans WHERE film = ? AND NOT complete", [id.0])?;
    // Paths need not be Unicode, so they are not in the JSON.
    let probe = to_json(&Film { path: PathBuf::new(), right_path: None, ..film.clone() })?;
    let mut insert = db.prepare("INSERT INTO scans (film, probe, recipe, space) VALUES (?, ?, ?, ?)")?;
    Ok(insert.insert((id.0, probe, recipe, space))?)
}

fn outline(face: &Face) -> TrackFace {
    let eyes = [Eye::Left, Eye::Right].map(|eye| face.views.iter().any(|view| view.0 == eye));
    TrackFace { frame: face.frame, rect: face.rect, quality: face.quality, eyes, slot: 0 }
}

pub(crate) fn append(db: &Connection, scan: i64, segment: &Segment) -> Result<()> {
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
    let mut add_track = db.prepare_cached("INSERT INTO tracks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")?;
    let mut add_features = db.prepare_cached("INSERT INTO features VALUES (?, ?)")?;
    let mut add_thumbnail = db.prepare_cached("INSERT INTO thumbnails VALUES (?, ?, ?)")?;
    for track in &segment.tracks {
        let (sightings, faces) =
            (blob::from_sightings(&track.sightings), blob::from_faces(track.faces.iter().map(outline)));
        let (start, end) = (time_of(track.first), time_of(track.last + 1));
        let row = add_track.insert((scan, track.first, track.last, start, end, sightings, faces))?;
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

/// Marks the scan complete and lets it take the place of the film's earlier one.
pub(crate) fn finish(db: &Connection, scan: i64) -> Result<()> {
    db.execute("UPDATE scans SET complete = 1 WHERE id = ?", [scan])?;
    db.execute("DELETE FROM scans WHERE id != ?1 AND film = (SELECT film FROM scans WHERE id = ?1)", [scan])?;
    Counter::Scans.advance(db)?;
    Ok(())
}

/// Stores `piece` of `whole`, which is in `row`, as a track of its own.
pub(crate) fn copy_piece(db: &Connection, scan: i64, row: i64, whole: &Track, piece: &Track) -> Result<()> {
    let (sightings, faces) =
        (blob::from_sightings(&piece.sightings), blob::from_faces(piece.faces.iter().copied()));
    let mut add_track = db.prepare_cached("INSERT INTO tracks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")?;
    let copy = add_track.insert((scan, piece.first, piece.last, piece.start, piece.end, sightings, faces))?;
    let mut vectors = Vec::new();
    features(db, row, &mut vectors)?;
    let own = piece.views(whole, &vectors).flat_map(|view| view.values);
    db.execute("INSERT INTO features VALUES (?, ?)", (copy, blob::from_floats(own)))?;
    for (face, slot) in piece.faces.iter().zip(0..) {
        let sql = "INSERT INTO thumbnails SELECT ?, ?, jpeg FROM thumbnails WHERE track = ? AND slot = ?";
        db.execute(sql, (copy, slot, row, face.slot))?;
    }
    Ok(())
}

pub(crate) fn delete_track(db: &Connection, row: i64) -> Result<()> {
    db.prepare_cached("DELETE FROM tracks WHERE id = ?")?.execute([row])?;
    Ok(())
}

pub(crate) fn delete_stills(db: &Connection, scan: i64, showing: &Track) -> Result<()> {
    let mut delete = db.prepare_cached("DELETE FROM stills WHERE scan = ? AND frame BETWEEN ? AND ?")?;
    delete.execute((scan, showing.first, showing.last))?;
    Ok(())
}

pub(crate) fn delete_film(db: &Connection, film: FilmId) -> Result<()> {
    db.execute("DELETE FROM films WHERE id = ?", [film.0])?;
    Ok(())
}

/// Deletes the rescans that were interrupted, whose tracks no film shows yet.
pub(crate) fn drop_pending_rescans(db: &Connection) -> Result<()> {
    db.execute("DELETE FROM scans WHERE id NOT IN (SELECT min(id) FROM scans GROUP BY film)", [])?;
    Ok(())
}
