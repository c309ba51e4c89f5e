//! Portraits that the user supplies.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use castlist_tables::name_key;
use castlist_vision::{Face, Scanner, is_photo_name};
use rayon::prelude::*;

use crate::draft::checked_name;
use crate::facts::Fact;
use crate::scan::inputs::{files_below, fingerprint};
use crate::store::{Counter, samples};
use crate::{Error, Project, Result, Step, counted};

/// A face this many times the height of the next is what a photograph is of.
const DOMINANCE: f32 = 2.0;

struct Portrait {
    name: String,
    path: PathBuf,
    fingerprint: String,
    face: Face,
}

pub(crate) struct Portraits {
    usable: Vec<Portrait>,
    space: String,
    /// A line for each photograph that was left out, or that has other faces in it.
    pub notes: Vec<String>,
}

/// The face that a photograph is of. `notes` is told if there are others.
pub(crate) fn subject(scanner: &Scanner, photo: &Path, notes: &mut Vec<String>) -> Result<Face> {
    let mut faces = scanner.photo(photo)?;
    let (path, count) = (photo.display(), faces.len());
    match &faces[..] {
        [] => return Err(Error::NoFace(format!("no face was found in {path}"))),
        [_] => {}
        [largest, next, ..] if largest.rect.height >= DOMINANCE * next.rect.height => {
            notes.push(format!("{path} has {count} faces: the largest was used"))
        }
        _ => return Err(Error::NoFace(format!("{path} has {count} faces: crop it to one"))),
    }
    Ok(faces.swap_remove(0))
}

impl Portraits {
    /// Reads `NAME.jpg` and `NAME/*.jpg` in `folder`. It fails only if no photograph can be used.
    pub fn read(folder: &Path, scanner: &Scanner) -> Result<Self> {
        let mut portraits = Self { usable: Vec::new(), space: scanner.space(), notes: Vec::new() };
        let mut failures = Vec::new();
        // Phones save HEIC, which is better reported than passed over.
        let is_picture = |path: &Path| {
            is_photo_name(path) || path.extension().is_some_and(|end| end.eq_ignore_ascii_case("heic"))
        };
        let read = files_below(folder, is_picture)
            .into_par_iter()
            .map(|photo| Portrait::read(folder, &photo?, scanner));
        let mut owners: HashMap<String, String> = HashMap::new();
        for portrait in read.collect::<Vec<_>>() {
            let checked = portrait.and_then(|(portrait, notes)| {
                let owner = owners.entry(portrait.fingerprint.clone()).or_insert(portrait.name.clone());
                if name_key(owner) != name_key(&portrait.name) {
                    return Err(Error::Contradiction(format!(
                        "{} is also the portrait of {owner}",
                        portrait.path.display()
                    )));
                }
                portraits.usable.push(portrait);
                portraits.notes.extend(notes);
                Ok(())
            });
            failures.extend(checked.err());
        }
        if portraits.usable.is_empty() {
            let none = || Error::Invalid(format!("there is no photograph in {}", folder.display()));
            return Err(failures.into_iter().next().unwrap_or_else(none));
        }
        portraits.notes.extend(failures.iter().map(|error| format!("{error}; it was left out")));
        Ok(portraits)
    }
}

impl Portrait {
    /// Also returns a note if the photograph has other faces.
    fn read(folder: &Path, photo: &Path, scanner: &Scanner) -> Result<(Self, Vec<String>)> {
        let inside: Vec<_> = photo.strip_prefix(folder).into_iter().flatten().collect();
        let name = if inside.len() > 1 { inside[0] } else { photo.file_stem().unwrap_or_default() };
        let name = checked_name(&name.to_string_lossy())
            .map_err(|error| error.after(&format!("{}: ", photo.display())))?;
        let mut notes = Vec::new();
        let face = subject(scanner, photo, &mut notes)?;
        Ok((
            Self { name, path: crate::model::resolved(photo)?, fingerprint: fingerprint(photo)?, face },
            notes,
        ))
    }
}

impl Project {
    /// Names people by `NAME.jpg` and `NAME/*.jpg` in `folder`, as one edit.
    ///
    /// Also returns a line for each photograph that was left out or has several faces.
    pub fn add_portraits(
        &mut self,
        folder: &Path,
        models: Option<PathBuf>,
    ) -> Result<(Option<Step>, Vec<String>)> {
        let portraits = Portraits::read(folder, &*self.scanner(models)?)?;
        Ok((self.store_portraits(&portraits)?, portraits.notes))
    }

    /// A photograph that the project has stays with its person, who may have been renamed since; it goes to
    /// another only if its own name has changed.
    pub(crate) fn store_portraits(&mut self, portraits: &Portraits) -> Result<Option<Step>> {
        self.edit(|draft| {
            let project = draft.project;
            let mut known = Vec::new();
            for (&id, fact) in &project.facts {
                if let Fact::Portrait { sample, .. } = *fact {
                    known.extend(samples::photo(&project.db(), sample)?.map(|photo| (id, photo)));
                }
            }
            let mut added = BTreeSet::new();
            for Portrait { name, path, fingerprint, face } in &portraits.usable {
                let earlier = known.iter().find(|(_, photo)| photo.fingerprint == *fingerprint);
                if earlier.is_some_and(|(_, photo)| photo.name == *name) || !added.insert(fingerprint) {
                    continue;
                }
                earlier.into_iter().for_each(|&(fact, _)| draft.remove(fact));
                let photo = samples::Photo {
                    path: path.clone(),
                    fingerprint: fingerprint.clone(),
                    name: name.clone(),
                };
                let sample = samples::insert(&project.db(), &face.thumbnail, Some(&photo))?;
                samples::describe(&project.db(), sample, &portraits.space, face)?;
                let person = draft.person(name)?;
                draft.add(Fact::Portrait { sample, person });
            }
            Ok(format!("add {}", counted(added.len(), "portrait")))
        })
    }

    /// Describes the portraits and drawn boxes that an engine which is new to the project has not seen.
    pub(crate) fn describe_samples(&mut self, scanner: &Scanner) -> Result<Vec<String>> {
        let (space, mut notes, mut described) = (scanner.space(), Vec::new(), Vec::new());
        for fact in self.facts.values() {
            let Some(sample) = fact.sample() else { continue };
            if samples::features(&self.db(), sample, &space)?.is_some() {
                continue;
            }
            match *fact {
                Fact::Portrait { person, .. } => match self.describe_portrait(sample, scanner) {
                    Ok(face) => described.push((sample, face)),
                    Err(_) => notes.push(format!(
                        "this engine finds no face in a portrait of {}",
                        self.person(person)?.name
                    )),
                },
                // Without its film the box keeps its name, and only passes it to no other face.
                Fact::Answer { at, .. } => {
                    let face = scanner.describe_box(&self.film(at.film)?.film, at.time, at.rect);
                    described.extend(face.ok().map(|face| (sample, face)));
                }
                _ => {}
            }
        }
        if !described.is_empty() {
            self.write(|project| {
                described
                    .iter()
                    .try_for_each(|(sample, face)| samples::describe(&project.db(), *sample, &space, face))?;
                Counter::Scans.advance(&project.db())
            })?;
        }
        Ok(notes)
    }

    /// From the photograph if it is still there, or else from the stored thumbnail.
    fn describe_portrait(&self, sample: i64, scanner: &Scanner) -> Result<Face> {
        let photo = samples::photo(&self.db(), sample)?;
        if let Some(photo) =
            photo.filter(|photo| fingerprint(&photo.path).is_ok_and(|now| now == photo.fingerprint))
        {
            return subject(scanner, &photo.path, &mut Vec::new());
        }
        let file = tempfile::NamedTempFile::with_suffix(".jpg").map_err(Error::file(std::env::temp_dir()))?;
        let thumbnail = samples::thumbnail(&self.db(), sample)?.unwrap_or_default();
        std::fs::write(&file, thumbnail).map_err(Error::file(file.path()))?;
        subject(scanner, file.path(), &mut Vec::new())
    }
}
