//! Tables and feature files as users save them, and files written whole.

mod error;
mod features;
mod header;
mod names;
mod number;
mod sheet;
mod table;
mod time;
mod whole;
mod workbook;

pub use error::{Error, Result};
pub use features::{Features, read_features};
pub use names::{name_key, safe_cell, tidy_name};
pub use sheet::{MAX_TABLE_BYTES, read_bytes};
pub use table::{Column, Row, Table};
pub use time::{Time, Timecode, clock};
pub use whole::*;
