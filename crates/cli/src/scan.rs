//! `castlist scan`

use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use castlist_graph::Method;
use castlist_project::counted;
use castlist_scan::{Outcome, Report, ScanRequest, Status};
use castlist_tables::clock;
use indicatif::{ProgressBar, ProgressStyle};

use crate::label::LabelTable;
use crate::options::ProjectArg;
use crate::output::{one_line, remark, say};
use crate::{Connect, Reported};

/// How often progress is told where it goes to a log, not a terminal.
const LOG_EVERY: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArg,
    #[command(flatten)]
    request: ScanRequest,
    /// Name faces from a table of [video,] time, [x, y,] name
    #[arg(long, value_name = "CSV")]
    labels: Option<PathBuf>,
    /// The naming method from now on, as for `castlist method`
    #[arg(long, value_name = "NAME")]
    method: Option<Method>,
    /// Also exit with status 1 if a part of a film could not be decoded
    #[arg(long)]
    strict: bool,
    /// Spread the films over a Dask cluster: its scheduler's address, or `local`
    #[arg(long, value_name = "ADDRESS")]
    cluster: Option<String>,
}

/// A bar on a terminal, and otherwise a line now and then.
struct ProgressLine {
    bar: Option<ProgressBar>,
    began: Option<Instant>,
    logged: Instant,
    film_began: Instant,
}

impl ProgressLine {
    fn new() -> Result<Self> {
        let style = ProgressStyle::with_template("{prefix:.bold} {wide_bar} {msg}")?;
        let bar = std::io::stderr().is_terminal().then(|| ProgressBar::new(1000).with_style(style));
        Ok(Self { bar, began: None, logged: Instant::now(), film_began: Instant::now() })
    }

    fn show(&mut self, report: Report) {
        match report {
            Report::Progress { path, done, total } => self.advance(path, done, total),
            Report::Note(note) => self.above(|| remark(note)),
            Report::Finished(outcome) => {
                let took = std::mem::replace(&mut self.film_began, Instant::now()).elapsed();
                self.above(|| tell(outcome, took));
            }
        }
    }

    fn above(&self, print: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    fn advance(&mut self, path: &Path, done: f64, total: f64) {
        let elapsed = self.began.get_or_insert_with(Instant::now).elapsed().as_secs_f64();
        let share = if total > 0.0 { (done / total).min(1.0) } else { 0.0 };
        let state = match share > 0.0 && elapsed > 0.5 {
            true => format!(
                "{:.0}%, {} left, {:.0}x",
                100.0 * share,
                clock(elapsed * (1.0 - share) / share),
                done / elapsed
            ),
            false => clock(done),
        };
        let name = one_line(path.file_name().unwrap_or_default().display());
        if let Some(bar) = &self.bar {
            bar.set_prefix(console::truncate_str(&name, 30, "…").into_owned());
            bar.set_message(state);
            bar.set_position((1000.0 * share) as u64);
        } else if self.logged.elapsed() >= LOG_EVERY {
            self.logged = Instant::now();
            remark(format!("{name}: {state}"));
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

fn tell(outcome: &Outcome, took: Duration) {
    let path = outcome.path.display();
    let line = match &outcome.status {
        Status::Failed(error) => return remark(error),
        Status::Known(Some(film)) => format!("{path} has been scanned already, as film {}.", film.0),
        Status::Known(None) => format!("{path} is the right eye of a film that has been scanned."),
        Status::Scanned { tracks, seconds, .. } => {
            outcome.damage().into_iter().for_each(remark);
            let found = if *tracks == 0 { "no faces".into() } else { counted(*tracks, "track") };
            format!("{path}: {found} in {} of film, scanned in {:.1} s.", clock(*seconds), took.as_secs_f64())
        }
    };
    // A closed pipe is no reason to stop a scan.
    let _ = say(line);
}

impl Args {
    pub fn run(self, connect: Option<Connect>) -> Result<()> {
        let labels = self.labels.as_deref().map(LabelTable::read).transpose()?;
        let needs_python = "--cluster needs the Python package: pip install 'castlist[dask]'";
        let cluster = self
            .cluster
            .map(|address| connect.map(|connect| connect(address)).context(needs_python))
            .transpose()?;
        let mut progress = ProgressLine::new()?;
        let scanned =
            castlist_scan::scan(&self.project.project, &self.request, cluster.as_deref(), &mut |report| {
                progress.show(report);
                ControlFlow::Continue(())
            })?;
        drop(progress);

        let count =
            |is: fn(&Status) -> bool| scanned.outcomes.iter().filter(|outcome| is(&outcome.status)).count();
        let (all, failed) = (scanned.outcomes.len(), count(|status| matches!(status, Status::Failed(_))));
        if failed < all {
            let mut project = self.project.open_unloaded()?;
            self.method.map(|method| project.set_method(&method)).transpose()?;
            if let Some(labels) = &labels {
                crate::label::apply(&mut project, labels, false)
                    .context("the scan is saved, but no label")?;
            }
            project.load_answered()?;
            crate::cast::print_unless_faceless(&project)?;
            scanned.advice.into_iter().for_each(remark);
        }
        let damaged =
            count(|status| matches!(status, Status::Scanned { missing, .. } if !missing.is_empty()));
        match failed {
            0 if self.strict && damaged > 0 => bail!(Reported),
            0 => Ok(()),
            _ if all == 1 => bail!(Reported),
            _ => bail!("{failed} of {all} films could not be scanned"),
        }
    }
}
