//! Films and tracks as a project holds them.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use castlist_tables::Time;
use castlist_vision::{Eye, Film, Rect, Sighting, Span, rect_at};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A film's number in its project, from 1. It is never used again for another film.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FilmId(pub u32);

/// A person's number, which outlasts a rename.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PersonId(pub u32);

/// Names a track until its film is scanned again, and never names another. It is below 2^53.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TrackId(pub u64);

impl TrackId {
    const OFFSET_BITS: u32 = 20;
    const DRAWN: u64 = 1 << 52;

    /// The piece of stored track `row` that begins `offset` frames into it.
    pub fn piece(row: i64, offset: u32) -> Self {
        Self((row as u64) << Self::OFFSET_BITS | u64::from(offset))
    }

    pub fn drawn(sample: i64) -> Self {
        Self(Self::DRAWN | sample as u64)
    }

    pub fn origin(self) -> Origin {
        match self.0 & Self::DRAWN {
            0 => Origin::Scanned((self.0 >> Self::OFFSET_BITS) as i64),
            _ => Origin::Drawn((self.0 ^ Self::DRAWN) as i64),
        }
    }
}

/// The row that holds a track's features and thumbnails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Scanned(i64),
    Drawn(i64),
}

#[derive(Clone, Debug)]
pub struct ScannedFilm {
    pub id: FilmId,
    /// The file's name, with as many of its folders as tell it from the project's other films.
    pub name: String,
    /// As probed. Its paths follow a folder that was moved together with the project.
    pub film: Film,
    /// How many frames were scanned.
    pub frames: u32,
    /// When the last scanned frame leaves the screen.
    pub end: f64,
    /// False while a scan is under way or after it was interrupted.
    pub complete: bool,
    /// What could not be decoded.
    pub missing: Vec<Span>,
    /// Names pass between films whose features are of the same space.
    pub space: String,
    pub scan: i64,
    pub timing: OnceLock<Frames>,
}

impl ScannedFilm {
    /// A time or timecode as seconds from the first frame.
    pub fn seconds(&self, time: Time) -> Result<f64> {
        let rate = (self.film.rate.num, self.film.rate.den);
        match time.seconds(rate, self.film.timecode.as_deref()).map_err(Error::Invalid)? {
            seconds @ 0.0.. => Ok(seconds),
            other => Err(Error::Invalid(format!("{other} is not a time in the film"))),
        }
    }
}

/// When each frame of a film is shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frames {
    pub times: Vec<f64>,
    /// When the last frame leaves the screen.
    pub end: f64,
    /// The frames that begin a shot, increasing.
    pub cuts: Vec<u32>,
}

impl Frames {
    /// A time that was rounded to milliseconds still means its own frame.
    const ROUNDING: f64 = 0.0006;

    /// When `frame` appears; the film's end for any frame past the last.
    pub fn time(&self, frame: u32) -> f64 {
        self.times.get(frame as usize).copied().unwrap_or(self.end)
    }

    /// The frame on screen at `time`; the first or last one outside the film.
    pub fn frame_at(&self, time: f64) -> u32 {
        self.times.partition_point(|&shown| shown <= time + Self::ROUNDING).saturating_sub(1) as u32
    }

    /// The frames of the shot that `frame` is in.
    pub fn shot(&self, frame: u32) -> RangeInclusive<u32> {
        let next = self.cuts.partition_point(|&cut| cut <= frame);
        let first = next.checked_sub(1).map_or(0, |index| self.cuts[index]);
        first..=self.cuts.get(next).copied().unwrap_or(self.times.len() as u32).saturating_sub(1)
    }

    /// The frames within `seconds` of `frame` and in its shot.
    pub fn around(&self, frame: u32, seconds: f64) -> RangeInclusive<u32> {
        let (time, shot) = (self.time(frame), self.shot(frame));
        self.frame_at(time - seconds).max(*shot.start())..=self.frame_at(time + seconds).min(*shot.end())
    }
}

/// A described face of a track. Each has a thumbnail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrackFace {
    pub frame: u32,
    pub rect: Rect,
    /// From 0 (blurred, tiny or side-on) to 1.
    pub quality: f32,
    /// The eyes that it was described in: left, right.
    pub eyes: [bool; 2],
    /// Its place among the faces of the track as scanned.
    pub slot: u32,
}

impl TrackFace {
    pub fn views(&self) -> usize {
        self.eyes.iter().filter(|&&seen| seen).count()
    }
}

/// One person within one shot, after the user's splits.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    pub id: TrackId,
    pub film: FilmId,
    /// The first and last frame, both inside the track.
    pub first: u32,
    pub last: u32,
    /// Half-open, in seconds.
    pub start: f64,
    pub end: f64,
    /// The face where it is seen, and else the head. In frame order, never empty.
    pub sightings: Arc<[Sighting]>,
    /// The first and last frame of each stretch in which the face is seen, in order.
    pub face_spans: Arc<[[u32; 2]]>,
    /// All that is visible of the person, in frame order. Empty where no body was found.
    pub body: Arc<[Sighting]>,
    /// Whether it is only a picture of a person, such as a poster.
    pub depicted: bool,
    /// Best first. Empty for a piece that was split off with no described face in it.
    pub faces: Arc<[TrackFace]>,
}

impl Track {
    pub fn seconds(&self) -> f64 {
        self.end - self.start
    }

    /// The box at `frame`. It may overhang the picture.
    pub fn rect_at(&self, frame: u32) -> Rect {
        rect_at(&self.sightings, frame)
    }

    pub fn shows_face(&self, frame: u32) -> bool {
        self.face_spans.iter().any(|&[first, last]| (first..=last).contains(&frame))
    }

    /// All that is visible of the person at `frame`, or only the head where no body was found.
    pub fn person_rect_at(&self, frame: u32) -> Rect {
        rect_at(if self.body.is_empty() { &self.sightings } else { &self.body }, frame)
    }

    /// The eye that [`Self::rect_at`] refers to.
    pub fn eye_at(&self, frame: u32) -> Eye {
        let next = self.sightings.partition_point(|sighting| sighting.frame < frame);
        self.sightings[next.min(self.sightings.len() - 1)].eye
    }

    /// The frame that shows the face best.
    pub fn best_frame(&self) -> u32 {
        self.faces
            .first()
            .map_or(self.first.midpoint(self.last), |face| face.frame.clamp(self.first, self.last))
    }

    pub fn quality(&self) -> f32 {
        self.faces.first().map_or(0.0, |face| face.quality)
    }

    /// Whether the user drew it round a face that the scan had missed.
    pub fn is_drawn(&self) -> bool {
        matches!(self.id.origin(), Origin::Drawn(_))
    }

    /// The views of its faces, out of the `vectors` that are stored for the `whole` track it is a piece of.
    pub fn views<'a>(
        &self,
        whole: &Self,
        vectors: &'a [f32],
    ) -> impl Iterator<Item = (TrackFace, &'a [f32])> {
        let width = vectors.len() / whole.faces.iter().map(TrackFace::views).sum::<usize>().max(1);
        let stored = whole
            .faces
            .iter()
            .flat_map(|face| (0..2).filter(|&view| face.eyes[view]).map(move |view| (face, view)));
        let own =
            stored.zip(vectors.chunks_exact(width.max(1))).filter(|((face, _), _)| self.faces.contains(face));
        own.map(|((face, _), values)| (*face, values))
    }

    /// Whether the two are on screen together.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.film == other.film && self.first <= other.last && other.first <= self.last
    }
}

/// Where an answer was given. It holds no track's number, so it outlasts a rescan.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    pub film: FilmId,
    pub time: f64,
    pub rect: Rect,
}

/// Seconds as `1:02:03.5`, or `2:03.5` under an hour: exact enough to find a face by.
pub fn moment(seconds: f64) -> String {
    let tenths = (seconds.max(0.0) * 10.0).round() as u64;
    let (hours, minutes, tenths) = (tenths / 36_000, tenths / 600 % 60, tenths % 600);
    let rest = format!("{:02}.{}", tenths / 10, tenths % 10);
    if hours > 0 { format!("{hours}:{minutes:02}:{rest}") } else { format!("{minutes}:{rest}") }
}

/// `1 track`, `2 tracks`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// An absolute path with the links and `..` in its folders resolved. The file keeps the name it was given by.
pub fn resolved(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path).map_err(Error::file(path))?;
    // On Windows the canonical form is a verbatim path, which editors do not take.
    match (absolute.parent(), absolute.file_name()) {
        (Some(folder), Some(name)) if cfg!(unix) => {
            Ok(folder.canonicalize().map_err(Error::file(path))?.join(name))
        }
        _ => Ok(absolute),
    }
}
