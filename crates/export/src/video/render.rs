//! One run of FFmpeg, or several, that ends in a finished video or in nothing.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;

use castlist_tables::PendingFile;
use castlist_vision::Film;
use castlist_vision::ffmpeg::{self, Running};

use crate::error::{Error, Result};
use crate::options::Progress;

pub(super) const SOUND: [&str; 4] = ["-c:a", "aac", "-b:a", "192k"];
/// FFmpeg is silent while it moves a long film's index to the front of the file.
const STALL_SECONDS: f64 = 900.0;

/// The best H.264 encoder that this FFmpeg has, or else the MPEG-4 one that every build has.
pub(super) fn encoder() -> Result<&'static str> {
    Ok(ffmpeg::first_encoder(&["libx264", "libopenh264", "h264_videotoolbox", "mpeg4"], "writing a video")?)
}

pub(super) fn picture_options((width, height): (u32, u32)) -> Result<Vec<String>> {
    let quality = match encoder()? {
        "libx264" => "libx264 -preset veryfast -crf 20".into(),
        // The others need a bit rate: 12 Mbit/s at 1080p.
        other => format!("{other} -b:v {}", 6 * width * height),
    };
    Ok(format!("-c:v {quality} -pix_fmt yuv420p").split(' ').map(String::from).collect())
}

/// Each frame keeps its own time, however the rate varies.
pub(super) fn keep_times(command: &mut Command) -> Result<()> {
    // MPEG-4 counts at most 65,535 ticks a second.
    let tick = if encoder()? == "mpeg4" { "1/60000" } else { "1/120000" };
    command.args(ffmpeg::fps_mode("vfr")).args(["-enc_time_base:v", tick]);
    Ok(())
}

/// FFmpeg's time of the first frame, when a film is read from its start together with its sound.
pub(super) fn first_frame_time(film: &Film) -> f64 {
    if film.coding.indexed || !film.has_audio { 0.0 } else { film.coding.lead }
}

/// H.264 halves the colour planes.
pub(super) fn even_size(film: &Film) -> (u32, u32) {
    (film.width.next_multiple_of(2), film.height.next_multiple_of(2))
}

pub(super) struct Render<'a> {
    output: &'a Path,
    draft: PendingFile,
}

impl<'a> Render<'a> {
    pub fn new(output: &'a Path) -> Result<Self> {
        let extension = output.extension().unwrap_or_default().to_ascii_lowercase();
        if !matches!(extension.to_str(), Some("mp4" | "m4v" | "mov" | "mkv")) {
            return Err(Error::Invalid(format!("{} must end in .mp4, .mov or .mkv", output.display())));
        }
        Ok(Self { output, draft: PendingFile::new(output)? })
    }

    /// Where FFmpeg runs, so that a filter can name a file there with no path to escape.
    pub fn folder(&self) -> &Path {
        self.draft.folder()
    }

    pub fn command(&self) -> Command {
        let mut command = ffmpeg::command();
        command.current_dir(self.folder()).arg("-y");
        command
    }

    pub fn is_matroska(&self) -> bool {
        self.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mkv"))
    }

    /// Adds the video itself as an output. It has castlist's mark, and none of the source's tags and chapters.
    pub fn add_output<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command.args(["-map_chapters", "-1", "-map_metadata", "-1"]).args(ffmpeg::EXPORT_MARK);
        if !self.is_matroska() {
            command.args(["-movflags", "+faststart"]);
        }
        command.arg(ffmpeg::url(self.draft.path()))
    }

    pub fn start(&self, command: &mut Command) -> Result<Running> {
        Ok(Running::start(command, self.output, STALL_SECONDS)?)
    }

    /// Tells `progress` the seconds that are written.
    pub fn run(&self, command: &mut Command, progress: Progress) -> Result<()> {
        self.wait(self.start(command.args(["-progress", "pipe:1"]))?, progress)
    }

    pub fn wait(&self, mut running: Running, progress: Progress) -> Result<()> {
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

    pub fn commit(self) -> Result<()> {
        Ok(self.draft.commit()?)
    }
}
