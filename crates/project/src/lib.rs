//! The project file: films, answers, undo and names.
//!
//! A [`Project`] holds a snapshot of its file in memory. Results refer to tracks by their index in
//! [`Project::tracks`], which lasts until the next edit or refresh; an [`Edit`] refers to them by
//! [`TrackId`], which lasts until their film is scanned again.

mod answers;
mod appearances;
mod cache;
mod conflicts;
mod draft;
mod edit;
mod engine;
mod error;
mod facts;
mod find;
mod forget;
mod labels;
mod method;
mod model;
mod names;
mod naming;
mod portraits;
mod project;
mod scan;
mod sheets;
mod store;
mod synthetic;
#[cfg(test)]
mod tests;
mod timeline;

pub use answers::LostAnswer;
pub use appearances::{Appearance, Bridging};
pub use conflicts::Conflict;
pub use edit::{Edit, Listed};
pub use engine::EngineOptions;
pub use error::{Error, Result};
pub use facts::Claim;
pub use find::{Found, Match};
pub use forget::Forgotten;
pub use labels::{Label, Labelled, Labels, Said, Spot};
pub use method::FaceRows;
pub use model::{
    Anchor, FilmId, Frames, Person, PersonId, ScannedFilm, Track, TrackFace, TrackId, counted, moment,
};
pub use names::{Ask, Names, Question, Role, Verdict, Who};
pub use project::Project;
pub use scan::{Cluster, JobResult, Outcome, Report, ScanOptions, Scanned, Status, run_job, scan};
pub use sheets::{Cell, Sheet};
pub use store::FORMAT_VERSION;
pub use store::history::Step;
pub use synthetic::Synthetic;
