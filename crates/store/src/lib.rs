//! The project file. All SQL is in this crate.
//!
//! The file keeps a rollback journal, not a write-ahead log, so that it is one whole file between commands.

mod blob;
pub mod cache;
mod error;
pub mod facts;
pub mod files;
pub mod films;
pub mod history;
pub mod model;
mod person;
pub mod placement;
pub mod samples;
pub mod scans;
pub mod timeline;

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Transaction, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use crate::error::{Error, Result};
pub use crate::facts::{AuditMark, Claim};
pub use crate::model::{Anchor, FilmId, Frames, PersonId, ScannedFilm, Track, TrackFace, TrackId};
pub use crate::person::{Person, checked_name};

/// "CAST", in the file's header.
const APPLICATION_ID: u32 = 0x4341_5354;

/// Step `n` takes a file from version `n` to `n + 1`. Released steps never change.
const MIGRATIONS: &[&str] = &[include_str!("version-1.sql"), include_str!("version-2.sql")];

/// The version of the project files that this build writes.
pub const FORMAT_VERSION: u32 = MIGRATIONS.len() as u32;

pub fn connect(path: &Path, create: bool) -> Result<Connection> {
    if path.is_dir() {
        return Err(Error::NotAProject(path.into()));
    }
    if !create && !path.exists() {
        return Err(Error::NoProject(path.into()));
    }
    // An absolute path cannot be taken for a URI or for ":memory:".
    let absolute = std::path::absolute(path).map_err(Error::file(path))?;
    if let Some(folder) = absolute.parent() {
        folder.metadata().map_err(Error::file(folder))?;
    }
    let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    flags.set(OpenFlags::SQLITE_OPEN_CREATE, create);
    let db = Connection::open_with_flags(absolute, flags)?;
    db.busy_timeout(Duration::from_secs(60))?;
    migrate(&db, path, MIGRATIONS)?;
    // With less than EXTRA, a power cut can bring back the deleted journal, which undoes the last edit.
    db.execute_batch("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA")?;
    Ok(db)
}

/// The file's format version; 0 for an empty file, which a scan that was killed at once leaves.
fn version(db: &Connection, path: &Path, known: usize) -> Result<usize> {
    let header = db.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| Ok((row.get::<_, i64>(0)?, row.get::<_, i64>(1)? as u32, row.get::<_, i64>(2)?)),
    );
    match header {
        Ok((0, 0, 0)) => Ok(0),
        Ok((id, ..)) if id != i64::from(APPLICATION_ID) => Err(Error::NotAProject(path.into())),
        Ok((_, found, _)) if found as usize > known => {
            Err(Error::TooNew { path: path.into(), found, known: known as u32 })
        }
        Ok((_, found, _)) => Ok(found as usize),
        Err(error) if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) => {
            Err(Error::NotAProject(path.into()))
        }
        Err(error) => Err(error.into()),
    }
}

fn migrate(db: &Connection, path: &Path, steps: &[&str]) -> Result<()> {
    if version(db, path, steps.len())? == steps.len() {
        return Ok(());
    }
    db.pragma_update(None, "page_size", 16384)?;
    // Otherwise a step that rebuilds a table would delete all that refers to it.
    db.pragma_update(None, "foreign_keys", false)?;
    let transaction = write(db)?;
    // Another program may have got here first.
    for step in &steps[version(db, path, steps.len())?..] {
        db.execute_batch(step)?;
    }
    db.pragma_update(None, "application_id", APPLICATION_ID)?;
    db.pragma_update(None, "user_version", steps.len() as u32)?;
    Ok(transaction.commit()?)
}

/// Takes the write lock at once, so that what is read under it is still true at the commit.
pub fn write(db: &Connection) -> Result<Transaction<'_>> {
    Ok(Transaction::new_unchecked(db, TransactionBehavior::Immediate)?)
}

/// Writes the file anew, which makes it smaller and leaves no trace of deleted rows.
pub fn compact(db: &Connection) -> Result<()> {
    match db.execute_batch("VACUUM") {
        // Deleting has already overwritten the rows with zeros.
        Err(error) if error.sqlite_error_code() == Some(ErrorCode::DiskFull) => Ok(()),
        done => Ok(done?),
    }
}

/// Rounds to six decimals, which JSON gives back to the last bit.
pub fn for_json(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

pub fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| Error::Invalid(error.to_string()))
}

pub fn from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| Error::Damaged(error.to_string()))
}

pub fn setting<T: DeserializeOwned>(db: &Connection, key: &str) -> Result<Option<T>> {
    let mut query = db.prepare_cached("SELECT value FROM settings WHERE key = ?")?;
    query.query_row([key], |row| row.get::<_, String>(0)).optional()?.as_deref().map(from_json).transpose()
}

pub fn set_setting(db: &Connection, key: &str, value: &impl Serialize) -> Result<()> {
    db.prepare_cached("REPLACE INTO settings VALUES (?, ?)")?.execute((key, to_json(value)?))?;
    Ok(())
}

/// Numbers in the file that only ever go up.
#[derive(Clone, Copy)]
pub enum Counter {
    /// Changes to films, tracks and features.
    Scans,
    /// Edits, undos and redos.
    Edits,
    People,
    /// Times that face data was forgotten.
    Erasures,
    /// Writes to the cache.
    Cache,
}

impl Counter {
    fn key(self) -> &'static str {
        match self {
            Self::Scans => "scan revision",
            Self::Edits => "edit revision",
            Self::People => "people",
            Self::Erasures => "erasures",
            Self::Cache => "cache revision",
        }
    }

    pub fn get(self, db: &Connection) -> Result<u64> {
        Ok(setting(db, self.key())?.unwrap_or(0))
    }

    pub fn advance(self, db: &Connection) -> Result<u64> {
        let next = self.get(db)? + 1;
        set_setting(db, self.key(), &next)?;
        Ok(next)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_migration_keeps_the_data_and_a_failed_one_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("p.castlist");
        let db = connect(&path, true).unwrap();
        set_setting(&db, "kept", &7).unwrap();
        let before = std::fs::read(&path).unwrap();

        let broken = [MIGRATIONS, &["CREATE TABLE later (x); not sql"]].concat();
        assert!(migrate(&db, &path, &broken).is_err());
        assert_eq!(std::fs::read(&path).unwrap(), before);

        let later = [MIGRATIONS, &["CREATE TABLE later (x)"]].concat();
        migrate(&db, &path, &later).unwrap();
        assert_eq!(setting(&db, "kept").unwrap(), Some(7));

        let newer = std::fs::read(&path).unwrap();
        assert!(matches!(connect(&path, true), Err(Error::TooNew { .. })));
        assert_eq!(std::fs::read(&path).unwrap(), newer);
    }

    #[test]
    fn other_files_are_refused_untouched() {
        let folder = tempfile::tempdir().unwrap();
        let (text, database) = (folder.path().join("notes"), folder.path().join("other.db"));
        std::fs::write(&text, "time,name\n".repeat(200)).unwrap();
        Connection::open(&database).unwrap().execute_batch("CREATE TABLE theirs (x)").unwrap();
        for path in [text, database] {
            let before = std::fs::read(&path).unwrap();
            assert!(matches!(connect(&path, true), Err(Error::NotAProject(_))));
            assert_eq!(std::fs::read(&path).unwrap(), before);
        }
    }
}
