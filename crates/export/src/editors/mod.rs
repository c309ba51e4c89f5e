//! Editing systems, which count frames at a constant rate from a start timecode.

mod apple;
mod markers;
mod otio;

use castlist_project::Appearance;
use castlist_tables::Timecode;
use castlist_vision::{Film, Rate};

pub(crate) use apple::{fcpxml, premiere};
pub(crate) use markers::{avid, edl};
pub(crate) use otio::write as otio;

use crate::selection::FilmView;
use crate::text::file_url;
use crate::{Error, Result};

/// A film on an editor's timeline. Frames are placed by their time, so a variable rate does not drift.
struct Timeline {
    rate: Rate,
    /// The number of the first frame, counted from 00:00:00:00.
    start: u64,
    drop_frame: bool,
    length: u64,
}

impl Timeline {
    /// Starts at the chosen timecode, or the media's, or else at `default_hour`.
    fn new(view: &FilmView, default_hour: u32) -> Result<Self> {
        let Film { rate, ref timecode, .. } = view.scanned.film;
        let ratio = (rate.num, rate.den);
        // A camera's tag may suit another rate than the picture's; then it is no guide.
        let own = timecode.as_deref().and_then(|text| text.parse::<Timecode>().ok());
        let own = own.filter(|own| own.to_frame(ratio).is_ok());
        let start = view
            .options
            .start_timecode
            .or(own)
            .unwrap_or(Timecode { hours: default_hour, ..Timecode::default() });
        Ok(Self {
            rate,
            start: start.to_frame(ratio).map_err(Error::Invalid)?,
            drop_frame: start.drop_frame,
            length: frame_at(rate, view.scanned.end).max(1),
        })
    }

    /// The first frame, from the film's start, and the length in frames.
    fn range(&self, appearance: &Appearance) -> (u64, u64) {
        let first = frame_at(self.rate, appearance.start).min(self.length - 1);
        (first, frame_at(self.rate, appearance.end).saturating_sub(first).max(1))
    }

    fn timecode(&self, frame: u64) -> Timecode {
        let timecode =
            Timecode::from_frame(self.start + frame, (self.rate.num, self.rate.den), self.drop_frame);
        Timecode { hours: timecode.hours % 24, ..timecode }
    }
}

fn frame_at(rate: Rate, seconds: f64) -> u64 {
    (seconds * rate.per_second()).round() as u64
}

pub(crate) fn is_constant_rate(view: &FilmView) -> Result<bool> {
    let rate = view.scanned.film.rate;
    Ok(view.frames()?.times.iter().zip(0..).all(|(&time, frame)| frame_at(rate, time) == frame))
}

fn media_url(view: &FilmView) -> String {
    file_url(&view.scanned.film.path).map(String::from).unwrap_or_default()
}

/// The picture that an editor shows: both eyes, if the frame holds both.
fn media_size(film: &Film) -> (u32, u32) {
    if film.layout.is_stereo() { (film.coding.width, film.coding.height) } else { (film.width, film.height) }
}
