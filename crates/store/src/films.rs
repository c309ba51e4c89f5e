//! Films, their files and their scans.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use castlist_vision::{Film, Resume, Settings, Span};
use rusqlite::{Connection, OptionalExtension, Row};
use serde::{Deserialize, Serialize};

use crate::files::{FilmFile, Stamp};
use crate::{Counter, blob, from_json, to_json};
use crate::{Error, FilmId, Result, ScannedFilm};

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
pub fn films(db: &Connection, home: &Path) -> Result<Vec<ScannedFilm>> {
    scanned(db, "reserve_of IS NULL", home)
}

/// The film, or reserve, with the scan that it shows.
pub fn film(db: &Connection, id: FilmId, home: &Path) -> Result<ScannedFilm> {
    let gone = || Error::NotFound(format!("film {} has been forgotten meanwhile", id.0));
    scanned(db, &format!("film = {}", id.0), home)?.pop().ok_or_else(gone)
}

fn scanned(db: &Connection, condition: &str, home: &Path) -> Result<Vec<ScannedFilm>> {
    let mut query = db.prepare(&format!(
        "SELECT film, min(scans.id), probe, space, frames, end_time, missing, complete, path, right_path, home
         FROM scans JOIN films ON films.id = film WHERE {condition} GROUP BY film ORDER BY film"
    ))?;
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

/// A row of `films`, as a scan needs to know it.
pub struct StoredFilm {
    pub id: FilmId,
    pub file: FilmFile,
    pub right_path: Option<PathBuf>,
    /// Set if the row is no film, but holds another file of that one.
    pub reserve_of: Option<FilmId>,
    /// Whether the reserve holds a former file of the film, and not one that is being scanned.
    pub is_former: bool,
    /// Oldest first.
    pub scans: Vec<StoredScan>,
}

impl StoredFilm {
    pub fn right_fingerprint(&self) -> Option<&String> {
        self.scans.first()?.record.right.as_ref()
    }
}

pub struct StoredScan {
    pub id: i64,
    pub record: ScanRecord,
    pub space: String,
    pub complete: bool,
    pub resume: Resume,
}

/// What a scan was made of, and how.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ScanRecord {
    /// The fingerprints of the video, of the right eye's file and of the table of boxes.
    pub video: String,
    pub right: Option<String>,
    pub boxes: Option<String>,
    /// The model that found the people, if any did.
    pub people: Option<String>,
    #[serde(flatten)]
    pub settings: Settings,
}

impl StoredScan {
    /// Whether it is, or is the start of, the scan that is `wanted`. One with people will do for faces.
    pub fn serves(&self, wanted: &ScanRecord, space: &str) -> bool {
        let (own, search) = (&self.record, |of: &Settings| (of.stereo, of.samples_per_second, of.min_face));
        self.space == space
            && (&own.video, &own.right, &own.boxes) == (&wanted.video, &wanted.right, &wanted.boxes)
            && search(&own.settings) == search(&wanted.settings)
            && (own.people == wanted.people || self.complete && wanted.people.is_none())
    }
}

pub fn stored(db: &Connection, id: FilmId, home: &Path) -> Result<StoredFilm> {
    let mut query = db.prepare_cached(
        "SELECT id, recipe, space, complete, frames, end_time FROM scans WHERE film = ? ORDER BY id",
    )?;
    let scans = query.query_and_then([id.0], |row| {
        Ok(StoredScan {
            id: row.get(0)?,
            record: from_json(&row.get::<_, String>(1)?)?,
            space: row.get(2)?,
            complete: row.get(3)?,
            resume: Resume { frame: row.get(4)?, time: row.get(5)? },
        })
    })?;
    let scans = scans.collect::<Result<_>>()?;
    let mut query = db.prepare_cached("SELECT * FROM films WHERE id = ?")?;
    let mut rows = query.query([id.0])?;
    let row = rows.next()?.ok_or_else(|| Error::NotFound(format!("there is no film {}", id.0)))?;
    let (path, right_path) = paths(row, home)?;
    let stamp = row.get::<_, Option<String>>("stamp")?.as_deref().map(from_json).transpose()?;
    Ok(StoredFilm {
        id,
        file: FilmFile { path, fingerprint: row.get("fingerprint")?, stamp, digest: row.get("digest")? },
        right_path,
        reserve_of: row.get::<_, Option<_>>("reserve_of")?.map(FilmId),
        is_former: row.get::<_, Option<i64>>("edit")?.is_some(),
        scans,
    })
}

/// The rows whose files have this fingerprint, films before reserves.
pub fn with_fingerprint(db: &Connection, fingerprint: &str, home: &Path) -> Result<Vec<StoredFilm>> {
    let mut query = db.prepare_cached(
        "SELECT films.id FROM films LEFT JOIN edits ON edits.id = edit
         WHERE fingerprint = ? AND undone IS NOT TRUE ORDER BY reserve_of, edit",
    )?;
    query.query_and_then([fingerprint], |row| stored(db, FilmId(row.get(0)?), home))?.collect()
}

/// The row of `file`, or of a file that it is a copy of.
pub fn holding(db: &Connection, file: &mut FilmFile, home: &Path) -> Result<Option<StoredFilm>> {
    let mut alike = with_fingerprint(db, &file.fingerprint, home)?;
    // An untouched file is known without reading it.
    alike.sort_by_key(|film| (film.reserve_of.is_some(), film.file.path != file.path));
    alike
        .into_iter()
        .find_map(|film| file.is(&film.file).map(|is| is.then_some(film)).transpose())
        .transpose()
}

pub fn is_right_eye(db: &Connection, fingerprint: &str) -> Result<bool> {
    Ok(db
        .prepare_cached("SELECT 1 FROM scans WHERE json_extract(recipe, '$.right') = ?")?
        .exists([fingerprint])?)
}

/// Whether any fact, in force or in the history, speaks of the film.
pub fn has_answers(db: &Connection, film: FilmId) -> Result<bool> {
    Ok(db
        .prepare("SELECT 1 FROM facts, json_tree(body) WHERE key = 'film' AND value = ?")?
        .exists([film.0])?)
}

/// The scan's number of tracks, its seconds of film, and what could not be decoded.
pub fn summary(db: &Connection, scan: i64) -> Result<(usize, f64, Vec<Span>)> {
    let sql =
        "SELECT (SELECT count(*) FROM tracks WHERE scan = ?1), end_time, missing FROM scans WHERE id = ?1";
    db.query_row_and_then(sql, [scan], |row| {
        Ok((row.get::<_, u32>(0)? as usize, row.get(1)?, from_json(&row.get::<_, String>(2)?)?))
    })
}

/// Adds a film, which shows once it has a scan.
pub fn put_film(
    db: &Connection,
    fingerprint: &str,
    path: &Path,
    right: Option<&Path>,
    home: &Path,
) -> Result<FilmId> {
    let values = (fingerprint, blob::from_path(path), right.map(blob::from_path), blob::from_path(home));
    let insert = "INSERT INTO films (fingerprint, path, right_path, home) VALUES (?, ?, ?, ?) RETURNING id";
    Ok(FilmId(db.query_row(insert, values, |row| row.get(0))?))
}

/// Adds a row for the file, unless another command just has: a film, or a reserve of the one that it `replaces`.
pub fn add(db: &Connection, file: &mut FilmFile, replaces: Option<FilmId>, home: &Path) -> Result<FilmId> {
    if let Some(film) = holding(db, file, home)?.filter(|film| film.reserve_of.is_none()) {
        return Ok(film.id);
    }
    let id = put_film(db, &file.fingerprint, &file.path, None, home)?;
    set_reserve(db, id, replaces, None).map(|()| id)
}

/// Notes where the film's files are now, and what has been learned of them.
pub fn set_file(
    db: &Connection,
    id: FilmId,
    file: &FilmFile,
    right: Option<&Path>,
    home: &Path,
) -> Result<()> {
    let sql = "UPDATE films SET path = ?, right_path = coalesce(?, right_path), home = ?,
               digest = coalesce(?, digest) WHERE id = ?";
    let (path, right, home) =
        (blob::from_path(&file.path), right.map(blob::from_path), blob::from_path(home));
    db.execute(sql, (path, right, home, &file.digest, id.0))?;
    file.stamp.map(|stamp| set_stamp(db, id, &file.fingerprint, stamp)).transpose()?;
    Counter::Scans.advance(db).map(drop)
}

pub fn set_stamp(db: &Connection, id: FilmId, fingerprint: &str, stamp: Stamp) -> Result<()> {
    db.execute(
        "UPDATE films SET stamp = ? WHERE id = ? AND fingerprint = ?",
        (to_json(&stamp)?, id.0, fingerprint),
    )?;
    Ok(())
}

/// Makes row `id` a reserve of `film`, in place of any whose scan was given up, or with `None` a film.
pub fn set_reserve(db: &Connection, id: FilmId, film: Option<FilmId>, edit: Option<i64>) -> Result<()> {
    let film = film.map(|film| film.0);
    db.execute("DELETE FROM films WHERE reserve_of = ? AND edit IS NULL AND id != ?", (film, id.0))?;
    db.execute("UPDATE films SET reserve_of = ?, edit = ? WHERE id = ?", (film, edit, id.0))?;
    Ok(())
}

/// If `edit` gave a film another file, lets that file and its scan change places with the reserve's.
pub fn exchange(db: &Connection, edit: i64) -> Result<()> {
    let sql = "SELECT id, reserve_of FROM films WHERE edit = ?";
    let Some(pair): Option<(u32, u32)> = db.query_row(sql, [edit], |row| row.try_into()).optional()? else {
        return Ok(());
    };
    db.execute(
        "UPDATE films SET (fingerprint, path, right_path, home, digest, stamp) =
             (other.fingerprint, other.path, other.right_path, other.home, other.digest, other.stamp)
         FROM films AS other WHERE films.id IN (?1, ?2) AND other.id = ?1 + ?2 - films.id",
        pair,
    )?;
    db.execute("UPDATE scans SET film = ?1 + ?2 - film WHERE film IN (?1, ?2)", pair)?;
    Counter::Scans.advance(db).map(drop)
}

/// Starts a scan, in place of any of the film's that was not finished.
pub fn begin(db: &Connection, id: FilmId, film: &Film, recipe: &str, space: &str) -> Result<i64> {
    db.execute("DELETE FROM scans WHERE film = ? AND NOT complete", [id.0])?;
    // Paths need not be Unicode, so they are not in the JSON.
    let probe = to_json(&Film { path: PathBuf::new(), right_path: None, ..film.clone() })?;
    let mut insert = db.prepare("INSERT INTO scans (film, probe, recipe, space) VALUES (?, ?, ?, ?)")?;
    Ok(insert.insert((id.0, probe, recipe, space))?)
}

/// Marks the scan complete and lets it take the place of the film's earlier one.
pub fn finish(db: &Connection, scan: i64) -> Result<()> {
    db.execute("UPDATE scans SET complete = 1 WHERE id = ?", [scan])?;
    db.execute("DELETE FROM scans WHERE id != ?1 AND film = (SELECT film FROM scans WHERE id = ?1)", [scan])?;
    Counter::Scans.advance(db)?;
    Ok(())
}

pub fn delete_film(db: &Connection, film: FilmId) -> Result<()> {
    db.execute("DELETE FROM films WHERE id = ?", [film.0])?;
    Ok(())
}

/// Deletes the rescans that were interrupted, whose tracks no film shows yet.
pub fn drop_pending_rescans(db: &Connection) -> Result<()> {
    db.execute("DELETE FROM films WHERE reserve_of IS NOT NULL AND edit IS NULL", [])?;
    db.execute("DELETE FROM scans WHERE id NOT IN (SELECT min(id) FROM scans GROUP BY film)", [])?;
    Ok(())
}
