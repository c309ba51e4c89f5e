//! What is known of a film before its faces are.

use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::media::{ColourMatrix, Rate};

/// A flat film has only a left eye.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Eye {
    Left,
    Right,
}

/// How the eyes are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Packing {
    Flat,
    SideBySide,
    TopBottom,
    TwoFiles,
    /// Two coded views of one stream (MV-HEVC).
    Multiview,
}

/// A stereo layout, spelled `flat`, `sbs`, `hsbs`, `fsbs`, `tb`, `htb` or `ftb`, with `-rl` appended
/// when the right eye comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub packing: Packing,
    pub right_first: bool,
    /// Whether each eye is squeezed to half size. `None` leaves it to the picture's shape.
    pub half: Option<bool>,
}

impl Layout {
    pub const FLAT: Self = Self::of(Packing::Flat);

    pub const fn of(packing: Packing) -> Self {
        Self { packing, right_first: false, half: None }
    }

    pub fn is_stereo(self) -> bool {
        self.packing != Packing::Flat
    }
}

impl FromStr for Layout {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.to_lowercase();
        let (word, right_first) = lower.strip_suffix("-rl").map_or((&*lower, false), |word| (word, true));
        let (packing, half) = match word {
            "flat" | "mono" | "2d" => (Packing::Flat, None),
            "sbs" | "side-by-side" => (Packing::SideBySide, None),
            "hsbs" => (Packing::SideBySide, Some(true)),
            "fsbs" => (Packing::SideBySide, Some(false)),
            "tb" | "tab" | "ou" | "top-bottom" => (Packing::TopBottom, None),
            "htb" | "htab" | "hou" => (Packing::TopBottom, Some(true)),
            "ftb" | "ftab" | "fou" => (Packing::TopBottom, Some(false)),
            _ => {
                return Err(format!(
                    "{text:?} is not a stereo layout: use flat, sbs, hsbs, fsbs, tb, htb or ftb, \
                     with -rl appended when the right eye comes first"
                ));
            }
        };
        Ok(Self { packing, right_first, half })
    }
}

impl std::fmt::Display for Layout {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let packing = match self.packing {
            Packing::Flat => "flat",
            Packing::SideBySide => "side by side",
            Packing::TopBottom => "top-bottom",
            Packing::TwoFiles => "two files",
            Packing::Multiview => "MV-HEVC",
        };
        let half = if self.half == Some(true) { "half " } else { "" };
        let order = if self.right_first { ", right eye first" } else { "" };
        write!(out, "{half}{packing}{order}")
    }
}

/// A probed film. Store it as JSON: fields may be added.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Film {
    pub path: PathBuf,
    /// The right eye's file, for [`Packing::TwoFiles`].
    pub right_path: Option<PathBuf>,
    pub layout: Layout,
    /// One eye as displayed: upright, with square pixels.
    pub width: u32,
    pub height: u32,
    /// The nominal rate. Frame times are measured, never derived from it.
    pub rate: Rate,
    /// Seconds, as the container claims; 0 where it does not say.
    pub duration: f64,
    /// The container's time of the first frame, which castlist calls 0.
    pub start: f64,
    /// The first frame's timecode; a semicolon marks drop-frame.
    pub timecode: Option<String>,
    pub has_audio: bool,
    /// What the user should be told, such as that only one eye could be decoded.
    pub notes: Vec<String>,
    pub coding: Coding,
}

impl Default for Film {
    fn default() -> Self {
        Self {
            path: PathBuf::new(),
            right_path: None,
            layout: Layout::FLAT,
            width: 1920,
            height: 1080,
            rate: Rate { num: 25, den: 1 },
            duration: 0.0,
            start: 0.0,
            timecode: None,
            has_audio: false,
            notes: Vec::new(),
            coding: Coding::default(),
        }
    }
}

impl Film {
    /// The standard rate of an editor's timeline that suits frames at `times`.
    pub fn editing_rate(&self, times: &[f64]) -> Rate {
        Rate::measured(times, Some(self.rate)).unwrap_or(self.rate).for_editing()
    }

    /// A player's time at the first frame: its clock starts with the earliest stream, which may be the sound.
    pub fn player_offset(&self) -> f64 {
        self.coding.lead
    }

    /// The whole frame in stored pixels, upright.
    pub fn stored_size(&self) -> (u32, u32) {
        let Coding { width, height, .. } = self.coding;
        if width == 0 { (self.width, self.height) } else { (width, height) }
    }

    /// The width of a stored pixel to its height, in lowest terms.
    pub fn pixel_aspect(&self) -> (u32, u32) {
        // Without the file's own figure, a flat film's displayed width still tells it.
        let shown = if self.layout.is_stereo() { (1, 1) } else { (self.width, self.stored_size().0) };
        let (across, down) = self.coding.pixel_aspect.unwrap_or(shown);
        let (mut divisor, mut rest) = (across, down);
        while rest > 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        (across / divisor.max(1), down / divisor.max(1))
    }
}

/// The first audio stream.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Audio {
    pub codec: String,
    /// How many audio streams the file has in all.
    pub streams: u32,
    pub channels: u32,
    pub sample_rate: u32,
}

/// How the film is stored in its file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Coding {
    /// The index of the video stream among all streams.
    pub stream: u32,
    /// As ffprobe names them.
    pub container: String,
    pub codec: String,
    /// How many files a DVD title is joined from; otherwise 1 or 0.
    pub dvd_parts: u8,
    /// The whole stored frame, turned upright.
    pub width: u32,
    pub height: u32,
    /// Whether that size is after the container's crop, which FFmpeg applies from 7.1.
    pub cropped: bool,
    pub pixel_aspect: Option<(u32, u32)>,
    pub interlaced: bool,
    /// Of the frames as castlist gets them: RGB and HDR are converted to BT.601.
    pub matrix: ColourMatrix,
    /// Whether the file's tag for its matrix is a reserved value.
    pub reserved_matrix: bool,
    /// The transfer function, if it is PQ or HLG.
    pub hdr: Option<String>,
    /// Seconds from the container's start to the first frame.
    pub lead: f64,
    /// The unit of the stream's timestamps, in seconds.
    pub tick: f64,
    /// Whether the container has an index and one unbroken clock, as MPEG streams have not.
    pub indexed: bool,
    /// Whether each packet is one frame with its own time, so that frames can be counted without decoding.
    pub countable: bool,
    /// The time of the last frame that plays, where an edit list may hide later ones.
    pub last_frame: Option<f64>,
    /// Whether the film's duration is the picture's own, so that the last frame stays until then.
    pub holds_last_frame: bool,
    pub audio: Option<Audio>,
    /// Whether the timecode is only in Sony's `rtmd` stream, which Resolve reads and Final Cut Pro does not.
    pub rtmd_timecode: bool,
    /// Whether castlist wrote the file.
    pub exported: bool,
    /// FFmpeg's `-hwaccel`. It is a matter of this machine, so it is not stored.
    #[serde(skip)]
    pub hwaccel: Option<String>,
    /// The right eye's file, for [`Packing::TwoFiles`].
    pub right: Option<Box<Coding>>,
}

impl Coding {
    /// Whether it is a program or transport stream, whose clock may jump.
    pub(crate) fn is_mpeg_stream(&self) -> bool {
        ["mpeg", "mpegts"].contains(&&*self.container)
    }
}
