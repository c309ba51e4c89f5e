//! What a scan tells while it runs, and when it ends.

use std::path::{Path, PathBuf};

use castlist_vision::Span;

use castlist_project::text;
use castlist_project::{Cell, Error, FilmId, Result, Sheet, moment};

/// What became of one file.
#[derive(Debug)]
pub struct Outcome {
    pub path: PathBuf,
    pub status: Status,
}

#[derive(Debug)]
pub enum Status {
    Scanned {
        film: FilmId,
        tracks: usize,
        seconds: f64,
        missing: Vec<Span>,
    },
    /// The project had it already, perhaps under another name. `None` for the right eye of a film.
    Known(Option<FilmId>),
    Failed(Error),
}

/// News of a scan under way.
#[derive(Debug)]
pub enum Report<'a> {
    /// Something that the user should be told.
    Note(&'a str),
    /// `done` of `total` seconds of film, over all the films that need scanning.
    Progress {
        path: &'a Path,
        done: f64,
        total: f64,
    },
    Finished(&'a Outcome),
}

#[derive(Debug, Default)]
pub struct Scanned {
    pub outcomes: Vec<Outcome>,
    /// Set when the classic engine was used without being asked for: how to get the better engine.
    pub advice: Option<String>,
}

impl Outcome {
    /// A line on what could not be decoded, if anything.
    pub fn damage(&self) -> Option<String> {
        const SHOWN: usize = 8;
        let Status::Scanned { missing, .. } = &self.status else { return None };
        let spans =
            missing.iter().take(SHOWN).map(|span| format!("{} to {}", moment(span.start), moment(span.end)));
        let spans = spans.reduce(|all, span| all + ", " + &span)?;
        let more = if missing.len() > SHOWN {
            format!(" and {} more spans", missing.len() - SHOWN)
        } else {
            String::new()
        };
        Some(format!("{} is damaged: missing {spans}{more}, which could not be decoded", self.path.display()))
    }
}

impl Scanned {
    /// A row for each file. `status` is "scanned", "known" or "failed", and `number` is the film's.
    pub fn sheet(&self) -> Result<Sheet> {
        let rows = self.outcomes.iter().map(|outcome| {
            let (status, film, error) = match &outcome.status {
                Status::Scanned { film, .. } => ("scanned", Some(*film), Cell::Empty),
                Status::Known(film) => ("known", *film, Cell::Empty),
                Status::Failed(error) => ("failed", None, text(error.to_string())),
            };
            let number = film.map_or(Cell::Empty, |film| Cell::Count(film.0.into()));
            Ok(vec![text(outcome.path.display().to_string()), text(status), number, error])
        });
        Sheet::new("path status number error", rows)
    }
}
