//! The project file: films, answers, undo and names.
//!
//! A [`Project`] holds a snapshot of its file in memory. Results refer to tracks by their index in
//! [`Project::tracks`], which lasts until the next edit or refresh; an [`Edit`] refers to them by
//! [`TrackId`], which lasts until their film is scanned again.

mod answers;
mod appearances;
mod conflicts;
mod draft;
mod drawing;
mod edit;
mod engine;
mod error;
mod facts;
mod files;
mod films;
mod find;
mod forget;
mod labels;
mod model;
mod namer;
mod names;
mod naming;
mod people;
mod portraits;
mod project;
mod scan;
mod sheets;
mod store;
mod synthetic;
#[cfg(test)]
mod tests;
mod timeline;

pub use answers::*;
pub use appearances::*;
pub use conflicts::*;
pub use edit::*;
pub use error::{Error, Result};
pub use facts::*;
pub use films::*;
pub use find::{Found, Match};
pub use forget::Forgotten;
pub use labels::*;
pub use model::*;
pub use names::*;
pub use naming::FaceRows;
pub use project::Project;
pub use scan::*;
pub use sheets::*;
pub use store::FORMAT_VERSION;
pub use store::history::Step;
pub use synthetic::Synthetic;
