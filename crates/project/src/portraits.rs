//! Portraits that the user supplies.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use castlist_tables::name_key;
use castlist_vision::{Face, Scanner, is_photo_name};
use rayon::prelude::*;

use crate::sheets::text;
use crate::{Cell, Error, PersonId, Project, Result, Sheet, Step, counted};
use castlist_store::checked_name;
use castlist_store::facts::{Fact, FactId};
use castlist_store::files::{files_below, fingerprint};
use castlist_store::model::resolved;
use castlist_store::{Counter, samples};

/// A face this many times the height of the next is what a photograph is of.
const DOMINANCE: f32 = 2.0;

struct Portrait {
    name: String,
    path: PathBuf,
    fingerprint: String,
    face: Face,
}

struct StoredPortrait {
    fact: FactId,
    sample: i64,
    person: PersonId,
    photo: Option<samples::Photo>,
}

pub struct Portraits {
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
        let read = files_below(folder, is_photo_name)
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
        Ok((Self { name, path: resolved(photo)?, fingerprint: fingerprint(photo)?, face }, notes))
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

    fn stored_portraits(&self) -> Result<Vec<StoredPortrait>> {
        let stored = self.facts.iter().filter_map(|(&fact, body)| match *body {
            Fact::Portrait { sample, person } => {
                Some(samples::photo(&self.db(), sample).map(|photo| StoredPortrait {
                    fact,
                    sample,
                    person,
                    photo,
                }))
            }
            _ => None,
        });
        stored.collect()
    }

    /// A row for each portrait. One that was imported from another project has no photograph.
    pub fn portrait_sheet(&self) -> Result<Sheet> {
        let rows =
            self.stored_portraits()?.into_iter().map(|StoredPortrait { sample, person, photo, .. }| {
                let path = photo.map_or(Cell::Empty, |photo| text(photo.path.display().to_string()));
                Ok(vec![Cell::Count(sample as u64), text(&self.person(person)?.name), path])
            });
        Sheet::new("number name photo", rows)
    }

    /// Removes a portrait, given by its photograph or its number, or all of a person's, as one edit.
    pub fn remove_portraits(&mut self, which: &Path) -> Result<Option<Step>> {
        let (word, print) = (which.to_string_lossy(), fingerprint(which).ok());
        let path = resolved(which).unwrap_or(which.into());
        self.edit(|draft| {
            let project = draft.project;
            let named = project.person_named(&word).ok().map(|person| person.id);
            let mut meant = project.stored_portraits()?;
            meant.retain(|StoredPortrait { sample, person, photo, .. }| match (&print, photo) {
                (Some(print), Some(photo)) => photo.fingerprint == *print || photo.path == path,
                (Some(_), None) => false,
                (None, photo) => {
                    photo.as_ref().is_some_and(|photo| photo.path == path || photo.path.ends_with(which))
                        || named == Some(*person)
                        || word.parse() == Ok(*sample)
                }
            });
            let none =
                || Error::NotFound(format!("there is no portrait {word:?}: `castlist portraits` lists them"));
            let owner = project.person(meant.first().ok_or_else(none)?.person)?;
            if let Some(other) = meant.iter().find(|portrait| portrait.person != owner.id) {
                let other = &project.person(other.person)?.name;
                return Err(Error::Invalid(format!(
                    "{word:?} could be a portrait of {} or of {other}",
                    owner.name
                )));
            }
            meant.iter().for_each(|portrait| draft.remove(portrait.fact));
            Ok(format!("remove {} of {}", counted(meant.len(), "portrait"), owner.name))
        })
    }

    /// A photograph that the project has stays with its person, who may have been renamed since; it goes to
    /// another only if its own name has changed.
    pub fn store_portraits(&mut self, portraits: &Portraits) -> Result<Option<Step>> {
        self.edit(|draft| {
            let project = draft.project;
            let stored = project.stored_portraits()?;
            let known = Vec::from_iter(
                stored.iter().filter_map(|stored| Some((stored.fact, stored.photo.as_ref()?))),
            );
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
    pub fn describe_samples(&mut self, scanner: &Scanner) -> Result<Vec<String>> {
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
                    let film = self.check_film(at.film).ok();
                    let face = film.and_then(|film| scanner.describe_box(film, at.time, at.rect).ok());
                    described.extend(face.map(|face| (sample, face)));
                }
                _ => {}
            }
        }
        if !described.is_empty() {
            self.write(|project| {
                described
                    .iter()
                    .try_for_each(|(sample, face)| samples::describe(&project.db(), *sample, &space, face))?;
                // What the facts say has changed, and that cannot wait as more of a scan can.
                Counter::Edits.advance(&project.db())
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
