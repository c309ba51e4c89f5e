//! Times as people write them, and SMPTE timecode. A rate is frames per second as (numerator, denominator).

use std::fmt;
use std::str::FromStr;

use crate::error::quoted;

/// A moment as written: `62.5`, `1:02.5`, `1:02:03.5`, or timecode, which needs its film to mean anything.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Time {
    Seconds(f64),
    Timecode(Timecode),
}

impl Time {
    /// Seconds from the first frame of a film with this rate and start timecode.
    ///
    /// A timecode before the film's own start counts from the first frame, as a player shows it.
    pub fn seconds(self, rate: (u32, u32), start: Option<&str>) -> Result<f64, String> {
        let mut timecode = match self {
            Self::Seconds(seconds) => return Ok(seconds),
            Self::Timecode(timecode) => timecode,
        };
        let start = start.and_then(|text| text.parse::<Timecode>().ok());
        // Many programs and most people write colons even for drop-frame.
        timecode.drop_frame |= start.is_some_and(|start| start.drop_frame) && dropped_labels(rate) > 0;
        let frame = timecode.to_frame(rate)?;
        let first = start.and_then(|start| start.to_frame(rate).ok()).filter(|&first| first <= frame);
        Ok((frame - first.unwrap_or(0)) as f64 * f64::from(rate.1) / f64::from(rate.0))
    }
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        text.parse().map(Self::Timecode).ok().or_else(|| parse_clock(text).map(Self::Seconds)).ok_or_else(
            || {
                format!(
                    "{} is not a time: write seconds (62.5), 1:02:03.5 or timecode (01:00:02:12)",
                    quoted(text)
                )
            },
        )
    }
}

fn parse_clock(text: &str) -> Option<f64> {
    let text = text.strip_suffix('s').map_or(text, str::trim_end).replace(',', ".");
    let mut parts = text.rsplitn(3, ':');
    let mut total =
        parts.next()?.parse::<f64>().ok().filter(|seconds| (0.0..f64::INFINITY).contains(seconds))?;
    for (unit, part) in [60.0, 3600.0].into_iter().zip(parts) {
        if total >= unit {
            return None;
        }
        total += unit * f64::from(part.parse::<u32>().ok()?);
    }
    Some(total)
}

/// Seconds for people to read: `1:02:03`, or `2:03` under an hour.
pub fn clock(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match (whole / 3600, whole / 60 % 60, whole % 60) {
        (0, minutes, seconds) => format!("{minutes}:{seconds:02}"),
        (hours, minutes, seconds) => format!("{hours}:{minutes:02}:{seconds:02}"),
    }
}

/// `HH:MM:SS:FF`, or `HH:MM:SS;FF` for drop-frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timecode {
    pub hours: u32,
    pub minutes: u32,
    pub seconds: u32,
    pub frames: u32,
    pub drop_frame: bool,
}

impl Timecode {
    /// The labels in a second: 24 at 24000/1001.
    pub fn base(rate: (u32, u32)) -> u64 {
        (f64::from(rate.0) / f64::from(rate.1.max(1))).round().max(1.0) as u64
    }

    /// The label of a frame counted from 00:00:00:00. `drop_frame` applies only at the rates that have it.
    pub fn from_frame(frame: u64, rate: (u32, u32), drop_frame: bool) -> Self {
        let base = Self::base(rate);
        let dropped = if drop_frame { dropped_labels(rate) } else { 0 };
        let (minute, ten_minutes) = (60 * base - dropped, 600 * base - 9 * dropped);
        let short_minutes =
            9 * (frame / ten_minutes) + (frame % ten_minutes).saturating_sub(dropped) / minute;
        let label = frame + dropped * short_minutes;
        Self {
            hours: (label / base / 3600) as u32,
            minutes: (label / base / 60 % 60) as u32,
            seconds: (label / base % 60) as u32,
            frames: (label % base) as u32,
            drop_frame: dropped > 0,
        }
    }

    /// The frame that has this label, counted from 00:00:00:00.
    pub fn to_frame(self, rate: (u32, u32)) -> Result<u64, String> {
        let base = Self::base(rate);
        let dropped = if self.drop_frame { dropped_labels(rate) } else { 0 };
        let minutes = u64::from(self.hours) * 60 + u64::from(self.minutes);
        let frames = u64::from(self.frames);
        let per_second = (f64::from(rate.0) / f64::from(rate.1) * 1e3).round() / 1e3;
        if self.drop_frame && dropped == 0 {
            return Err(format!("{self} is drop-frame, which {per_second} frames a second does not have"));
        }
        if frames >= base || (self.seconds == 0 && minutes % 10 != 0 && frames < dropped) {
            return Err(format!("no frame has the timecode {self} at {per_second} frames a second"));
        }
        Ok((minutes * 60 + u64::from(self.seconds)) * base + frames - dropped * (minutes - minutes / 10))
    }
}

/// How many labels drop-frame skips in a minute: none but at 29.97 and its multiples.
fn dropped_labels(rate: (u32, u32)) -> u64 {
    let base = Timecode::base(rate);
    let is_whole = u64::from(rate.0) == base * u64::from(rate.1);
    if base.is_multiple_of(30) && !is_whole { base / 15 } else { 0 }
}

impl FromStr for Timecode {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Result<Vec<u32>, _> = text.trim().split([':', ';']).map(str::parse).collect();
        match parts.as_deref() {
            Ok(&[hours @ ..1000, minutes @ ..60, seconds @ ..60, frames]) => {
                Ok(Self { hours, minutes, seconds, frames, drop_frame: text.contains(';') })
            }
            _ => Err(format!("{} is not a timecode such as 01:00:00:00", quoted(text))),
        }
    }
}

impl fmt::Display for Timecode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { hours, minutes, seconds, frames, drop_frame } = *self;
        write!(out, "{hours:02}:{minutes:02}:{seconds:02}{}{frames:02}", if drop_frame { ';' } else { ':' })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NTSC: (u32, u32) = (30000, 1001);

    fn seconds(text: &str, rate: (u32, u32), start: Option<&str>) -> Result<f64, String> {
        text.parse::<Time>()?.seconds(rate, start)
    }

    #[test]
    fn labels_match_those_of_opentimelineio() {
        for (rate, frame, drop, non_drop) in [
            (NTSC, 1800, "00:01:00;02", "00:01:00:00"),
            (NTSC, 17982, "00:10:00;00", "00:09:59:12"),
            (NTSC, 107892, "01:00:00;00", "00:59:56:12"),
            ((60000, 1001), 3600, "00:01:00;04", "00:01:00:00"),
            ((24000, 1001), 86400, "01:00:00:00", "01:00:00:00"),
            ((30, 1), 1800, "00:01:00:00", "00:01:00:00"),
        ] {
            assert_eq!(Timecode::from_frame(frame, rate, true).to_string(), drop);
            assert_eq!(Timecode::from_frame(frame, rate, false).to_string(), non_drop);
        }
    }

    #[test]
    fn every_frame_comes_back_from_its_label() {
        for rate in [NTSC, (60000, 1001), (24000, 1001), (25, 1)] {
            for (frame, drop) in (0..80_000).flat_map(|frame| [(frame, false), (frame, true)]) {
                assert_eq!(Timecode::from_frame(frame, rate, drop).to_frame(rate), Ok(frame));
            }
        }
    }

    #[test]
    fn times_are_read_in_each_spelling() {
        for text in ["3723.5", "3723,5 s", "62:03.5", "1:02:03.5", "01:02:03,500", "01:02:03:12"] {
            assert_eq!(seconds(text, (24, 1), None), Ok(3723.5), "{text}");
        }
        for text in ["", "-1", "NaN", "inf", "1:75", "1:75:00", "00:00:00:24", "00:00:01;00", "soon"] {
            assert!(seconds(text, (24, 1), None).is_err(), "{text}");
        }
        assert!(seconds("00:01:00;01", NTSC, None).is_err());
    }

    #[test]
    fn timecode_counts_from_the_films_start() {
        assert_eq!(seconds("10:00:02:00", (25, 1), Some("10:00:00:00")), Ok(2.0));
        assert_eq!(seconds("00:00:02:00", (25, 1), Some("10:00:00:00")), Ok(2.0));
        assert_eq!(seconds("01:01:00:02", NTSC, Some("01:00:00;00")), Ok(60.06));
    }
}
