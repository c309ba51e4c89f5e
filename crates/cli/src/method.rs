//! `castlist method`

use anyhow::Result;
use castlist_graph::Method;

use crate::options::ProjectArg;
use crate::output::{remark, say, say_done};

#[derive(clap::Args)]
pub struct Args {
    /// NAME or NAME:PARAMETER=VALUE,... as `castlist propagate --list` shows them. Without it, print the project's
    method: Option<String>,
    #[command(flatten)]
    project: ProjectArg,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut project = self.project.open()?;
        let Some(method) = self.method.as_deref().map(str::parse::<Method>).transpose()? else {
            return Ok(say(project.method()?)?);
        };
        say_done(project.set_method(&method)?)?;
        if !method.is_auto() {
            remark("only auto leaves strangers unknown: this method names every face that a label reaches");
        }
        crate::cast::print(&project)
    }
}
