//! What a file holds: its picture, timing and stereo layout.

use std::path::Path;
use std::thread;

use serde_json::Value;

use super::clock::Clock;
use super::colour::ColourMatrix;
use super::mp4::{Edits, Movie};
use super::report::{StreamReport, is_moving_picture, number, ratio, size, tag, tagged_end, text};
use super::{ffmpeg, layout, packets};
use crate::{Audio, Coding, Error, Film, Layout, Packing, Rate, Result, Settings};

/// Enough frames to measure a rate through their jitter.
const FRAMES_MEASURED: u32 = 600;
/// The last frame that plays is looked for from this long before the film's end.
const TAIL_SECONDS: f64 = 2.0;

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
    let Some(right_path) = right else { return probe_file(path, layout, stall_seconds) };
    if layout.is_some_and(|layout| layout.packing != Packing::TwoFiles) {
        return Err(Error::Setting(
            "a film in two files takes no stereo layout: each file is one eye".into(),
        ));
    }
    let [left, right] = [path, right_path].map(|path| probe_file(path, Some(Layout::FLAT), stall_seconds));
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

fn probe_file(path: &Path, layout: Option<Layout>, stall_seconds: f64) -> Result<Film> {
    // Either program takes a while to start.
    let (version, report) = thread::scope(|scope| {
        let version = scope.spawn(|| ffmpeg::check_version(stall_seconds));
        let report = StreamReport::read(path, stall_seconds);
        (version.join().expect("the check does not panic"), report)
    });
    let report = version.and(report)?;
    let edits = report.movie(Movie::edits).unwrap_or_default();
    let mut film = report.film(layout, &edits)?;
    if report.declared_rate().is_none() {
        let times = packets::frame_times(&film, &format!("%+#{FRAMES_MEASURED}"), stall_seconds)?;
        film.rate = Rate::measured(&times, Some(film.rate)).unwrap_or(film.rate);
    }
    if film.coding.countable && edits.trimmed {
        let tail = format!("{:.6}%", film.start + (film.duration - TAIL_SECONDS).max(0.0));
        film.coding.last_frame = packets::frame_times(&film, &tail, stall_seconds)?.pop();
        film.coding.countable = film.coding.last_frame.is_some();
    }
    if film.coding.is_mpeg_stream() {
        let clock = Clock::read(&film, stall_seconds)?;
        film.notes.extend(clock.note());
        if clock.restarts() {
            film.duration = clock.length;
        }
    }
    Ok(film)
}

impl StreamReport<'_> {
    fn film(&self, chosen: Option<Layout>, edits: &Edits) -> Result<Film> {
        let mut notes = self.notes();
        let container_start = number(&self.format["start_time"]).unwrap_or(0.0);
        let start = number(&self.frame["best_effort_timestamp_time"]).unwrap_or(container_start);
        let (own_end, container_end) = self.ends(edits);
        let coding = Coding {
            lead: (start - container_start).max(0.0),
            holds_last_frame: own_end.is_some() && self.has_timed_packets(),
            ..self.coding(edits)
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
        let aspect = coding.pixel_aspect.map_or(1.0, |(across, down)| f64::from(across) / f64::from(down));
        let (settled, width, height) = layout::eye_size(layout, (coding.width, coding.height), aspect);
        let packed = matches!(layout.packing, Packing::SideBySide | Packing::TopBottom);
        let base_rate = ratio(&self.video["r_frame_rate"]).and_then(Rate::conventional);
        let film = Film {
            path: std::path::absolute(self.path).map_err(Error::unreadable(self.path))?,
            right_path: None,
            layout: if packed { settled } else { Layout { half: None, ..settled } },
            width,
            height,
            rate: self.declared_rate().or(base_rate).unwrap_or(Rate { num: 25, den: 1 }),
            duration: own_end.or(container_end).map_or(0.0, |end| (end - start).max(0.0)),
            start,
            timecode: self.timecode_holder().and_then(|holder| tag(holder, "timecode")).map(String::from),
            has_audio: coding.audio.is_some(),
            notes,
            coding,
        };
        let doubtful = chosen.or(flagged).is_none() && named.is_some_and(|(_, sure)| !sure);
        if doubtful && !layout::eyes_agree(&film) { self.film(Some(Layout::FLAT), edits) } else { Ok(film) }
    }

    fn coding(&self, edits: &Edits) -> Coding {
        let (video, frame, container) = (&self.video, &self.frame, self.container());
        let crop =
            video["side_data_list"].as_array().into_iter().flatten().find(|data| !data["crop_top"].is_null());
        let cut = |sides: [&str; 2]| sides.iter().filter_map(|side| crop?[side].as_u64()).sum::<u64>() as u32;
        let (width, height) = size(frame);
        let mut stored = (
            width.saturating_sub(cut(["crop_left", "crop_right"])),
            height.saturating_sub(cut(["crop_top", "crop_bottom"])),
        );
        let mut aspect = ratio(&video["sample_aspect_ratio"]).map_or((1, 1), |ratio| (ratio.num, ratio.den));
        let turn = self.side_data("rotation").and_then(|data| number(&data["rotation"])).unwrap_or(0.0);
        if (turn.abs() % 180.0 - 90.0).abs() < 1.0 {
            (stored, aspect) = ((stored.1, stored.0), (aspect.1, aspect.0));
        }
        let codec = text(&video["codec_name"]);
        let interlaced =
            frame["interlaced_frame"] == 1 || ["tt", "bb", "tb", "bt"].contains(&text(&video["field_order"]));
        let hdr = Some(text(&video["color_transfer"]))
            .filter(|curve| ["smpte2084", "arib-std-b67"].contains(curve));
        let matrix_tags = [frame, video].map(|of| text(&of["color_space"]));
        let matrix_tag = matrix_tags.into_iter().find(|tag| !["", "unknown"].contains(tag)).unwrap_or("");
        let is_rgb = ["rgb", "bgr", "gbr", "pal"].iter().any(|kind| text(&frame["pix_fmt"]).contains(kind));
        let sounds = || self.streams.iter().filter(|stream| stream["codec_type"] == "audio");
        let audio = sounds().next().map(|audio| {
            let [channels, sample_rate] =
                ["channels", "sample_rate"].map(|of| number(&audio[of]).unwrap_or(0.0) as u32);
            Audio {
                codec: text(&audio["codec_name"]).into(),
                streams: sounds().count() as u32,
                channels,
                sample_rate,
            }
        });
        let mark = ffmpeg::EXPORT_MARK[1].split_once('=');
        Coding {
            stream: self.stream_index(),
            container: container.into(),
            codec: codec.into(),
            dvd_parts: self.files.len() as u8,
            width: stored.0,
            height: stored.1,
            cropped: crop.is_some(),
            pixel_aspect: Some(aspect),
            interlaced,
            matrix: if is_rgb || hdr.is_some() {
                ColourMatrix::Bt601
            } else {
                ColourMatrix::of_stream(matrix_tag, (width, height))
            },
            reserved_matrix: matrix_tags.contains(&"reserved"),
            hdr: hdr.map(String::from),
            tick: ratio(&video["time_base"]).map_or(1e-6, Rate::per_second),
            indexed: self.has_timed_packets()
                || ["avi", "mxf", "nut", "asf", "dv", "yuv4mpegpipe"].contains(&container),
            // Between spliced pieces, hidden packets have the times of frames that play.
            countable: self.has_timed_packets()
                && !interlaced
                && !edits.spliced
                && ["h264", "hevc"].contains(&codec),
            audio,
            rtmd_timecode: self.timecode_holder().is_some_and(|holder| holder["codec_tag_string"] == "rtmd"),
            exported: mark.is_some_and(|(key, value)| tag(&self.format, key) == Some(value)),
            ..Coding::default()
        }
    }

    fn has_timed_packets(&self) -> bool {
        ["mov", "matroska"].iter().any(|name| self.container().starts_with(name))
    }

    /// The frame rate, where the headers leave no doubt. The base rate is exact where the mean is not, but it
    /// counts fields in some files and ticks in others.
    fn declared_rate(&self) -> Option<Rate> {
        let [base, mean] = ["r_frame_rate", "avg_frame_rate"].map(|of| ratio(&self.video[of]));
        let base_to_mean = base.zip(mean).map(|(base, mean)| base.per_second() / mean.per_second())?;
        match [1.0, 2.0].map(|times: f64| (base_to_mean / times - 1.0).abs() < 0.02) {
            [true, _] => base?.conventional().or(mean?.conventional()),
            [_, true] => mean?.conventional(),
            _ => None,
        }
    }

    /// The container's times at which the picture ends, if it says, and at which the whole file does.
    fn ends(&self, edits: &Edits) -> (Option<f64>, Option<f64>) {
        let end_of = |of: &Value| Some(number(&of["start_time"]).unwrap_or(0.0) + number(&of["duration"])?);
        // Matroska's length counts from 0, wherever its streams start.
        let is_matroska = self.container().starts_with("matroska");
        let whole = if is_matroska { number(&self.format["duration"]) } else { end_of(&self.format) };
        let own =
            end_of(&self.video).or(tagged_end(&self.video)).or(whole.filter(|_| self.streams.len() == 1));
        (own.map(|own| [whole, edits.end].into_iter().flatten().fold(own, f64::min)), whole)
    }

    /// The stream or container that has a timecode. Sony's metadata stream counts only if no other has one.
    fn timecode_holder(&self) -> Option<&Value> {
        let holders = [&self.video, &self.format].into_iter().chain(&self.streams);
        holders
            .filter(|holder| tag(holder, "timecode").is_some())
            .min_by_key(|holder| holder["codec_tag_string"] == "rtmd")
    }

    /// The stereo layout that the file declares. A flag that says 2D leaves it to the name: muxers write it unasked.
    fn flagged_layout(&self, notes: &mut Vec<String>) -> Option<Layout> {
        if text(&self.video["view_ids_available"]).contains(',') {
            let right_first = text(&self.video["view_pos_available"]).starts_with('2');
            return Some(Layout { right_first, ..Layout::of(Packing::Multiview) });
        }
        if self.video["codec_name"] == "hevc" && self.movie(Movie::has_layered_hevc).unwrap_or(false) {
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
}
