//! Video files, through FFmpeg: what they hold, their frames and their shots.

mod cuts;
mod decode;
mod display;
pub mod ffmpeg;
mod layout;
mod log;
mod nut;
mod probe;
mod shots;

use std::path::Path;

pub use decode::{Decoder, Sampling};
pub use probe::{MAX_PICTURE_SIDE, probe, probe_within};
pub use shots::{Sample, Shot, Step, read_shots};

fn has_extension(path: &Path, known: &str) -> bool {
    path.extension().is_some_and(|extension| known.split(' ').any(|one| extension.eq_ignore_ascii_case(one)))
}

/// Whether a file met in a folder is taken for a film.
pub fn is_video_name(path: &Path) -> bool {
    has_extension(
        path,
        "3g2 3gp asf avi divx dv f4v flv m2t m2ts m2v m4v mk3d mkv mod mov mp4 mpeg mpg mts mxf nut ogv qt rm \
         rmvb tod ts vob webm wmv wtv y4m",
    )
}

/// Whether a file met in a folder is taken for a photo.
pub fn is_photo_name(path: &Path) -> bool {
    has_extension(path, "avif bmp heic heif jfif jpeg jpg pgm png pnm ppm tif tiff webp")
}
