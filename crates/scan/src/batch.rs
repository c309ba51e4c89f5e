//! What the steps of a scan share: the project's file, the engine and the observer.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use castlist_vision::{Error as VisionError, Scanner};
use rusqlite::Connection;

use crate::inputs::ScanRequest;
use crate::outcome::{Outcome, Report, Status};
use castlist_project::{Error, Result, engine};
use castlist_store as store;

pub(crate) type Observer<'a> = dyn FnMut(Report) -> ControlFlow<()> + 'a;

pub(crate) struct ScanRun<'a> {
    pub project: &'a Path,
    pub home: PathBuf,
    /// `None` until there is a project: a scan that finds nothing to save makes none.
    pub db: Option<Connection>,
    pub request: &'a ScanRequest,
    pub scanner: Option<Arc<Scanner>>,
    pub observer: &'a mut Observer<'a>,
    pub outcomes: Vec<Outcome>,
}

/// Whether the error would be the same for every film.
fn stops_the_batch(error: &Error) -> bool {
    use VisionError::{Model, NoFfmpeg, Stopped};
    matches!(
        error,
        Error::Storage(_)
            | Error::Damaged(_)
            | Error::NotAProject(_)
            | Error::TooNew { .. }
            | Error::Engine(_)
            | Error::Vision(NoFfmpeg { .. } | Model { .. } | Stopped)
    )
}

impl ScanRun<'_> {
    pub fn any_succeeded(&self) -> bool {
        self.outcomes.iter().any(|outcome| !matches!(outcome.status, Status::Failed(_)))
    }

    pub fn tell(&mut self, report: Report) -> Result<()> {
        (self.observer)(report).continue_value().ok_or(VisionError::Stopped.into())
    }

    pub fn note(&mut self, notes: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        notes.into_iter().try_for_each(|note| self.tell(Report::Note(note.as_ref())))
    }

    /// The engine, loaded on first use.
    pub fn scanner(&mut self) -> Result<Arc<Scanner>> {
        if let Some(scanner) = &self.scanner {
            return Ok(scanner.clone());
        }
        let (scanner, fallback) = engine::load(self.db.as_ref(), &self.request.settings)?;
        self.note(fallback)?;
        Ok(self.scanner.insert(scanner).clone())
    }

    /// One transaction, in a project that is made if there is none yet. `work` also gets the project's folder.
    pub fn write<T>(&mut self, work: impl FnOnce(&Connection, &Path) -> Result<T>) -> Result<T> {
        let db = self.db.take().map_or_else(|| store::connect(self.project, true), Ok)?;
        let transaction = store::write(self.db.insert(db))?;
        let value = work(&transaction, &self.home)?;
        transaction.commit()?;
        Ok(value)
    }

    pub fn conclude(&mut self, path: &Path, status: Result<Status>) -> Result<()> {
        let status = match status {
            Err(error) if stops_the_batch(&error) => return Err(error),
            status => status.unwrap_or_else(Status::Failed),
        };
        let outcome = Outcome { path: path.into(), status };
        let told = self.tell(Report::Finished(&outcome));
        self.outcomes.push(outcome);
        told
    }
}
