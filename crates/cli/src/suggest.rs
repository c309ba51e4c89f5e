//! `castlist suggest`

use std::path::PathBuf;

use anyhow::Result;
use castlist_project::Cell;
use castlist_tables::write_whole;

use crate::options::ProjectArg;
use crate::output::{FormatArg, SheetFormat, say};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArg,
    /// How many faces to list
    #[arg(long, short = 'n', value_name = "N", default_value_t = 10)]
    count: usize,
    /// Also write the questions as a page of pictures, numbered as the table's rows in a spreadsheet
    #[arg(long, value_name = "FILE.html")]
    pictures: Option<PathBuf>,
    /// Replace a file that is no earlier page of pictures
    #[arg(long, requires = "pictures")]
    force: bool,
    #[command(flatten)]
    output: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut project = self.project.open_unloaded()?;
        project.load_questions(self.count)?;
        if let Some(path) = &self.pictures {
            castlist_export::check_output(path, self.force)?;
            project.load_all()?;
            let page = castlist_review::picture_page(&project, self.count)?;
            write_whole(path, |out| out.write_all(page.as_bytes()))?;
        }
        let mut sheet = project.question_sheet(self.count)?;
        if self.output.format != SheetFormat::Text {
            return Ok(self.output.format.print(&sheet, "")?);
        }
        let worthwhile = sheet.rows.first().map(|row| row[7] == Cell::Flag(true));
        sheet.columns.truncate(7);
        sheet.columns[6] = "would_name".into();
        SheetFormat::Text.print(&sheet, "There is nothing left to ask.")?;
        match worthwhile {
            Some(true) => say("Answer with `castlist label --time T --x X --y Y --name NAME`.")?,
            Some(false) => say("More answers would add little.")?,
            None => {}
        }
        Ok(())
    }
}
