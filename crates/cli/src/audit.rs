//! `castlist audit`

use anyhow::Result;
use castlist_audit::{Audit, DEFAULT_FRAMES};
use castlist_project::counted;

use crate::options::ProjectArg;
use crate::output::{FormatArg, remark};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArg,
    /// Draw so many more frames [default: 200 if none have been drawn]
    #[arg(long, short = 'n', value_name = "N")]
    frames: Option<usize>,
    /// Draw from this film alone
    #[arg(long)]
    video: Option<String>,
    /// Another seed draws other frames
    #[arg(long)]
    seed: Option<u64>,
    /// Print the frames, in place of the estimates
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    output: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut project = self.project.open()?;
        let film = self.video.map(|video| project.find_film(Some(&video)).map(|film| film.id)).transpose()?;
        let is_begun =
            project.audit_marks().any(|(_, drawn_in, ..)| film.is_none_or(|film| film == drawn_in));
        if let Some(count) = self.frames.or((!is_begun).then_some(DEFAULT_FRAMES)) {
            let step = castlist_audit::draw(&mut project, count, film, self.seed)?;
            remark(step.map_or("every frame has been drawn already".into(), |step| {
                format!("done: {}", step.description)
            }));
        }
        let audit = Audit::of(&project)?;
        let sheet = if self.list { audit.frame_sheet() } else { audit.estimate_sheet() }?;
        self.output.format.print(&sheet, "There are no estimates yet.")?;
        if let left @ 1.. = audit.frames().iter().filter(|frame| frame.seen.is_none()).count() {
            let drawn = counted(audit.frames().len(), "frame");
            remark(format!("{left} of {drawn} left to check: open Audit in `castlist review`"));
        }
        Ok(())
    }
}
