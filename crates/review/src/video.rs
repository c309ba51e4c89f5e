//! The film for the player: its own file, or a stream from FFmpeg.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::process::{Child, Stdio};

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use castlist_project::{FilmId, Project};
use castlist_vision::{Eye, Film, Rate, ffmpeg};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::Result;
use crate::session::Session;

pub const MAX_WIDTH: u32 = 1280;
const CHUNK_BYTES: usize = 256 << 10;

/// How the page should play a film.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Playback {
    /// The browser would show the file as castlist saw it. If it lacks the codec, the page turns to FFmpeg.
    File,
    Ffmpeg,
    Missing,
}

impl Playback {
    pub fn of(project: &Project, id: FilmId) -> Self {
        let Ok(film) = project.check_film(id) else { return Self::Missing };
        let coding = &film.coding;
        let plain =
            !film.layout.is_stereo() && !coding.interlaced && coding.hdr.is_none() && coding.stream == 0;
        let from_zero = film.start.abs() < 0.001 && coding.lead.abs() < 0.001;
        if plain && from_zero && media_type(film).is_some() { Self::File } else { Self::Ffmpeg }
    }
}

/// Where the film should be, and why it cannot be read if it cannot.
pub async fn locate(State(session): State<Session>, Path(id): Path<FilmId>) -> Result<Json<Value>> {
    session
        .with(move |project| {
            let problem = project.check_film(id).err().map(|error| error.to_string());
            Ok(Json(json!({ "source": Playback::of(project, id), "path": project.film(id)?.film.path.to_string_lossy(), "problem": problem })))
        })
        .await
}

fn media_type(film: &Film) -> Option<&'static str> {
    match film.path.extension()?.to_ascii_lowercase().to_str()? {
        "mp4" | "m4v" => Some("video/mp4"),
        "webm" => Some("video/webm"),
        _ => None,
    }
}

/// Ends FFmpeg when the browser hangs up. A closed pipe would not, while FFmpeg has nothing to write.
struct Encoder(Child);

impl Drop for Encoder {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Sends what `reader` gives, no faster than the browser takes it, and then drops `source`.
pub fn body(reader: impl Read + Send + 'static, source: impl Send + 'static) -> Body {
    Body::from_stream(futures_util::stream::try_unfold((reader, source), |(mut reader, source)| async move {
        let next = tokio::task::spawn_blocking(move || {
            let mut chunk = vec![0; CHUNK_BYTES];
            let read = reader.read(&mut chunk)?;
            chunk.truncate(read);
            io::Result::Ok((read > 0).then_some((chunk, reader)))
        });
        io::Result::Ok(next.await??.map(|(chunk, reader)| (chunk, (reader, source))))
    }))
}

/// The bytes that a `Range` header asks of a file of `size` bytes, if it asks for one run that exists.
fn byte_range(header: &str, size: u64) -> Option<Range<u64>> {
    let range = match header.strip_prefix("bytes=")?.split_once('-')? {
        ("", last) => size.saturating_sub(last.parse().ok()?)..size,
        (first, "") => first.parse().ok()?..size,
        (first, last) => first.parse().ok()?..last.parse::<u64>().ok()?.saturating_add(1).min(size),
    };
    (!range.is_empty()).then_some(range)
}

pub async fn file(
    State(session): State<Session>,
    Path(id): Path<FilmId>,
    headers: HeaderMap,
) -> Result<Response> {
    let film = session.with(move |project| Ok(project.check_film(id)?.clone())).await?;
    // A project from elsewhere can name any path as its film.
    let Some(kind) = media_type(&film) else { return Ok(StatusCode::NOT_FOUND.into_response()) };
    let mut file = std::fs::File::open(&film.path)?;
    let size = file.metadata()?.len();
    let asked = headers.get(header::RANGE).and_then(|range| byte_range(range.to_str().ok()?, size));
    let Range { start, end } = asked.clone().unwrap_or(0..size);
    file.seek(SeekFrom::Start(start))?;
    let status = if asked.is_some() { StatusCode::PARTIAL_CONTENT } else { StatusCode::OK };
    let part = asked.map(|_| [(header::CONTENT_RANGE, format!("bytes {start}-{}/{size}", end - 1))]);
    let about = [(header::CONTENT_TYPE, kind), (header::ACCEPT_RANGES, "bytes")];
    Ok((status, about, part, [(header::CONTENT_LENGTH, end - start)], body(file.take(end - start), ()))
        .into_response())
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Container {
    Mp4,
    Webm,
}

#[derive(Deserialize)]
pub struct Start {
    time: f64,
    container: Container,
}

/// One eye of the film from a time on, encoded as it is watched. The stream's clock starts at 0.
pub async fn stream(
    State(session): State<Session>,
    Path(id): Path<FilmId>,
    Query(start): Query<Start>,
) -> Result<Response> {
    let (film, end) =
        session.with(move |project| Ok((project.check_film(id)?.clone(), project.film(id)?.end))).await?;
    let left = end - start.time;
    let (kind, [video, audio], encoding) = match start.container {
        Container::Mp4 => {
            let video = match ffmpeg::first_encoder(&["libx264", "libopenh264"], "playing this film")? {
                "libx264" => "libx264 -preset ultrafast -tune zerolatency -crf 23",
                _ => "libopenh264 -b:v 4M",
            };
            let rest = "-c:a aac -movflags empty_moov+default_base_moof -frag_duration 250000 -f mp4";
            ("video/mp4", ["avc1.42E01F", "mp4a.40.2"], format!("-c:v {video} {rest}"))
        }
        Container::Webm => {
            let all = "-c:v libvpx -deadline realtime -cpu-used 12 -b:v 4M -c:a libopus -cluster_time_limit 250 -f webm";
            ("video/webm", ["vp8", "opus"], all.to_owned())
        }
    };
    let mut command = ffmpeg::command();
    film.add_input(&mut command, start.time);
    // The sound has an input of its own. Otherwise FFmpeg holds the picture back wherever the sound has a gap.
    let sound = format!("{}:a:0", command.get_args().filter(|&argument| argument == "-i").count());
    if film.has_audio {
        film.add_input(&mut command, start.time);
    }
    // A browser stalls at any hole in picture or sound, so both are filled from the start to the end.
    let (Rate { num, den }, eye) = (film.rate, film.display_graph(Eye::Left));
    let size = format!("scale='2*trunc(min({MAX_WIDTH},iw)/2)':-2,format=yuv420p");
    command.arg("-filter_complex").arg(format!("{eye},fps={num}/{den}:start_time=0,{size}[eye]"));
    command.args(["-map", "[eye]", "-map_chapters", "-1", "-g", "48"]);
    let mut codecs = video.to_owned();
    if film.has_audio {
        let filled = format!("aresample=48000:async=1:first_pts=0,apad=whole_dur={left:.3}");
        command.args(["-map", &sound, "-ac", "2", "-af", &filled]);
        codecs = format!("{video},{audio}");
    }
    command.args(encoding.split(' ')).args(["-t", &format!("{left:.3}"), "-"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let output = child.stdout.take().expect("the output is piped");

    Ok(([(header::CONTENT_TYPE, format!("{kind}; codecs=\"{codecs}\""))], body(output, Encoder(child)))
        .into_response())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_read_as_rfc_9110_defines_them() {
        let cases = [
            ("bytes=0-", Some(0..100)),
            ("bytes=10-19", Some(10..20)),
            ("bytes=90-18446744073709551615", Some(90..100)),
            ("bytes=-30", Some(70..100)),
            ("bytes=-300", Some(0..100)),
            ("bytes=100-", None),
            ("bytes=20-10", None),
            ("bytes=0-1,5-6", None),
            ("lines=1-2", None),
        ];
        for (header, expected) in cases {
            assert_eq!(byte_range(header, 100), expected, "{header}");
        }
    }
}
