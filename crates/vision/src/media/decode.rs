//! One FFmpeg process that decodes no more of a film than a scan needs.
//!
//! It sends three streams: a miniature of every decoded frame, for cuts; a few whole frames a second, for faces;
//! and, where frames that nothing refers to are skipped, the coded packets, which still give every frame's time.

use std::io::{self, ErrorKind};
use std::process::Command;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};

use super::clock::Clock;
use super::cuts::{MINIATURE_HEIGHT, MINIATURE_WIDTH, Miniature};
use super::damage::Damage;
use super::display::{DEINTERLACE, RUN_UP_SECONDS, to_sdr};
use super::ffmpeg::{self, Nut, Running, Watch};
use crate::picture::{EyeView, Picture, even};
use crate::{Eye, Film, Packing, Result};

/// Larger pictures are shrunk to this many pixels an eye: faces that need more are too small to name.
const MAX_EYE_PIXELS: f32 = 2048.0 * 1152.0;
/// Keeps the earliest packets' times positive, as NUT requires.
const TIME_OFFSET: f64 = 1000.0;
/// A resumed scan starts this early, so that cuts and samples fall as they would have.
const RESUME_RUN_UP: f64 = 3.0;
/// Skipping leaves about every second frame, which serves up to this share of the frame rate.
const SKIPPING_SERVES: f64 = 0.34;
/// Times closer than this are one frame's, rounded in different streams.
pub(super) const SAME_TIME: f64 = 0.0002;

#[derive(Clone, Copy)]
pub enum Sampling {
    PerSecond(f64),
    EveryFrame,
}

pub enum Decoded {
    /// A frame exists at this time, decoded or not. These come in coding order.
    Packet(f64),
    Miniature(f64, Miniature),
    /// The frame of the latest miniature, one view an eye.
    Views(f64, Vec<EyeView>),
}

pub struct VideoDecoder<'a> {
    film: &'a Film,
    nut: Nut<Running>,
    /// The number of the miniatures' stream: 1 after packets, else 0.
    miniature_stream: usize,
    stall_seconds: f64,
    size: (usize, usize),
    spare: (Sender<Vec<u8>>, Receiver<Vec<u8>>),
    /// The stream's time at the film's time 0. From the start, the first frame tells it.
    origin: Option<f64>,
    /// Packets that came before the origin was known.
    early: Vec<f64>,
}

impl<'a> VideoDecoder<'a> {
    /// Frames before `from` seconds may come too.
    pub fn start(film: &'a Film, from: f64, sampling: Sampling, stall_seconds: f64) -> Result<Self> {
        let seek = from - RESUME_RUN_UP - if film.coding.indexed { 0.0 } else { RUN_UP_SECONDS };
        // FFmpeg rounds the shift to the stream's ticks, which would move every time.
        let seek = (seek / film.coding.tick).floor() * film.coding.tick;
        if seek > 0.0
            && (film.coding.indexed
                || (film.right_path.is_none() && Clock::read(film, stall_seconds)?.unbroken))
        {
            // A seek that overshoots would lose frames, so try it out first.
            let mut trial = Self::at(film, seek, Sampling::EveryFrame, stall_seconds)?;
            if matches!(trial.next(), Ok(Some(Decoded::Miniature(time, _))) if time <= from) {
                return Self::at(film, seek, sampling, stall_seconds);
            }
        }
        Self::at(film, 0.0, sampling, stall_seconds)
    }

    fn at(film: &'a Film, seek: f64, sampling: Sampling, stall_seconds: f64) -> Result<Self> {
        let skipping = film.coding.countable
            && film.layout.packing != Packing::Multiview
            && matches!(sampling, Sampling::PerSecond(rate) if rate <= film.rate.per_second() * SKIPPING_SERVES);
        let mut command = command(film, seek, sampling, skipping);
        Ok(Self {
            film,
            nut: Nut::new(Running::start(&mut command, &film.path, stall_seconds)?),
            miniature_stream: usize::from(skipping),
            stall_seconds,
            size: sample_size(film),
            spare: crossbeam_channel::unbounded(),
            origin: (seek > 0.0).then_some(TIME_OFFSET - seek),
            early: vec![],
        })
    }

    pub fn sample_bytes(&self) -> usize {
        Picture::bytes(self.size.0, self.size.1)
    }

    pub(crate) fn watch(&mut self) -> Arc<Watch> {
        Arc::clone(&self.nut.source().watch)
    }

    /// What tells whether a gap between this decoder's frames is damage.
    pub(super) fn damage(&mut self) -> Damage<'a> {
        Damage::new(self.film, self.watch(), self.miniature_stream > 0, self.stall_seconds)
    }

    /// `None` at the end of what can be read.
    pub fn next(&mut self) -> Result<Option<Decoded>> {
        let fault = match self.read() {
            Ok(decoded) => return Ok(Some(decoded)),
            Err(fault) => fault,
        };
        let running = self.nut.source();
        if fault.kind() != ErrorKind::UnexpectedEof {
            return Err(running.failure(fault.to_string()));
        }
        let status = running.finish()?;
        // After a failure, only a known length can tell how much is missing.
        if self.origin.is_none() || (!status.success() && self.film.duration == 0.0) {
            return Err(running.failure(running.complaint().unwrap_or("it has no frames".into())));
        }
        Ok(None)
    }

    fn read(&mut self) -> io::Result<Decoded> {
        loop {
            if let Some(origin) = self.origin
                && let Some(time) = self.early.pop()
            {
                // FFmpeg copies the packets that an edit list hides, too.
                if self.film.coding.last_frame.is_some_and(|last| time - origin > last + SAME_TIME) {
                    continue;
                }
                return Ok(Decoded::Packet(time - origin));
            }
            let frame = self.nut.next_frame()?;
            if frame.stream < self.miniature_stream {
                self.nut.skip(&frame)?;
                self.early.push(frame.time);
                continue;
            }
            // After an edit list's cut, the film may begin with frames that are skipped.
            let skipped_start = self.miniature_stream > 0 && frame.time > TIME_OFFSET + SAME_TIME;
            let time =
                frame.time - *self.origin.get_or_insert(if skipped_start { TIME_OFFSET } else { frame.time });
            if frame.stream == self.miniature_stream {
                let mut planes = [0; MINIATURE_WIDTH * MINIATURE_HEIGHT * 3 / 2];
                self.nut.read(&frame, &mut planes)?;
                return Ok(Decoded::Miniature(time, Miniature::new(&planes)));
            }
            let mut planes = self.spare.1.try_recv().unwrap_or_else(|_| vec![0; self.sample_bytes()]);
            self.nut.read(&frame, &mut planes)?;
            let picture = Picture::new(self.size.0, self.size.1, planes, Some(self.spare.0.clone()));
            return Ok(Decoded::Views(time, self.film.views(picture, self.size)));
        }
    }
}

fn has_two_streams(film: &Film) -> bool {
    matches!(film.layout.packing, Packing::TwoFiles | Packing::Multiview)
}

/// The size of a sampled frame, both eyes together.
fn sample_size(film: &Film) -> (usize, usize) {
    let (width, height) = (film.coding.width as f32, film.coding.height as f32);
    let streams = 1 + usize::from(has_two_streams(film));
    let eye_pixels = width * height * streams as f32 * film.share_of(Eye::Left).area();
    let scale = (MAX_EYE_PIXELS / eye_pixels).sqrt();
    // An exact half is the cheapest scale.
    let scale = if scale >= 1.0 { 1.0 } else { scale.min(0.5) };
    (even(width * scale) * streams, even(height * scale))
}

fn command(film: &Film, seek: f64, sampling: Sampling, skipping: bool) -> Command {
    let mut command = ffmpeg::command();
    command.args(["-filter_complex_threads", "1"]);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    // Frame threads cost a third more work in all, which pays only if decoding would otherwise be the limit.
    if cores <= 2 && film.coding.width * film.coding.height <= 1024 * 576 && film.coding.codec == "h264" {
        command.args(["-threads", "1"]);
    }
    if skipping {
        command.args(["-skip_frame", "noref"]);
    }
    film.add_input(&mut command, seek);
    command.arg("-filter_complex").arg(graph(film, seek, sampling));
    if skipping {
        command.arg("-map").arg(format!("0:{}", film.coding.stream));
    }
    command.args(["-map", "[miniatures]", "-map", "[samples]", "-c:v", "rawvideo", "-threads", "1"]);
    if skipping {
        command.args(["-c:v:0", "copy"]);
    }
    command.args(ffmpeg::fps_mode("passthrough"));
    let muxing = "-enc_time_base 1/360000 -map_metadata -1 -map_chapters -1 \
                  -max_interleave_delta 0 -max_muxing_queue_size 100000 -write_index 0 -avioflags direct -f nut";
    command.args(muxing.split(' ')).arg("-output_ts_offset").arg(TIME_OFFSET.to_string()).arg("-");
    command
}

fn graph(film: &Film, seek: f64, sampling: Sampling) -> String {
    let (left, coding) = film.source(Eye::Left);
    let select = match sampling {
        // The first frame in each cell of a fixed grid, so that a resumed scan picks the same ones.
        Sampling::PerSecond(rate) => {
            let cell = |time: &str| format!("floor(({time}+{:.6})*{rate})", seek + 0.0021);
            format!("select='isnan(prev_t)+gt({},{})',", cell("t"), cell("prev_t"))
        }
        Sampling::EveryFrame => String::new(),
    };
    let start = format!(
        "{left}split[all][some];\
         [all]scale={MINIATURE_WIDTH}:{MINIATURE_HEIGHT}:flags=neighbor,format=yuv420p[miniatures];\
         [some]{select}{DEINTERLACE}"
    );
    let (width, height) = sample_size(film);
    let sized = |coding, width| {
        format!("{},format=yuv420p", to_sdr(coding, (width, height), film.coding.matrix, "fast_bilinear"))
    };
    if !has_two_streams(film) {
        return format!("{start},{}[samples]", sized(coding, width));
    }
    // Unlike hstack, overlay keeps to the left eye's times. It takes the latest right frame: make that the nearest.
    let (right, right_coding) = film.source(Eye::Right);
    let (half, half_frame) = (width / 2, 0.5 / film.rate.per_second());
    format!(
        "{start},{},pad={width}:{height}[left];\
         {right}{DEINTERLACE},{},settb=AVTB,setpts=PTS-{half_frame:.6}/TB[right];\
         [left][right]overlay=x={half}:eof_action=pass[samples]",
        sized(coding, half),
        sized(right_coding, half),
    )
}
