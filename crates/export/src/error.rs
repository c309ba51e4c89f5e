use std::io::Write;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message is one line that names the cause.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The options do not suit the format or the project.
    #[error("{0}")]
    Invalid(String),
    #[error("cannot write the export: {0}")]
    Write(std::io::Error),
    #[error("the export was stopped")]
    Stopped,
    #[error(transparent)]
    Project(#[from] castlist_project::Error),
    #[error(transparent)]
    File(#[from] castlist_tables::Error),
    #[error(transparent)]
    Video(#[from] castlist_vision::Error),
    /// FFmpeg ran, and failed.
    #[error("{0}")]
    Render(String),
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::Write(cause)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Write(error.into())
    }
}

/// [`castlist_tables::write_whole`] for a writer that can fail in any of these ways.
pub(crate) fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut failure = None;
    let written = castlist_tables::write_whole(path, |out| {
        write(out).map_err(|error| match error {
            Error::Write(cause) => cause,
            other => std::io::Error::other(failure.insert(other).to_string()),
        })
    });
    failure.map_or(written.map_err(Error::from), Err)
}
