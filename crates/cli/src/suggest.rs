//! `castlist suggest`

use anyhow::Result;
use castlist_project::Cell;

use crate::options::ProjectArg;
use crate::output::{Format, FormatArg, say};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArg,
    /// How many faces to list
    #[arg(long, short = 'n', value_name = "N", default_value_t = 10)]
    count: usize,
    #[command(flatten)]
    output: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut sheet = self.project.open()?.question_sheet(self.count)?;
        if self.output.format != Format::Text {
            return Ok(self.output.format.print(&sheet, "")?);
        }
        let worthwhile = sheet.rows.first().map(|row| row[7] == Cell::Flag(true));
        sheet.columns.truncate(7);
        sheet.columns[6] = "would_name";
        Format::Text.print(&sheet, "There is nothing left to ask.")?;
        match worthwhile {
            Some(true) => say("Answer with `castlist label --time T --x X --y Y --name NAME`.")?,
            Some(false) => say("More answers would add little.")?,
            None => {}
        }
        Ok(())
    }
}
