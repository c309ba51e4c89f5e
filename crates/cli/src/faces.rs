//! `castlist same`, `different` and `split`

use anyhow::Result;
use castlist_project::Spot;
use castlist_tables::Time;

use crate::options::{FaceArgs, ProjectArg};
use crate::output::say_done;

#[derive(clap::Args)]
pub struct PairArgs {
    #[command(flatten)]
    face: FaceArgs,
    /// The other face's time, if it is not --time
    #[arg(long, value_name = "TIME")]
    other_time: Option<Time>,
    /// A point inside the other face
    #[arg(long, value_name = "X", requires = "other_y")]
    other_x: Option<f32>,
    #[arg(long, value_name = "Y", requires = "other_x")]
    other_y: Option<f32>,
    /// The other face's film, if it is not --video
    #[arg(long, value_name = "VIDEO")]
    other_video: Option<String>,
    #[command(flatten)]
    project: ProjectArg,
}

impl PairArgs {
    pub fn run(self, same: bool) -> Result<()> {
        let first = self.face.spot()?;
        let video = self.other_video.or(first.video.clone());
        let second = Spot {
            video,
            time: self.other_time.unwrap_or(first.time),
            point: self.other_x.zip(self.other_y),
        };
        let mut project = self.project.open_unloaded()?;
        project.load_spots([&first, &second])?;
        let edit = project.pair_edit(&first, &second, same)?;
        Ok(say_done(project.apply(&edit)?)?)
    }
}

#[derive(clap::Args)]
pub struct SplitArgs {
    #[command(flatten)]
    face: FaceArgs,
    #[command(flatten)]
    project: ProjectArg,
}

impl SplitArgs {
    pub fn run(self) -> Result<()> {
        let mut project = self.project.open_unloaded()?;
        let spot = self.face.spot()?;
        project.load_spots([&spot])?;
        let edit = project.split_edit(&spot)?;
        Ok(say_done(project.apply(&edit)?)?)
    }
}
