//! Opening a film with FFmpeg, so that every release gives the frames that were probed.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use super::ffmpeg::{self, Version};
use super::kinds::dvd_part;
use crate::{Coding, Film};

impl Film {
    /// Every file that the film is read from.
    pub fn files(&self) -> Vec<PathBuf> {
        self.eye_files().flat_map(|(files, _)| files).collect()
    }

    /// The left eye's file or files, as FFmpeg's argument.
    pub(super) fn url(&self) -> OsString {
        ffmpeg::joined_url(&self.eye_files().next().expect("there is a left eye").0)
    }

    fn eye_files(&self) -> impl Iterator<Item = (Vec<PathBuf>, &Coding)> {
        let right = self.right_path.as_ref().zip(self.coding.right.as_deref());
        [(&self.path, &self.coding)].into_iter().chain(right).map(|(path, coding)| {
            let later = (2..=coding.dvd_parts).map(|part| dvd_part(path, part));
            ([path.clone()].into_iter().chain(later).collect(), coding)
        })
    }

    /// Adds the film's file or files as FFmpeg's first inputs, with `from` seconds as time 0.
    pub fn add_input(&self, command: &mut Command, from: f64) {
        for (files, coding) in self.eye_files() {
            if from > 0.0 {
                command.arg("-ss").arg(format!("{:.6}", from + coding.lead));
            } else if coding.indexed && coding.lead > 0.0 {
                command.arg("-itsoffset").arg(format!("{:.6}", -coding.lead));
            }
            command.args(self.coding.hwaccel.iter().flat_map(|kind| ["-hwaccel", kind]));
            if ffmpeg::version() >= Version(7, 1) {
                // Boxes that were found in the whole frame would not fit the cropped one.
                command.args(["-apply_cropping", if coding.cropped { "all" } else { "codec" }]);
                if coding.reserved_matrix {
                    replace_matrix_tag(command, coding);
                }
            }
            command.arg("-i").arg(ffmpeg::joined_url(&files));
        }
    }
}

/// Frames with a reserved matrix are refused before any filter could retag them. Any valid one will do here.
fn replace_matrix_tag(command: &mut Command, coding: &Coding) {
    let filter = match &*coding.codec {
        "h264" => Some("h264_metadata=matrix_coefficients=1"),
        "hevc" => Some("hevc_metadata=matrix_coefficients=1"),
        "av1" => Some("av1_metadata=matrix_coefficients=1"),
        "mpeg2video" => Some("mpeg2_metadata=matrix_coefficients=1"),
        "prores" => Some("prores_metadata=colorspace=bt709"),
        "vp9" => Some("vp9_metadata=color_space=bt709"),
        _ => None,
    };
    command.args(["-colorspace", "bt709"]);
    if let Some(filter) = filter {
        command.arg(format!("-bsf:{}", coding.stream)).arg(filter);
    }
}
