//! The outcome that cast lists and other projects share.

use castlist_project::Step;

/// What an import did.
#[derive(Clone, Debug, Default)]
pub struct Imported {
    /// `None` if the project knew it all already.
    pub step: Option<Step>,
    /// A line for each thing that the user would not assume, such as a detail that was kept or corrected.
    pub notes: Vec<String>,
}
