//! Options that several commands share.

use std::path::PathBuf;

use anyhow::Context;
use castlist_project::{Project, Spot};
use castlist_tables::Time;

#[derive(clap::Args)]
pub struct ProjectArg {
    /// The project file
    #[arg(long, short, value_name = "FILE", env = "CASTLIST_PROJECT", default_value = "project.castlist")]
    pub project: PathBuf,
}

impl ProjectArg {
    pub fn open(&self) -> castlist_project::Result<Project> {
        Project::open(&self.project)
    }

    /// For a command that needs the tracks of those films alone in which anything was said.
    pub fn open_answered(&self) -> castlist_project::Result<Project> {
        let mut project = self.open_unloaded()?;
        project.load_answered().map(|()| project)
    }

    /// For a command that loads the films it needs.
    pub fn open_unloaded(&self) -> castlist_project::Result<Project> {
        Project::open_unloaded(&self.project)
    }
}

/// Which face: `--time`, with `--x` and `--y` where several are on screen.
#[derive(clap::Args)]
pub struct FaceArgs {
    /// Seconds, 1:02:03.5 or timecode
    #[arg(long)]
    pub time: Option<Time>,
    /// A point inside the face, from 0 (left) to 1; needed where several faces are on screen
    #[arg(long, requires = "y")]
    x: Option<f32>,
    /// From 0 (top) to 1
    #[arg(long, requires = "x")]
    y: Option<f32>,
    /// The film's name or number; needed once the project has several
    #[arg(long)]
    video: Option<String>,
}

impl FaceArgs {
    pub fn spot(&self) -> anyhow::Result<Spot> {
        let time = self.time.context("say when the face is on screen, with --time")?;
        Ok(Spot { video: self.video.clone(), time, point: self.x.zip(self.y) })
    }
}

#[derive(clap::Args)]
pub struct ModelsArg {
    /// The folder of the models [default: $CASTLIST_MODELS, or downloaded once]
    #[arg(long, value_name = "DIR")]
    pub models: Option<PathBuf>,
}
