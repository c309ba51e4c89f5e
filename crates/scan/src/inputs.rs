//! What a scan is asked to do, and the videos that this stands for.

use std::collections::HashSet;
use std::path::PathBuf;

use castlist_vision::{FileKind, Settings, dvd_title, image_sequences};

use castlist_project::{Error, Result};
use castlist_store::files::files_below;

/// The arguments of `castlist scan` and of Python's `scan`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ScanRequest {
    /// Video files, and folders to search for them [default: the project's films]
    #[arg(value_name = "VIDEO")]
    pub videos: Option<Vec<PathBuf>>,
    /// Name people from a folder with NAME.jpg, or NAME/*.jpg, for each
    #[arg(long, value_name = "DIR")]
    pub portraits: Option<PathBuf>,
    /// The right eye's file, for a stereo film in two files
    #[arg(long, value_name = "VIDEO")]
    pub right: Option<PathBuf>,
    /// Boxes from another tracker (MOT CSV), in place of detection
    #[arg(long, value_name = "CSV")]
    pub boxes: Option<PathBuf>,
    /// Scan again what has been scanned; answers are kept
    #[arg(long)]
    pub rescan: bool,
    /// The video is this film of the project in another form, and takes over its answers if the two match
    #[arg(long, value_name = "FILM")]
    pub replaces: Option<String>,
    #[command(flatten)]
    pub settings: Settings,
}

/// A video, or a folder that gave none.
pub(crate) struct Input {
    pub path: PathBuf,
    pub in_folder: bool,
    pub error: Option<Error>,
}

/// The videos among the paths and below them. `notes` is told what else could have been one.
pub(crate) fn videos(paths: &[PathBuf], notes: &mut Vec<String>) -> Vec<Input> {
    let joined: HashSet<_> = paths.iter().flat_map(|path| dvd_title(path).into_iter().skip(1)).collect();
    let mut inputs = Vec::new();
    for given in paths.iter().filter(|path| !joined.contains(*path)) {
        let in_folder = given.is_dir();
        let input = |path: Result<PathBuf>| match path {
            Ok(path) => Input { path, in_folder, error: None },
            Err(error) => Input { path: given.clone(), in_folder, error: Some(error) },
        };
        if !in_folder {
            inputs.push(input(Ok(given.clone())));
            continue;
        }
        let (before, mut photos) = (inputs.len(), Vec::new());
        for file in files_below(given, |path| !matches!(FileKind::of(path), FileKind::Other)) {
            match file.map(|path| (FileKind::of(&path), path)) {
                Ok((FileKind::Photo, path)) => photos.push(path),
                Ok((FileKind::Unscanned(why), path)) => {
                    notes.push(format!("{} was passed over: {why}", path.display()))
                }
                file => inputs.push(input(file.map(|(_, path)| path))),
            }
        }
        notes.extend(image_sequences(&photos));
        if inputs.len() == before {
            inputs.push(input(Err(Error::Invalid(format!("there is no video in {}", given.display())))));
        }
    }
    inputs
}
