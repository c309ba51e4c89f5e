//! What a project takes in: cast lists, tables of labels and other projects. Each import is one edit.

mod cast_columns;
mod cast_list;
mod labels;
mod matching;
mod other_project;
#[cfg(test)]
mod tests;

use castlist_project::Step;

pub use cast_list::CastList;
pub use labels::{Labelled, Labels, Said};
pub use other_project::OtherProject;

/// What an import did.
#[derive(Clone, Debug, Default)]
pub struct Imported {
    /// `None` if the project knew it all already.
    pub step: Option<Step>,
    /// A line for each thing that the user would not assume, such as a detail that was kept or corrected.
    pub notes: Vec<String>,
}
