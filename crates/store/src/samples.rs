//! Faces that the user supplied: portraits and drawn boxes.

use std::path::PathBuf;

use castlist_vision::Face;
use rusqlite::{Connection, OptionalExtension};

use crate::Result;
use crate::blob;

/// The photograph that a portrait came from, and the name that its file or folder gave.
pub struct Photo {
    pub path: PathBuf,
    pub fingerprint: String,
    pub name: String,
}

pub fn insert(db: &Connection, thumbnail: &[u8], photo: Option<&Photo>) -> Result<i64> {
    let path = photo.map(|photo| blob::from_path(&photo.path));
    let (fingerprint, name) = photo.map(|photo| (&photo.fingerprint, &photo.name)).unzip();
    Ok(db.prepare_cached("INSERT INTO samples VALUES (NULL, ?, ?, ?, ?)")?.insert((
        path,
        fingerprint,
        name,
        thumbnail,
    ))?)
}

pub fn photo(db: &Connection, sample: i64) -> Result<Option<Photo>> {
    let mut query = db.prepare_cached(
        "SELECT photo_path, photo_fingerprint, photo_name FROM samples WHERE id = ? AND photo_path IS NOT NULL",
    )?;
    let read = |row: &rusqlite::Row| {
        Ok(Photo { path: blob::path(row.get(0)?), fingerprint: row.get(1)?, name: row.get(2)? })
    };
    Ok(query.query_row([sample], read).optional()?)
}

pub fn any_undescribed(db: &Connection, space: &str) -> Result<bool> {
    let sql = "SELECT 1 FROM samples WHERE id NOT IN (SELECT sample FROM sample_features WHERE space = ?)";
    Ok(db.prepare(sql)?.exists([space])?)
}

pub fn describe(db: &Connection, sample: i64, space: &str, face: &Face) -> Result<()> {
    if let Some((_, vector)) = face.views.first() {
        let values = (sample, space, face.quality, blob::from_floats(vector));
        db.prepare_cached("REPLACE INTO sample_features VALUES (?, ?, ?, ?)")?.execute(values)?;
    }
    Ok(())
}

pub fn delete(db: &Connection, sample: i64) -> Result<()> {
    db.prepare_cached("DELETE FROM samples WHERE id = ?")?.execute([sample])?;
    Ok(())
}

pub fn thumbnail(db: &Connection, sample: i64) -> Result<Option<Vec<u8>>> {
    let mut query = db.prepare_cached("SELECT jpeg FROM samples WHERE id = ?")?;
    Ok(query.query_row([sample], |row| row.get(0)).optional()?)
}

/// The sample's quality and features, if it has been described in `space`.
pub fn features(db: &Connection, sample: i64, space: &str) -> Result<Option<(f32, Vec<f32>)>> {
    let mut query =
        db.prepare_cached("SELECT quality, vector FROM sample_features WHERE sample = ? AND space = ?")?;
    let read = |row: &rusqlite::Row| Ok((row.get(0)?, blob::floats(row.get_ref(1)?.as_blob()?).collect()));
    Ok(query.query_row((sample, space), read).optional()?)
}
