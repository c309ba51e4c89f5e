//! What the user can choose about an export.

use std::fmt;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::str::FromStr;

use castlist_project::{Bridging, FilmId, PersonId, Project};
use castlist_tables::Timecode;

use crate::error::{Error, Result};
use crate::format::Format;

/// Told the share of an export that is done, from 0 to 1. `Break` gives [`Error::Stopped`].
pub type Progress<'a> = &'a mut dyn FnMut(f64) -> ControlFlow<()>;

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// Only this film.
    pub film: Option<FilmId>,
    /// Only these people; if empty, everyone, and the unnamed too where the format has boxes.
    pub people: Vec<PersonId>,
    /// Only these shots.
    pub shots: ShotFilter,
    /// Someone counts only while their face is seen.
    pub faces_only: bool,
    pub bridging: Bridging,
    /// The first frame's timecode, in place of the media's own.
    pub start_timecode: Option<Timecode>,
    /// Tables give the source timecode of each time too.
    pub timecode: bool,
    /// `faces`, `people` and `coco` list the frames whose numbers are multiples of this.
    pub every: u32,
    /// The attribute by which `screen-time` is summed.
    pub by: Option<String>,
    /// Seconds added before and after each clip of `selects` and `cut`.
    pub handles: f64,
    /// The people whom `blur` leaves visible.
    pub keep: Vec<PersonId>,
    /// The folder of the models that `blur` needs, if it is not the project's.
    pub models: Option<PathBuf>,
    /// Replace a file that is no earlier export.
    pub force: bool,
    /// The file will be moved, so nothing in it may depend on where it is written.
    pub download: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            film: None,
            people: Vec::new(),
            shots: ShotFilter::default(),
            faces_only: false,
            bridging: Bridging::default(),
            start_timecode: None,
            timecode: false,
            every: 1,
            by: None,
            handles: 0.0,
            keep: Vec::new(),
            models: None,
            force: false,
            download: false,
        }
    }
}

impl Options {
    /// Refuses what is out of range, and what the format would otherwise ignore to the user's surprise.
    pub(crate) fn check(&self, project: &Project, format: Format) -> Result<()> {
        self.bridging.bridge([])?;
        for &person in [&self.people, &self.keep, &self.shots.with, &self.shots.without].into_iter().flatten()
        {
            project.person(person)?;
        }
        let fault = if self.every == 0 {
            "the step between frames must be 1 or more".into()
        } else if !(0.0..f64::INFINITY).contains(&self.handles) {
            format!("handles must be 0 seconds or more, not {}", self.handles)
        } else if self.handles > 0.0 && !format.takes_handles() {
            format!("only selects and cut have handles, not {format}")
        } else if self.by.is_some() && format != Format::ScreenTime {
            format!("only screen-time is summed by an attribute, not {format}")
        } else if format.needs_person() && self.people.is_empty() && self.shots.is_empty() {
            format!("say whose appearances, or which shots, the {format} is to show")
        } else if !self.keep.is_empty() && !format.takes_keep() {
            format!("only blur has people to keep: {format} would show everyone")
        } else if !self.keep.is_empty() && !self.people.is_empty() {
            "say either whom to keep or whom to hide, not both".into()
        } else if !format.takes_shots() && (self.faces_only || !self.shots.is_empty()) {
            format!("{format} hides people in the whole film: it cannot be limited to some shots or to faces")
        } else if let Some(&both) = self.shots.with.iter().find(|person| self.shots.without.contains(person))
        {
            format!("no shot is both with and without {}", project.person(both)?.name)
        } else {
            return Ok(());
        };
        Err(Error::Invalid(fault))
    }
}

/// Which shots to take. The default takes all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ShotFilter {
    /// All of these are in the shot.
    pub with: Vec<PersonId>,
    /// None of these is.
    pub without: Vec<PersonId>,
    /// It has one of these scales.
    pub scales: Vec<Scale>,
}

impl ShotFilter {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// How near the camera is to the main person of a shot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    Close,
    Medium,
    Wide,
}

impl Scale {
    pub const ALL: [Self; 3] = [Self::Close, Self::Medium, Self::Wide];

    /// From a face's share of the picture's height. A standing body is about 8 faces tall, so a close shot shows
    /// no more than head and chest, and a wide one most of the body.
    pub(crate) fn of_face(height: f32) -> Self {
        match height {
            0.3.. => Self::Close,
            0.14.. => Self::Medium,
            _ => Self::Wide,
        }
    }
}

impl fmt::Display for Scale {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Close => "close",
            Self::Medium => "medium",
            Self::Wide => "wide",
        })
    }
}

impl FromStr for Scale {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|scale| scale.to_string().eq_ignore_ascii_case(text));
        found.ok_or_else(|| format!("{text:?} is not a scale: use close, medium or wide"))
    }
}
