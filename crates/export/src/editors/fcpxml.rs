//! FCPXML 1.10, for Final Cut Pro.

use std::fmt::Display;
use std::io::{self, Write};

use castlist_project::Person;

use super::media::{media_url, sound};
use super::sequence::Sequence;
use crate::details::details;
use crate::error::Result;
use crate::selection::{FilmView, Selection};
use crate::text::Decimals;
use crate::timeline::Timebase;
use crate::xml::Xml;

/// A film as Final Cut knows it.
struct Asset<'a> {
    view: &'a FilmView<'a>,
    timeline: Timebase,
    id: String,
    format: String,
}

impl<'a> Asset<'a> {
    fn new(view: &'a FilmView<'a>, mut timeline: Timebase, number: usize) -> Self {
        // Final Cut cannot read Sony's rtmd timecode, and refuses a clip that starts outside the media as it sees it.
        if view.scanned.film.coding.rtmd_timecode && view.options.start_timecode.is_none() {
            (timeline.start, timeline.drop_frame) = (0, false);
        }
        Self { view, timeline, format: format!("r{}", 2 * number + 1), id: format!("r{}", 2 * number + 2) }
    }

    fn declare(&self, xml: &mut Xml) -> io::Result<()> {
        let (film, timeline) = (&self.view.scanned.film, &self.timeline);
        let ((width, height), (across, down), frame) =
            (film.stored_size(), film.pixel_aspect(), time(timeline, 1));
        let mut format: Vec<(&str, &dyn Display)> =
            vec![("id", &self.format), ("frameDuration", &frame), ("width", &width), ("height", &height)];
        if across != down {
            format.extend([("paspH", &across as &dyn Display), ("paspV", &down)]);
        }
        xml.empty("format", &format)?;

        let (name, start, duration) =
            (self.view.stem(), time(timeline, timeline.start), time(timeline, timeline.length));
        let (sound, has_audio) = (sound(film), u8::from(film.has_audio));
        let mut asset: Vec<(&str, &dyn Display)> = vec![
            ("id", &self.id),
            ("name", &name),
            ("start", &start),
            ("duration", &duration),
            ("hasVideo", &1),
            ("hasAudio", &has_audio),
            ("format", &self.format),
        ];
        if let Some((channels, rate)) = &sound {
            asset.extend([
                ("audioSources", &1 as &dyn Display),
                ("audioChannels", channels),
                ("audioRate", rate),
            ]);
        }
        xml.open("asset", &asset)?;
        xml.empty("media-rep", &[("kind", &"original-media"), ("src", &media_url(self.view))])?
            .close()
            .map(drop)
    }

    fn open_clip(
        &self,
        xml: &mut Xml,
        offset: Option<String>,
        first: u64,
        duration: String,
    ) -> io::Result<()> {
        let (name, start) = (self.view.stem(), time(&self.timeline, self.timeline.start + first));
        let counting = timecode_format(&self.timeline);
        let mut clip: Vec<(&str, &dyn Display)> = vec![
            ("ref", &self.id),
            ("name", &name),
            ("start", &start),
            ("duration", &duration),
            ("format", &self.format),
            ("tcFormat", &counting),
        ];
        clip.extend(offset.as_ref().map(|offset| ("offset", offset as &dyn Display)));
        xml.open("asset-clip", &clip).map(drop)
    }

    fn keyword(&self, xml: &mut Xml, person: &Person, first: u64, length: u64) -> io::Result<()> {
        let timeline = &self.timeline;
        xml.empty(
            "keyword",
            &[
                ("start", &time(timeline, timeline.start + first)),
                ("duration", &time(timeline, length)),
                // A plain comma would split "Lovelace, Ada" into two keywords.
                ("value", &person.name.replace(',', "，")),
                ("note", &details(person)),
            ],
        )
        .map(drop)
    }
}

fn time(timeline: &Timebase, frames: u64) -> String {
    format!("{}/{}s", frames * u64::from(timeline.rate.den), timeline.rate.num)
}

fn timecode_format(timeline: &Timebase) -> &'static str {
    if timeline.drop_frame { "DF" } else { "NDF" }
}

/// Declares the assets and opens an event.
fn open_event<'o>(assets: &[Asset], name: &str, out: &'o mut dyn Write) -> io::Result<Xml<'o>> {
    let mut xml = Xml::new(out, Some("fcpxml"))?;
    xml.open("fcpxml", &[("version", &"1.10")])?.open("resources", &[])?;
    assets.iter().try_for_each(|asset| asset.declare(&mut xml))?;
    xml.close()?.open("library", &[])?.open("event", &[("name", &name)])?;
    Ok(xml)
}

/// The whole film, with a keyword range for each appearance.
pub(crate) fn keywords(view: &FilmView, out: &mut dyn Write) -> Result<()> {
    let asset = Asset::new(view, Timebase::new(view, 0)?, 0);
    let mut xml = open_event(std::slice::from_ref(&asset), &format!("{} cast", view.stem()), out)?;
    asset.open_clip(&mut xml, None, 0, time(&asset.timeline, asset.timeline.length))?;
    for (part, appearance) in view.appearances() {
        let (first, length) = asset.timeline.range(appearance.start, appearance.end);
        asset.keyword(&mut xml, part.person, first, length)?;
    }
    Ok(xml.finish()?)
}

/// A project with the clips on its spine. Offsets and durations lie on the sequence's frames, and starts on the
/// source's.
pub(crate) fn selects(selection: &Selection, out: &mut dyn Write) -> Result<()> {
    let sequence = Sequence::new(selection)?;
    let (record, sources) = (&sequence.record, sequence.sources.iter().enumerate());
    let assets: Vec<_> =
        sources.map(|(number, source)| Asset::new(source.view, source.timeline, number)).collect();
    let model =
        assets.iter().find(|asset| asset.timeline.rate == record.rate).expect("the rate is a source's");
    let mut xml = open_event(&assets, &sequence.name, out)?;
    xml.open("project", &[("name", &sequence.name)])?.open(
        "sequence",
        &[
            ("format", &model.format),
            ("duration", &time(record, record.length)),
            ("tcStart", &time(record, record.start)),
            ("tcFormat", &timecode_format(record)),
            ("audioLayout", &"stereo"),
            ("audioRate", &"48k"),
        ],
    )?;
    xml.open("spine", &[])?;
    for (asset, source) in assets.iter().zip(&sequence.sources) {
        for clip in &source.clips {
            let offset = time(record, record.start + clip.record_first);
            asset.open_clip(&mut xml, Some(offset), clip.first, time(record, clip.record_length))?;
            if asset.timeline.rate != record.rate {
                // Without this, Final Cut changes the speed of a clip whose rate is near the sequence's.
                let rate = Decimals(asset.timeline.rate.per_second(), 2);
                xml.empty("conform-rate", &[("scaleEnabled", &0), ("srcFrameRate", &rate)])?;
            }
            clip.people
                .iter()
                .try_for_each(|person| asset.keyword(&mut xml, person, clip.first, clip.length))?;
            xml.close()?;
        }
    }
    Ok(xml.finish()?)
}
