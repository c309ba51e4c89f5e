//! Films, their files and their scans.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use castlist_vision::{Film, Resume, Span};
use rusqlite::{Connection, OptionalExtension, Row};

use super::{Counter, blob, from_json, to_json};
use crate::{FilmId, Result, ScannedFilm};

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

/// Those of the film's file and of its right eye's.
pub(crate) fn fingerprints(db: &Connection, film: FilmId) -> Result<(String, Option<String>)> {
    let sql = "SELECT fingerprint, json_extract(recipe, '$.right') FROM films JOIN scans ON film = films.id
               WHERE film = ? ORDER BY scans.id";
    Ok(db.query_row(sql, [film.0], |row| row.try_into())?)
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

/// Marks the scan complete and lets it take the place of the film's earlier one.
pub(crate) fn finish(db: &Connection, scan: i64) -> Result<()> {
    db.execute("UPDATE scans SET complete = 1 WHERE id = ?", [scan])?;
    db.execute("DELETE FROM scans WHERE id != ?1 AND film = (SELECT film FROM scans WHERE id = ?1)", [scan])?;
    Counter::Scans.advance(db)?;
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
