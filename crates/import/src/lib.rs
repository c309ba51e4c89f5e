//! What a project takes in: cast lists, tables of labels and other projects. Each import is one edit.

mod cast_columns;
mod cast_list;
mod imported;
mod labels;
mod matching;
mod other_project;
#[cfg(test)]
mod tests;

pub use cast_list::CastList;
pub use imported::Imported;
pub use labels::{LabelTable, Labelled, Said};
pub use other_project::OtherProject;
