//! ELAN's annotation format, EAF 3.0.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::details::fields;
use crate::error::Result;
use crate::selection::FilmView;
use crate::text::file_url;
use crate::xml::Xml;

const TIER_TYPE: &str = "appearance";

/// `output` is where the file will be, so that it can name the film relative to itself.
pub(crate) fn write(film: &FilmView, output: Option<&Path>, out: &mut dyn Write) -> Result<()> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs());
    let mut xml = Xml::new(out, None)?;
    xml.open(
        "ANNOTATION_DOCUMENT",
        &[
            ("AUTHOR", &"castlist"),
            ("DATE", &date_time(now)),
            ("FORMAT", &"3.0"),
            ("VERSION", &"3.0"),
            ("xmlns:xsi", &"http://www.w3.org/2001/XMLSchema-instance"),
            ("xsi:noNamespaceSchemaLocation", &"http://www.mpi.nl/tools/elan/EAFv3.0.xsd"),
        ],
    )?;
    header(film, output, &mut xml)?;

    // Each annotation has slots of its own: ELAN moves every annotation that shares one.
    let mut slots = BTreeSet::new();
    for (index, appearance) in film.parts.iter().flat_map(|part| &part.appearances).enumerate() {
        let start = film.played(appearance.start);
        slots.insert((start, 2 * index));
        slots.insert((film.played(appearance.end).max(start + 1), 2 * index + 1));
    }
    let mut slot_ids = vec![String::new(); slots.len()];
    xml.open("TIME_ORDER", &[])?;
    for (order, (time, slot)) in slots.into_iter().enumerate() {
        slot_ids[slot] = format!("ts{}", order + 1);
        xml.empty("TIME_SLOT", &[("TIME_SLOT_ID", &slot_ids[slot]), ("TIME_VALUE", &time)])?;
    }
    xml.close()?;

    let mut annotations = slot_ids.chunks(2).zip(1..);
    for part in &film.parts {
        let name = &part.person.name;
        xml.open("TIER", &[("TIER_ID", name), ("PARTICIPANT", name), ("LINGUISTIC_TYPE_REF", &TIER_TYPE)])?;
        for (slots, id) in annotations.by_ref().take(part.appearances.len()) {
            xml.open("ANNOTATION", &[])?.open(
                "ALIGNABLE_ANNOTATION",
                &[
                    ("ANNOTATION_ID", &format!("a{id}")),
                    ("TIME_SLOT_REF1", &slots[0]),
                    ("TIME_SLOT_REF2", &slots[1]),
                ],
            )?;
            xml.text("ANNOTATION_VALUE", &[], name)?.close()?.close()?;
        }
        xml.close()?;
    }
    xml.empty(
        "LINGUISTIC_TYPE",
        &[("LINGUISTIC_TYPE_ID", &TIER_TYPE), ("TIME_ALIGNABLE", &true), ("GRAPHIC_REFERENCES", &false)],
    )?;
    Ok(xml.finish()?)
}

fn header(film: &FilmView, output: Option<&Path>, xml: &mut Xml) -> Result<()> {
    xml.open("HEADER", &[("MEDIA_FILE", &""), ("TIME_UNITS", &"milliseconds")])?;
    let path = &film.scanned.film.path;
    if let Some(url) = file_url(path) {
        let mime = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("mp4" | "m4v") => "video/mp4",
            Some("mov") => "video/quicktime",
            Some("mpg" | "mpeg") => "video/mpeg",
            _ => "video/*",
        };
        // A download may be saved anywhere, and beside the film is where ELAN can find it.
        let relative = if film.options.download { Some(path.as_path()) } else { output };
        let relative = relative.and_then(|output| relative_path(output, path));
        let mut attributes: Vec<(&str, &dyn Display)> = vec![("MEDIA_URL", &url), ("MIME_TYPE", &mime)];
        attributes.extend(relative.as_ref().map(|relative| ("RELATIVE_MEDIA_URL", relative as &dyn Display)));
        xml.empty("MEDIA_DESCRIPTOR", &attributes)?;
    }
    let annotations: usize = film.parts.iter().map(|part| part.appearances.len()).sum();
    xml.text("PROPERTY", &[("NAME", &"lastUsedAnnotationId")], annotations)?;
    for person in film.parts.iter().map(|part| part.person) {
        for (key, value) in fields(person) {
            xml.text("PROPERTY", &[("NAME", &format!("{key}:{}", person.name))], value)?;
        }
    }
    xml.close()?;
    Ok(())
}

/// The way from the folder of `output` to `film`. ELAN takes it as a plain path, and decodes nothing.
fn relative_path(output: &Path, film: &Path) -> Option<String> {
    let folder = |file: &Path| std::path::absolute(file).ok()?.parent()?.canonicalize().ok();
    let (from, to) = (folder(output)?, folder(film).unwrap_or(film.parent()?.into()).join(film.file_name()?));
    let shared = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
    let up = from.iter().skip(shared).map(|_| Some(".."));
    let steps: Vec<_> = up.chain(to.iter().skip(shared).map(|name| name.to_str())).collect::<Option<_>>()?;
    let path = if steps[0] == ".." { steps.join("/") } else { format!("./{}", steps.join("/")) };
    // Another drive has no relative path, and XML no control characters.
    (shared > 0 && !path.contains(char::is_control)).then_some(path)
}

/// Seconds since 1970 as an XML Schema date and time.
fn date_time(seconds: u64) -> String {
    let (mut days, mut year, mut month) = (seconds / 86_400, 1970_u64, 0);
    loop {
        let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let length = [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        if days < length {
            let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
            return format!(
                "{year}-{:02}-{:02}T{hour:02}:{minute:02}:{second:02}+00:00",
                month + 1,
                days + 1
            );
        }
        (days, year, month) = (days - length, year + u64::from(month == 11), (month + 1) % 12);
    }
}

#[test]
fn dates_match_the_calendar() {
    assert_eq!(date_time(951_868_799), "2000-02-29T23:59:59+00:00");
    assert_eq!(date_time(1_798_761_600), "2027-01-01T00:00:00+00:00");
}
