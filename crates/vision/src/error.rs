//! What can go wrong between a file and its tracks.

use std::io;
use std::path::PathBuf;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It is missing, or too old.
    #[error("{0}: install FFmpeg 4.4 or later and put it on the PATH")]
    NoFfmpeg(String),
    #[error(
        "{purpose} needs {feature}, which this FFmpeg was built without: install a full build, such as \
         conda-forge's, Homebrew's ffmpeg-full or RPM Fusion's, and put it first on the PATH"
    )]
    FfmpegLacks { purpose: String, feature: String },
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{} is not a video: {why}", path.display())]
    NotVideo { path: PathBuf, why: String },
    #[error("{} is not a photo that castlist reads: {why}", path.display())]
    NotPhoto { path: PathBuf, why: String },
    #[error("cannot decode {}: {why}", path.display())]
    Decode { path: PathBuf, why: String },
    #[error("decoding {} stalled for {seconds} s", path.display())]
    Stalled { path: PathBuf, seconds: f64 },
    /// Input past one of the stated limits.
    #[error("{0}")]
    Limit(String),
    #[error("{0}")]
    Setting(String),
    /// The models are not on this machine and could not be fetched.
    #[error("cannot download {url}: {why}")]
    ModelsUnavailable { url: String, why: String },
    #[error("{} has the wrong hash: its SHA-256 is {found}, not {wanted}", path.display())]
    WrongHash { path: PathBuf, found: String, wanted: &'static str },
    #[error("cannot run the model {name}: {why}")]
    Model { name: String, why: String },
    #[error("{0}")]
    NoRuntime(String),
    #[error("the scan was stopped")]
    Stopped,
}

impl Error {
    pub(crate) fn unreadable(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Unreadable { path: path.into(), cause }
    }
}
