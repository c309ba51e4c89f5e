//! A project's results in the formats of editors, annotation tools and spreadsheets.
//!
//! [`export`] writes any [`Format`], [`table`] gives the CSV formats as values, and [`shots`] searches. All work on
//! the films, shots and people that their [`Options`] select.

mod annotation;
mod attributes;
mod clean_up;
mod crops;
mod details;
mod editors;
mod elan;
mod error;
mod files;
mod format;
mod json;
mod options;
mod pairs;
mod replace;
mod report;
mod selection;
mod sheet;
mod shots;
mod subtitles;
mod tables;
mod text;
mod timeline;
mod video;
mod xml;

use std::collections::BTreeMap;

use castlist_project::{PersonId, Project, Sheet};

pub use clean_up::CleanUp;
pub use error::{Error, Result};
pub use files::{Exported, check, export, export_with_progress, file_name, write};
pub use format::Format;
pub use options::{Options, Progress, Scale, ShotFilter};
pub use replace::check_output;
pub use sheet::{sheet_json, write_sheet};
pub use shots::Shot;

use selection::{Selection, chosen_films};

const ROWS_IN_A_PART: usize = 16_384;

/// A CSV format as values, in one part or more.
pub fn table(
    project: &Project,
    format: Format,
    options: &Options,
    take: &mut dyn FnMut(Sheet),
) -> Result<()> {
    tables::in_parts(&Selection::new(project, format, options)?, format, ROWS_IN_A_PART, take)
}

/// A CSV format as one table.
pub fn sheet(project: &Project, format: Format, options: &Options) -> Result<Sheet> {
    tables::sheet(&Selection::new(project, format, options)?, format)
}

/// The shots that pass the options' filter, film by film.
pub fn shots(project: &Project, options: &Options) -> Result<Vec<Shot>> {
    options.check(project, Format::Shots)?;
    let films = chosen_films(project, options)?.iter().map(|film| shots::of_film(project, film.id, options));
    Ok(films.collect::<Result<Vec<_>>>()?.concat())
}

/// Each person's screen time in all the selected films together.
pub fn screen_times(project: &Project, options: &Options) -> Result<BTreeMap<PersonId, f64>> {
    Ok(Selection::new(project, Format::ScreenTime, options)?.screen_times())
}
