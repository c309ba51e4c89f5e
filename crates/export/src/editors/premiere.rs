//! Final Cut Pro 7's XML, which Premiere Pro imports: a sequence of the whole film, with markers.

use std::fmt::Display;
use std::io::{self, Write};

use castlist_tables::Timecode;
use castlist_vision::Film;

use super::media::{media_url, sound};
use crate::details::details;
use crate::error::Result;
use crate::selection::FilmView;
use crate::timeline::Timebase;
use crate::xml::Xml;

/// The only shapes of pixel that the format can name: width to height, the name, and whether it is anamorphic.
const PIXELS: [(f64, &str, bool); 8] = [
    (1.0, "square", false),
    (0.9, "NTSC-601", false),
    (1.2, "NTSC-601", true),
    (1.08, "PAL-601", false),
    (1.44, "PAL-601", true),
    (4.0 / 3.0, "HD-(1440x1080)", false),
    (1.5, "HD-(1280x1080)", false),
    (4.0 / 3.0, "HD-(960x720)", false),
];

pub(crate) fn write(view: &FilmView, out: &mut dyn Write) -> Result<()> {
    let (timeline, film) = (Timebase::new(view, 0)?, &view.scanned.film);
    let channels = sound(film).map_or(0, |(channels, _)| channels);
    let mut xml = Xml::new(out, Some("xmeml"))?;
    xml.open("xmeml", &[("version", &4)])?
        .open("sequence", &[("id", &"sequence-1"), ("explodedTracks", &true)])?;
    xml.fields(&[("name", &view.stem()), ("duration", &timeline.length)])?;
    rate(&mut xml, &timeline)?;
    timecode(&mut xml, &timeline)?;
    xml.open("media", &[])?.open("video", &[])?.open("format", &[])?;
    picture(&mut xml, film, &timeline)?;
    xml.close()?.open("track", &[])?;
    open_clip(&mut xml, view, &timeline, 0)?;
    file(&mut xml, view, &timeline)?;
    links(&mut xml, channels)?;
    xml.close()?.close()?.close()?;

    if let Some((_, sample_rate)) = sound(film) {
        xml.open("audio", &[])?.open("format", &[])?;
        samples(&mut xml, sample_rate)?;
        xml.close()?;
        // Premiere makes one stereo track of two that are marked so. Any other channel is a mono track.
        let (kind, count) = if channels == 2 { ("Stereo", 2) } else { ("Mono", 1) };
        for channel in 1..=channels {
            let marks: [(&str, &dyn Display); 3] = [
                ("currentExplodedTrackIndex", &((channel - 1) % count)),
                ("totalExplodedTrackCount", &count),
                ("premiereTrackType", &kind),
            ];
            open_clip(xml.open("track", &marks)?, view, &timeline, channel)?;
            xml.empty("file", &[("id", &"file-1")])?;
            xml.open("sourcetrack", &[])?
                .fields(&[("mediatype", &"audio"), ("trackindex", &channel)])?
                .close()?;
            links(&mut xml, channels)?;
            xml.close()?.close()?;
        }
        xml.close()?;
    }
    xml.close()?;

    for (part, appearance) in view.appearances() {
        let ((first, length), person) = (timeline.range(appearance.start, appearance.end), part.person);
        xml.open("marker", &[])?.fields(&[("name", &person.name), ("comment", &details(person))])?;
        xml.fields(&[("in", &first), ("out", &(first + length))])?.close()?;
    }
    Ok(xml.finish()?)
}

fn file(xml: &mut Xml, view: &FilmView, timeline: &Timebase) -> io::Result<()> {
    let film = &view.scanned.film;
    xml.open("file", &[("id", &"file-1")])?;
    xml.fields(&[("name", &view.title()), ("pathurl", &media_url(view)), ("duration", &timeline.length)])?;
    rate(xml, timeline)?;
    timecode(xml, timeline)?;
    picture(xml.open("media", &[])?.open("video", &[])?, film, timeline)?;
    xml.close()?;
    if let Some((channels, sample_rate)) = sound(film) {
        samples(xml.open("audio", &[])?, sample_rate)?;
        xml.fields(&[("channelcount", &channels)])?.close()?;
    }
    xml.close()?.close().map(drop)
}

fn rate(xml: &mut Xml, timeline: &Timebase) -> io::Result<()> {
    let base = Timecode::base((timeline.rate.num, timeline.rate.den));
    let ntsc = if timeline.rate.den == 1 { "FALSE" } else { "TRUE" };
    xml.open("rate", &[])?.fields(&[("timebase", &base), ("ntsc", &ntsc)])?.close().map(drop)
}

fn timecode(xml: &mut Xml, timeline: &Timebase) -> io::Result<()> {
    rate(xml.open("timecode", &[])?, timeline)?;
    let display = if timeline.drop_frame { "DF" } else { "NDF" };
    xml.fields(&[
        ("string", &timeline.timecode(0)),
        ("frame", &timeline.start),
        ("displayformat", &display),
    ])?;
    xml.close().map(drop)
}

/// Pixels of a shape that has no name are given as square ones, at the size at which they are shown.
fn picture(xml: &mut Xml, film: &Film, timeline: &Timebase) -> io::Result<()> {
    let ((width, height), (across, down)) = (film.stored_size(), film.pixel_aspect());
    let aspect = f64::from(across) / f64::from(down);
    // Files give the shapes of standard definition by either of two conventions, 2.5% apart.
    let mut alike = PIXELS.iter().filter(|(shape, ..)| (aspect / shape - 1.0).abs() < 0.015);
    let (width, name, anamorphic) = match if height == 720 { alike.next_back() } else { alike.next() } {
        Some(&(_, name, anamorphic)) => (width, name, anamorphic),
        None => ((f64::from(width) * aspect).round() as u32, "square", false),
    };
    rate(xml.open("samplecharacteristics", &[])?, timeline)?;
    xml.fields(&[("width", &width), ("height", &height)])?;
    xml.fields(&[("anamorphic", &if anamorphic { "TRUE" } else { "FALSE" }), ("pixelaspectratio", &name)])?;
    xml.close().map(drop)
}

fn samples(xml: &mut Xml, sample_rate: u32) -> io::Result<()> {
    xml.open("samplecharacteristics", &[])?.fields(&[("depth", &16), ("samplerate", &sample_rate)])?;
    xml.close().map(drop)
}

/// Opens a clip of the whole film: its picture for `channel` 0, and else that channel of its sound.
fn open_clip(xml: &mut Xml, view: &FilmView, timeline: &Timebase, channel: u32) -> io::Result<()> {
    let length = timeline.length;
    xml.open("clipitem", &[("id", &format!("clipitem-{}", channel + 1))])?;
    rate(xml.fields(&[("name", &view.title()), ("duration", &length)])?, timeline)?;
    xml.fields(&[("start", &0), ("end", &length), ("in", &0), ("out", &length)]).map(drop)
}

/// Ties the picture and every channel together, so that they are moved and trimmed as one.
fn links(xml: &mut Xml, channels: u32) -> io::Result<()> {
    for channel in (0..=channels).filter(|_| channels > 0) {
        let (clip, kind) =
            (format!("clipitem-{}", channel + 1), if channel == 0 { "video" } else { "audio" });
        xml.open("link", &[])?.fields(&[("linkclipref", &clip), ("mediatype", &kind)])?;
        xml.fields(&[("trackindex", &channel.max(1)), ("clipindex", &1)])?.close()?;
    }
    Ok(())
}
