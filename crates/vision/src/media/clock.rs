//! The clock of an MPEG stream, which jumps where recordings were joined or the signal was lost.

use super::packets;
use crate::{Film, Result};

/// FFmpeg closes up a longer step forwards, as it does any step back.
const NEW_CLOCK_SECONDS: f64 = 10.0;
/// A smaller step off the frame rate is not worth a note.
const LEAST_JUMP_SECONDS: f64 = 1.0;

#[derive(Default)]
pub(super) struct Clock {
    /// Where in the film it jumps, and by how many seconds.
    jumps: Vec<(f64, f64)>,
    /// The film's length with the jumps closed up.
    pub length: f64,
    /// Whether every frame has timestamps of its own, and they run on from start to end. Otherwise FFmpeg works
    /// times out as it plays, and gets others after a seek.
    pub unbroken: bool,
}

impl Clock {
    /// Reads the whole file, and decodes nothing.
    pub fn read(film: &Film, stall_seconds: f64) -> Result<Self> {
        let frame = 1.0 / film.rate.per_second();
        let mut clock = Self { unbroken: true, ..Self::default() };
        // The latest timestamp, and the packets since.
        let (mut latest, mut since) = (None, 0.0);
        let options = ["-fflags", "nofillin", "-select_streams", &film.coding.stream.to_string()];
        packets::list(film, &options, stall_seconds, |packet| {
            since += 1.0;
            clock.unbroken &= packet.shown_at.is_some() && packet.decoded_at.is_some();
            let Some(time) = packet.decoded_at else { return };
            let step = latest.replace(time).map_or(frame, |latest| time - latest);
            let expected = std::mem::take(&mut since) * frame;
            if (step - expected).abs() > LEAST_JUMP_SECONDS.max(4.0 * frame) {
                clock.jumps.push((clock.length, step - expected));
            }
            clock.unbroken &= (0.0..NEW_CLOCK_SECONDS - 1.0).contains(&step);
            clock.length += if is_closed_up(step - expected) { expected } else { step };
        })?;
        clock.length += since * frame;
        clock.unbroken &= latest.is_some();
        Ok(clock)
    }

    /// Whether the length that the first and last timestamps give is wrong.
    pub fn restarts(&self) -> bool {
        self.jumps.iter().any(|&(_, by)| is_closed_up(by))
    }

    pub fn note(&self) -> Option<String> {
        let &(at, by) = self.jumps.first()?;
        let direction = if by < 0.0 { "back" } else { "forward" };
        let more = match self.jumps.len() {
            1 => String::new(),
            all => format!(", the first of {all} jumps"),
        };
        let effect = if self.restarts() {
            "times run on across a jump back or one of over 10 s, so they differ from the stream's own"
        } else {
            "the picture stands still meanwhile"
        };
        Some(format!("its clock jumps {direction} by {:.1} s at {at:.1} s{more}: {effect}", by.abs()))
    }
}

fn is_closed_up(jump: f64) -> bool {
    !(-LEAST_JUMP_SECONDS..NEW_CLOCK_SECONDS).contains(&jump)
}
