//! A folder of face pictures for each person, from the project's thumbnails.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use castlist_project::Cell;
use castlist_tables::Workspace;

use crate::attributes::AttributeColumns;
use crate::error::{Error, Result, write_file};
use crate::options::Progress;
use crate::selection::Selection;
use crate::sheet::{CsvWriter, count, text};
use crate::text::unique_file_name;

const INDEX: &str = "crops.csv";
const COLUMNS: [&str; 9] =
    ["file", "name", "video", "time", "track", "quality", "confidence", "identifier", "note"];

/// An earlier export is replaced whole: its pictures would keep names that have since changed.
pub(crate) fn write(selection: &Selection, folder: &Path, progress: Progress) -> Result<()> {
    let failed = |cause| castlist_tables::Error::Write { path: folder.into(), cause };
    let target = fs::canonicalize(folder).or_else(|_| std::path::absolute(folder)).map_err(failed)?;
    if target.exists() && !holds_only(&target, &listed(&target)).map_err(failed)? {
        let why = "is not empty, and not just an earlier export: crops need a new folder";
        return Err(Error::Invalid(format!("{} {why}", folder.display())));
    }
    let scratch = Workspace::new(target.parent().unwrap_or(&target)).map_err(failed)?;
    let draft = scratch.path().join("crops");
    fs::create_dir(&draft)?;
    write_file(&draft.join(INDEX), |out| write_pictures(selection, &draft, out, progress))?;
    if target.exists() {
        fs::rename(&target, scratch.path().join("earlier")).map_err(failed)?;
    }
    Ok(fs::rename(&draft, &target).map_err(failed)?)
}

/// The files of an earlier export in `folder`, by its own index.
fn listed(folder: &Path) -> HashSet<PathBuf> {
    let index =
        fs::read(folder.join(INDEX)).ok().filter(|index| index.starts_with(COLUMNS.join(",").as_bytes()));
    let Some(index) = index else { return HashSet::new() };
    let rows = csv::Reader::from_reader(&index[..]).into_records().flatten();
    // A cell that would be a formula has an apostrophe before it.
    let pictures =
        rows.flat_map(|row| [&row[0], row[0].trim_start_matches('\'')].map(|file| folder.join(file)));
    pictures.chain([folder.join(INDEX)]).collect()
}

fn holds_only(folder: &Path, files: &HashSet<PathBuf>) -> std::io::Result<bool> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let is_ours = match entry.file_type()?.is_dir() {
            true => !files.is_empty() && holds_only(&entry.path(), files)?,
            // File browsers leave these in any folder that they show.
            false => {
                files.contains(&entry.path())
                    || entry.file_name() == ".DS_Store"
                    || entry.file_name() == "Thumbs.db"
            }
        };
        if !is_ours {
            return Ok(false);
        }
    }
    Ok(true)
}

fn write_pictures(selection: &Selection, root: &Path, out: &mut dyn Write, progress: Progress) -> Result<()> {
    let mut columns = COLUMNS.map(String::from).to_vec();
    let attributes = AttributeColumns::append(selection.project, &mut columns);
    let mut index = CsvWriter::new(out, &columns)?;
    let (mut people, mut films) = (HashSet::from([INDEX.to_owned()]), HashSet::new());
    let mut folders = HashMap::new();
    for (number, view) in selection.films.iter().enumerate() {
        if progress(number as f64 / selection.films.len() as f64).is_break() {
            return Err(Error::Stopped);
        }
        for person in view.parts.iter().map(|part| part.person) {
            if let std::collections::hash_map::Entry::Vacant(entry) = folders.entry(person.id) {
                fs::create_dir(root.join(entry.insert(unique_file_name(&person.name, &mut people))))?;
            }
        }
        let (stem, frames) = (unique_file_name(&view.stem(), &mut films), view.frames()?);
        for (named, person) in view.tracks.iter().filter_map(|named| Some((named, named.person?))) {
            let covers =
                |frame: u32| named.spans.iter().any(|&[first, last]| (first..=last).contains(&frame));
            let faces = named.track.faces.iter().enumerate();
            // The thumbnail of someone seen from behind was described in neither eye.
            for (place, face) in faces.filter(|(_, face)| face.eyes.contains(&true) && covers(face.frame)) {
                let Some(jpeg) = view.project.thumbnail(named.track, place)? else { continue };
                let file = format!("{}/{stem}-{:05}-{}.jpg", folders[&person.id], named.number, place + 1);
                fs::write(root.join(&file), jpeg)?;
                let mut row = vec![
                    text(&file),
                    text(&person.name),
                    text(&view.scanned.name),
                    Cell::Seconds(frames.time(face.frame)),
                    count(named.number),
                    Cell::Fraction(face.quality),
                    Cell::Fraction(named.verdict.confidence),
                    text(&person.identifier),
                    text(&person.note),
                ];
                row.extend(attributes.cells(Some(person)));
                index.row(&row)?;
            }
        }
    }
    Ok(index.finish()?)
}
