//! CVAT for video 1.1.

use std::io::Write;

use super::boxes::{UNKNOWN, frame_size, label, placed};
use crate::details::fields;
use crate::error::Result;
use crate::selection::{FilmView, NamedTrack, key_frames};
use crate::text::{COLOURS, Decimals};
use crate::xml::Xml;

pub(crate) fn write(view: &FilmView, out: &mut dyn Write) -> Result<()> {
    let (frames, (width, height)) = (view.scanned.frames, frame_size(&view.scanned.film));
    let mut xml = Xml::new(out, None)?;
    xml.open("annotations", &[])?.text("version", &[], "1.1")?.open("meta", &[])?.open("task", &[])?;
    xml.fields(&[("name", &view.title()), ("size", &frames), ("mode", &"interpolation")])?;
    xml.fields(&[("start_frame", &0), ("stop_frame", &frames.saturating_sub(1))])?.open("labels", &[])?;
    xml.open("label", &[])?.fields(&[("name", &UNKNOWN), ("color", &"#999999")])?.close()?;
    for part in &view.parts {
        let colour = format!("#{:06x}", COLOURS[part.colour(COLOURS.len())]);
        xml.open("label", &[])?.fields(&[("name", &part.person.name), ("color", &colour)])?;
        xml.open("attributes", &[])?;
        for (name, value) in fields(part.person) {
            xml.open("attribute", &[])?.fields(&[
                ("name", &name),
                ("mutable", &"False"),
                ("input_type", &"text"),
            ])?;
            xml.fields(&[("default_value", &value), ("values", &value)])?.close()?;
        }
        xml.close()?.close()?;
    }
    xml.close()?.open("original_size", &[])?.fields(&[("width", &width), ("height", &height)])?;
    xml.close()?.close()?.close()?;
    view.tracks.iter().try_for_each(|named| write_track(view, named, &mut xml))?;
    Ok(xml.finish()?)
}

/// CVAT keeps the key frames and interpolates; other readers do not, so every frame has its box.
fn write_track(view: &FilmView, named: &NamedTrack, xml: &mut Xml) -> Result<()> {
    let film = &view.scanned.film;
    let source = if named.verdict.confirmed { "semi-auto" } else { "auto" };
    xml.open("track", &[("id", &named.number), ("label", &label(named)), ("source", &source)])?;
    for (index, &[first, last]) in named.spans.iter().enumerate() {
        let keys = key_frames(named.boxes, [first, last]);
        let next = named.spans.get(index + 1).map_or(view.scanned.frames, |span| span[0]);
        // Without a closing box on the next frame, the last would stay to the end of the film.
        for frame in first..(last + 2).min(next) {
            let outside = frame > last;
            let [left, top, width, height] = placed(film, named, frame.min(last), frame_size(film));
            let flag = |set: bool| if set { "1" } else { "0" };
            let place: [(&str, &dyn std::fmt::Display); 8] = [
                ("frame", &frame),
                ("keyframe", &flag(outside || keys.binary_search(&frame).is_ok())),
                ("outside", &flag(outside)),
                ("occluded", &"0"),
                ("xtl", &left),
                ("ytl", &top),
                ("xbr", &Decimals(left.0 + width.0, 2)),
                ("ybr", &Decimals(top.0 + height.0, 2)),
            ];
            match named.person.filter(|_| frame == named.spans[0][0]) {
                Some(person) => {
                    xml.open("box", &place)?;
                    for (name, value) in fields(person) {
                        xml.text("attribute", &[("name", &name)], value)?;
                    }
                    xml.close()?
                }
                None => xml.empty("box", &place)?,
            };
        }
    }
    xml.close()?;
    Ok(())
}
