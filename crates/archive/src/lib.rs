//! Names that are kept between answers, and updated where an answer or a film bears on them.
//!
//! Films are indexed in shards. An answer is laid on the clear clusters, and only the shards whose seeds it changes
//! are solved again. Their sums are added up in a tree, whose root has the cast and the questions.

mod archive;
mod catalogue;
mod records;
mod source;
mod summary;
#[cfg(test)]
mod tests;

pub use archive::Archive;
pub use source::{OnScreen, Source};
pub use summary::{Tally, Totals};

/// Changes with the code that works out names. Records are only for the code that wrote them.
pub const SOURCE_HASH: &str = env!("CASTLIST_SOURCE_HASH");
