//! What a file that is given to a scan is to the project.

use std::path::Path;

use rusqlite::Connection;

use castlist_project::{FilmId, Result};
use castlist_store::files::FilmFile;
use castlist_store::films::{self, StoredFilm};

pub(crate) enum Identity {
    RightEye,
    /// Another file has replaced it as this film.
    Former(FilmId),
    Film {
        /// Its own row, if it has been scanned in whole or in part.
        own: Option<Box<StoredFilm>>,
        /// The film that it may be another form of.
        replaces: Option<Box<StoredFilm>>,
    },
}

/// `earlier` is the film that the user `asked` it to replace, or else the one that was at its path.
///
/// A copy does not take the place of a file that is still there: `file` becomes the original.
pub(crate) fn identify(
    db: &Connection,
    file: &mut FilmFile,
    earlier: Option<FilmId>,
    asked: bool,
    home: &Path,
) -> Result<Identity> {
    let stored = |film: Option<FilmId>| film.map(|id| films::stored(db, id, home).map(Box::new)).transpose();
    let Some(own) = films::holding(db, file, home)? else {
        return Ok(match !asked && films::is_right_eye(db, &file.fingerprint)? {
            true => Identity::RightEye,
            false => Identity::Film { own: None, replaces: stored(earlier)? },
        });
    };
    if let Some(film) = own.reserve_of {
        if own.is_former && earlier.is_none() {
            return Ok(Identity::Former(film));
        }
        let resumes = !own.is_former && earlier == Some(film);
        return Ok(Identity::Film { own: resumes.then(|| own.into()), replaces: stored(earlier)? });
    }
    if file.path != own.file.path
        && let Ok(mut original) = FilmFile::read(&own.file.path)
        && original.is(&own.file)?
    {
        *file = original;
    }
    // A film in its own right takes another's place only if the user says so.
    let replaces = stored(earlier.filter(|&film| asked && film != own.id))?;
    Ok(Identity::Film { own: Some(own.into()), replaces })
}
