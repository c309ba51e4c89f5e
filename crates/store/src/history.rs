//! Edits and the facts that they add and remove.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;

use crate::facts::{Fact, FactId};
use crate::{Counter, from_json, to_json};
use crate::{Person, Result};

/// One edit in the project's history.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Step {
    pub id: i64,
    /// Such as "name 3 tracks Ada".
    pub description: String,
    pub undone: bool,
}

fn step(row: &rusqlite::Row) -> rusqlite::Result<Step> {
    Ok(Step { id: row.get(0)?, description: row.get(1)?, undone: row.get(2)? })
}

/// The newest `count` edits, newest first.
pub fn steps(db: &Connection, count: usize) -> Result<Vec<Step>> {
    let mut query =
        db.prepare_cached("SELECT id, description, undone FROM edits WHERE id > 0 ORDER BY id DESC LIMIT ?")?;
    Ok(query.query_map([i64::try_from(count).unwrap_or(-1)], step)?.collect::<Result<_, _>>()?)
}

/// The edit that an undo, or else a redo, would act on.
pub fn next_step(db: &Connection, undo: bool) -> Result<Option<Step>> {
    let sql = match undo {
        true => {
            "SELECT id, description, undone FROM edits WHERE NOT undone AND id > 0 ORDER BY id DESC LIMIT 1"
        }
        false => "SELECT id, description, undone FROM edits WHERE undone ORDER BY id LIMIT 1",
    };
    Ok(db.prepare_cached(sql)?.query_row([], step).optional()?)
}

pub fn set_undone(db: &Connection, id: i64, undone: bool) -> Result<()> {
    db.execute("UPDATE edits SET undone = ? WHERE id = ?", (undone, id))?;
    crate::films::exchange(db, id)?;
    Counter::Edits.advance(db)?;
    Ok(())
}

fn read_facts(db: &Connection, sql: &str) -> Result<BTreeMap<FactId, Fact>> {
    let mut query = db.prepare_cached(sql)?;
    query.query_and_then([], |row| Ok((row.get(0)?, from_json(&row.get::<_, String>(1)?)?)))?.collect()
}

/// The facts in force.
pub fn facts(db: &Connection) -> Result<BTreeMap<FactId, Fact>> {
    read_facts(
        db,
        "WITH undone AS (SELECT id FROM edits WHERE undone)
         SELECT id, body FROM facts WHERE added_by NOT IN undone AND (removed_by IS NULL OR removed_by IN undone)",
    )
}

/// A fact of any time, with what has become of it.
pub struct PastFact {
    pub id: FactId,
    pub fact: Fact,
    /// Whether the edit that added it is undone.
    pub undone: bool,
    /// The edit that removed it, unless that is undone.
    pub removed_by: Option<i64>,
}

impl PastFact {
    pub fn person(&self) -> Option<&Person> {
        if let Fact::Person(person) = &self.fact { Some(person) } else { None }
    }
}

/// Every fact that the file holds, oldest first.
pub fn past(db: &Connection) -> Result<Vec<PastFact>> {
    let mut query = db.prepare(
        "WITH undone AS (SELECT id FROM edits WHERE undone)
         SELECT id, body, added_by IN undone, iif(removed_by IN undone, NULL, removed_by) FROM facts ORDER BY id",
    )?;
    let read = |row: &rusqlite::Row| {
        let fact = from_json(&row.get::<_, String>(1)?)?;
        Ok(PastFact { id: row.get(0)?, fact, undone: row.get(2)?, removed_by: row.get(3)? })
    };
    query.query_and_then([], read)?.collect()
}

/// Stores an edit, which ends the chance to redo, and returns it with the ids of the `added` facts.
pub fn record(
    db: &Connection,
    earlier_part: Option<Step>,
    description: String,
    added: &[Fact],
    removed: &BTreeSet<FactId>,
) -> Result<(Step, Vec<FactId>)> {
    let dropped =
        read_facts(db, "SELECT id, body FROM facts WHERE added_by IN (SELECT id FROM edits WHERE undone)")?;
    db.execute("DELETE FROM edits WHERE undone", [])?;
    if dropped.values().any(|fact| fact.sample().is_some()) {
        let kept = read_facts(db, "SELECT id, body FROM facts")?;
        let used: BTreeSet<_> = kept.values().chain(added).filter_map(Fact::sample).collect();
        for sample in dropped.values().filter_map(Fact::sample).filter(|sample| !used.contains(sample)) {
            crate::samples::delete(db, sample)?;
        }
    }
    let (id, description) = match earlier_part {
        Some(step) => (Some(step.id), format!("{}, {description}", step.description)),
        None => (None, description),
    };
    let sql = "INSERT INTO edits VALUES (?1, ?2, 0) ON CONFLICT DO UPDATE SET description = ?2 RETURNING id";
    let id = db.prepare_cached(sql)?.query_row((id, &description), |row| row.get(0))?;
    let mut remove = db.prepare_cached("UPDATE facts SET removed_by = ? WHERE id = ?")?;
    for fact in removed {
        remove.execute([id, *fact])?;
    }
    let mut add = db.prepare_cached("INSERT INTO facts (body, added_by) VALUES (?, ?)")?;
    let ids = added.iter().map(|fact| Ok(add.insert((to_json(fact)?, id))?)).collect::<Result<_>>()?;
    Counter::Edits.advance(db)?;
    Ok((Step { id, description, undone: false }, ids))
}

/// Deletes the history, and every fact and sample but the `kept`. These go to edit 0, which cannot be undone.
pub fn start_afresh<'a>(db: &Connection, kept: impl Iterator<Item = (&'a FactId, &'a Fact)>) -> Result<()> {
    db.execute_batch(
        "DELETE FROM facts; DELETE FROM edits; DELETE FROM cache; INSERT INTO edits VALUES (0, '', 0)",
    )?;
    let mut add = db.prepare("INSERT INTO facts VALUES (?, ?, 0, NULL)")?;
    let mut samples = Vec::new();
    for (id, fact) in kept {
        add.execute((id, to_json(fact)?))?;
        samples.extend(fact.sample());
    }
    db.execute("DELETE FROM samples WHERE id NOT IN (SELECT value FROM json_each(?))", [to_json(&samples)?])?;
    Counter::Edits.advance(db)?;
    Counter::Scans.advance(db)?;
    Counter::Erasures.advance(db)?;
    Ok(())
}
