//! The two model files: from the user's folder, or downloaded once. Their hashes are always checked.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use crate::{Error, Result};

const HUB: &str = "https://huggingface.co";
const LARGEST_DOWNLOAD: u64 = 64 << 20;

pub struct ModelFile {
    repository: &'static str,
    name: &'static str,
    sha256: &'static str,
}

pub const YUNET: ModelFile = ModelFile {
    repository: "opencv/face_detection_yunet",
    name: "face_detection_yunet_2023mar.onnx",
    sha256: "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
};

pub const SFACE: ModelFile = ModelFile {
    repository: "opencv/face_recognition_sface",
    name: "face_recognition_sface_2021dec_int8bq.onnx",
    sha256: "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
};

fn cache_folder() -> Option<PathBuf> {
    std::env::var_os("CASTLIST_CACHE").map(Into::into).or_else(|| Some(dirs::cache_dir()?.join("castlist")))
}

/// Whether both models have been downloaded.
pub fn has_cached_models() -> bool {
    cache_folder().is_some_and(|cache| [YUNET, SFACE].iter().all(|model| cache.join(model.name).is_file()))
}

impl ModelFile {
    pub fn read(&self, folder: Option<&Path>) -> Result<Vec<u8>> {
        if let Some(folder) = folder {
            return self.read_checked(&folder.join(self.name));
        }
        let cache = cache_folder();
        if let Some(Ok(bytes)) = cache.as_ref().map(|cache| self.read_checked(&cache.join(self.name))) {
            return Ok(bytes);
        }
        let bytes = self.download()?;
        // A cache that cannot be written costs only another download.
        let _ = cache.map(|cache| self.keep(&cache, &bytes));
        Ok(bytes)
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
        let hub = std::env::var("HF_ENDPOINT").unwrap_or(HUB.into());
        let url = format!("{}/{}/resolve/main/{}", hub.trim_end_matches('/'), self.repository, self.name);
        #[allow(
            deprecated,
            reason = "the other provider needs CMake to build, and the files are public and hashed"
        )]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let patience = Some(Duration::from_secs(15));
        let agent = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .timeout_resolve(patience)
            .timeout_connect(patience)
            .timeout_per_read(Some(Duration::from_secs(30)))
            .build()
            .new_agent();
        let body = agent
            .get(&url)
            .call()
            .and_then(|mut reply| reply.body_mut().with_config().limit(LARGEST_DOWNLOAD).read_to_vec());
        match body {
            Ok(bytes) => self.checked(Path::new(&url), bytes),
            Err(why) => Err(Error::ModelsUnavailable { url, why: why.to_string() }),
        }
    }

    fn keep(&self, cache: &Path, bytes: &[u8]) -> std::io::Result<()> {
        std::fs::create_dir_all(cache)?;
        let mut draft = tempfile::NamedTempFile::new_in(cache)?;
        draft.write_all(bytes)?;
        draft.persist(cache.join(self.name))?;
        Ok(())
    }
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
