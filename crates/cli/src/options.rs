//! Options that several commands share.

use std::path::PathBuf;

use castlist_project::Project;

#[derive(clap::Args)]
pub struct ProjectArg {
    /// The project file
    #[arg(long, short, value_name = "FILE", env = "CASTLIST_PROJECT", default_value = "project.castlist")]
    pub project: PathBuf,
}

impl ProjectArg {
    pub fn open(&self) -> castlist_project::Result<Project> {
        Project::open(&self.project)
    }
}
