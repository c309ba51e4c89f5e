//! OpenTimelineIO: the whole film with a marker for each appearance, then a track of clips for each person.

use std::io::Write;

use serde_json::{Value, json};

use super::{Timeline, media_url};
use crate::Result;
use crate::selection::{FilmView, Part};
use crate::text::details;

const COLOURS: [&str; 9] = ["BLUE", "ORANGE", "GREEN", "RED", "PURPLE", "CYAN", "YELLOW", "PINK", "MAGENTA"];

pub(crate) fn write(film: &FilmView, out: &mut dyn Write) -> Result<()> {
    let timeline = Timeline::new(film, 0)?;
    let time = |frame: u64| json!({"OTIO_SCHEMA": "RationalTime.1", "rate": timeline.rate.per_second(), "value": frame as f64});
    let range = |first, length| json!({"OTIO_SCHEMA": "TimeRange.1", "start_time": time(first), "duration": time(length)});
    let media = json!({
        "OTIO_SCHEMA": "ExternalReference.1",
        "name": film.title(),
        "target_url": media_url(film),
        "available_range": range(timeline.start, timeline.length),
    });
    let clip = |name: &str, first, length| {
        json!({
            "OTIO_SCHEMA": "Clip.2",
            "name": name,
            "source_range": range(timeline.start + first, length),
            "media_references": {"DEFAULT_MEDIA": media},
            "active_media_reference_key": "DEFAULT_MEDIA",
        })
    };
    let track = |name: &str, metadata: Value, children: Vec<Value>| {
        let mut track =
            json!({"OTIO_SCHEMA": "Track.1", "name": name, "kind": "Video", "metadata": metadata});
        track["children"] = children.into();
        track
    };
    let metadata =
        |part: &Part| json!({"castlist": {"identifier": part.person.identifier, "note": part.person.note}});

    let mut whole = clip(&film.title(), 0, timeline.length);
    whole["markers"] = Value::from_iter(film.appearances().into_iter().map(|(part, appearance)| {
        let (first, length) = timeline.range(appearance);
        json!({
            "OTIO_SCHEMA": "Marker.2",
            "name": part.person.name,
            "comment": details(part.person),
            "color": COLOURS[part.colour(COLOURS.len())],
            "marked_range": range(timeline.start + first, length),
        })
    }));
    let mut tracks = vec![track(&film.title(), json!({}), vec![whole])];
    for part in &film.parts {
        let (mut children, mut filled_to) = (Vec::new(), 0);
        for (first, length) in part.appearances.iter().map(|appearance| timeline.range(appearance)) {
            if first > filled_to {
                children.push(json!({"OTIO_SCHEMA": "Gap.1", "source_range": range(0, first - filled_to)}));
            }
            children.push(clip(&part.person.name, first, length));
            filled_to = filled_to.max(first) + length;
        }
        tracks.push(track(&part.person.name, metadata(part), children));
    }
    let mut document = json!({
        "OTIO_SCHEMA": "Timeline.1",
        "name": film.stem(),
        "global_start_time": time(timeline.start),
        "tracks": {"OTIO_SCHEMA": "Stack.1", "name": "tracks"},
    });
    document["tracks"]["children"] = tracks.into();
    serde_json::to_writer(&mut *out, &document)?;
    Ok(writeln!(out)?)
}
