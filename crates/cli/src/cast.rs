//! `castlist cast`

use anyhow::Result;
use castlist_export::{Options, screen_times};
use castlist_project::{Cast, Cell, Project, Sheet, counted};

use crate::options::ProjectArg;
use crate::output::{FormatArg, SheetFormat, remark, say};

/// How many unnamed people a summary shows.
const UNNAMED_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArg,
    /// Show every unnamed person, as CSV and JSON always do
    #[arg(long)]
    all: bool,
    /// List the named people by the time in which their faces are seen
    #[arg(long, conflicts_with = "all")]
    faces_only: bool,
    #[command(flatten)]
    output: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut project = self.project.open_unloaded()?;
        match self.output.format == SheetFormat::Text && !self.all && !self.faces_only {
            true => project.load_answered()?,
            false => project.load_all()?,
        }
        match self.output.format {
            format if self.faces_only => Ok(format.print(&face_time(&project)?, "Nobody has a name yet.")?),
            SheetFormat::Text => {
                summarise(&project, &project.cast()?, if self.all { usize::MAX } else { UNNAMED_SHOWN })
            }
            format => Ok(format.print(&project.cast_sheet(&project.cast()?, usize::MAX)?, "")?),
        }
    }
}

fn face_time(project: &Project) -> Result<Sheet> {
    let seconds = screen_times(project, &Options { faces_only: true, ..Options::default() })?;
    let people = project.names()?.cast.iter().filter_map(|role| role.who.person());
    let mut sheet = project.cast_sheet(&project.cast()?, 0)?;
    let mut rows: Vec<_> =
        people.map(|id| seconds.get(&id).copied().unwrap_or(0.0)).zip(sheet.rows).collect();
    rows.sort_by(|a, b| b.0.total_cmp(&a.0));
    rows.iter_mut().for_each(|(seconds, row)| row[2] = Cell::Seconds(*seconds));
    sheet.rows = rows.into_iter().map(|(_, row)| row).collect();
    Ok(sheet)
}

/// Prints the cast as a command does when it has changed it.
pub fn print(project: &Project) -> Result<()> {
    summarise(project, &project.cast()?, UNNAMED_SHOWN)
}

/// As [`print`], for a command that has already said if it found no faces.
pub fn print_unless_faceless(project: &Project) -> Result<()> {
    let cast = project.cast()?;
    if is_faceless(project, &cast) { warn(project, &cast) } else { summarise(project, &cast, UNNAMED_SHOWN) }
}

fn is_faceless(project: &Project, cast: &Cast) -> bool {
    cast.face_seconds == 0.0 && project.tracks().is_empty()
}

fn summarise(project: &Project, cast: &Cast, unnamed: usize) -> Result<()> {
    let mut sheet = project.cast_sheet(cast, unnamed)?;
    for row in &mut sheet.rows {
        if let Cell::Count(group) = std::mem::replace(&mut row[1], Cell::Empty) {
            (row[0], row[4]) = (Cell::Text(format!("(unnamed {group})")), Cell::Empty);
        }
        if project.films().len() == 1 {
            row[5] = Cell::Empty;
        }
    }
    sheet.columns[2] = "screen_time".into();
    let nobody =
        if is_faceless(project, cast) { "No faces were found." } else { "Nobody is seen clearly enough." };
    SheetFormat::Text.print(&sheet, nobody)?;

    if let more @ 1.. = cast.roles.len() + cast.left_out - sheet.rows.len() {
        say(format!("and {more} more unnamed (`castlist cast --all`)"))?;
    }
    if cast.named_seconds > 0.0 {
        say(format!("{:.0}% of the screen time is named.", 100.0 * cast.named_seconds / cast.face_seconds))?;
    } else if !cast.roles.is_empty() {
        say("Nobody has a name yet: give them with `castlist review`, or with `suggest` and `label`.")?;
    }
    warn(project, cast)
}

/// Tells of all that makes the names less than they seem.
fn warn(project: &Project, cast: &Cast) -> Result<()> {
    project.names()?.notes.iter().for_each(remark);
    let unfinished: Vec<_> = project.films().iter().filter(|film| !film.complete).collect();
    if let Some(film) = unfinished.first() {
        let others =
            if unfinished.len() > 1 { format!(" and {} more", unfinished.len() - 1) } else { String::new() };
        remark(format!(
            "the scan of {}{others} is not finished: `castlist scan` goes on where it stopped",
            film.name
        ));
    }
    if project.films().windows(2).any(|pair| pair[0].space != pair[1].space) {
        remark(
            "the films were scanned with different engines, so names do not pass between them: `castlist scan` does them all with one",
        );
    }
    if let lost @ 1.. = cast.lost_answers {
        remark(format!(
            "kept, but without a face in the present scan: {} (`castlist answers --lost`)",
            counted(lost, "answer")
        ));
    }
    if let conflicts @ 1.. = project.conflicts()?.len() {
        remark(format!("{} between answers (`castlist conflicts`)", counted(conflicts, "conflict")));
    }
    Ok(())
}
