//! Files on disk: those below a folder, and what tells one from another.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use castlist_vision::dvd_title;
use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

use crate::model::resolved;
use crate::{Error, Result};

/// A fingerprint covers a file's length and this many bytes of it, from places spread over it.
const BYTES_SAMPLED: u64 = 8 << 20;
const PLACES_SAMPLED: u64 = 32;

/// Where network drives and Windows keep previews, snapshots and deleted files.
const SYSTEM_FOLDERS: &str = "@eaDir|@Recycle|@Recently-Snapshot|@Transcode|@sharesnap|#recycle|#snapshot|\
    $RECYCLE.BIN|System Volume Information|__MACOSX|lost+found";

fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    name.as_encoded_bytes().starts_with(b".")
        || SYSTEM_FOLDERS.split('|').any(|system| name.eq_ignore_ascii_case(system))
}

/// The files below `folder` that `wanted` picks, in order of name, without hidden ones.
pub fn files_below(folder: &Path, wanted: fn(&Path) -> bool) -> Vec<Result<PathBuf>> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let visible = walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry));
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

fn hex(hash: Sha256) -> String {
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The same for a file that has been moved, renamed or copied. Project files hold it, so it never changes.
pub fn fingerprint(path: &Path) -> Result<String> {
    let hash = || {
        let about = path.metadata()?;
        if !about.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        let (mut file, length) = (File::open(path)?, about.len());
        let places = if length <= BYTES_SAMPLED { 1 } else { PLACES_SAMPLED };
        let size = length.min(BYTES_SAMPLED / places);
        let (mut hash, mut bytes) = (Sha256::new_with_prefix(length.to_le_bytes()), vec![0; size as usize]);
        for place in 0..places {
            file.seek(SeekFrom::Start((length - size) * place / (places - 1).max(1)))?;
            file.read_exact(&mut bytes)?;
            hash.update(&bytes);
        }
        Ok(hex(hash))
    };
    hash().map_err(Error::file(path))
}

/// The SHA-256 of all of a film. `go_on` is asked after each megabyte.
pub fn digest(path: &Path, mut go_on: impl FnMut() -> Result<()>) -> Result<String> {
    let (mut hash, mut bytes) = (Sha256::new(), vec![0; 1 << 20]);
    for part in dvd_title(path) {
        let mut file = File::open(&part).map_err(Error::file(&part))?;
        while let count @ 1.. = file.read(&mut bytes).map_err(Error::file(&part))? {
            hash.update(&bytes[..count]);
            go_on()?;
        }
    }
    Ok(hex(hash))
}

/// A film's size, and when it last changed, in nanoseconds from 1970.
pub type Stamp = (u64, u64);

pub fn stamp(path: &Path) -> Result<Stamp> {
    dvd_title(path).iter().try_fold((0, 0), |(bytes, latest), part| {
        let about = part.metadata().map_err(Error::file(part))?;
        let changed = about.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Ok((bytes + about.len(), changed.unwrap_or_default().as_nanos().max(u128::from(latest)) as u64))
    })
}

/// What is known of a film's file. Format 1 kept no stamp and no digest, and a scan stores the digest at its end.
#[derive(Clone, Debug, PartialEq)]
pub struct FilmFile {
    pub path: PathBuf,
    pub fingerprint: String,
    pub stamp: Option<Stamp>,
    pub digest: Option<String>,
}

impl FilmFile {
    pub fn read(path: &Path) -> Result<Self> {
        let (stamp, fingerprint) = (Some(stamp(path)?), fingerprint(path)?);
        Ok(Self { path: resolved(path)?, fingerprint, stamp, digest: None })
    }

    /// Whether this file, as just read, is the `known` one or a copy. Unless it is untouched, all of it is compared.
    pub fn is(&mut self, known: &Self) -> Result<bool> {
        if self.fingerprint != known.fingerprint {
            return Ok(false);
        }
        let in_place = self.path == known.path;
        let wanted = match &known.digest {
            _ if in_place && self.stamp == known.stamp => return Ok(true),
            Some(digest) => digest.clone(),
            None if !in_place && fingerprint(&known.path).is_ok_and(|print| print == known.fingerprint) => {
                digest(&known.path, || Ok(()))?
            }
            None => return Ok(true),
        };
        let own = self.digest.take().map_or_else(|| digest(&self.path, || Ok(())), Ok)?;
        Ok(*self.digest.insert(own) == wanted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fingerprint_covers_both_ends_and_a_digest_everything() {
        let folder = tempfile::tempdir().unwrap();
        let read = |name: &str, bytes: &[u8]| {
            std::fs::write(folder.path().join(name), bytes).unwrap();
            FilmFile::read(&folder.path().join(name)).unwrap()
        };
        // The SHA-256 of eight zero bytes, which are an empty file's length.
        let empty = "af5570f5a1810b7af78caf4bc70a660f0df51e42baf91d4de5b2328de0e83dfc";
        assert_eq!(read("empty", b"").fingerprint, empty);
        let mut bytes = vec![7; BYTES_SAMPLED as usize + 12_345];
        let original = read("original", &bytes);
        assert!(read("copy", &bytes).is(&original).unwrap());
        bytes[(BYTES_SAMPLED / PLACES_SAMPLED) as usize] = 8;
        assert_eq!(read("twin", &bytes).fingerprint, original.fingerprint);
        assert!(!read("twin", &bytes).is(&original).unwrap());
        *bytes.last_mut().unwrap() = 8;
        assert_ne!(read("other", &bytes).fingerprint, original.fingerprint);
    }
}
