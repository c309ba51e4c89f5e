//! The project file: films, answers, undo and names.
//!
//! A [`Project`] holds a snapshot of its file in memory. Results refer to tracks by their index in
//! [`Project::tracks`], which lasts until the next edit or refresh; an [`Edit`] refers to them by
//! [`TrackId`], which lasts until their film is scanned again.

mod appearances;
mod conflicts;
mod draft;
mod drawing;
mod edit;
pub mod engine;
mod films;
mod find;
mod forget;
mod kept;
mod labels;
mod loading;
mod names;
mod naming;
mod people;
mod portraits;
mod project;
mod sheets;
mod synthetic;
#[cfg(test)]
mod tests;

pub use appearances::*;
pub use castlist_store::history::Step;
pub use castlist_store::model::{counted, moment};
pub use castlist_store::placement::LostAnswer;
pub use castlist_store::{
    Anchor, AuditMark, Claim, Error, FORMAT_VERSION, FilmId, Frames, Person, PersonId, Result, ScannedFilm,
    Track, TrackFace, TrackId,
};
pub use conflicts::*;
pub use edit::*;
pub use films::*;
pub use find::{Found, Match};
pub use forget::Forgotten;
pub use labels::*;
pub use names::*;
pub use naming::{Cast, FaceRows};
pub use portraits::Portraits;
pub use project::Project;
pub use sheets::*;
pub use synthetic::Synthetic;
