//! A film as editing systems count it: frames at a standard rate, from a start timecode.

use castlist_tables::Timecode;
use castlist_vision::{Film, Rate};

use crate::error::{Error, Result};
use crate::selection::FilmView;

/// Frames are placed by their time, so a variable rate does not drift.
#[derive(Clone, Copy)]
pub(crate) struct Timebase {
    pub rate: Rate,
    /// The number of the first frame, counted from 00:00:00:00.
    pub start: u64,
    pub drop_frame: bool,
    pub length: u64,
}

impl Timebase {
    /// Starts at the chosen timecode, or the media's, or else at `default_hour`.
    pub fn new(view: &FilmView, default_hour: u32) -> Result<Self> {
        let film = &view.scanned.film;
        let rate = film.editing_rate(&view.frames()?.times);
        let start = view.options.start_timecode.or(own_timecode(film, rate));
        let start = start.unwrap_or(Timecode { hours: default_hour, ..Timecode::default() });
        let first = start.to_frame((rate.num, rate.den)).map_err(Error::Invalid)?;
        let timeline = Self { rate, start: first, drop_frame: start.drop_frame, length: 0 };
        Ok(Self { length: timeline.frame_at(view.scanned.end).max(1), ..timeline })
    }

    /// The frame that begins nearest to a time, counted from the film's start.
    pub fn frame_at(&self, seconds: f64) -> u64 {
        (seconds * self.rate.per_second()).round() as u64
    }

    /// The first frame, from the film's start, and the length in frames.
    pub fn range(&self, start: f64, end: f64) -> (u64, u64) {
        let first = self.frame_at(start).min(self.length - 1);
        (first, self.frame_at(end).saturating_sub(first).max(1))
    }

    pub fn timecode(&self, frame: u64) -> Timecode {
        let timecode =
            Timecode::from_frame(self.start + frame, (self.rate.num, self.rate.den), self.drop_frame);
        Timecode { hours: timecode.hours % 24, ..timecode }
    }

    /// Whether each of the film's frames is one of the timeline's.
    pub fn fits(&self, times: &[f64]) -> bool {
        times.iter().zip(0..).all(|(&time, frame)| self.frame_at(time) == frame)
    }
}

/// The media's start timecode at `rate`. A camera's tag may suit another rate than the picture's; then it is no
/// guide.
fn own_timecode(film: &Film, rate: Rate) -> Option<Timecode> {
    let own: Timecode = film.timecode.as_deref()?.parse().ok()?;
    let [from, to] = [film.rate, rate].map(|rate| Timecode::base((rate.num, rate.den)) as u32);
    // Only a whole multiple counts its frames otherwise; a rate that merely wavers does not.
    let is_multiple = from.is_multiple_of(to) || to.is_multiple_of(from);
    let own = Timecode {
        frames: if is_multiple { own.frames.saturating_mul(to) / from } else { own.frames },
        ..own
    };
    own.to_frame((rate.num, rate.den)).is_ok().then_some(own)
}
