//! Results that are slow to work out again. They come in sets, each of which is read as one writer left it.

use rusqlite::{Connection, OptionalExtension};

use crate::{Counter, Result, to_json, write};

/// A set of records at one time. Its own row holds its version.
#[derive(Clone, Debug)]
pub struct Cache {
    name: String,
    version: Option<i64>,
}

fn version(db: &Connection, name: &str) -> Result<Option<i64>> {
    Ok(db
        .prepare_cached("SELECT value FROM cache WHERE key = ?")?
        .query_row([name], |row| row.get(0))
        .optional()?)
}

impl Cache {
    pub fn open(db: &Connection, name: String) -> Result<Self> {
        Ok(Self { version: version(db, &name)?, name })
    }

    /// `None` also if the set has been written since.
    pub fn get(&self, db: &Connection, record: &str) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT value FROM cache WHERE key = ?1 || '/' || ?2 AND (SELECT value FROM cache WHERE key = ?1) = ?3";
        Ok(db
            .prepare_cached(sql)?
            .query_row((&self.name, record, self.version), |row| row.get(0))
            .optional()?)
    }

    /// Writes the records, of which `None` deletes one. With `sparing`, it first deletes every set but those.
    ///
    /// It returns false, and writes nothing, if the set has been written since or the file is past `edits`. So face
    /// data that has been forgotten never comes back.
    pub fn put(
        &mut self,
        db: &Connection,
        edits: u64,
        sparing: Option<&[String]>,
        records: impl Iterator<Item = (String, Option<Vec<u8>>)>,
    ) -> Result<bool> {
        let transaction = write(db)?;
        if Counter::Edits.get(db)? != edits || sparing.is_none() && version(db, &self.name)? != self.version {
            return Ok(false);
        }
        if let Some(spared) = sparing {
            let sql = "DELETE FROM cache WHERE NOT EXISTS (
                SELECT 1 FROM json_each(?) AS spared WHERE instr(cache.key || '/', spared.value || '/') = 1)";
            db.execute(sql, [to_json(&spared)?])?;
        }
        for (record, value) in records {
            let key = format!("{}/{record}", self.name);
            match value {
                Some(value) => {
                    db.prepare_cached("REPLACE INTO cache VALUES (?, ?)")?.execute((key, value))?
                }
                None => db.prepare_cached("DELETE FROM cache WHERE key = ?")?.execute([key])?,
            };
        }
        let next = Counter::Cache.advance(db)? as i64;
        db.execute("REPLACE INTO cache VALUES (?, ?)", (&self.name, next))?;
        transaction.commit()?;
        self.version = Some(next);
        Ok(true)
    }
}
