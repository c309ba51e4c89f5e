//! Faces that the user supplied: portraits and drawn boxes.

use std::path::Path;

use castlist_vision::Face;
use rusqlite::{Connection, OptionalExtension};

use super::blob;
use crate::Result;

/// Stores a thumbnail; for a portrait also the photograph's path and digest.
pub(crate) fn insert(db: &Connection, jpeg: &[u8], photo: Option<(&Path, &str)>) -> Result<i64> {
    let (path, digest) = photo.map(|(path, digest)| (blob::from_path(path), digest)).unzip();
    Ok(db
        .prepare_cached("INSERT INTO samples (path, digest, jpeg) VALUES (?, ?, ?)")?
        .insert((path, digest, jpeg))?)
}

pub(crate) fn describe(db: &Connection, sample: i64, space: &str, face: &Face) -> Result<()> {
    if let Some((_, vector)) = face.views.first() {
        let values = (sample, space, face.quality, blob::from_floats(vector));
        db.prepare_cached("REPLACE INTO sample_features VALUES (?, ?, ?, ?)")?.execute(values)?;
    }
    Ok(())
}

pub(crate) fn delete(db: &Connection, sample: i64) -> Result<()> {
    db.prepare_cached("DELETE FROM samples WHERE id = ?")?.execute([sample])?;
    Ok(())
}

pub(crate) fn thumbnail(db: &Connection, sample: i64) -> Result<Option<Vec<u8>>> {
    let mut query = db.prepare_cached("SELECT jpeg FROM samples WHERE id = ?")?;
    Ok(query.query_row([sample], |row| row.get(0)).optional()?)
}

/// The sample's quality and features, if it has been described in `space`.
pub(crate) fn features(db: &Connection, sample: i64, space: &str) -> Result<Option<(f32, Vec<f32>)>> {
    let mut query =
        db.prepare_cached("SELECT quality, vector FROM sample_features WHERE sample = ? AND space = ?")?;
    let read = |row: &rusqlite::Row| Ok((row.get(0)?, blob::floats(row.get_ref(1)?.as_blob()?).collect()));
    Ok(query.query_row((sample, space), read).optional()?)
}
