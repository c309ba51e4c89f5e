//! A COCO data set: an image for each frame with someone in it, and a category for each person.

use std::collections::HashSet;
use std::io::Write;

use serde::Serialize;
use serde_json::{Value, json};

use super::boxes::{UNKNOWN, frame_size, placed};
use crate::details::with_details;
use crate::error::Result;
use crate::json::List;
use crate::selection::FilmView;
use crate::text::{Decimals, unique_file_name};

/// People follow, at their own id plus this.
const UNKNOWN_CATEGORY: u32 = 1;

#[derive(Serialize)]
struct Image {
    id: u32,
    file_name: String,
    width: u32,
    height: u32,
    frame: u32,
    time: Decimals,
}

#[derive(Serialize)]
struct Annotation {
    id: u64,
    image_id: u32,
    category_id: u32,
    bbox: [Decimals; 4],
    area: Decimals,
    iscrowd: u8,
    track_id: usize,
    score: Decimals,
}

pub(crate) fn write(view: &FilmView, out: &mut dyn Write) -> Result<()> {
    let (film, frames, step) = (&view.scanned.film, view.frames()?, view.options.every);
    let (width, height) = frame_size(film);
    let kind = if view.options.faces_only { "face" } else { "person" };
    let people = view.parts.iter().map(|part| part.person).map(|person| {
        let id = UNKNOWN_CATEGORY + person.id.0;
        with_details(json!({"id": id, "name": person.name, "supercategory": kind}), person)
    });
    let unknown = json!({"id": UNKNOWN_CATEGORY, "name": UNKNOWN, "supercategory": kind});
    let categories = ascii(&[unknown].into_iter().chain(people).collect());
    let info = ascii(&json!({"description": format!("Who is in {}, as named by castlist", view.title())}));
    write!(out, "{{\"info\":{info},\"licenses\":[],\n\"categories\":{categories},\n\"images\":")?;

    let folder =
        unique_file_name(&view.stem(), &mut HashSet::new()).replace(|letter: char| !letter.is_ascii(), "_");
    let mut images = List::open(out)?;
    view.each_frame(step, |frame, _| {
        let (file_name, time) = (format!("{folder}/{frame:06}.jpg"), Decimals(frames.time(frame), 4));
        images.push(&Image { id: frame + 1, file_name, width, height, frame, time })
    })?;
    images.close()?;

    write!(out, ",\n\"annotations\":")?;
    let (mut annotations, mut id) = (List::open(out)?, 0);
    view.each_frame(step, |frame, present| {
        present.iter().try_for_each(|named| {
            let bbox = placed(film, named, frame, (width, height));
            id += 1;
            annotations.push(&Annotation {
                id,
                image_id: frame + 1,
                category_id: UNKNOWN_CATEGORY + named.person.map_or(0, |person| person.id.0),
                bbox,
                area: Decimals(bbox[2].0 * bbox[3].0, 1),
                iscrowd: 0,
                track_id: named.number,
                score: Decimals(named.person.map_or(1.0, |_| named.verdict.confidence.into()), 4),
            })
        })
    })?;
    annotations.close()?;
    Ok(writeln!(out, "}}")?)
}

/// pycocotools opens files in the locale's encoding.
fn ascii(value: &Value) -> String {
    let escaped = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    value.to_string().encode_utf16().map(escaped).collect()
}
