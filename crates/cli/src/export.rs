//! `castlist export` and `castlist shots`

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Context;
use castlist_export::{Exported, Format, Options, Scale, ShotFilter};
use castlist_project::{Bridging, PersonId, Project};
use castlist_tables::Timecode;
use indicatif::{ProgressBar, ProgressStyle};

use crate::options::{ModelsArg, ProjectArg};
use crate::output::{FormatArg, remark};

/// What `shots` and `export` share.
#[derive(clap::Args)]
struct SelectionArgs {
    /// Only this film, by name or number
    #[arg(long)]
    video: Option<String>,
    /// Only shots with this person; repeat it for shots with all of several
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    with: Vec<String>,
    /// Only shots without this person; may be repeated
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    without: Vec<String>,
    /// Only close, medium or wide shots; repeat it for either of two
    #[arg(long, value_delimiter = ',')]
    scale: Vec<Scale>,
    /// Count someone only while their face is seen
    #[arg(long)]
    faces_only: bool,
    /// In tables, give each time as the source's timecode too
    #[arg(long)]
    timecode: bool,
    /// The first frame's timecode, with a semicolon for drop-frame [default: the media's own]
    #[arg(long, value_name = "HH:MM:SS:FF")]
    start_timecode: Option<Timecode>,
}

fn people(project: &Project, names: &[String]) -> castlist_project::Result<Vec<PersonId>> {
    names.iter().map(|name| project.person_named(name).map(|person| person.id)).collect()
}

impl SelectionArgs {
    fn options(self, project: &Project) -> anyhow::Result<Options> {
        let (with, without) = (people(project, &self.with)?, people(project, &self.without)?);
        Ok(Options {
            film: self.video.map(|video| project.find_film(Some(&video)).map(|film| film.id)).transpose()?,
            shots: ShotFilter { with, without, scales: self.scale },
            faces_only: self.faces_only,
            timecode: self.timecode,
            start_timecode: self.start_timecode,
            ..Options::default()
        })
    }
}

#[derive(clap::Args)]
pub struct ShotArgs {
    #[command(flatten)]
    project: ProjectArg,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    output: FormatArg,
}

impl ShotArgs {
    pub fn run(self) -> anyhow::Result<()> {
        let project = self.project.open()?;
        let sheet = castlist_export::sheet(&project, Format::Shots, &self.selection.options(&project)?)?;
        Ok(self.output.format.print(&sheet, "No shot matches.")?)
    }
}

#[derive(clap::Args)]
#[command(after_help = formats())]
pub struct Args {
    #[command(flatten)]
    project: ProjectArg,
    /// One of the formats below [default: from the output's name; without one, appearances]
    #[arg(long, short)]
    format: Option<Format>,
    /// A file, or an existing folder for a file per film [default: standard output for text]
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Replace a file that is not an earlier export
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    /// Only this person; may be repeated
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    person: Vec<String>,
    /// Absences up to this long do not end an appearance
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, default_value_t = Bridging::default().gap)]
    gap: f64,
    /// Shorter appearances are left out
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, default_value_t = Bridging::default().min_length)]
    min_length: f64,
    /// For screen-time: sum it by this column of the cast list
    #[arg(long, value_name = "ATTRIBUTE")]
    by: Option<String>,
    /// For selects and cut: add this much before and after each clip
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, default_value_t = 0.0)]
    handles: f64,
    /// For blur: leave this person visible; may be repeated. With --person instead, that person is hidden
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    keep: Vec<String>,
    #[command(flatten)]
    models: ModelsArg,
    /// For faces, people and coco: only every Nth frame
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: u32,
}

fn formats() -> String {
    let line =
        |format: &Format| format!("\n  {:14} {}: {}", format.id(), format.title(), format.description());
    Format::ALL.iter().map(line).fold("Formats:".into(), |all, line| all + &line)
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let to_stdout = self.output.as_ref().is_some_and(|path| path.as_os_str() == "-");
        let output = self.output.filter(|_| !to_stdout);
        let format = match (self.format, &output) {
            (Some(format), _) => format,
            (None, None) => Format::Appearances,
            (None, Some(path)) => Format::for_path(path).with_context(|| {
                format!("the name {} does not tell the format: give --format", path.display())
            })?,
        };
        let project = self.project.open()?;
        let options = Options {
            people: people(&project, &self.person)?,
            bridging: Bridging { gap: self.gap, min_length: self.min_length },
            every: self.every,
            handles: self.handles,
            force: self.force,
            by: self.by,
            keep: people(&project, &self.keep)?,
            models: self.models.models,
            ..self.selection.options(&project)?
        };
        let is_text = !format.needs_video() && format.extension().is_some();
        let output = match output {
            Some(path) => path,
            None if is_text || to_stdout => {
                let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
                let warnings = castlist_export::write(&project, format, &options, &mut out).map_err(
                    |error| match error {
                        // As an I/O error, a reader that has gone is no failure.
                        castlist_export::Error::Write(cause) => anyhow::Error::from(cause),
                        other => other.into(),
                    },
                )?;
                warnings.iter().for_each(remark);
                return Ok(out.flush()?);
            }
            None if format.needs_video() => ".".into(),
            None => castlist_export::file_name(&project, format, &options)?.into(),
        };

        let exported = match format.needs_video() {
            true => render(&project, format, &options, &output)?,
            false => castlist_export::export(&project, format, &options, &output)?,
        };
        exported.warnings.iter().for_each(remark);
        exported.paths.iter().for_each(|path| remark(format!("wrote {}", path.display())));
        Ok(())
    }
}

fn render(project: &Project, format: Format, options: &Options, output: &Path) -> anyhow::Result<Exported> {
    let bar = ProgressBar::new(1000);
    bar.set_style(ProgressStyle::with_template("Rendering {wide_bar} {percent}%, {eta} left")?);
    let exported = castlist_export::export_with_progress(project, format, options, output, &mut |share| {
        bar.set_position((share * 1e3) as u64);
        ControlFlow::Continue(())
    });
    bar.finish_and_clear();
    Ok(exported?)
}
