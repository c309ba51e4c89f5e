//! Which of `castlist.errors` each error becomes.

use std::io;

use castlist_project::Error;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::import_exception;
use pyo3::prelude::*;

import_exception!(castlist.errors, InputError);
import_exception!(castlist.errors, NoFaceError);
import_exception!(castlist.errors, ContradictionError);
import_exception!(castlist.errors, NameTakenError);
import_exception!(castlist.errors, NotFoundError);
import_exception!(castlist.errors, FileError);
import_exception!(castlist.errors, MissingFileError);
import_exception!(castlist.errors, ProjectError);
import_exception!(castlist.errors, NewerProjectError);
import_exception!(castlist.errors, VideoError);
import_exception!(castlist.errors, ModelError);
import_exception!(castlist.errors, ClusterError);

/// Makes an exception of a message.
type Kind = fn(String) -> PyErr;

fn of_file(cause: &io::Error) -> Kind {
    if cause.kind() == io::ErrorKind::NotFound { MissingFileError::new_err } else { FileError::new_err }
}

fn of_table(error: &castlist_tables::Error) -> Kind {
    use castlist_tables::Error::{Read, Write};
    match error {
        Read { cause, .. } | Write { cause, .. } => of_file(cause),
        _ => InputError::new_err,
    }
}

fn of_video(error: &castlist_vision::Error) -> Kind {
    use castlist_vision::Error as Vision;
    match error {
        Vision::Unreadable { cause, .. } => of_file(cause),
        Vision::Setting(_) => InputError::new_err,
        Vision::ModelsUnavailable { .. }
        | Vision::WrongHash { .. }
        | Vision::Model { .. }
        | Vision::NoRuntime(_) => ModelError::new_err,
        Vision::Stopped => PyKeyboardInterrupt::new_err,
        _ => VideoError::new_err,
    }
}

fn of_project(error: &Error) -> Kind {
    match error {
        Error::NoProject(_) => MissingFileError::new_err,
        Error::NotAProject(_) | Error::Damaged(_) | Error::Storage(_) => ProjectError::new_err,
        Error::TooNew { .. } => NewerProjectError::new_err,
        Error::File { cause, .. } => of_file(cause),
        Error::NoFace(_) => NoFaceError::new_err,
        Error::Contradiction(_) => ContradictionError::new_err,
        Error::NotFound(_) => NotFoundError::new_err,
        Error::NameTaken { .. } => NameTakenError::new_err,
        Error::Graph(castlist_graph::Error::Interrupted) => PyKeyboardInterrupt::new_err,
        Error::Invalid(_) | Error::Graph(_) | Error::Engine(castlist_vision::Error::Setting(_)) => {
            InputError::new_err
        }
        Error::Engine(_) => ModelError::new_err,
        Error::Vision(error) => of_video(error),
        Error::Cluster(_) => ClusterError::new_err,
        Error::Table(error) => of_table(error),
    }
}

pub fn exception(error: &Error) -> PyErr {
    of_project(error)(error.to_string())
}

/// Any library's error as an exception, for `?`.
pub struct Raised(pub PyErr);

pub type Result<T> = std::result::Result<T, Raised>;

impl From<Raised> for PyErr {
    fn from(raised: Raised) -> Self {
        raised.0
    }
}

impl From<PyErr> for Raised {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Error> for Raised {
    fn from(error: Error) -> Self {
        Self(exception(&error))
    }
}

impl From<castlist_export::Error> for Raised {
    fn from(error: castlist_export::Error) -> Self {
        use castlist_export::Error as Export;
        let kind: Kind = match &error {
            Export::Invalid(_) => InputError::new_err,
            Export::Write(cause) => of_file(cause),
            Export::Stopped => PyKeyboardInterrupt::new_err,
            Export::Project(error) => of_project(error),
            Export::File(error) => of_table(error),
            Export::Video(error) => of_video(error),
            Export::Render(_) => VideoError::new_err,
        };
        Self(kind(error.to_string()))
    }
}
