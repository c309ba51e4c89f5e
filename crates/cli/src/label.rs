//! `castlist label`

use std::path::PathBuf;

use anyhow::Result;
pub use castlist_import::LabelTable;
use castlist_import::Said;
use castlist_project::{Project, counted};

use crate::options::{FaceArgs, ModelsArg, ProjectArg};
use crate::output::{remark, say, say_done};

/// How many remarks on a table's rows are printed.
const NOTES_SHOWN: usize = 20;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("answer").required(true)))]
pub struct Args {
    /// A CSV or .xlsx table of [video,] time, [x, y,] name [, answer], or the one that `answers` prints
    #[arg(value_name = "TABLE", group = "answer", conflicts_with = "FaceArgs")]
    table: Option<PathBuf>,
    /// The face at --time is NAME
    #[arg(long, group = "answer")]
    name: Option<String>,
    /// The face at --time is not NAME
    #[arg(long, value_name = "NAME", group = "answer")]
    not: Option<String>,
    /// The face at --time does not matter
    #[arg(long, group = "answer")]
    ignore: bool,
    /// Name people from a folder with NAME.jpg, or NAME/*.jpg, for each
    #[arg(long, value_name = "DIR", group = "answer", conflicts_with = "FaceArgs")]
    portraits: Option<PathBuf>,
    #[command(flatten)]
    models: ModelsArg,
    #[command(flatten)]
    face: FaceArgs,
    /// Pass over labels that meet no face, instead of applying none
    #[arg(long)]
    skip_missed: bool,
    #[command(flatten)]
    project: ProjectArg,
}

impl Args {
    pub fn run(self) -> Result<()> {
        if let Some(folder) = &self.portraits {
            let mut project = self.project.open_unloaded()?;
            let (step, notes) = project.add_portraits(folder, self.models.models)?;
            notes.iter().for_each(remark);
            say_done(step)?;
            return crate::cast::print(&project);
        }
        let labels = match (self.table, self.name, self.not) {
            (Some(table), ..) => LabelTable::read(&table)?,
            (_, Some(name), _) => LabelTable::one(self.face.spot()?, Said::Is(name)),
            (.., Some(name)) => LabelTable::one(self.face.spot()?, Said::IsNot(name)),
            _ => LabelTable::one(self.face.spot()?, Said::Ignore),
        };
        let mut project = self.project.open_unloaded()?;
        apply(&mut project, &labels, self.skip_missed)?;
        crate::cast::print(&project)
    }
}

pub fn remark_first(notes: &[String]) {
    notes.iter().take(NOTES_SHOWN).for_each(remark);
    if notes.len() > NOTES_SHOWN {
        remark(format!("and {} more such remarks", notes.len() - NOTES_SHOWN));
    }
}

pub fn apply(project: &mut Project, labels: &LabelTable, skip_missed: bool) -> Result<()> {
    let done = labels.apply(project, skip_missed)?;
    remark_first(&done.notes);
    let labels = counted(done.applied, "label");
    Ok(say(match done.step {
        None if done.applied > 0 => format!("Nothing changed: the project already had the {labels}."),
        _ => format!("Saved {labels}."),
    })?)
}
