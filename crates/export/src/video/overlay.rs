//! The film with boxes and names drawn in. They are ASS subtitles, whose renderer finds a font for any script.

use std::io::Write;
use std::path::Path;

use castlist_project::Who;
use castlist_vision::{Eye, Rect};

use super::render::{Render, SOUND, even_size, first_frame_time, keep_times, picture_options};
use crate::error::Result;
use crate::options::Progress;
use crate::selection::{FilmView, NamedTrack, colour_of, key_frames};
use crate::text::{COLOURS, JOINER};

const UNKNOWN_COLOUR: u32 = 0xc8c8c8;

pub(crate) fn write(view: &FilmView, output: &Path, progress: Progress) -> Result<()> {
    let (film, render) = (&view.scanned.film, Render::new(output)?);
    let mut names = Vec::new();
    script(view, first_frame_time(film), &mut names)?;
    std::fs::write(render.folder().join("names.ass"), names)?;
    let (mut command, (width, height)) = (render.command(), even_size(film));
    film.add_input(&mut command, 0.0);
    let graph = format!("{},ass=names.ass,pad={width}:{height}[picture]", film.display_graph(Eye::Left));
    command.args(["-filter_complex", &graph, "-map", "[picture]", "-map", "0:a:0?"]);
    keep_times(command.args(picture_options((width, height))?).args(SOUND))?;
    render.run(render.add_output(&mut command), &mut |seconds| {
        progress((seconds / view.scanned.end).min(1.0))
    })?;
    render.commit()
}

/// `offset` is the renderer's time of the first frame.
fn script(view: &FilmView, offset: f64, out: &mut dyn Write) -> Result<()> {
    let (width, height) = (view.scanned.film.width, view.scanned.film.height);
    let font = (width.min(height) as f32 / 20.0).max(12.0).round();
    writeln!(
        out,
        "[Script Info]\nScriptType: v4.00+\nPlayResX: {width}\nPlayResY: {height}\nWrapStyle: 2\n\
         ScaledBorderAndShadow: yes\nYCbCr ColourMatrix: None\n\n\
         [V4+ Styles]\nFormat: Name, Fontname, Fontsize, PrimaryColour, BorderStyle, Outline, Shadow, Alignment\n\
         Style: Box,Sans,{font},&HFF000000,1,{line:.1},0,7\nStyle: Name,Sans,{font},&H00101010,3,{line:.1},0,1\n\n\
         [Events]\nFormat: Layer, Start, End, Style, Text",
        line = font / 10.0,
    )?;
    let mut shown = view.tracks.iter().filter(|named| named.verdict.who != Who::Ignored);
    shown.try_for_each(|named| {
        named.spans.iter().try_for_each(|&span| write_span(view, named, span, font, offset, out))
    })
}

/// One event for each straight stretch of the box's path.
fn write_span(
    view: &FilmView,
    named: &NamedTrack,
    [first, last]: [u32; 2],
    font: f32,
    offset: f64,
    out: &mut dyn Write,
) -> Result<()> {
    let (film, frames, track) = (&view.scanned.film, view.frames()?, named.track);
    let rgb = named.person.map_or(UNKNOWN_COLOUR, |person| COLOURS[colour_of(person.id, COLOURS.len())]);
    let colour = format!("\\3c&H{:06X}&", rgb.swap_bytes() >> 8);
    let pixels = |frame: u32| {
        let (rect, across, down) = (named.rect_at(frame), film.width as f32, film.height as f32);
        Rect { x: rect.x * across, y: rect.y * down, width: rect.width * across, height: rect.height * down }
    };
    // Events count hundredths of a second; each begins just before its frame.
    let stamp = |frame: u32| {
        let time = ((frames.time(frame) + offset - 0.002) * 100.0) as u64;
        format!("{}:{:02}:{:02}.{:02}", time / 360_000, time / 6000 % 60, time / 100 % 60, time % 100)
    };
    let mut keys = key_frames(named.boxes, [first, last]);
    keys.push(last + 1);
    for stretch in keys.windows(2) {
        let (from, to) = (pixels(stretch[0]), pixels(stretch[1].min(last)));
        let times = format!("{},{}", stamp(stretch[0]), stamp(stretch[1]));
        writeln!(
            out,
            "Dialogue: 0,{times},Box,{{{colour}\\move({:.1},{:.1},{:.1},{:.1})\\fscx{:.1}\\fscy{:.1}\
             \\t(\\fscx{:.1}\\fscy{:.1})\\p1}}m 0 0 l 100 0 100 100 0 100",
            from.x, from.y, to.x, to.y, from.width, from.height, to.width, to.height
        )?;
        let other_eye = if track.eye_at(stretch[0]) == Eye::Right { " (right eye)" } else { "" };
        let label = format!("{}{other_eye}", inert(named.name()));
        if !label.is_empty() {
            // Above the box, unless that is outside the picture; and leftwards near the right edge.
            let is_right = from.x + 0.55 * font * label.chars().count() as f32 > film.width as f32;
            let corner = |rect: Rect| {
                (rect.x + if is_right { rect.width } else { 0.0 }, (rect.y - font / 10.0).max(font))
            };
            let ((from_x, from_y), (to_x, to_y), align) =
                (corner(from), corner(to), if is_right { 3 } else { 1 });
            writeln!(
                out,
                "Dialogue: 1,{times},Name,{{{colour}\\an{align}\\move({from_x:.1},{from_y:.1},{to_x:.1},{to_y:.1})}}{}",
                label.trim()
            )?;
        }
    }
    Ok(())
}

/// A brace would open a style, and a backslash a line break.
fn inert(name: &str) -> String {
    name.replace('\\', &format!("\\{JOINER}")).replace('{', "\\{").replace('}', "\\}")
}
