//! `castlist export`

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Context;
use castlist_export::{Exported, Format, Options};
use castlist_project::{Bridging, Project};
use castlist_tables::Timecode;
use indicatif::{ProgressBar, ProgressStyle};

use crate::options::ProjectArg;
use crate::output::remark;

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
    /// Only this film, by name or number
    #[arg(long)]
    video: Option<String>,
    /// Only this person; may be repeated
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    person: Vec<String>,
    /// Absences up to this long do not end an appearance
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, default_value_t = Bridging::default().gap)]
    gap: f64,
    /// Shorter appearances are left out
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, default_value_t = Bridging::default().min_length)]
    min_length: f64,
    /// The first frame's timecode in an editor, with a semicolon for drop-frame [default: the media's own]
    #[arg(long, value_name = "HH:MM:SS:FF")]
    start_timecode: Option<Timecode>,
    /// For faces and coco: only every Nth frame
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: u32,
}

fn formats() -> String {
    let line =
        |format: &Format| format!("\n  {:13} {}: {}", format.id(), format.title(), format.description());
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
        let people = self.person.iter().map(|name| project.person_named(name).map(|person| person.id));
        let options = Options {
            film: self.video.map(|video| project.find_film(Some(&video)).map(|film| film.id)).transpose()?,
            people: people.collect::<Result<_, _>>()?,
            bridging: Bridging { gap: self.gap, min_length: self.min_length },
            start_timecode: self.start_timecode,
            every: self.every,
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

/// Shows progress, and on Ctrl-C stops in good order, since an unfinished video may be gigabytes.
fn render(project: &Project, format: Format, options: &Options, output: &Path) -> anyhow::Result<Exported> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let interrupt = runtime.spawn(tokio::signal::ctrl_c());
    let bar = ProgressBar::new(1000);
    bar.set_style(ProgressStyle::with_template("Rendering {wide_bar} {percent}%, {eta} left")?);
    let exported = castlist_export::export_with_progress(project, format, options, output, &mut |share| {
        bar.set_position((share * 1e3) as u64);
        if interrupt.is_finished() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    bar.finish_and_clear();
    Ok(exported
        .map_err(|error| if interrupt.is_finished() { castlist_export::Error::Stopped } else { error })?)
}
