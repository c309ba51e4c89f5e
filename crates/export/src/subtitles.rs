//! WebVTT and SRT.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use quick_xml::escape::partial_escape;

use crate::details::details;
use crate::error::Result;
use crate::selection::FilmView;
use crate::text::JOINER;

fn timing(start: u64, end: u64, mark: char) -> String {
    let stamp = |time: u64| {
        let seconds = time / 1000;
        format!("{:02}:{:02}:{:02}{mark}{:03}", seconds / 3600, seconds / 60 % 60, seconds % 60, time % 1000)
    };
    format!("{} --> {}", stamp(start), stamp(end.max(start + 1)))
}

/// A cue for each appearance. Cues may overlap.
pub(crate) fn webvtt(film: &FilmView, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "WEBVTT")?;
    for part in &film.parts {
        let details = details(part.person);
        if !details.is_empty() {
            writeln!(out, "\nNOTE {}: {}", partial_escape(&part.person.name), partial_escape(details))?;
        }
    }
    for (part, appearance) in film.appearances() {
        let timing = timing(film.played(appearance.start), film.played(appearance.end), '.');
        writeln!(out, "\n{timing}\n{}", partial_escape(&part.person.name))?;
    }
    Ok(())
}

/// Players disagree on overlapping cues, so a cue lists everyone present and ends when that changes.
pub(crate) fn srt(film: &FilmView, out: &mut dyn Write) -> Result<()> {
    let mut changes = BTreeMap::<u64, Vec<usize>>::new();
    for (place, part) in film.parts.iter().enumerate() {
        for time in part.appearances.iter().flat_map(|appearance| [appearance.start, appearance.end]) {
            changes.entry(film.played(time)).or_default().push(place);
        }
    }
    let (mut present, mut since, mut cues) = (BTreeSet::<usize>::new(), 0, 0);
    for (time, places) in changes {
        if !present.is_empty() {
            cues += 1;
            writeln!(out, "{cues}\n{}", timing(since, time, ','))?;
            present
                .iter()
                .try_for_each(|&place| writeln!(out, "{}", inert(&film.parts[place].person.name)))?;
            writeln!(out)?;
        }
        for place in places {
            if !present.remove(&place) {
                present.insert(place);
            }
        }
        since = time;
    }
    Ok(())
}

/// SRT has no escapes, yet players act on `<i>`, `{\an8}`, `\N` and `&amp;`.
pub(crate) fn inert(name: &str) -> String {
    let mut text = String::new();
    let mut letters = name.chars().peekable();
    while let Some(letter) = letters.next() {
        text.push(letter);
        if matches!(letter, '<' | '{' | '\\' | '&') && letters.peek().is_some_and(|&next| next != ' ') {
            text.push(JOINER);
        }
    }
    text.replace("-->", &format!("--{JOINER}>"))
}
