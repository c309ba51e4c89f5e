//! A project's file, which is made only when something is written to it.

use std::path::Path;

use castlist_project::{Error, Project};

use super::errors::{InputError, Result};

pub enum Handle {
    /// There was no file when it was last looked for.
    Absent,
    Open(Box<Project>),
    Closed,
}

impl Handle {
    /// Opens the file if there is one. Its folder must exist, and so must the file unless `may_be_absent`.
    pub fn new(path: &Path, may_be_absent: bool) -> Result<Self> {
        if may_be_absent && !path.exists() && path.parent().is_some_and(Path::is_dir) {
            return Ok(Self::Absent);
        }
        Ok(Self::Open(Project::open(path)?.into()))
    }

    /// Does `work` on the project as it is now. Without a file it sees an empty one, unless it `creates` it.
    pub fn with<T>(
        &mut self,
        path: &Path,
        creates: bool,
        work: impl FnOnce(&mut Project) -> Result<T>,
    ) -> Result<T> {
        if matches!(self, Self::Absent) && (creates || path.exists()) {
            *self = Self::Open(Project::open_or_create(path)?.into());
        }
        match self {
            Self::Open(project) => {
                project.refresh()?;
                work(project)
            }
            Self::Absent => {
                let folder =
                    tempfile::tempdir().map_err(|cause| Error::File { path: std::env::temp_dir(), cause })?;
                let mut empty = Project::open_or_create(folder.path().join("empty.castlist"))?;
                work(&mut empty)
            }
            Self::Closed => Err(InputError::new_err("the project is closed").into()),
        }
    }
}
