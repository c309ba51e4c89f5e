//! Videos rendered by FFmpeg: the film with its names drawn in, and a cut of someone's appearances.
//!
//! No text of the user's enters a filter graph. Names are in a subtitle file, and FFmpeg runs in that file's
//! folder, so not even its path needs escaping.

mod overlay;

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;

use castlist_project::Appearance;
use castlist_tables::Draft;
use castlist_vision::ffmpeg::{self, Running};
use castlist_vision::{Eye, Film};
use tempfile::TempDir;

use crate::selection::{FilmView, Selection};
use crate::{Error, Progress, Result, write_file};

const PICTURE: &str = "-c:v h264 -preset veryfast -crf 20 -pix_fmt yuv420p";
const SOUND: &str = "-c:a aac -b:a 192k";
/// Without an index a seek may land anywhere between key frames, so decoding starts this much earlier.
const RUN_UP_SECONDS: f64 = 12.0;
/// FFmpeg is silent while it moves a long film's index to the front of the file.
const STALL_SECONDS: f64 = 900.0;

struct Render<'a> {
    output: &'a Path,
    draft: Draft,
    scratch: TempDir,
}

impl<'a> Render<'a> {
    fn new(output: &'a Path) -> Result<Self> {
        let extension = output.extension().unwrap_or_default().to_ascii_lowercase();
        if !matches!(extension.to_str(), Some("mp4" | "m4v" | "mov" | "mkv")) {
            return Err(Error::Invalid(format!("{} must end in .mp4, .mov or .mkv", output.display())));
        }
        let draft = Draft::new(output)?;
        // Beside the output, since the pieces of a cut may not fit the system's temporary folder.
        let folder = draft.path().parent().unwrap_or(output);
        let scratch = tempfile::Builder::new().prefix(".castlist-").tempdir_in(folder)?;
        Ok(Self { output, draft, scratch })
    }

    fn command(&self) -> Command {
        let mut command = ffmpeg::command();
        command.current_dir(self.scratch.path()).args(["-y", "-progress", "pipe:1"]);
        command
    }

    /// Tells `progress` the seconds that are written.
    fn run(&self, command: &mut Command, progress: Progress) -> Result<()> {
        let mut running = Running::start(command, self.output, STALL_SECONDS)?;
        for line in BufReader::new(&mut running).lines() {
            let written = line?.strip_prefix("out_time_us=").map(|time| time.parse().unwrap_or(0.0_f64));
            if written.is_some_and(|time| progress(time.max(0.0) / 1e6).is_break()) {
                return Err(Error::Stopped);
            }
        }
        let status = running.finish()?;
        let why = running.complaint().unwrap_or_else(|| status.to_string());
        // FFmpeg 5 exits with 0 after it has failed to write a file's end.
        if !status.success() || why.contains("No space left") || why.starts_with("Error closing file") {
            return Err(Error::Render(format!("FFmpeg could not write {}: {why}", self.output.display())));
        }
        Ok(())
    }

    fn finish(self, command: &mut Command, progress: Progress) -> Result<()> {
        command.args(SOUND.split(' ')).args(["-map_chapters", "-1", "-map_metadata", "-1"]);
        if self.output.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("mkv")) {
            command.args(["-movflags", "+faststart"]);
        }
        self.run(command.arg(ffmpeg::url(self.draft.path())), progress)?;
        Ok(self.draft.commit()?)
    }
}

fn require_files(film: &Film) -> Result<()> {
    match [&film.path].into_iter().chain(&film.right_path).find(|path| !path.exists()) {
        Some(path) => {
            Err(Error::Invalid(format!("{} is gone: scan it again where it is now", path.display())))
        }
        None => Ok(()),
    }
}

/// FFmpeg's time of the first frame, when a film is read from its start together with its sound.
fn first_frame_time(film: &Film) -> f64 {
    if film.coding.indexed || !film.has_audio { 0.0 } else { film.coding.lead }
}

/// H.264 halves the colour planes.
fn even_size(film: &Film) -> (u32, u32) {
    (film.width.next_multiple_of(2), film.height.next_multiple_of(2))
}

pub(crate) fn with_boxes(view: &FilmView, output: &Path, progress: Progress) -> Result<()> {
    let film = &view.scanned.film;
    require_files(film)?;
    let render = Render::new(output)?;
    write_file(&render.scratch.path().join("names.ass"), |out| {
        overlay::write(view, first_frame_time(film), out)
    })?;
    let (mut command, (width, height)) = (render.command(), even_size(film));
    film.add_input(&mut command, 0.0);
    let graph = format!("{},ass=names.ass,pad={width}:{height}[picture]", film.display_graph(Eye::Left));
    command.args(["-filter_complex", &graph, "-map", "[picture]", "-map", "0:a:0?"]).args(PICTURE.split(' '));
    // Each frame keeps its own time, however the rate varies.
    command.args(["-fps_mode", "vfr", "-enc_time_base:v", "1:120000"]);
    render.finish(&mut command, &mut |seconds| progress((seconds / view.scanned.end).min(1.0)))
}

/// Each appearance is encoded alone and the pieces are joined, so that only they are decoded.
pub(crate) fn cut(selection: &Selection, output: &Path, progress: Progress) -> Result<()> {
    let mut pieces = Vec::new();
    for view in &selection.films {
        let tracks: Vec<_> = view.tracks.iter().map(|named| named.number).collect();
        let appearances = selection.options.bridging.join(selection.project.tracks(), &tracks)?;
        pieces.extend(appearances.into_iter().map(|appearance| (&view.scanned.film, appearance)));
    }
    let Some(&(model, _)) = pieces.first() else {
        return Err(Error::Invalid(
            "there is no appearance to cut: check the name and the minimum length".into(),
        ));
    };
    pieces.iter().try_for_each(|(film, _)| require_files(film))?;
    let has_audio = pieces.iter().any(|(film, _)| film.has_audio);
    let total: f64 = pieces.iter().map(|(_, appearance)| appearance.end - appearance.start).sum();

    let render = Render::new(output)?;
    let (mut list, mut done) = (String::new(), 0.0);
    for (number, (film, appearance)) in pieces.iter().enumerate() {
        let mut command = render.command();
        let seconds = add_piece(&mut command, film, appearance, model, has_audio);
        render.run(command.arg(format!("{number}.mov")), &mut |written| {
            progress(((done + written) / total).min(1.0))
        })?;
        list += &format!("file {number}.mov\nduration {seconds:.6}\n");
        done += seconds;
    }
    fs::write(render.scratch.path().join("pieces.txt"), list)?;
    let mut command = render.command();
    command.args(["-f", "concat", "-i", "pieces.txt", "-c:v", "copy"]);
    render.finish(&mut command, &mut |_| progress(1.0))
}

/// Encodes one appearance at the size and rate of `model`, and returns its length: a whole number of frames.
fn add_piece(
    command: &mut Command,
    film: &Film,
    appearance: &Appearance,
    model: &Film,
    has_audio: bool,
) -> f64 {
    let ((width, height), rate) = (even_size(model), model.rate);
    let frames = ((appearance.end - appearance.start) * rate.per_second()).round().max(1.0);
    let seconds = frames / rate.per_second();
    let from = (appearance.start - if film.coding.indexed { 0.5 } else { RUN_UP_SECONDS }).max(0.0);
    let start = appearance.start - from + if from == 0.0 { first_frame_time(film) } else { 0.0 };
    // Times are rounded, so the edges lie between frames.
    let first = (start - 0.45 / film.rate.per_second()).max(0.0);
    let end = start + appearance.end - appearance.start - 0.45 / film.rate.per_second();
    film.add_input(command, from);
    // Sound is kept uncompressed until the pieces are joined, or each would begin with a gap.
    let mut graph = format!(
        "{},trim=start={first:.6}:end={end:.6},setpts=PTS-{start:.6}/TB,fps={}/{}:start_time=0,\
         tpad=stop=-1:stop_mode=clone,trim=end_frame={frames},\
         scale={width}:{height}:force_original_aspect_ratio=decrease:force_divisible_by=2,\
         pad={width}:{height}:-1:-1,setsar=1",
        film.display_graph(Eye::Left),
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
    command.args(PICTURE.split(' '));
    seconds
}
