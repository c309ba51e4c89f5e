//! Selects as a CMX 3600 edit decision list.

use std::io::Write;

use castlist_tables::tidy_name;

use super::media::sound;
use super::sequence::Sequence;
use crate::error::Result;
use crate::format::Format;
use crate::selection::Selection;

/// The most that the classic format numbers.
const MAX_EVENTS: usize = 999;

pub(crate) fn selects(selection: &Selection, out: &mut dyn Write) -> Result<()> {
    let sequence = Sequence::new(selection)?;
    let mode = |drop_frame| if drop_frame { "DROP FRAME" } else { "NON-DROP FRAME" };
    let (record, mut event) = (sequence.record, 0);
    write!(out, "TITLE: {}\r\nFCM: {}\r\n", sequence.name, mode(record.drop_frame))?;
    let mut drop_frame = record.drop_frame;
    for (source, reel) in sequence.sources.iter().zip(1..) {
        let (film, timeline) = (&source.view.scanned.film, source.timeline);
        let channels = match sound(film) {
            None => "V",
            Some((1, _)) => "B",
            Some(_) => "AA/V",
        };
        for clip in &source.clips {
            event += 1;
            write!(out, "\r\n")?;
            // The statement holds for the sources of the events that follow it.
            if std::mem::replace(&mut drop_frame, timeline.drop_frame) != timeline.drop_frame {
                write!(out, "FCM: {}\r\n", mode(drop_frame))?;
            }
            let [source_in, source_out] = [0, clip.length].map(|more| timeline.timecode(clip.first + more));
            let [record_in, record_out] =
                [0, clip.record_length].map(|more| record.timecode(clip.record_first + more));
            let name = tidy_name(&film.path.file_name().unwrap_or_default().to_string_lossy());
            write!(
                out,
                "{event:03}  {:8} {channels:5} C        {source_in} {source_out} {record_in} {record_out}\r\n\
                 * FROM CLIP NAME: {name}\r\n* SOURCE FILE: {}\r\n",
                format!("{reel:03}"),
                film.path.display().to_string().replace(char::is_control, " "),
            )?;
            if !clip.people.is_empty() {
                write!(out, "* PEOPLE: {}\r\n", clip.names())?;
            }
        }
    }
    Ok(())
}

/// What an EDL cannot say of these selects, and the other formats can.
pub(crate) fn warning(selection: &Selection, format: Format) -> Result<Option<String>> {
    if format != Format::SelectsEdl {
        return Ok(None);
    }
    let sequence = Sequence::new(selection)?;
    let (events, rate) = (sequence.clips().count(), sequence.record.rate);
    Ok(if sequence.sources.iter().any(|source| source.timeline.rate != rate) {
        Some(format!(
            "an EDL states no rates, and the films' differ: import it at {:.3} frames a second, or use .otio or \
             .fcpxml",
            rate.per_second()
        ))
    } else {
        (events > MAX_EVENTS)
            .then(|| format!("the EDL has {events} events, and some programs read only {MAX_EVENTS}"))
    })
}
