//! `castlist import`

use std::path::PathBuf;

use anyhow::Result;
use castlist_import::OtherProject;
use castlist_project::Project;

use crate::label::remark_first;
use crate::options::{ModelsArg, ProjectArg};
use crate::output::say_done;

#[derive(clap::Args)]
pub struct Args {
    /// The other project, which is only read
    #[arg(value_name = "OTHER.castlist")]
    other: PathBuf,
    #[command(flatten)]
    models: ModelsArg,
    #[command(flatten)]
    project: ProjectArg,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let other = OtherProject::open(&self.other)?;
        let mut project = Project::open_or_create(&self.project.project)?;
        let imported = other.apply(&mut project, self.models.models)?;
        remark_first(&imported.notes);
        say_done(imported.step)?;
        if project.films().is_empty() { Ok(()) } else { crate::cast::print(&project) }
    }
}
