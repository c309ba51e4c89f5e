//! The model files: from the user's folder, or downloaded once. Their hashes are always checked.

mod download;

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// An optional model whose download took this long to fail is not asked for again for [`REST`].
const SLOW_FAILURE: Duration = Duration::from_secs(2);
const REST: Duration = Duration::from_secs(3600);

pub struct ModelFile {
    repository: &'static str,
    revision: &'static str,
    name: &'static str,
    sha256: &'static str,
}

pub const YUNET: ModelFile = ModelFile {
    repository: "opencv/face_detection_yunet",
    revision: "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
    name: "face_detection_yunet_2023mar.onnx",
    sha256: "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
};

pub const SFACE: ModelFile = ModelFile {
    repository: "opencv/face_recognition_sface",
    revision: "3d7082438a6e4551e840c9b2bb60b71e8da4b524",
    name: "face_recognition_sface_2021dec_int8bq.onnx",
    sha256: "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
};

/// The hash is that of the file in Megvii's own release 0.1.1rc0.
pub const YOLOX: ModelFile = ModelFile {
    repository: "hr16/yolox-onnx",
    revision: "761141cbf90ddd9438943b3cd1b1c46ade29c714",
    name: "yolox_nano.onnx",
    sha256: "c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d",
};

fn cache_folder() -> Option<PathBuf> {
    std::env::var_os("CASTLIST_CACHE").map(Into::into).or_else(|| Some(dirs::cache_dir()?.join("castlist")))
}

/// Whether both face models have been downloaded.
pub fn has_cached_models() -> bool {
    cache_folder().is_some_and(|cache| [YUNET, SFACE].iter().all(|model| cache.join(model.name).is_file()))
}

impl ModelFile {
    pub fn read(&self, folder: Option<&Path>) -> Result<Vec<u8>> {
        match folder {
            Some(folder) => self.read_checked(&folder.join(self.name)),
            None => self.cached().map_or_else(|| self.download(), Ok),
        }
    }

    /// For a model that a scan can do without: the file, or why it cannot be had.
    pub fn read_optional(&self, folder: Option<&Path>) -> Result<std::result::Result<Vec<u8>, String>> {
        let Some(folder) = folder else {
            return Ok(self.cached().map_or_else(|| self.download_unless_resting(), Ok));
        };
        match self.read(Some(folder)) {
            Err(Error::Unreadable { cause, .. }) if cause.kind() == ErrorKind::NotFound => {
                Ok(Err(format!("there is no {} in {}", self.name, folder.display())))
            }
            read => read.map(Ok),
        }
    }

    fn cached(&self) -> Option<Vec<u8>> {
        self.read_checked(&cache_folder()?.join(self.name)).ok()
    }

    fn read_checked(&self, path: &Path) -> Result<Vec<u8>> {
        self.checked(path, std::fs::read(path).map_err(Error::unreadable(path))?)
    }

    fn checked(&self, source: &Path, bytes: Vec<u8>) -> Result<Vec<u8>> {
        let found = sha256(&bytes);
        if found == self.sha256 {
            Ok(bytes)
        } else {
            Err(Error::WrongHash { path: source.into(), found, wanted: self.sha256 })
        }
    }

    fn download(&self) -> Result<Vec<u8>> {
        let (url, bytes) = download::from_hub(self.repository, self.revision, self.name)?;
        let bytes = self.checked(Path::new(&url), bytes)?;
        keep(self.name, &bytes);
        Ok(bytes)
    }

    /// A hub that does not answer must not hold up every scan.
    fn download_unless_resting(&self) -> std::result::Result<Vec<u8>, String> {
        let record = format!("{}.failed", self.name);
        let recent_failure = |path: PathBuf| {
            let age = path.metadata().ok()?.modified().ok()?.elapsed().ok()?;
            std::fs::read_to_string(path).ok().filter(|_| age < REST)
        };
        if let Some(why) = cache_folder().and_then(|cache| recent_failure(cache.join(&record))) {
            return Err(format!("{why}; it is tried again within an hour"));
        }
        let started = Instant::now();
        self.download().map_err(|error| error.to_string()).inspect_err(|why| {
            if started.elapsed() >= SLOW_FAILURE {
                keep(&record, why.as_bytes());
            }
        })
    }
}

/// A cache that cannot be written costs only another download.
fn keep(name: &str, bytes: &[u8]) {
    let write = |cache: PathBuf| -> std::io::Result<()> {
        std::fs::create_dir_all(&cache)?;
        let mut builder = tempfile::Builder::new();
        // As for any new file, the umask decides: a cache may be shared, or filled by root for an image.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut draft = builder.suffix(".part").tempfile_in(&cache)?;
        draft.write_all(bytes)?;
        draft.persist(cache.join(name))?;
        Ok(())
    };
    let _ = cache_folder().map(write);
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
