//! Telling lost frames from a pause in a film of variable rate.

use std::sync::Arc;

use super::ffmpeg::Watch;
use super::packets;
use crate::{Film, Result, Span};

/// A container's own framing between two packets is shorter than this, in bytes.
const LEAST_HOLE: u64 = 1024;
/// Encoders put no more frames in a row that nothing refers to, so a scan skips no more.
const MOST_SKIPPED: usize = 16;

/// What the container holds, and where it has lost something.
struct Survey {
    /// The frames' times, in order.
    frames: Vec<f64>,
    /// The time of the first frame after each run of bytes that belongs to no packet.
    holes: Vec<f64>,
    /// Whether the container could be read to its end without complaint.
    intact: bool,
}

impl Survey {
    fn read(film: &Film, stall_seconds: f64) -> Result<Self> {
        let mut stored = vec![];
        // With neither decoder nor parser, a complaint can only be of the container.
        let options = ["-nofind_stream_info", "-fflags", "+noparse+nofillin"];
        let intact = packets::list(film, &options, stall_seconds, |packet| {
            stored.push((packet.position, packet.size, packet.frame_time()));
        })?;
        stored.sort_by_key(|&(position, ..)| position);
        let (mut frames, mut holes) = (vec![], vec![]);
        let (mut covered, mut after_hole) = (None, false);
        for (position, size, time) in stored {
            if let Some(position) = position {
                after_hole |= covered.is_some_and(|covered| position > covered + LEAST_HOLE);
                // Packets that share a block share its position.
                covered = Some(position.max(covered.unwrap_or(0)) + size);
            }
            if let Some(time) = time {
                frames.push(time);
                holes.extend(std::mem::take(&mut after_hole).then_some(time));
            }
        }
        frames.sort_by(f64::total_cmp);
        Ok(Self { frames, holes, intact })
    }
}

pub(super) struct Damage<'a> {
    film: &'a Film,
    decoder: Arc<Watch>,
    /// How many frames in a row the decoder may leave out on purpose.
    most_skipped: usize,
    stall_seconds: f64,
    survey: Option<Survey>,
}

impl<'a> Damage<'a> {
    pub fn new(film: &'a Film, decoder: Arc<Watch>, skipping: bool, stall_seconds: f64) -> Self {
        let most_skipped = if skipping { MOST_SKIPPED } else { 0 };
        Self { film, decoder, most_skipped, stall_seconds, survey: None }
    }

    /// Whether frames were lost in `gap`, in which none was decoded.
    ///
    /// FFmpeg does not say which part of the film a complaint is about, so the container is asked.
    pub fn explains(&mut self, gap: Span) -> Result<bool> {
        if self.decoder.complaint().is_none() {
            return Ok(false);
        }
        // An MPEG stream loses packets without leaving a hole, and is not made with pauses.
        if self.film.coding.is_mpeg_stream() {
            return Ok(true);
        }
        let survey = match &mut self.survey {
            Some(survey) => survey,
            none => none.insert(Survey::read(self.film, self.stall_seconds)?),
        };
        let margin = 0.5 / self.film.rate.per_second();
        let [first, after] =
            [gap.start, gap.end].map(|edge| survey.frames.partition_point(|&time| time < edge - margin));
        let cut_short = after == survey.frames.len() && !survey.intact;
        let hole = survey.holes.iter().any(|time| (gap.start - margin..gap.end + margin).contains(time));
        Ok(after - first > self.most_skipped || cut_short || (hole && !survey.intact))
    }
}
