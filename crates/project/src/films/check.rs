//! Whether a film's file is still the one that was scanned, and following it when it has moved.

use std::io;
use std::path::Path;

use castlist_vision::Film;
use serde::Serialize;

use crate::sheets::text;
use crate::{Cell, Error, FilmId, Project, Result, Sheet};
use castlist_store::files::{self, FilmFile, fingerprint};
use castlist_store::films::{self, StoredFilm};

/// Before a film is read, a touched file up to this size is compared whole, and a larger one by its fingerprint.
const MAX_BYTES_COMPARED: u64 = 256 << 20;

/// Whether a film's file is still the one that was scanned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileState {
    Found,
    Missing,
    Changed,
}

impl std::fmt::Display for FileState {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(out)
    }
}

impl Project {
    fn stored(&self, id: FilmId) -> Result<StoredFilm> {
        films::stored(&self.db(), id, &self.home)
    }

    /// The film, for whatever is about to read its files. It fails if one is missing or has changed.
    pub fn check_film(&self, id: FilmId) -> Result<&Film> {
        let (film, stored) = (&self.film(id)?.film, self.stored(id)?);
        let check = |path: &Path, is_unchanged: &dyn Fn() -> Result<bool>| {
            if !path.exists() {
                let advice =
                    "the film is no longer there: if it was moved, `castlist scan` it where it is now";
                return Err(Error::file(path)(io::Error::new(io::ErrorKind::NotFound, advice)));
            }
            is_unchanged()?.then_some(()).ok_or_else(|| {
                let (path, number) = (path.display(), id.0);
                Error::Invalid(format!(
                    "{path} has changed since it was scanned as film {number}: `castlist scan` it again"
                ))
            })
        };
        check(&film.path, &|| self.is_unchanged(id, &film.path, &stored.file))?;
        if let Some((path, print)) = film.right_path.as_ref().zip(stored.right_fingerprint()) {
            check(path, &|| Ok(fingerprint(path)? == *print))?;
        }
        Ok(film)
    }

    fn is_unchanged(&self, id: FilmId, path: &Path, known: &FilmFile) -> Result<bool> {
        let stamp @ (bytes, _) = files::stamp(path)?;
        if let Some(then) = known.stamp.filter(|&then| then == stamp || then.0 != bytes) {
            return Ok(then == stamp);
        }
        if bytes > MAX_BYTES_COMPARED && known.digest.is_some() {
            return Ok(fingerprint(path)? == known.fingerprint);
        }
        let same = FilmFile::read(path)?.is(known)?;
        if same {
            // It only saves comparing again, so a project that cannot be written is no error.
            let _ = films::set_stamp(&self.db(), id, &known.fingerprint, stamp);
        }
        Ok(same)
    }

    /// What [`Self::check_film`] would say. A file that cannot be read counts as missing.
    pub fn film_state(&self, id: FilmId) -> Result<FileState> {
        match self.check_film(id) {
            Ok(_) => Ok(FileState::Found),
            Err(Error::File { .. }) => Ok(FileState::Missing),
            Err(Error::Invalid(_)) => Ok(FileState::Changed),
            Err(error) => Err(error),
        }
    }

    /// Notes that the film's file, or its right eye's, is now at `path`. It fails if that is another file.
    pub fn relocate_film(&mut self, id: FilmId, path: &Path) -> Result<()> {
        let (stored, mut file) = (self.stored(id)?, FilmFile::read(path)?);
        let (file, right) = if file.is(&stored.file)? {
            (&file, stored.right_path.as_deref())
        } else if stored.right_fingerprint() == Some(&file.fingerprint) {
            (&stored.file, Some(&*file.path))
        } else {
            let (path, name) = (path.display(), &self.film(id)?.name);
            return Err(Error::Invalid(format!(
                "{path} is not the file that was scanned as {name}: for a converted film, use `castlist scan --replaces`"
            )));
        };
        self.write(|project| films::set_file(&project.db(), id, file, right, &project.home))?;
        self.refresh().map(drop)
    }

    /// The film of `other` that was scanned from the same file as our `film`, or from a copy. Neither need be there.
    pub fn same_film_in(&self, film: FilmId, other: &Self) -> Result<Option<FilmId>> {
        let FilmFile { fingerprint, digest, .. } = self.stored(film)?.file;
        let alike = films::with_fingerprint(&other.db(), &fingerprint, &other.home)?;
        let same = alike
            .iter()
            .find(|its| digest.as_ref().zip(its.file.digest.as_ref()).is_none_or(|(a, b)| a == b));
        let same = same.map(|its| its.reserve_of.filter(|_| its.is_former).unwrap_or(its.id));
        Ok(same.filter(|&id| other.film(id).is_ok()))
    }

    pub fn film_sheet(&self) -> Result<Sheet> {
        let rows = self.films().iter().map(|film| {
            let state = self.film_state(film.id)?;
            Ok(vec![
                Cell::Count(film.id.0.into()),
                text(&film.name),
                Cell::Seconds(film.end),
                Cell::Count(self.track_count(film)? as u64),
                text(film.film.layout.to_string()),
                Cell::Flag(film.complete),
                Cell::Seconds(film.missing.iter().fold(0.0, |sum, span| sum + span.end - span.start)),
                Cell::Flag(state == FileState::Found),
                text(film.film.path.display().to_string()),
                Cell::Flag(state == FileState::Changed),
            ])
        });
        Sheet::new("number video seconds tracks layout complete missing found path changed", rows)
    }
}
