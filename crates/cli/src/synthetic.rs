//! `castlist synthetic`, which tests and benchmarks use and the help leaves out.

use std::path::PathBuf;

use anyhow::Result;
use castlist_project::Synthetic;
use castlist_tables::write_whole;

use crate::options::ProjectArg;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArg,
    #[arg(long, default_value_t = Synthetic::default().films)]
    films: usize,
    /// In all films together
    #[arg(long, default_value_t = Synthetic::default().tracks)]
    tracks: usize,
    #[arg(long, default_value_t = Synthetic::default().people)]
    people: usize,
    /// How many of the people get one answer
    #[arg(long, default_value_t = 0)]
    named: usize,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Also write each track's true name, as a table of labels
    #[arg(long, value_name = "CSV")]
    truth: Option<PathBuf>,
    /// Add the films to a project that was made with the same --people and --seed
    #[arg(long, conflicts_with_all = ["named", "truth"])]
    add: bool,
    /// Replace a file that is no earlier result
    #[arg(long)]
    force: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let Self { films, tracks, people, named, seed, .. } = self;
        self.truth.iter().try_for_each(|path| castlist_export::check_output(path, self.force))?;
        let synthetic = Synthetic { films, tracks, people, named, seed };
        if self.add {
            return Ok(synthetic.add_to(&mut self.project.open_unloaded()?).map(drop)?);
        }
        let (project, truth) = synthetic.write(&self.project.project)?;
        let Some(path) = self.truth else { return Ok(()) };
        Ok(write_whole(&path, |out| {
            writeln!(out, "video,time,x,y,name")?;
            for (track, person) in project.tracks().iter().zip(truth) {
                let (x, y) = track.rect_at(track.best_frame()).centre();
                let time = track.start.midpoint(track.end);
                writeln!(
                    out,
                    "synthetic-{}.mp4,{time:.3},{x:.4},{y:.4},Person {}",
                    track.film.0,
                    person + 1
                )?;
            }
            Ok(())
        })?)
    }
}
