//! From a selection to files: their names, the checks that come first, and the writer of each format.

use std::collections::HashSet;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use castlist_project::{Project, moment};
use castlist_tables::is_stream;

use crate::error::{Error, Result, write_file};
use crate::format::Format;
use crate::options::{Options, Progress};
use crate::replace::check_export;
use crate::selection::Selection;
use crate::text::unique_file_name;
use crate::timeline::Timebase;
use crate::{annotation, crops, editors, elan, json, report, subtitles, tables, video};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exported {
    /// The files or folder written.
    pub paths: Vec<PathBuf>,
    /// What the user should know of the result, a line each.
    pub warnings: Vec<String>,
}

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
    let into_folder = format.extension().is_some() && output.is_dir();
    let format = if into_folder { format } else { format.suited_to(output)? };
    let selection = Selection::new(project, format, options)?;
    let mut exported = Exported { paths: Vec::new(), warnings: warnings(&selection, format)? };
    let parts = if into_folder && format.per_film() { selection.split().collect() } else { vec![selection] };

    // Every refusal comes before the first file.
    let (mut taken, mut jobs) = (HashSet::new(), Vec::new());
    for part in parts {
        let path = match into_folder {
            true => output.join(unique_file_name(&part.stem(format), &mut taken) + format.suffix()),
            false => output.to_owned(),
        };
        let names = (format == Format::Mot && !is_stream(&path)).then(|| path.with_extension("names.csv"));
        for path in [&path].into_iter().chain(&names) {
            check_export(path, options.force, project)?;
        }
        video::check(&part, format)?;
        jobs.push((part, path, names));
    }

    let count = jobs.len() as f64;
    for (index, (part, path, names)) in jobs.into_iter().enumerate() {
        let progress: Progress = &mut |share| progress((index as f64 + share) / count);
        if progress(0.0).is_break() {
            return Err(Error::Stopped);
        }
        match format {
            Format::Crops => crops::write(&part, &path, progress)?,
            Format::Video => video::with_boxes(part.only_film(format)?, &path, progress)?,
            Format::Blur => {
                let warning = video::blur(part.only_film(format)?, &path, progress)?;
                exported.warnings.extend(warning.filter(|_| index == 0));
            }
            Format::Cut => video::cut(&part, &path, progress)?,
            _ => write_file(&path, |out| write_text(&part, format, Some(&path), out))?,
        }
        if let Some(names) = &names {
            write_file(names, |out| annotation::mot_names(part.only_film(format)?, out))?;
        }
        exported.paths.extend([path].into_iter().chain(names));
    }
    Ok(exported)
}

/// Refuses what [`export`] would refuse wherever it wrote: the options, the films, or this FFmpeg.
pub fn check(project: &Project, format: Format, options: &Options) -> Result<()> {
    video::check(&Selection::new(project, format, options)?, format)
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
    warnings(&selection, format)
}

/// The name that [`export`] would give the file or folder.
pub fn file_name(project: &Project, format: Format, options: &Options) -> Result<String> {
    let stem = Selection::new(project, format, options)?.stem(format);
    Ok(unique_file_name(&stem, &mut HashSet::new()) + format.suffix())
}

fn warnings(selection: &Selection, format: Format) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for film in
        selection.films.iter().filter(|film| film.shots.as_ref().is_none_or(|shots| !shots.is_empty()))
    {
        let (name, scanned) = (film.title(), film.scanned);
        if !scanned.complete {
            warnings
                .push(format!("{name} is scanned only to {}: scan it again to finish", moment(scanned.end)));
        }
        if format.has_timecode() {
            let timeline = Timebase::new(film, 0)?;
            if !timeline.fits(&film.frames()?.times) {
                warnings.push(format!(
                    "{name} has a variable frame rate, an unusual one or missing frames: times are placed on a \
                     timeline of {:.3} frames a second",
                    timeline.rate.per_second()
                ));
            }
        }
    }
    if format.is_selects() {
        warnings.extend(editors::selects_warning(selection, format)?);
    } else if (format.has_appearances() || format == Format::Crops)
        && selection.films.iter().all(|film| film.parts.is_empty())
    {
        warnings.push("nobody in this export has a name yet: give some with review or label".into());
    }
    Ok(warnings)
}

fn write_text(selection: &Selection, format: Format, path: Option<&Path>, out: &mut dyn Write) -> Result<()> {
    use Format::*;
    let film = || selection.only_film(format);
    match format {
        Faces | People | Shots | Appearances | ScreenTime | Together => tables::write(selection, format, out),
        Json => json::write(selection, out),
        Report => report::write(selection, out),
        WebVtt => subtitles::webvtt(film()?, out),
        Srt => subtitles::srt(film()?, out),
        Elan => elan::write(film()?, path, out),
        Otio => editors::otio(film()?, out),
        Edl => editors::edl(film()?, out),
        Fcpxml => editors::fcpxml(film()?, out),
        Premiere => editors::premiere(film()?, out),
        Avid => editors::avid(film()?, out),
        Selects => editors::selects_otio(selection, out),
        SelectsFcpxml => editors::selects_fcpxml(selection, out),
        SelectsEdl => editors::selects_edl(selection, out),
        Mot => annotation::mot(film()?, out),
        Coco => annotation::coco(film()?, out),
        Cvat => annotation::cvat(film()?, out),
        LabelStudio => annotation::label_studio(selection, out),
        Crops | Video | Cut | Blur => {
            Err(Error::Invalid(format!("{format} is not text: say where to write it")))
        }
    }
}
