//! `castlist films`, `conflicts`, `history` and `answers`

use anyhow::Result;
use castlist_project::{Edit, Project, Sheet};

use crate::options::ProjectArg;
use crate::output::{FormatArg, say_done};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArg,
    #[command(flatten)]
    output: FormatArg,
}

impl Args {
    fn print(
        self,
        sheet: impl FnOnce(&Project) -> castlist_project::Result<Sheet>,
        if_empty: &str,
    ) -> Result<()> {
        Ok(self.output.format.print(&sheet(&self.project.open_answered()?)?, if_empty)?)
    }

    pub fn films(self) -> Result<()> {
        self.print(Project::film_sheet, "The project has no film.")
    }

    pub fn history(self) -> Result<()> {
        Ok(self
            .output
            .format
            .print(&self.project.open_unloaded()?.history_sheet()?, "There are no edits.")?)
    }
}

#[derive(clap::Args)]
pub struct ConflictArgs {
    /// Drop the imported answers that disagree with this project's, as one edit that can be undone
    #[arg(long)]
    dismiss: bool,
    #[command(flatten)]
    list: Args,
}

impl ConflictArgs {
    pub fn run(self) -> Result<()> {
        if self.dismiss {
            let mut project = self.list.project.open_answered()?;
            let answers = project.disputed_answers().map(|(id, ..)| id).collect();
            return Ok(say_done(project.apply(&Edit::Dismiss { answers })?)?);
        }
        self.list.print(Project::conflict_sheet, "No answers conflict.")
    }
}

#[derive(clap::Args)]
pub struct AnswerArgs {
    /// Only those that meet no face in the present scan
    #[arg(long)]
    lost: bool,
    /// Drop the lost answers, as one edit that can be undone
    #[arg(long, requires = "lost")]
    dismiss: bool,
    #[command(flatten)]
    list: Args,
}

impl AnswerArgs {
    pub fn run(self) -> Result<()> {
        if self.dismiss {
            let mut project = self.list.project.open_answered()?;
            let answers = project.lost_answers().iter().map(|lost| lost.id).collect();
            return Ok(say_done(project.apply(&Edit::Dismiss { answers })?)?);
        }
        let if_empty = if self.lost { "Every answer meets a face." } else { "There are no answers." };
        self.list.print(|project| project.answer_sheet(self.lost), if_empty)
    }
}

#[derive(clap::Args)]
pub struct PortraitArgs {
    /// Remove a portrait, by its photograph or number, or all of a person's, as one edit that can be undone
    #[arg(long, value_name = "PHOTO|NUMBER|NAME")]
    remove: Option<std::path::PathBuf>,
    #[command(flatten)]
    list: Args,
}

impl PortraitArgs {
    pub fn run(self) -> Result<()> {
        match &self.remove {
            Some(which) => Ok(say_done(self.list.project.open_answered()?.remove_portraits(which)?)?),
            None => self.list.print(Project::portrait_sheet, "The project has no portrait."),
        }
    }
}
