//! Tables and feature files as users save them, and files written whole.

mod error;
mod features;
mod names;
mod number;
mod table;
mod time;
mod whole;

pub use error::{Error, Result};
pub use features::{Features, read_features};
pub use names::{name_key, safe_cell, tidy_name};
pub use table::{Column, MAX_TABLE_BYTES, Row, Table};
pub use time::{Time, Timecode, clock};
pub use whole::*;
