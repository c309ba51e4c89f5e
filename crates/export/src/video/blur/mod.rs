//! A copy of a film in which people are hidden.
//!
//! The film is decoded twice. `search` looks for faces and heads in every frame, `plan` decides which of them may
//! be seen, and `paint` blurs all the others, with the project's tracks, on their way to the encoder.

mod frames;
mod likeness;
mod matroska;
mod paint;
mod plan;
mod search;

use std::ops::ControlFlow;
use std::path::Path;
use std::process::{Command, Stdio};

use castlist_vision::{ColourMatrix, Film, Packing, People};

use self::frames::FrameSource;
use self::matroska::Matroska;
use self::plan::Plan;
use super::render::{Render, SOUND, encoder, keep_times, picture_options};
use crate::error::{Error, Result};
use crate::options::Progress;
use crate::selection::FilmView;

/// About how much of the work the search is.
const SEARCH_SHARE: f64 = 0.6;

/// Returns what the user should know of the result.
pub(crate) fn write(view: &FilmView, output: &Path, progress: Progress) -> Result<Option<String>> {
    let (film, render) = (&view.scanned.film, Render::new(output)?);
    let scanner = view.project.detectors(view.options.models.clone())?;
    let length = film.duration.max(view.scanned.end);
    let mut report = |share: f64| if progress(share).is_break() { Err(Error::Stopped) } else { Ok(()) };
    let looks = search::run(film, &scanner, &mut |time| report(SEARCH_SHARE * (time / length).min(1.0)))?;
    let plan = Plan::new(view, looks)?;

    let source = FrameSource::whole(film);
    let mut encoding = render.start(&mut encode(&render, film, &source)?)?;
    let input = encoding.take_input().expect("it is piped");
    let written = (|| {
        let (mut stream, mut index) = (Matroska::new(input, source.size, film.rate)?, 0);
        source.each_frame(&mut |time, mut planes| {
            if plan.time(index).is_none_or(|searched| (searched - time).abs() > 1e-3) {
                return Err(Error::Render(format!(
                    "{} gives other frames each time it is decoded",
                    film.path.display()
                )));
            }
            paint::hide(&mut planes, source.size, film, &plan.masks(index));
            stream.frame(time, &planes)?;
            index += 1;
            // An encoder gives the last frame the usual length, so one that is held is repeated at the end.
            let last_start = view.scanned.end - 1.0 / film.rate.per_second();
            if plan.time(index).is_none() && last_start - time > 1.0 / film.rate.per_second() {
                stream.frame(last_start, &planes)?;
            }
            report(SEARCH_SHARE + (1.0 - SEARCH_SHARE) * (time / length).min(1.0))
        })
    })();
    // If the pipe broke, the encoder has the reason.
    if matches!(written, Ok(()) | Err(Error::Write(_))) {
        render.wait(encoding, &mut |_| ControlFlow::Continue(()))?;
    }
    written?;
    render.commit()?;
    Ok((!matches!(scanner.people(), People::Sought { .. })).then(|| {
        "without the person detector, a head whose face is not seen is hidden only where the scan found it".into()
    }))
}

/// Takes the pictures from standard input, and nothing but the sound from the film.
fn encode(render: &Render, film: &Film, source: &FrameSource) -> Result<Command> {
    let mut command = render.command();
    let mut inputs = 0;
    if film.has_audio {
        let mut unshifted = film.clone();
        unshifted.coding.lead = 0.0;
        unshifted.add_input(&mut command, 0.0);
        command.arg("-itsoffset").arg(format!("{:.6}", film.player_offset()));
        inputs = 1 + usize::from(film.right_path.is_some());
    }
    command.stdin(Stdio::piped()).args(["-f", "matroska", "-i", "pipe:0", "-map", &format!("{inputs}:0")]);
    if film.has_audio {
        let fits = |codec: &str| ["aac", "ac3", "eac3", "alac"].contains(&codec);
        let copies = film.coding.audio.as_ref().is_some_and(|audio| audio.streams == 1 && fits(&audio.codec));
        command.args(["-map", "0:a"]).args(if copies { &["-c:a", "copy"][..] } else { &SOUND[..] });
    }

    let (matrix, (across, down)) = (film.coding.matrix, source.pixel_aspect);
    let primaries = if matrix == ColourMatrix::Bt2020 { "bt2020" } else { "bt709" };
    let tags = format!("range=tv:colorspace={}:color_primaries={primaries}:color_trc=bt709", matrix.name());
    command.arg("-vf").arg(format!("setsar={across}/{down}:max=65535,setparams={tags}"));
    keep_times(command.args(picture_options((source.size.0 as u32, source.size.1 as u32))?))?;
    if film.layout.is_stereo() {
        let (mode, frame_packing) = match (film.layout.packing, film.layout.right_first) {
            (Packing::SideBySide, true) => ("right_left", None),
            (Packing::TopBottom, true) => ("bottom_top", None),
            (Packing::TopBottom, false) => ("top_bottom", Some("frame-packing=4")),
            _ => ("left_right", Some("frame-packing=3")),
        };
        if render.is_matroska() {
            command.arg("-metadata:s:v").arg(format!("stereo_mode={mode}"));
        } else if let (Some(packing), "libx264") = (frame_packing, encoder()?) {
            command.args(["-x264-params", packing]);
        }
    }
    command.args(film.timecode.iter().flat_map(|timecode| ["-timecode", timecode]));
    render.add_output(&mut command);
    if film.has_audio && !film.coding.indexed {
        // The clock of an MPEG stream starts with the earliest stream that is in use.
        command.args(["-map", &format!("0:{}", film.coding.stream), "-c", "copy", "-f", "null", "-"]);
    }
    Ok(command)
}
