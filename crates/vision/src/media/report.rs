//! ffprobe's account of a file's streams and first frames.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::ffmpeg::{self, Running};
use super::kinds::{self, PLAYLIST};
use super::mp4::Movie;
use super::rate::Rate;
use crate::{Error, Result};

/// The longest side of a picture, in pixels: twice 8K.
pub const MAX_PICTURE_SIDE: u32 = 16_384;

/// A phone's motion photo has larger stills beside its film, fewer than this many a second.
const FASTEST_STILLS: f64 = 5.0;

/// FFmpeg's readers that open other files.
const PLAYLIST_FORMATS: [&str; 6] = ["concat", "hls", "dash", "imf", "avisynth", "vapoursynth"];

pub(super) struct StreamReport<'a> {
    pub path: &'a Path,
    /// The files that are read as one.
    pub files: Vec<PathBuf>,
    pub format: Value,
    pub streams: Vec<Value>,
    /// The stream to scan, and its first frame.
    pub video: Value,
    pub frame: Value,
}

impl<'a> StreamReport<'a> {
    pub fn read(path: &'a Path, stall_seconds: f64) -> Result<Self> {
        let not_video = |why: &str| Error::NotVideo { path: path.into(), why: why.into() };
        let metadata = path.metadata().map_err(Error::unreadable(path))?;
        if !metadata.is_file() || metadata.len() == 0 {
            return Err(not_video(if metadata.is_file() { "it is empty" } else { "it is not a file" }));
        }
        if kinds::is_playlist(&kinds::first_bytes(path)) {
            return Err(not_video(PLAYLIST));
        }
        let files = kinds::dvd_title(path);
        let ask = |streams: &[&str], packets: u32| -> Result<Value> {
            let mut command = ffmpeg::probe_command();
            command.args("-of json -show_format -show_streams -show_frames".split(' ')).args(streams);
            command.arg("-read_intervals").arg(format!("%+#{packets}")).arg(ffmpeg::joined_url(&files));
            let json = Running::start(&mut command, path, stall_seconds)?.collect()?;
            let json = json.map_err(|why| not_video(&why))?;
            serde_json::from_str(&String::from_utf8_lossy(&json)).map_err(|why| not_video(&why.to_string()))
        };
        let mut report = ask(&[], 4)?;
        let (format, streams) = (report["format"].take(), list(&report["streams"]).to_vec());
        let container = text(&format["format_name"]);
        if PLAYLIST_FORMATS.contains(&container) {
            return Err(not_video(PLAYLIST));
        }
        let is_heif = tag(&format, "major_brand")
            .is_some_and(|brand| ["avif", "heic", "heix", "mif1"].contains(&brand));
        if container == "image2" || container.ends_with("_pipe") || is_heif {
            return Err(not_video(
                "it is a still picture. To scan a numbered image sequence, make a video of it, at its own frame \
                 rate: ffmpeg -framerate 24 -i frame%04d.png film.mp4",
            ));
        }
        let video = main_video(&streams).ok_or_else(|| not_video("it has no moving picture"))?.clone();
        let (width, height) = size(&video);
        if width.max(height) > MAX_PICTURE_SIDE {
            let path = path.display();
            return Err(Error::Limit(format!(
                "{path} is {width}x{height}: the limit is {MAX_PICTURE_SIDE} a side"
            )));
        }
        // Sound may come first, and a capture or an edit list may start far from a key frame.
        let mut more_packets = [4, 100, 300, 900, 2700].into_iter();
        loop {
            if let Some(frame) =
                list(&report["frames"]).iter().find(|frame| frame["stream_index"] == video["index"])
            {
                return Ok(Self { path, files, format, streams, frame: frame.clone(), video });
            }
            let codec = text(&video["codec_name"]);
            let Some(packets) = more_packets.next() else {
                let why = format!("none of its first frames ({codec}) can be read");
                return Err(Error::Decode { path: path.into(), why });
            };
            if packets > 100 {
                ffmpeg::require_decoder(codec, path)?;
            }
            report = ask(&["-select_streams", &video["index"].to_string()], packets)?;
        }
    }

    pub fn container(&self) -> &str {
        text(&self.format["format_name"])
    }

    pub fn stream_index(&self) -> u32 {
        self.video["index"].as_u64().unwrap_or(0) as u32
    }

    /// Asks an MP4 or QuickTime file's own boxes about the video track.
    pub fn movie<T>(&self, ask: impl FnOnce(&mut Movie, usize) -> io::Result<T>) -> Option<T> {
        let mut movie = self.container().starts_with("mov").then(|| Movie::open(self.path))?.ok()?;
        // FFmpeg numbers streams in the order of the tracks, with any cover art among them.
        let before = self.streams.iter().take(self.stream_index() as usize);
        ask(&mut movie, before.filter(|stream| stream["disposition"]["attached_pic"] != 1).count()).ok()
    }

    /// The side data that has `field`.
    pub fn side_data(&self, field: &str) -> Option<&Value> {
        [&self.video, &self.frame]
            .into_iter()
            .flat_map(|of| list(&of["side_data_list"]))
            .find(|data| !data[field].is_null())
    }
}

pub fn is_moving_picture(stream: &Value) -> bool {
    let flagged = |flag: &str| stream["disposition"][flag] == 1;
    stream["codec_type"] == "video"
        && !["ansi", "bintext", "xbin", "idf"].contains(&text(&stream["codec_name"]))
        && !["attached_pic", "timed_thumbnails", "still_image"].into_iter().any(flagged)
}

/// The largest picture among the streams that last about as long as the longest, and are not a few stills.
fn main_video(streams: &[Value]) -> Option<&Value> {
    let videos = || streams.iter().filter(|stream| is_moving_picture(stream));
    let length = |stream: &Value| number(&stream["duration"]).or(tagged_end(stream)).unwrap_or(0.0);
    let longest = videos().map(length).fold(0.0, f64::max);
    let rate = |stream: &Value| ratio(&stream["avg_frame_rate"]).map_or(f64::INFINITY, Rate::per_second);
    let least_rate = (videos().map(rate).fold(0.0, f64::max) / 2.0).min(FASTEST_STILLS);
    videos().rev().max_by_key(|stream| {
        let (width, height) = size(stream);
        (
            length(stream) >= longest / 2.0,
            rate(stream) >= least_rate,
            u64::from(width) * u64::from(height),
            stream["disposition"]["default"] == 1,
        )
    })
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| text(value).parse().ok()).filter(|number: &f64| number.is_finite())
}

pub fn size(of: &Value) -> (u32, u32) {
    ["width", "height"].map(|side| of[side].as_u64().unwrap_or(0) as u32).into()
}

pub fn ratio(value: &Value) -> Option<Rate> {
    let (num, den) = text(value).split_once(['/', ':'])?;
    Some(Rate { num: num.parse().ok()?, den: den.parse().ok()? }).filter(|rate| rate.num > 0 && rate.den > 0)
}

pub fn tag<'a>(of: &'a Value, name: &str) -> Option<&'a str> {
    of["tags"].as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1.as_str()
}

/// Matroska gives a stream's end as a tag, in hours, minutes and seconds.
pub fn tagged_end(stream: &Value) -> Option<f64> {
    tag(stream, "duration")?
        .split(':')
        .try_fold(0.0, |sum, part| Some(sum * 60.0 + part.parse::<f64>().ok()?))
}
