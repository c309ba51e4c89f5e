//! The files that a scan is given: folders, and what tells one film from another.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::{Error, Result};

/// A larger file is known by its length and this many bytes of it, from places spread over it.
const BYTES_HASHED: u64 = 8 << 20;
const PLACES_HASHED: u64 = 32;

/// The files below `folder` that `wanted` picks, in order of name, without hidden ones.
pub(crate) fn files_below(folder: &Path, wanted: fn(&Path) -> bool) -> Vec<Result<PathBuf>> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let visible = walk
        .filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let files = visible.filter_map(|entry| match entry {
        Ok(entry) => (entry.file_type().is_file() && wanted(entry.path())).then(|| Ok(entry.into_path())),
        Err(error) => {
            let path = error.path().unwrap_or(folder).to_owned();
            // A link back to a folder above has no cause, and nothing that was not seen already.
            let cause = error.into_io_error()?;
            (wanted(&path) || path == folder || path.is_dir()).then_some(Err(Error::File { path, cause }))
        }
    });
    files.collect()
}

/// The videos that a path stands for.
pub(super) fn videos(path: &Path) -> Vec<Result<PathBuf>> {
    if !path.is_dir() {
        return vec![Ok(path.into())];
    }
    let found = files_below(path, castlist_vision::is_video_name);
    if found.is_empty() {
        vec![Err(Error::Invalid(format!("there is no video in {}", path.display())))]
    } else {
        found
    }
}

/// The same for a file that has been moved, renamed or copied. Project files hold it, so it never changes.
pub(crate) fn fingerprint(path: &Path) -> Result<String> {
    let hash = || {
        let about = path.metadata()?;
        if !about.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        let (mut file, length) = (File::open(path)?, about.len());
        let (places, size) =
            if length <= BYTES_HASHED { (1, length) } else { (PLACES_HASHED, BYTES_HASHED / PLACES_HASHED) };
        let (mut hash, mut bytes) = (Sha256::new_with_prefix(length.to_le_bytes()), vec![0; size as usize]);
        for place in 0..places {
            file.seek(SeekFrom::Start((length - size) * place / (places - 1).max(1)))?;
            file.read_exact(&mut bytes)?;
            hash.update(&bytes);
        }
        Ok(hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
    };
    hash().map_err(Error::file(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fingerprint_is_of_the_content_and_covers_both_ends() {
        let folder = tempfile::tempdir().unwrap();
        let print = |name: &str, bytes: &[u8]| {
            std::fs::write(folder.path().join(name), bytes).unwrap();
            fingerprint(&folder.path().join(name)).unwrap()
        };
        // The SHA-256 of eight zero bytes, which are an empty file's length.
        assert_eq!(print("empty", b""), "af5570f5a1810b7af78caf4bc70a660f0df51e42baf91d4de5b2328de0e83dfc");
        let mut bytes = vec![7; BYTES_HASHED as usize + 12_345];
        let original = print("a", &bytes);
        assert_eq!(print("b", &bytes), original);
        *bytes.last_mut().unwrap() = 8;
        assert_ne!(print("b", &bytes), original);
    }
}
