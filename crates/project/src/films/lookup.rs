//! Which film a user means by a word.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use castlist_tables::name_key;

use crate::{Error, FilmId, Project, Result, ScannedFilm};
use castlist_store::files::FilmFile;
use castlist_store::films;
use castlist_store::model::resolved;

/// An index of a project's films, for looking up many words.
pub struct FilmFinder<'a> {
    project: &'a Project,
    by_name: HashMap<&'a str, FilmId>,
    by_path: HashMap<&'a Path, FilmId>,
    /// By the key of every end of the path, with and without the extension.
    by_ending: OnceCell<HashMap<String, Vec<FilmId>>>,
}

/// Case, spacing and the kind of slash do not count.
fn path_key(path: &str) -> String {
    name_key(path).replace('\\', "/")
}

impl<'a> FilmFinder<'a> {
    /// The film that `word` means; without one, the only film.
    ///
    /// A path that exists means that file and nothing else. Any other word is a film's name or the end of its path,
    /// with or without the extension, or its number. One that fits two films is refused. `#2` is only a number.
    pub fn find(&self, word: Option<&str>) -> Result<&'a ScannedFilm> {
        let project = self.project;
        let Some(word) = word else {
            return match project.films() {
                [only] => Ok(only),
                [] => Err(Error::NotFound("the project has no film yet: scan one first".into())),
                all => {
                    Err(Error::Invalid(format!("say which video is meant: the project has {}", all.len())))
                }
            };
        };
        if let Some(number) = word.strip_prefix('#').and_then(|number| number.parse().ok()) {
            return project.film(FilmId(number));
        }
        let path = Path::new(word);
        let at_path = resolved(path).ok().and_then(|path| self.by_path.get(&*path).copied());
        if path.is_file() {
            return project.film(self.film_in(path, at_path)?);
        }
        let mut fitting: BTreeSet<_> = match self.by_name.get(word) {
            Some(&film) => [film].into(),
            None => {
                self.by_ending().get(&path_key(word)).into_iter().flatten().copied().chain(at_path).collect()
            }
        };
        fitting.extend(word.parse().ok().map(FilmId).filter(|&number| project.film(number).is_ok()));
        match fitting.into_iter().take(2).map(|id| project.film(id)).collect::<Result<Vec<_>>>()?[..] {
            [only] => Ok(only),
            [one, two] => Err(Error::Invalid(format!(
                "{word:?} could be {} or {}: say '#{}' or '#{}'",
                one.name, two.name, one.id.0, two.id.0
            ))),
            _ => Err(Error::NotFound(format!(
                "the project has no film {word:?}: `castlist films` lists those it has"
            ))),
        }
    }

    /// The film that an existing file holds. `at_path` was scanned from there.
    fn film_in(&self, path: &Path, at_path: Option<FilmId>) -> Result<FilmId> {
        let project = self.project;
        if let Some(film) = at_path.filter(|&film| project.check_film(film).is_ok()) {
            return Ok(film);
        }
        let holding = films::holding(&project.db(), &mut FilmFile::read(path)?, &project.home)?;
        holding.filter(|film| film.reserve_of.is_none()).map(|film| film.id).ok_or_else(|| {
            Error::NotFound(match at_path {
                Some(FilmId(film)) => format!(
                    "{} has changed since it was scanned as film {film}: scan it again, or say '#{film}' for that film",
                    path.display()
                ),
                None => format!("the project has no film of the file {}: `castlist films` lists those it has", path.display()),
            })
        })
    }

    fn by_ending(&self) -> &HashMap<String, Vec<FilmId>> {
        self.by_ending.get_or_init(|| {
            let mut index: HashMap<_, Vec<_>> = HashMap::new();
            for film in self.project.films() {
                for path in [&film.film.path, &film.film.path.with_extension("")] {
                    let key = path_key(&path.to_string_lossy());
                    for start in key.match_indices('/').map(|(slash, _)| slash + 1).chain([0]) {
                        index.entry(key[start..].to_owned()).or_default().push(film.id);
                    }
                }
            }
            index
        })
    }
}

impl Project {
    pub fn film_finder(&self) -> FilmFinder<'_> {
        FilmFinder {
            project: self,
            by_name: self.films().iter().map(|film| (film.name.as_str(), film.id)).collect(),
            by_path: self.films().iter().map(|film| (film.film.path.as_path(), film.id)).collect(),
            by_ending: OnceCell::new(),
        }
    }

    /// See [`FilmFinder::find`].
    pub fn find_film(&self, word: Option<&str>) -> Result<&ScannedFilm> {
        self.film_finder().find(word)
    }
}
