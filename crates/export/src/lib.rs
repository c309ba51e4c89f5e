//! A project's results in the formats of editors, annotation tools and spreadsheets.
//!
//! [`export`] writes any [`Format`]; [`table`] gives the CSV formats as values.

mod annotation;
mod crops;
mod editors;
mod elan;
mod error;
mod format;
mod json;
mod report;
mod selection;
mod sheet;
mod subtitles;
mod tables;
mod text;
mod video;
mod xml;

use std::collections::HashSet;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use castlist_project::{Bridging, FilmId, PersonId, Project, Sheet};
use castlist_tables::{Timecode, write_whole};

pub use error::{Error, Result};
pub use format::Format;
pub use sheet::{sheet_json, write_sheet};

use selection::Selection;

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// Only this film.
    pub film: Option<FilmId>,
    /// Only these people; if empty, everyone, and unnamed faces too where the format has boxes.
    pub people: Vec<PersonId>,
    pub bridging: Bridging,
    /// The first frame's timecode, in place of the media's own.
    pub start_timecode: Option<Timecode>,
    /// `faces` and `coco` list the frames whose numbers are multiples of this.
    pub every: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self { film: None, people: Vec::new(), bridging: Bridging::default(), start_timecode: None, every: 1 }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exported {
    /// The files or folder written.
    pub paths: Vec<PathBuf>,
    /// What the user should know of the result, a line each.
    pub warnings: Vec<String>,
}

/// Told the share of a video that is rendered, from 0 to 1. `Break` gives [`Error::Stopped`].
pub type Progress<'a> = &'a mut dyn FnMut(f64) -> ControlFlow<()>;

/// Writes `output`, whole or not at all. If it is a folder that exists, files get their usual names inside
/// it, and a format that holds one film gives a file for each.
pub fn export(project: &Project, format: Format, options: &Options, output: &Path) -> Result<Exported> {
    export_with_progress(project, format, options, output, &mut |_| ControlFlow::Continue(()))
}

pub fn export_with_progress(
    project: &Project,
    format: Format,
    options: &Options,
    output: &Path,
    progress: Progress,
) -> Result<Exported> {
    let selection = Selection::new(project, format, options)?;
    let mut exported = Exported { paths: Vec::new(), warnings: selection.warnings(format)? };
    let mut parts = Vec::new();
    if format.extension().is_none() || !output.is_dir() {
        parts.push((selection, output.to_owned()));
    } else if format.per_film() {
        let mut taken = HashSet::new();
        for part in selection.split() {
            let name = text::unique_file_name(&part.stem(format), &mut taken) + format.suffix();
            parts.push((part, output.join(name)));
        }
    } else {
        let name = text::unique_file_name(&selection.stem(format), &mut HashSet::new()) + format.suffix();
        parts.push((selection, output.join(name)));
    }
    let sources = sources(project);
    for (_, path) in &parts {
        if path.canonicalize().is_ok_and(|path| sources.contains(&path)) {
            let path = path.display();
            return Err(Error::Invalid(format!(
                "{path} is the project or one of its films; choose another output"
            )));
        }
    }
    let count = parts.len() as f64;
    for (index, (part, path)) in parts.into_iter().enumerate() {
        let progress: Progress = &mut |share| progress((index as f64 + share) / count);
        match format {
            Format::Crops => crops::write(&part, &path)?,
            Format::Video => video::with_boxes(part.only_film(format)?, &path, progress)?,
            Format::Cut => video::cut(&part, &path, progress)?,
            _ => write_file(&path, |out| write_text(&part, format, Some(&path), out))?,
        }
        if format == Format::Mot && path.is_file() {
            let names = path.with_extension("names.csv");
            write_file(&names, |out| annotation::mot_names(part.only_film(format)?, out))?;
            exported.paths.extend([path, names]);
        } else {
            exported.paths.push(path);
        }
    }
    Ok(exported)
}

/// Writes a text format to a stream, and returns the warnings.
pub fn write(
    project: &Project,
    format: Format,
    options: &Options,
    out: &mut dyn Write,
) -> Result<Vec<String>> {
    let selection = Selection::new(project, format, options)?;
    write_text(&selection, format, None, out)?;
    selection.warnings(format)
}

const ROWS_IN_A_PART: usize = 16_384;

/// `faces`, `appearances`, `screen-time` or `together` as values, in one part or more.
pub fn table(
    project: &Project,
    format: Format,
    options: &Options,
    take: &mut dyn FnMut(Sheet),
) -> Result<()> {
    tables::in_parts(&Selection::new(project, format, options)?, format, ROWS_IN_A_PART, take)
}

/// The name that [`export`] would give the file or folder.
pub fn file_name(project: &Project, format: Format, options: &Options) -> Result<String> {
    let stem = Selection::new(project, format, options)?.stem(format);
    Ok(text::unique_file_name(&stem, &mut HashSet::new()) + format.suffix())
}

/// The files that an export must never replace.
fn sources(project: &Project) -> HashSet<PathBuf> {
    let films =
        project.films().iter().flat_map(|film| [Some(&*film.film.path), film.film.right_path.as_deref()]);
    films.flatten().chain([project.path()]).filter_map(|path| path.canonicalize().ok()).collect()
}

fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut failure = None;
    let written = write_whole(path, |out| {
        write(out).map_err(|error| match error {
            Error::Write(cause) => cause,
            other => std::io::Error::other(failure.insert(other).to_string()),
        })
    });
    failure.map_or(written.map_err(Error::from), Err)
}

fn write_text(selection: &Selection, format: Format, path: Option<&Path>, out: &mut dyn Write) -> Result<()> {
    let film = || selection.only_film(format);
    match format {
        Format::Faces | Format::Appearances | Format::ScreenTime | Format::Together => {
            tables::write(selection, format, out)
        }
        Format::Json => json::write(selection, out),
        Format::Report => report::write(selection, out),
        Format::WebVtt => subtitles::webvtt(film()?, out),
        Format::Srt => subtitles::srt(film()?, out),
        Format::Elan => elan::write(film()?, path, out),
        Format::Otio => editors::otio(film()?, out),
        Format::Edl => editors::edl(film()?, out),
        Format::Fcpxml => editors::fcpxml(film()?, out),
        Format::Premiere => editors::premiere(film()?, out),
        Format::Avid => editors::avid(film()?, out),
        Format::Mot => annotation::mot(film()?, out),
        Format::Coco => annotation::coco(film()?, out),
        Format::Cvat => annotation::cvat(film()?, out),
        Format::LabelStudio => annotation::label_studio(selection, out),
        Format::Crops | Format::Video | Format::Cut => {
            Err(Error::Invalid(format!("{format} is not text: say where to write it")))
        }
    }
}
