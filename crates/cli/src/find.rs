//! `castlist find`

use std::path::PathBuf;

use anyhow::Result;
use castlist_project::Bridging;

use crate::options::{ModelsArg, ProjectArg};
use crate::output::{FormatArg, remark};

#[derive(clap::Args)]
pub struct Args {
    /// A photograph of one face
    photo: PathBuf,
    #[command(flatten)]
    project: ProjectArg,
    #[command(flatten)]
    models: ModelsArg,
    /// Absences up to this long do not end an appearance
    #[arg(long, value_name = "SECONDS", default_value_t = Bridging::default().gap)]
    gap: f64,
    /// Leave out shorter appearances
    #[arg(long, value_name = "SECONDS", default_value_t = Bridging::default().min_length)]
    min_length: f64,
    #[command(flatten)]
    output: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let project = self.project.open()?;
        let found = project.find(
            &self.photo,
            self.models.models,
            Bridging { gap: self.gap, min_length: self.min_length },
        )?;
        found.notes.iter().for_each(remark);
        Ok(self
            .output
            .format
            .print(&project.match_sheet(&found.matches)?, "Nobody in the project matches.")?)
    }
}
