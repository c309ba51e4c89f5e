//! Which files a command may replace unasked: those that castlist wrote.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use castlist_project::{Person, Project};
use quick_xml::escape::partial_escape;

use crate::error::{Error, Result};
use crate::subtitles::inert;

const HEAD_BYTES: u64 = 1 << 16;

/// How each kind of text file that castlist writes begins, and something else that its head holds.
const SIGNATURES: &[(&str, &str)] = &[
    ("name,start,end,video,seconds,", ""),
    ("video,name,seconds,share,", ""),
    ("video,", ",seconds,share,people,"),
    ("video,name,other,seconds,", ""),
    ("video,frame,time,track,", ""),
    ("video,shot,start,end,scale,", ""),
    ("id,name,confidence,confirmed,", ""),
    ("{\"format\":\"castlist\"", ""),
    ("<!doctype html>", ": who is on screen</title>"),
    ("<!doctype html><html lang='en'>", "<title>Questions</title>"),
    ("<?xml", "AUTHOR=\"castlist\""),
    ("{\"OTIO_SCHEMA\":\"Timeline.1\",\"name\":", ""),
    ("TITLE: ", " |C:ResolveColor"),
    ("TITLE: ", " selects\r\nFCM: "),
    ("<?xml", "<fcpxml version=\"1.10\">\n  <resources>\n    <format id=\"r1\" frameDuration="),
    ("<?xml", "<xmeml version=\"4\">\n  <sequence id=\"sequence-1\""),
    ("<?xml", "<name>(unknown)</name>"),
    ("{\"info\":", " by castlist\"}"),
    ("[\n{\"data\":{\"video\":", "\"model_version\":\"castlist "),
    // Avid's markers and MOTChallenge have no header.
    ("", "\tV1\t"),
    ("", ",1,-1,-1,-1\n"),
    // From `propagate` and `evaluate`.
    ("row,name,confidence\n", ""),
    ("series,", ",std,min,max,repeats\n"),
    ("<svg width=", ""),
];

/// Refuses to replace a file that castlist did not write, unless `force` is set.
pub fn check_output(path: &Path, force: bool) -> Result<()> {
    check(path, force, &[])
}

/// As [`check_output`], and a film of the project counts as the user's even if castlist wrote it.
pub(crate) fn check_export(path: &Path, force: bool, project: &Project) -> Result<()> {
    let Ok(place) = path.canonicalize() else { return Ok(()) };
    let is_here = |other: &Path| other.canonicalize().is_ok_and(|other| other == place);
    if is_here(project.path()) {
        return Err(Error::Invalid(format!(
            "{} is the project itself: choose another output",
            path.display()
        )));
    }
    let mut films = project.films().iter().flat_map(|scanned| scanned.film.files());
    if !force && films.any(|film| film.file_name() == place.file_name() && is_here(&film)) {
        return Err(refusal(path, "is a film of the project"));
    }
    check(path, force, project.people())
}

pub(crate) fn refusal(path: &Path, why: &str) -> Error {
    Error::Invalid(format!("{} {why}: choose another output, or replace it with --force", path.display()))
}

fn check(path: &Path, force: bool, people: &[Person]) -> Result<()> {
    if force || castlist_tables::is_stream(path) || !path.is_file() {
        return Ok(());
    }
    let mut head = Vec::new();
    let read = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
    read.map_err(|cause| castlist_tables::Error::Read { path: path.into(), cause })?;
    if head.starts_with(b"SQLite format 3\0") {
        return Err(refusal(path, "is a project or another database"));
    }
    let is_ours = match head.contains(&0) {
        true => castlist_vision::probe(path, None, None).is_ok_and(|film| film.coding.exported),
        false => is_our_text(&String::from_utf8_lossy(&head), people),
    };
    if is_ours { Ok(()) } else { Err(refusal(path, "is not an earlier export")) }
}

fn is_our_text(head: &str, people: &[Person]) -> bool {
    let (header, mut rows) = (head.lines().next().unwrap_or_default(), head.lines().skip(1));
    if head.starts_with("WEBVTT\n") || head.starts_with("1\n") {
        // Ours differ from a film's real subtitles only in that their lines are names.
        let lines: Vec<&str> = rows.collect();
        let is_line = |text: &str| lines.contains(&text);
        return lines.is_empty()
            || people
                .iter()
                .any(|person| is_line(&inert(&person.name)) || is_line(&partial_escape(&person.name)));
    }
    match header {
        // Questions are ours until someone answers one. The head's last row may be cut short.
        "row,name" => rows.all(|row| row.split_once(',').is_none_or(|(_, name)| name.is_empty())),
        // The scores of `propagate`, under the user's names.
        _ if header.starts_with("row,") && rows.next().is_some_and(is_scores) => true,
        // With nobody named, some formats are empty or nearly so.
        _ if matches!(head, "" | "[\n]\n")
            || (head.starts_with("TITLE: ") && head.ends_with(" FRAME\r\n\r\n")) =>
        {
            true
        }
        _ => SIGNATURES.iter().any(|(start, mark)| head.starts_with(start) && head.contains(mark)),
    }
}

fn is_scores(row: &str) -> bool {
    row.strip_prefix("0,")
        .is_some_and(|scores| scores.split(',').all(|cell| cell.contains('e') && cell.parse::<f64>().is_ok()))
}
