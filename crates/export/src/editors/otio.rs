//! OpenTimelineIO.

use std::io::Write;

use serde_json::{Value, json};

use super::media::media_url;
use super::sequence::Sequence;
use crate::details::{details, with_details};
use crate::error::Result;
use crate::selection::{FilmView, Selection};
use crate::timeline::Timebase;

const COLOURS: [&str; 9] = ["BLUE", "ORANGE", "GREEN", "RED", "PURPLE", "CYAN", "YELLOW", "PINK", "MAGENTA"];

fn time(timeline: &Timebase, frame: u64) -> Value {
    json!({"OTIO_SCHEMA": "RationalTime.1", "rate": timeline.rate.per_second(), "value": frame as f64})
}

fn range(timeline: &Timebase, first: u64, length: u64) -> Value {
    json!({"OTIO_SCHEMA": "TimeRange.1", "start_time": time(timeline, first), "duration": time(timeline, length)})
}

fn media(film: &FilmView, timeline: &Timebase) -> Value {
    json!({
        "OTIO_SCHEMA": "ExternalReference.1",
        "name": film.title(),
        "target_url": media_url(film),
        "available_range": range(timeline, timeline.start, timeline.length),
    })
}

fn clip(name: &str, media: &Value, timeline: &Timebase, first: u64, length: u64) -> Value {
    json!({
        "OTIO_SCHEMA": "Clip.2",
        "name": name,
        "source_range": range(timeline, timeline.start + first, length),
        "media_references": {"DEFAULT_MEDIA": media},
        "active_media_reference_key": "DEFAULT_MEDIA",
    })
}

fn gap(timeline: &Timebase, length: u64) -> Value {
    json!({"OTIO_SCHEMA": "Gap.1", "source_range": range(timeline, 0, length)})
}

fn track(name: &str, kind: &str, metadata: Value, children: Vec<Value>) -> Value {
    let mut track = json!({"OTIO_SCHEMA": "Track.1", "name": name, "kind": kind, "metadata": metadata});
    track["children"] = children.into();
    track
}

fn write(name: &str, timeline: &Timebase, tracks: Vec<Value>, out: &mut dyn Write) -> Result<()> {
    let mut document = json!({
        "OTIO_SCHEMA": "Timeline.1",
        "name": name,
        "global_start_time": time(timeline, timeline.start),
        "tracks": {"OTIO_SCHEMA": "Stack.1", "name": "tracks"},
    });
    document["tracks"]["children"] = tracks.into();
    serde_json::to_writer(&mut *out, &document)?;
    Ok(writeln!(out)?)
}

/// The whole film with a marker for each appearance, then a track of clips for each person.
pub(crate) fn markers(film: &FilmView, out: &mut dyn Write) -> Result<()> {
    let timeline = Timebase::new(film, 0)?;
    let media = media(film, &timeline);
    let mut whole = clip(&film.title(), &media, &timeline, 0, timeline.length);
    whole["markers"] = Value::from_iter(film.appearances().into_iter().map(|(part, appearance)| {
        let (first, length) = timeline.range(appearance.start, appearance.end);
        json!({
            "OTIO_SCHEMA": "Marker.2",
            "name": part.person.name,
            "comment": details(part.person),
            "color": COLOURS[part.colour(COLOURS.len())],
            "marked_range": range(&timeline, timeline.start + first, length),
        })
    }));
    let mut tracks = vec![track(&film.title(), "Video", json!({}), vec![whole])];
    for part in &film.parts {
        let (mut children, mut filled_to) = (Vec::new(), 0);
        for (first, length) in part.appearances.iter().map(|one| timeline.range(one.start, one.end)) {
            if first > filled_to {
                children.push(gap(&timeline, first - filled_to));
            }
            children.push(clip(&part.person.name, &media, &timeline, first, length));
            filled_to = filled_to.max(first) + length;
        }
        tracks.push(track(
            &part.person.name,
            "Video",
            json!({"castlist": with_details(json!({}), part.person)}),
            children,
        ));
    }
    write(&film.stem(), &timeline, tracks, out)
}

/// A track of pictures and one of sound. Each clip keeps its own rate.
pub(crate) fn selects(selection: &Selection, out: &mut dyn Write) -> Result<()> {
    let (sequence, mut pictures, mut sounds) = (Sequence::new(selection)?, Vec::new(), Vec::new());
    for source in &sequence.sources {
        let (view, timeline) = (source.view, &source.timeline);
        let media = media(view, timeline);
        for one in &source.clips {
            let mut picture = clip(&view.title(), &media, timeline, one.first, one.length);
            let names = Value::from_iter(one.people.iter().map(|person| person.name.as_str()));
            picture["metadata"] = json!({"castlist": {"people": names}});
            sounds.push(if view.scanned.film.has_audio {
                picture.clone()
            } else {
                gap(timeline, one.length)
            });
            pictures.push(picture);
        }
    }
    let mut tracks = vec![track("V1", "Video", json!({}), pictures)];
    tracks.extend(sequence.has_sound().then(|| track("A1", "Audio", json!({}), sounds)));
    write(&sequence.name, &sequence.record, tracks, out)
}
