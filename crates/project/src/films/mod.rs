//! Which film a word means, and whether its file is still there.

use std::path::Path;

use castlist_tables::name_key;

use castlist_vision::Film;
use serde::Serialize;

use crate::model::resolved;
use crate::scan::inputs::fingerprint;
use crate::sheets::text;
use crate::store::films;
use crate::{Cell, Error, FilmId, Project, Result, ScannedFilm, Sheet};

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
    /// The film that a user means by a name, a path, a name without its extension, or a number.
    pub fn find_film(&self, text: Option<&str>) -> Result<&ScannedFilm> {
        let Some(text) = text else {
            return match self.films() {
                [only] => Ok(only),
                [] => Err(Error::NotFound("the project has no film yet: scan one first".into())),
                films => {
                    Err(Error::Invalid(format!("say which video is meant: the project has {}", films.len())))
                }
            };
        };
        let path = crate::model::resolved(Path::new(text)).ok();
        let file = name_key(text.rsplit(['/', '\\']).next().unwrap_or(text));
        let is_file =
            |part: Option<&std::ffi::OsStr>| name_key(&part.unwrap_or_default().to_string_lossy()) == file;
        let ways: [&dyn Fn(&ScannedFilm) -> bool; 6] = [
            &|film| film.name == text,
            &|film| path.as_ref() == Some(&film.film.path),
            &|film| film.film.path.ends_with(text.replace('\\', "/")),
            &|film| is_file(film.film.path.file_name()),
            &|film| is_file(film.film.path.file_stem()),
            &|film| text.parse() == Ok(film.id.0),
        ];
        for matches in ways {
            let mut found = self.films().iter().filter(|film| matches(film));
            match (found.next(), found.next()) {
                (Some(film), None) => return Ok(film),
                (Some(one), Some(two)) => {
                    return Err(Error::Invalid(format!("{text:?} could be {} or {}", one.name, two.name)));
                }
                _ => {}
            }
        }
        Err(Error::NotFound(format!("the project has no film {text:?}: `castlist films` lists those it has")))
    }

    /// The film, for whatever is about to read its files. It fails if one is missing or has changed.
    pub fn check_film(&self, id: FilmId) -> Result<&Film> {
        let film = &self.film(id)?.film;
        let (left, right) = films::fingerprints(&self.db(), id)?;
        for (path, print) in [(&film.path, left)].into_iter().chain(film.right_path.as_ref().zip(right)) {
            if !path.exists() {
                let advice =
                    "the film is no longer there: if it was moved, `castlist scan` it where it is now";
                return Err(Error::file(path)(std::io::Error::new(std::io::ErrorKind::NotFound, advice)));
            }
            if fingerprint(path)? != print {
                return Err(Error::Invalid(format!(
                    "{} has changed since it was scanned as film {}: `castlist scan` it again",
                    path.display(),
                    id.0
                )));
            }
        }
        Ok(film)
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
        let (film, print, path) = (self.film(id)?.clone(), fingerprint(path)?, resolved(path)?);
        let (left, right) = films::fingerprints(&self.db(), id)?;
        let (path, right_path) = match print {
            print if print == left => (path, film.film.right_path),
            print if Some(&print) == right.as_ref() => (film.film.path, Some(path)),
            _ => {
                return Err(Error::Invalid(format!(
                    "{} is not the file that was scanned as {}",
                    path.display(),
                    film.name
                )));
            }
        };
        self.write(|project| {
            films::put_film(&project.db(), &left, &path, right_path.as_deref(), &project.home)
        })?;
        self.refresh().map(drop)
    }

    pub fn film_sheet(&self) -> Result<Sheet> {
        let rows = self.films().iter().map(|film| {
            Ok(vec![
                Cell::Count(film.id.0.into()),
                text(&film.name),
                Cell::Seconds(film.end),
                Cell::Count(self.tracks_of(film.id).len() as u64),
                text(film.film.layout.to_string()),
                Cell::Flag(film.complete),
                Cell::Seconds(film.missing.iter().fold(0.0, |sum, span| sum + span.end - span.start)),
                Cell::Flag(film.film.path.exists()),
                text(film.film.path.display().to_string()),
            ])
        });
        Sheet::new("number video seconds tracks layout complete missing found path", rows)
    }
}
