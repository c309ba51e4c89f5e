//! A cut: the selected clips, one after another.

use std::fs;
use std::path::Path;
use std::process::Command;

use castlist_vision::{Eye, Film, Span};

use super::render::{Render, SOUND, even_size, first_frame_time, picture_options};
use crate::error::Result;
use crate::options::Progress;
use crate::selection::Selection;

/// Without an index a seek may land anywhere between key frames, so decoding starts this much earlier.
const RUN_UP_SECONDS: f64 = 12.0;

/// Each piece is encoded alone and the pieces are joined, so that only they are decoded.
pub(crate) fn write(selection: &Selection, output: &Path, progress: Progress) -> Result<()> {
    let mut pieces = Vec::new();
    for (view, clips) in selection.clips()? {
        let runs = clips.chunk_by(|clip, next| clip.end == next.start);
        pieces.extend(
            runs.map(|run| (&view.scanned.film, Span { start: run[0].start, end: run[run.len() - 1].end })),
        );
    }
    let (model, has_audio) = (pieces[0].0, pieces.iter().any(|(film, _)| film.has_audio));
    let total: f64 = pieces.iter().map(|(_, piece)| piece.end - piece.start).sum();

    let render = Render::new(output)?;
    let (mut list, mut done) = (String::new(), 0.0);
    for (number, &(film, piece)) in pieces.iter().enumerate() {
        let mut command = render.command();
        let seconds = add_piece(&mut command, film, piece, model, has_audio);
        command.args(picture_options(even_size(model))?).arg(format!("{number}.mov"));
        render.run(&mut command, &mut |written| progress(((done + written) / total).min(1.0)))?;
        list += &format!("file {number}.mov\nduration {seconds:.6}\n");
        done += seconds;
    }
    fs::write(render.folder().join("pieces.txt"), list)?;
    let mut command = render.command();
    command.args(["-f", "concat", "-i", "pieces.txt", "-c:v", "copy"]).args(SOUND);
    render.run(render.add_output(&mut command), &mut |_| progress(1.0))?;
    render.commit()
}

/// Encodes one piece at the size, rate and colour matrix of `model`, and returns its length: a whole number of frames.
fn add_piece(command: &mut Command, film: &Film, piece: Span, model: &Film, has_audio: bool) -> f64 {
    let ((width, height), rate) = (even_size(model), model.rate);
    let frames = ((piece.end - piece.start) * rate.per_second()).round().max(1.0);
    let seconds = frames / rate.per_second();
    let from = (piece.start - if film.coding.indexed { 0.5 } else { RUN_UP_SECONDS }).max(0.0);
    let start = piece.start - from + if from == 0.0 { first_frame_time(film) } else { 0.0 };
    // Times are rounded, so the edges lie between frames.
    let first = (start - 0.45 / film.rate.per_second()).max(0.0);
    let end = start + piece.end - piece.start - 0.45 / film.rate.per_second();
    film.add_input(command, from);
    // Sound is kept uncompressed until the pieces are joined, or each would begin with a gap.
    let mut graph = format!(
        "{},trim=start={first:.6}:end={end:.6},setpts=PTS-{start:.6}/TB,fps={}/{}:start_time=0,\
         tpad=stop=-1:stop_mode=clone,trim=end_frame={frames},\
         scale={width}:{height}:force_original_aspect_ratio=decrease:force_divisible_by=2,\
         pad={width}:{height}:-1:-1,setsar=1",
        film.display_graph_in(Eye::Left, model.coding.matrix),
        rate.num,
        rate.den,
    );
    if has_audio {
        let source = if film.has_audio { "[0:a:0]" } else { "anullsrc," };
        graph += &format!(
            ";{source}aresample=48000:async=1:first_pts=0,aformat=channel_layouts=stereo,apad,\
             atrim=start={start:.6}:duration={seconds:.6},asetpts=PTS-STARTPTS"
        );
    }
    command.args([
        "-filter_complex",
        &graph,
        "-c:a",
        "pcm_s16le",
        "-map_chapters",
        "-1",
        "-map_metadata",
        "-1",
    ]);
    seconds
}
