//! What can go wrong. The page shows a failed request's message as it is.

use std::io;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot listen on port {port}: {cause}")]
    Listen { port: u16, cause: io::Error },
    #[error("the system gave no random bytes for the token: {0}")]
    Random(#[from] getrandom::Error),
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Project(#[from] castlist_project::Error),
    #[error(transparent)]
    Export(#[from] castlist_export::Error),
    #[error(transparent)]
    Video(#[from] castlist_vision::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Task(#[from] tokio::task::JoinError),
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        use castlist_project::Error::{Contradiction, Damaged, NotFound, Storage};
        let status = match self {
            Self::Project(NotFound(_)) => StatusCode::NOT_FOUND,
            // The page lets the user choose between the two.
            Self::Project(Contradiction(_)) => StatusCode::CONFLICT,
            Self::Project(Storage(_) | Damaged(_)) | Self::Io(_) | Self::Task(_) => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        (status, self.to_string()).into_response()
    }
}
