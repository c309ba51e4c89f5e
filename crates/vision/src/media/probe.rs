//! What a file holds, from ffprobe's account of its streams and first frames.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::ffmpeg::{self, Running};
use super::layout;
use crate::{Coding, Error, Film, Layout, Packing, Rate, Result, Settings};

/// The longest side of a picture, in pixels: twice 8K.
pub const MAX_PICTURE_SIDE: u32 = 16_384;

/// FFmpeg takes a step of 10 s or more for a new clock.
const CLOCK_JUMP_SECONDS: f64 = 9.0;

/// Finds a film's picture, its timing and its stereo layout. `right` is the other eye's file.
pub fn probe(path: &Path, right: Option<&Path>, layout: Option<Layout>) -> Result<Film> {
    probe_within(path, right, layout, Settings::default().stall_seconds)
}

/// [`probe`] with a stall timeout of the caller's choice.
pub fn probe_within(
    path: &Path,
    right: Option<&Path>,
    layout: Option<Layout>,
    stall_seconds: f64,
) -> Result<Film> {
    let Some(right_path) = right else { return Report::read(path, stall_seconds)?.film(layout) };
    if layout.is_some_and(|layout| layout.packing != Packing::TwoFiles) {
        return Err(Error::Setting(
            "a film in two files takes no stereo layout: each file is one eye".into(),
        ));
    }
    let [left, right] =
        [path, right_path].map(|path| Report::read(path, stall_seconds)?.film(Some(Layout::FLAT)));
    let (mut film, right) = (left?, right?);
    let (shorter, longer) = (film.duration.min(right.duration), film.duration.max(right.duration));
    if shorter > 0.0 && longer - shorter > 1.0 + 0.05 * longer {
        return Err(Error::Setting(format!(
            "{} lasts {:.1} s and {} lasts {:.1} s: they are not the two eyes of one film",
            path.display(),
            film.duration,
            right_path.display(),
            right.duration
        )));
    }
    film.layout = Layout::of(Packing::TwoFiles);
    film.right_path = Some(right.path);
    film.coding.indexed &= right.coding.indexed;
    film.coding.right = Some(Box::new(right.coding));
    Ok(film)
}

/// Whether every frame has a timestamp of its own, and they run on from start to end. In program streams and
/// joined recordings FFmpeg works times out as it plays, and gets others after a seek.
///
/// This reads the whole file and decodes nothing.
pub(super) fn has_unbroken_clock(film: &Film, stall_seconds: f64) -> Result<bool> {
    let mut command = Command::new("ffprobe");
    command.args(
        "-v error -fflags nofillin -of default=nw=1:nk=1 -show_entries packet=pts_time,dts_time".split(' '),
    );
    command.arg("-select_streams").arg(film.coding.stream.to_string()).arg(ffmpeg::url(&film.path));
    let listing = Running::start(command.stdin(Stdio::null()), &film.path, stall_seconds)?
        .collect()?
        .unwrap_or_default();
    let times: Option<Vec<f64>> =
        String::from_utf8_lossy(&listing).lines().map(|line| line.parse().ok()).collect();
    let decoding_times: Vec<f64> = times.into_iter().flatten().skip(1).step_by(2).collect();
    let steady =
        decoding_times.windows(2).all(|pair| (0.0..CLOCK_JUMP_SECONDS).contains(&(pair[1] - pair[0])));
    Ok(steady && decoding_times.len() > 1 && film.right_path.is_none())
}

struct Report<'a> {
    path: &'a Path,
    format: Value,
    streams: Vec<Value>,
    /// The stream to scan, and its first frame.
    video: Value,
    frame: Value,
}

impl<'a> Report<'a> {
    fn read(path: &'a Path, stall_seconds: f64) -> Result<Self> {
        let not_video = |why: &str| Error::NotVideo { path: path.into(), why: why.into() };
        let metadata = path.metadata().map_err(Error::unreadable(path))?;
        if !metadata.is_file() || metadata.len() == 0 {
            return Err(not_video(if metadata.is_file() { "it is empty" } else { "it is not a file" }));
        }
        let ask = |streams: &[&str], packets: u32| -> Result<Value> {
            let mut command = Command::new("ffprobe");
            command
                .args("-v error -of json -show_format -show_streams -show_frames".split(' '))
                .args(streams);
            command.arg("-read_intervals").arg(format!("%+#{packets}")).arg(ffmpeg::url(path));
            let json = Running::start(command.stdin(Stdio::null()), path, stall_seconds)?.collect()?;
            let json = json.map_err(|why| not_video(&why))?;
            serde_json::from_str(&String::from_utf8_lossy(&json)).map_err(|why| not_video(&why.to_string()))
        };
        let mut report = ask(&[], 4)?;
        let container = text(&report["format"]["format_name"]);
        if container == "image2" || container.ends_with("_pipe") {
            return Err(not_video("it is a still picture"));
        }
        let (format, streams) = (report["format"].take(), list(&report["streams"]).to_vec());
        let video = main_video(&streams).ok_or_else(|| not_video("it has no moving picture"))?.clone();
        let (width, height) = size(&video);
        if width.max(height) > MAX_PICTURE_SIDE {
            let path = path.display();
            return Err(Error::Limit(format!(
                "{path} is {width}x{height}: the limit is {MAX_PICTURE_SIDE} a side"
            )));
        }
        // Sound may come first, and a capture or an edit list may start far from a key frame.
        let mut more_packets = [4, 100, 300, 900].into_iter();
        loop {
            if let Some(frame) =
                list(&report["frames"]).iter().find(|frame| frame["stream_index"] == video["index"])
            {
                return Ok(Self { path, format, streams, frame: frame.clone(), video });
            }
            let why = format!("none of its first frames ({}) can be read", text(&video["codec_name"]));
            let packets = more_packets.next().ok_or(Error::Decode { path: path.into(), why })?;
            report = ask(&["-select_streams", &video["index"].to_string()], packets)?;
        }
    }

    fn film(&self, chosen: Option<Layout>) -> Result<Film> {
        let (video, frame) = (&self.video, &self.frame);
        let mut notes = self.notes();
        let (mut stored, mut aspect) =
            (size(frame), ratio(&video["sample_aspect_ratio"]).map_or(1.0, Rate::per_second));
        let turn = self.side_data("rotation").and_then(|data| number(&data["rotation"])).unwrap_or(0.0);
        if (turn.abs() % 180.0 - 90.0).abs() < 1.0 {
            (stored, aspect) = ((stored.1, stored.0), 1.0 / aspect);
        }
        let container_start = number(&self.format["start_time"]).unwrap_or(0.0);
        let start = number(&frame["best_effort_timestamp_time"]).unwrap_or(container_start);
        let container = text(&self.format["format_name"]);
        let codec = text(&video["codec_name"]);
        let interlaced =
            frame["interlaced_frame"] == 1 || ["tt", "bb", "tb", "bt"].contains(&text(&video["field_order"]));
        let transfer = text(&video["color_transfer"]);
        let timed_packets = container.starts_with("mov") || container.starts_with("matroska");
        let coding = Coding {
            stream: video["index"].as_u64().unwrap_or(0) as u32,
            codec: codec.into(),
            width: stored.0,
            height: stored.1,
            interlaced,
            hdr: ["smpte2084", "arib-std-b67"].contains(&transfer).then(|| transfer.into()),
            lead: (start - container_start).max(0.0),
            tick: ratio(&video["time_base"]).map_or(1e-6, Rate::per_second),
            indexed: timed_packets || ["avi", "mxf", "nut", "asf", "dv", "yuv4mpegpipe"].contains(&container),
            countable: timed_packets && !interlaced && ["h264", "hevc"].contains(&codec),
            right: None,
        };
        let named = layout::from_name(self.path);
        let flagged = if chosen.is_none() { self.flagged_layout(&mut notes) } else { None };
        let mut layout = chosen.or(flagged).or(named.map(|(layout, _)| layout)).unwrap_or(Layout::FLAT);
        if chosen.is_none() {
            let same_packing = named.filter(|(named, _)| named.packing == layout.packing);
            // The eyes of a spherical film are square, not squeezed.
            layout.half = same_packing
                .and_then(|(named, _)| named.half)
                .or(self.side_data("projection").map(|_| false));
        }
        let (settled, width, height) = layout::eye_size(layout, stored, aspect);
        let packed = matches!(layout.packing, Packing::SideBySide | Packing::TopBottom);
        let film = Film {
            path: std::path::absolute(self.path).map_err(Error::unreadable(self.path))?,
            right_path: None,
            layout: if packed { settled } else { Layout { half: None, ..settled } },
            width,
            height,
            rate: frame_rate(video),
            duration: self.duration(start),
            start,
            timecode: self.timecode(),
            has_audio: self.streams.iter().any(|stream| stream["codec_type"] == "audio"),
            notes,
            coding,
        };
        let doubtful = chosen.or(flagged).is_none() && named.is_some_and(|(_, sure)| !sure);
        if doubtful && !layout::eyes_agree(&film) { self.film(Some(Layout::FLAT)) } else { Ok(film) }
    }

    /// The stereo layout that the file declares. A flag that says 2D leaves it to the name: muxers write it unasked.
    fn flagged_layout(&self, notes: &mut Vec<String>) -> Option<Layout> {
        if text(&self.video["view_ids_available"]).contains(',') {
            let right_first = text(&self.video["view_pos_available"]).starts_with('2');
            return Some(Layout { right_first, ..Layout::of(Packing::Multiview) });
        }
        if self.video["codec_name"] == "hevc" && has_layered_hevc(self.path).unwrap_or(false) {
            notes.push("only one eye was analysed: MV-HEVC needs FFmpeg 7.1 or later".into());
            return Some(Layout::FLAT);
        }
        let mode = tag(&self.video, "stereo_mode").or(tag(&self.frame, "stereo_mode"));
        let mvc_stream = |stream: &Value| {
            ["Stereo High", "Multiview High"].contains(&text(&stream["profile"]))
                || stream["codec_tag"] == "0x0020"
        };
        if self.video["codec_name"] == "h264"
            && (self.streams.iter().any(mvc_stream) || mode.is_some_and(|mode| mode.starts_with("block_")))
        {
            notes.push("only one eye was analysed: FFmpeg cannot decode the second view of MVC".into());
            return Some(Layout::FLAT);
        }
        let (kind, layout) = match mode {
            Some(mode) => (mode, layout::from_mode(mode)),
            None => {
                let data = self.side_data("inverted")?;
                (text(&data["type"]), layout::from_side_data(text(&data["type"]), data["inverted"] == 1))
            }
        };
        if layout.is_none() {
            notes.push(format!(
                "it was scanned as a flat film: castlist does not split the stereo packing {kind:?}"
            ));
        }
        layout.filter(|layout| layout.is_stereo())
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = vec![];
        let videos = self.streams.iter().filter(|stream| is_moving_picture(stream)).count();
        if videos > 1 {
            notes.push(format!("of its {videos} video streams, stream {} was scanned", self.video["index"]));
        }
        if self.side_data("dv_profile").is_some_and(|data| data["dv_profile"] == 5) {
            notes.push(
                "Dolby Vision profile 5 decodes with wrong colours, so fewer faces may be named".into(),
            );
        }
        notes
    }

    /// The side data that has `field`.
    fn side_data(&self, field: &str) -> Option<&Value> {
        [&self.video, &self.frame]
            .into_iter()
            .flat_map(|of| list(&of["side_data_list"]))
            .find(|data| !data[field].is_null())
    }

    fn duration(&self, start: f64) -> f64 {
        let end_of = |of: &Value| Some(number(&of["start_time"]).unwrap_or(0.0) + number(&of["duration"])?);
        let end = end_of(&self.video).or(tagged_end(&self.video)).or(end_of(&self.format));
        end.map_or(0.0, |end| (end - start).max(0.0))
    }

    fn timecode(&self) -> Option<String> {
        let mut holders = [&self.video, &self.format].into_iter().chain(&self.streams);
        holders.find_map(|holder| tag(holder, "timecode")).map(String::from)
    }
}

fn is_moving_picture(stream: &Value) -> bool {
    let flagged = |flag: &str| stream["disposition"][flag] == 1;
    stream["codec_type"] == "video"
        && !["ansi", "bintext", "xbin", "idf"].contains(&text(&stream["codec_name"]))
        && !["attached_pic", "timed_thumbnails", "still_image"].into_iter().any(flagged)
}

/// The largest picture among the streams that last about as long as the longest.
fn main_video(streams: &[Value]) -> Option<&Value> {
    let videos = || streams.iter().filter(|stream| is_moving_picture(stream));
    let length = |stream: &Value| number(&stream["duration"]).or(tagged_end(stream)).unwrap_or(0.0);
    let longest = videos().map(length).fold(0.0, f64::max);
    videos().rev().max_by_key(|stream| {
        let (width, height) = size(stream);
        (
            length(stream) >= longest / 2.0,
            u64::from(width) * u64::from(height),
            stream["disposition"]["default"] == 1,
        )
    })
}

/// The base rate is exact where the mean is not, but it counts fields in some files and ticks in others.
fn frame_rate(video: &Value) -> Rate {
    let (base, mean) = (ratio(&video["r_frame_rate"]), ratio(&video["avg_frame_rate"]));
    let rate = match (base, mean) {
        (Some(base), Some(mean)) if base.per_second() > 1.9 * mean.per_second() => Some(mean),
        _ => base.or(mean),
    };
    rate.filter(|rate| rate.per_second() <= 1000.0).unwrap_or(Rate { num: 25, den: 1 })
}

/// Whether an MP4 or MOV file describes a second HEVC layer, which FFmpeg before 7.1 does not mention.
fn has_layered_hevc(path: &Path) -> io::Result<bool> {
    let mut file = File::open(path)?;
    // The movie box is among the first few at the top level.
    for _ in 0..16 {
        let mut header = [0; 16];
        file.read_exact(&mut header)?;
        if &header[4..8] == b"moov" {
            let mut start = vec![];
            file.take(1 << 20).read_to_end(&mut start)?;
            return Ok(start.windows(4).any(|name| name == b"lhvC"));
        }
        let whole = u128::from_be_bytes(header);
        let size = if whole >> 96 == 1 { whole as i64 } else { (whole >> 96) as i64 };
        file.seek(SeekFrom::Current(size.max(8) - 16))?;
    }
    Ok(false)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| text(value).parse().ok()).filter(|number: &f64| number.is_finite())
}

fn size(of: &Value) -> (u32, u32) {
    ["width", "height"].map(|side| of[side].as_u64().unwrap_or(0) as u32).into()
}

fn ratio(value: &Value) -> Option<Rate> {
    let (num, den) = text(value).split_once(['/', ':'])?;
    Some(Rate { num: num.parse().ok()?, den: den.parse().ok()? }).filter(|rate| rate.num > 0 && rate.den > 0)
}

fn tag<'a>(of: &'a Value, name: &str) -> Option<&'a str> {
    of["tags"].as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1.as_str()
}

/// Matroska gives a stream's end as a tag, in hours, minutes and seconds.
fn tagged_end(stream: &Value) -> Option<f64> {
    tag(stream, "duration")?
        .split(':')
        .try_fold(0.0, |sum, part| Some(sum * 60.0 + part.parse::<f64>().ok()?))
}
