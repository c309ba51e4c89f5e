//! Label Studio's video tasks, for the labelling configuration in docs/exports.md.

use std::io::Write;

use castlist_vision::Film;
use serde::Serialize;
use serde_json::{Value, json};

use super::boxes::{UNKNOWN, label, placed};
use crate::details::details;
use crate::error::Result;
use crate::json::List;
use crate::selection::{FilmView, NamedTrack, Selection, key_frames};
use crate::text::Decimals;

#[derive(Serialize)]
struct LabellingTask {
    data: Value,
    predictions: [Prediction; 1],
}

#[derive(Serialize)]
struct Prediction {
    model_version: &'static str,
    result: Vec<LabelledRegion>,
}

#[derive(Serialize)]
struct LabelledRegion {
    #[serde(flatten)]
    facts: Value,
    value: Rectangles,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Rectangles {
    frames_count: u32,
    duration: Decimals,
    labels: [String; 1],
    sequence: Vec<KeyFrame>,
}

#[derive(Serialize)]
struct KeyFrame {
    frame: u32,
    time: Decimals,
    x: Decimals,
    y: Decimals,
    width: Decimals,
    height: Decimals,
    rotation: u8,
    /// Whether the box carries on to the next key frame.
    enabled: bool,
}

pub(crate) fn write(selection: &Selection, out: &mut dyn Write) -> Result<()> {
    let mut tasks = List::open(out)?;
    for view in &selection.films {
        let film = &view.scanned.film;
        let names = view.parts.iter().map(|part| part.person.name.as_str()).chain([UNKNOWN]);
        let path: String = url::form_urlencoded::byte_serialize(view.scanned.name.as_bytes()).collect();
        let data = json!({
            "video": format!("/data/local-files/?d={}", path.replace('+', "%20")),
            "fps": film.rate.per_second(),
            "labels": Value::from_iter(names.map(|name| json!({"value": name}))),
        });
        let result = view.tracks.iter().map(|named| region(view, named)).collect::<Result<_>>()?;
        let model_version = concat!("castlist ", env!("CARGO_PKG_VERSION"));
        tasks.push(&LabellingTask { data, predictions: [Prediction { model_version, result }] })?;
    }
    tasks.close()?;
    Ok(writeln!(out)?)
}

/// The interface counts frames from 1, by time and the task's rate and not by what the file holds.
fn frame_number(film: &Film, time: f64) -> u32 {
    (time * film.rate.per_second()).round() as u32 + 1
}

fn region(view: &FilmView, named: &NamedTrack) -> Result<LabelledRegion> {
    let (film, frames) = (&view.scanned.film, view.frames()?);
    let keys = named.spans.iter().flat_map(|&span| key_frames(named.boxes, span)).map(|frame| {
        let ([x, y, width, height], time) = (placed(film, named, frame, (100, 100)), frames.time(frame));
        KeyFrame {
            frame: frame_number(film, time),
            time: Decimals(time, 4),
            x,
            y,
            width,
            height,
            rotation: 0,
            enabled: named.spans.iter().all(|span| span[1] != frame),
        }
    });
    let mut sequence: Vec<_> = keys.collect();
    sequence.dedup_by(|next, kept| {
        let same = next.frame == kept.frame;
        if same {
            kept.enabled = next.enabled;
        }
        same
    });
    let mut facts = json!({
        "id": format!("track{}", named.number),
        "type": "videorectangle",
        "from_name": "box",
        "to_name": "video",
    });
    if let Some(person) = named.person {
        facts["score"] = Decimals(named.verdict.confidence.into(), 4).value().into();
        let details = details(person);
        if !details.is_empty() {
            facts["meta"] = json!({"text": [details]});
        }
    }
    let (frames_count, duration) = (frame_number(film, frames.end) - 1, Decimals(frames.end, 4));
    Ok(LabelledRegion {
        facts,
        value: Rectangles { frames_count, duration, labels: [label(named).into()], sequence },
    })
}
