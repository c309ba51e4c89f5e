//! The open project, shared by all requests.

use std::sync::{Arc, Mutex, PoisonError};

use castlist_project::Project;

use crate::error::Result;

/// A body that says nothing. Left unread, it can close the connection under the next request.
pub type Unused = axum::body::Bytes;

#[derive(Clone)]
pub struct Session(Arc<Mutex<Project>>);

impl Session {
    pub fn new(project: Project) -> Self {
        Self(Arc::new(Mutex::new(project)))
    }

    /// Works on the project as it is on disk now, off the thread that serves connections.
    pub async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Project) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let shared = Arc::clone(&self.0);
        let task = tokio::task::spawn_blocking(move || {
            let mut project = shared.lock().unwrap_or_else(PoisonError::into_inner);
            project.refresh()?;
            work(&mut project)
        });
        task.await?
    }
}
