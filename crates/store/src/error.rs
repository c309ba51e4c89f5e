//! What can go wrong with a project. Each message is one line that names the cause.

use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no project at {}: `castlist scan VIDEO` makes one", .0.display())]
    NoProject(PathBuf),
    #[error("{} is not a castlist project", .0.display())]
    NotAProject(PathBuf),
    #[error(
        "{} has format version {found}, and this castlist reads up to {known}: upgrade castlist", path.display()
    )]
    TooNew { path: PathBuf, found: u32, known: u32 },
    #[error("the project file is damaged: {0}")]
    Damaged(String),
    /// The disk is full, the file is read-only, or another program has held it for a minute.
    #[error("the project file cannot be used: {0}")]
    Storage(rusqlite::Error),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: std::io::Error },
    /// A label or a photograph that meets no face, or does not say which of several.
    #[error("{0}")]
    NoFace(String),
    #[error("{0}")]
    Contradiction(String),
    /// A film, person or track that the project does not hold, perhaps no longer.
    #[error("{0}")]
    NotFound(String),
    /// A rename to a name that is in use; merging is the way on.
    #[error("there is already a person named {name}: merge the two instead")]
    NameTaken { name: String, by: crate::PersonId },
    #[error("{0}")]
    Invalid(String),
    /// The models or the runtime could not be loaded, or the settings do not fit them.
    #[error(transparent)]
    Engine(castlist_vision::Error),
    #[error(transparent)]
    Vision(#[from] castlist_vision::Error),
    /// A cluster that cannot be reached, or a film that failed on it.
    #[error("{0}")]
    Cluster(String),
    #[error(transparent)]
    Table(#[from] castlist_tables::Error),
    #[error(transparent)]
    Graph(#[from] castlist_graph::Error),
}

impl Error {
    /// The same error, its message begun with where in the user's input it arose.
    pub fn after(mut self, place: &str) -> Self {
        if let Self::NoFace(text) | Self::NotFound(text) | Self::Invalid(text) = &mut self {
            text.insert_str(0, place);
        }
        self
    }

    pub fn file(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::File { path: path.into(), cause }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::DatabaseCorrupt) => Self::Damaged(error.to_string()),
            _ => Self::Storage(error),
        }
    }
}
