//! Apple's two XML formats: FCPXML for Final Cut Pro, and the older one that Premiere Pro imports.

use std::io::{self, Write};

use castlist_tables::Timecode;

use super::{Timeline, media_size, media_url};
use crate::Result;
use crate::selection::FilmView;
use crate::text::details;
use crate::xml::Xml;

pub(crate) fn fcpxml(view: &FilmView, out: &mut dyn Write) -> Result<()> {
    let (timeline, film, name) = (Timeline::new(view, 0)?, &view.scanned.film, view.stem());
    let time = |frames: u64| format!("{}/{}s", frames * u64::from(film.rate.den), film.rate.num);
    let (start, duration, (width, height)) = (time(timeline.start), time(timeline.length), media_size(film));
    let mut xml = Xml::new(out, Some("fcpxml"))?;
    xml.open("fcpxml", &[("version", &"1.10")])?.open("resources", &[])?;
    xml.empty(
        "format",
        &[("id", &"r1"), ("frameDuration", &time(1)), ("width", &width), ("height", &height)],
    )?;
    xml.open(
        "asset",
        &[
            ("id", &"r2"),
            ("name", &name),
            ("start", &start),
            ("duration", &duration),
            ("hasVideo", &1),
            ("hasAudio", &u8::from(film.has_audio)),
            ("format", &"r1"),
        ],
    )?;
    xml.empty("media-rep", &[("kind", &"original-media"), ("src", &media_url(view))])?.close()?.close()?;
    xml.open("library", &[])?.open("event", &[("name", &format!("{name} cast"))])?.open(
        "asset-clip",
        &[
            ("ref", &"r2"),
            ("name", &name),
            ("start", &start),
            ("duration", &duration),
            ("format", &"r1"),
            ("tcFormat", &if timeline.drop_frame { "DF" } else { "NDF" }),
        ],
    )?;
    for (part, appearance) in view.appearances() {
        let (first, length) = timeline.range(appearance);
        xml.empty(
            "keyword",
            &[
                ("start", &time(timeline.start + first)),
                ("duration", &time(length)),
                // A plain comma would split "Lovelace, Ada" into two keywords.
                ("value", &part.person.name.replace(',', "，")),
                ("note", &details(part.person)),
            ],
        )?;
    }
    Ok(xml.finish()?)
}

pub(crate) fn premiere(view: &FilmView, out: &mut dyn Write) -> Result<()> {
    let (mut timeline, film) = (Timeline::new(view, 0)?, &view.scanned.film);
    // The format has whole rates and their NTSC variants only, so any other rate takes the nearest.
    let base = Timecode::base((film.rate.num, film.rate.den)) as u32;
    let is_ntsc = (film.rate.per_second() * 1.001 - f64::from(base)).abs() < 0.005;
    (timeline.rate.num, timeline.rate.den) = if is_ntsc { (base * 1000, 1001) } else { (base, 1) };
    timeline.length = super::frame_at(timeline.rate, view.scanned.end).max(1);

    let mut xml = Xml::new(out, Some("xmeml"))?;
    xml.open("xmeml", &[("version", &4)])?.open("sequence", &[("id", &"sequence-1")])?;
    xml.fields(&[("name", &view.stem()), ("duration", &timeline.length)])?;
    rate(&mut xml, &timeline)?;
    timecode(&mut xml, &timeline)?;
    xml.open("media", &[])?.open("video", &[])?.open("format", &[])?;
    picture(&mut xml, view, &timeline)?.close()?;

    open_clip(&mut xml, view, &timeline, "clipitem-1")?.open("file", &[("id", &"file-1")])?;
    xml.fields(&[("name", &view.title()), ("pathurl", &media_url(view)), ("duration", &timeline.length)])?;
    rate(&mut xml, &timeline)?;
    timecode(&mut xml, &timeline)?;
    xml.open("media", &[])?.open("video", &[])?;
    picture(&mut xml, view, &timeline)?.close()?;
    if film.has_audio {
        xml.empty("audio", &[])?;
    }
    // The file's media, the file, the clip, the track and the video.
    xml.close()?.close()?.close()?.close()?.close()?;
    if film.has_audio {
        xml.open("audio", &[])?;
        open_clip(&mut xml, view, &timeline, "clipitem-2")?.empty("file", &[("id", &"file-1")])?;
        xml.open("sourcetrack", &[])?.fields(&[("mediatype", &"audio"), ("trackindex", &1)])?;
        xml.close()?.close()?.close()?.close()?;
    }
    xml.close()?;

    for (part, appearance) in view.appearances() {
        let ((first, length), person) = (timeline.range(appearance), part.person);
        xml.open("marker", &[])?.fields(&[("name", &person.name), ("comment", &details(person))])?;
        xml.fields(&[("in", &first), ("out", &(first + length))])?.close()?;
    }
    Ok(xml.finish()?)
}

fn rate(xml: &mut Xml, timeline: &Timeline) -> io::Result<()> {
    let base = Timecode::base((timeline.rate.num, timeline.rate.den));
    let ntsc = if timeline.rate.den == 1 { "FALSE" } else { "TRUE" };
    xml.open("rate", &[])?.fields(&[("timebase", &base), ("ntsc", &ntsc)])?.close().map(drop)
}

fn timecode(xml: &mut Xml, timeline: &Timeline) -> io::Result<()> {
    rate(xml.open("timecode", &[])?, timeline)?;
    let display = if timeline.drop_frame { "DF" } else { "NDF" };
    xml.fields(&[
        ("string", &timeline.timecode(0)),
        ("frame", &timeline.start),
        ("displayformat", &display),
    ])?;
    xml.close().map(drop)
}

fn picture<'x, 'o>(
    xml: &'x mut Xml<'o>,
    view: &FilmView,
    timeline: &Timeline,
) -> io::Result<&'x mut Xml<'o>> {
    let (width, height) = media_size(&view.scanned.film);
    rate(xml.open("samplecharacteristics", &[])?, timeline)?;
    xml.fields(&[("width", &width), ("height", &height), ("pixelaspectratio", &"square")])?.close()
}

/// Opens a track, and in it a clip of the whole film.
fn open_clip<'x, 'o>(
    xml: &'x mut Xml<'o>,
    view: &FilmView,
    timeline: &Timeline,
    id: &str,
) -> io::Result<&'x mut Xml<'o>> {
    let length = timeline.length;
    xml.open("track", &[])?.open("clipitem", &[("id", &id)])?;
    rate(xml.fields(&[("name", &view.title()), ("duration", &length)])?, timeline)?;
    xml.fields(&[("start", &0), ("end", &length), ("in", &0), ("out", &length)])
}
