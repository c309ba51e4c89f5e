//! A film's coded packets, which ffprobe lists without decoding them.

use std::io::{BufRead, BufReader};

use super::ffmpeg::{self, Running};
use crate::{Error, Film, Result};

/// Times are seconds from the film's first frame. A container may leave out either.
pub(super) struct Packet {
    /// Whether it belongs to the picture that is scanned.
    pub is_picture: bool,
    pub shown_at: Option<f64>,
    pub decoded_at: Option<f64>,
    /// Whether an edit list hides it.
    pub hidden: bool,
    /// Where it lies in the file, and its size, in bytes.
    pub position: Option<u64>,
    pub size: u64,
}

impl Packet {
    /// Its time if it is a frame that plays.
    pub fn frame_time(&self) -> Option<f64> {
        self.shown_at.or(self.decoded_at).filter(|_| self.is_picture && !self.hidden)
    }
}

/// Visits the packets in the file's order, and returns whether FFmpeg read them without complaint.
pub(super) fn list(
    film: &Film,
    options: &[&str],
    stall_seconds: f64,
    mut visit: impl FnMut(Packet),
) -> Result<bool> {
    let mut command = ffmpeg::probe_command();
    command.args([
        "-of",
        "compact=p=0",
        "-show_entries",
        "packet=stream_index,pts_time,dts_time,size,pos,flags",
    ]);
    command.args(options).arg(film.url());
    let mut running = Running::start(&mut command, &film.path, stall_seconds)?;
    for line in BufReader::new(&mut running).lines() {
        let line = line.map_err(Error::unreadable(&film.path))?;
        let field = |key: &str| line.split('|').find_map(|field| field.strip_prefix(key));
        let integer = |key| field(key)?.parse::<u64>().ok();
        let time = |key| Some(field(key)?.parse::<f64>().ok()? - film.start);
        let Some(stream) = integer("stream_index=") else { continue };
        visit(Packet {
            is_picture: stream == u64::from(film.coding.stream),
            shown_at: time("pts_time="),
            decoded_at: time("dts_time="),
            hidden: field("flags=").is_some_and(|flags| flags.contains('D')),
            position: integer("pos="),
            size: integer("size=").unwrap_or(0),
        });
    }
    Ok(running.finish()?.success() && running.complaint().is_none())
}

/// The times of the frames in one of ffprobe's `-read_intervals`, in order.
pub(super) fn frame_times(film: &Film, interval: &str, stall_seconds: f64) -> Result<Vec<f64>> {
    let options = ["-select_streams", &film.coding.stream.to_string(), "-read_intervals", interval];
    let mut times = vec![];
    list(film, &options, stall_seconds, |packet| times.extend(packet.frame_time()))?;
    times.sort_by(f64::total_cmp);
    Ok(times)
}
