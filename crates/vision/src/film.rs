//! What is known of a film before its faces are.

use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Frames per second as an exact fraction, such as 24000/1001.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rate {
    pub num: u32,
    pub den: u32,
}

impl Rate {
    pub fn per_second(self) -> f64 {
        f64::from(self.num) / f64::from(self.den)
    }
}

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
    /// What only the decoder needs.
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

/// How the picture is stored in the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Coding {
    /// The index of the video stream among all streams.
    pub stream: u32,
    pub codec: String,
    /// The whole stored frame, turned upright.
    pub width: u32,
    pub height: u32,
    pub interlaced: bool,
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
    /// The right eye's file, for [`Packing::TwoFiles`].
    pub right: Option<Box<Coding>>,
}
