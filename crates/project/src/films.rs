//! Which film a word means, and whether its file is still there.

use std::path::Path;

use castlist_tables::name_key;

use crate::sheets::text;
use crate::{Cell, Error, Project, Result, ScannedFilm, Sheet};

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
