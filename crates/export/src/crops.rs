//! A folder of face pictures for each person, from the project's thumbnails.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use castlist_project::Cell;

use crate::selection::Selection;
use crate::sheet::{CsvWriter, count, text};
use crate::text::unique_file_name;
use crate::{Error, Result, write_file};

const INDEX: &str = "crops.csv";
const COLUMNS: [&str; 9] =
    ["file", "name", "video", "time", "track", "quality", "confidence", "identifier", "note"];

/// The folder must be new or empty: pictures of an earlier export would keep names that have since changed.
pub(crate) fn write(selection: &Selection, folder: &Path) -> Result<()> {
    let failed = |cause| castlist_tables::Error::Write { path: folder.into(), cause };
    let target = fs::canonicalize(folder).or_else(|_| std::path::absolute(folder)).map_err(failed)?;
    if target.exists() && fs::read_dir(&target).map_err(failed)?.next().is_some() {
        return Err(Error::Invalid(format!("{} is not empty: crops need a new folder", folder.display())));
    }
    let scratch =
        tempfile::Builder::new().prefix(".castlist-").tempdir_in(target.parent().unwrap_or(&target));
    let scratch = scratch.map_err(failed)?;
    // The temporary folder itself is private to its owner.
    let draft = scratch.path().join("crops");
    fs::create_dir(&draft)?;
    write_file(&draft.join(INDEX), |out| {
        let mut index = CsvWriter::new(out, &COLUMNS)?;
        write_pictures(selection, &draft, &mut index)?;
        Ok(index.finish()?)
    })?;
    if target.exists() {
        fs::remove_dir(&target).map_err(failed)?;
    }
    Ok(fs::rename(&draft, &target).map_err(failed)?)
}

fn write_pictures(selection: &Selection, root: &Path, index: &mut CsvWriter) -> Result<()> {
    let (mut people, mut films) = (HashSet::from([INDEX.to_owned()]), HashSet::new());
    let mut folders = HashMap::new();
    for view in &selection.films {
        for person in view.parts.iter().map(|part| part.person) {
            if let std::collections::hash_map::Entry::Vacant(entry) = folders.entry(person.id) {
                fs::create_dir(root.join(entry.insert(unique_file_name(&person.name, &mut people))))?;
            }
        }
        let (stem, frames) = (unique_file_name(&view.stem(), &mut films), view.frames()?);
        for (named, person) in view.tracks.iter().filter_map(|named| Some((named, named.person?))) {
            for (place, face) in named.track.faces.iter().enumerate() {
                let Some(jpeg) = view.project.thumbnail(named.track, place)? else { continue };
                let file = format!("{}/{stem}-{:05}-{}.jpg", folders[&person.id], named.number, place + 1);
                fs::write(root.join(&file), jpeg)?;
                index.row(&[
                    text(&file),
                    text(&person.name),
                    text(&view.scanned.name),
                    Cell::Seconds(frames.time(face.frame)),
                    count(named.number),
                    Cell::Fraction(face.quality),
                    Cell::Fraction(named.verdict.confidence),
                    text(&person.identifier),
                    text(&person.note),
                ])?;
            }
        }
    }
    Ok(())
}
