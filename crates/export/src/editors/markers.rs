//! Marker lists for DaVinci Resolve and Avid Media Composer.

use std::io::Write;

use crate::details::details;
use crate::error::Result;
use crate::selection::{FilmView, Part};
use crate::timeline::Timebase;

/// Both programs keep one marker per frame, so people who enter together share one.
struct Marker<'a> {
    first: u64,
    /// Each person with the length of their appearance.
    people: Vec<(&'a Part<'a>, u64)>,
}

impl Marker<'_> {
    fn list(&self, separator: &str, describe: impl Fn(&Part, u64) -> Option<String>) -> String {
        self.people
            .iter()
            .filter_map(|&(part, length)| describe(part, length))
            .collect::<Vec<_>>()
            .join(separator)
    }

    fn names(&self) -> String {
        self.list(" + ", |part, _| Some(part.person.name.clone()))
    }

    fn length(&self) -> u64 {
        self.people.iter().map(|&(_, length)| length).max().unwrap_or(1)
    }

    fn colour(&self, colours: &[&'static str]) -> &'static str {
        colours[self.people[0].0.colour(colours.len())]
    }
}

fn markers<'a>(film: &'a FilmView, timeline: &Timebase) -> Vec<Marker<'a>> {
    let mut markers: Vec<Marker> = Vec::new();
    for (part, appearance) in film.appearances() {
        let (first, length) = timeline.range(appearance.start, appearance.end);
        match markers.last_mut() {
            Some(marker) if marker.first == first => marker.people.push((part, length)),
            _ => markers.push(Marker { first, people: vec![(part, length)] }),
        }
    }
    markers
}

pub(crate) fn edl(film: &FilmView, out: &mut dyn Write) -> Result<()> {
    const COLOURS: [&str; 8] = ["Blue", "Yellow", "Mint", "Red", "Purple", "Sand", "Pink", "Cream"];
    // Resolve's timelines begin at one hour.
    let timeline = Timebase::new(film, 1)?;
    // A bar would begin the next field.
    let barless = |text: String| text.replace('|', "¦");
    let mode = if timeline.drop_frame { "DROP FRAME" } else { "NON-DROP FRAME" };
    write!(out, "TITLE: {}\r\nFCM: {mode}\r\n\r\n", barless(film.stem()))?;
    for (marker, event) in markers(film, &timeline).iter().zip(1..) {
        let (first, next) = (timeline.timecode(marker.first), timeline.timecode(marker.first + 1));
        write!(out, "{event:03}  001      V     C        {first} {next} {first} {next}\r\n")?;
        // The word keeps a note from being taken for an event or a statement.
        let note = marker.list(" ", |part, _| {
            let details = details(part.person);
            (!details.is_empty()).then(|| format!("About {}: {details}", part.person.name))
        });
        let (note, names, colour) = (barless(note), barless(marker.names()), marker.colour(&COLOURS));
        write!(out, "{note} |C:ResolveColor{colour} |M:{names} |D:{}\r\n\r\n", marker.length())?;
    }
    Ok(())
}

/// Name, timecode, track, colour, comment and length. Spanned markers may not overlap, so each is one frame
/// long and its comment says when the appearance ends.
pub(crate) fn avid(film: &FilmView, out: &mut dyn Write) -> Result<()> {
    const COLOURS: [&str; 6] = ["blue", "yellow", "green", "red", "magenta", "cyan"];
    let timeline = Timebase::new(film, 1)?;
    for marker in markers(film, &timeline) {
        let comment = marker.list(" + ", |part, length| {
            let details = details(part.person);
            let details = if details.is_empty() { details } else { format!(" ({details})") };
            Some(format!("{}{details} until {}", part.person.name, timeline.timecode(marker.first + length)))
        });
        let (timecode, colour) = (timeline.timecode(marker.first), marker.colour(&COLOURS));
        writeln!(out, "{}\t{timecode}\tV1\t{colour}\t{comment}\t1", marker.names())?;
    }
    Ok(())
}
