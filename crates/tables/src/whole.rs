//! Files that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{Error, Result};

/// A hidden file beside its target, which it replaces on [`Draft::commit`]. Dropping it removes it.
#[derive(Debug)]
pub struct Draft {
    file: TempPath,
    target: PathBuf,
}

impl Draft {
    /// The draft has the target's extension, from which FFmpeg takes the container.
    pub fn new(target: &Path) -> Result<Self> {
        Self::create(target).map_err(Error::write(target))
    }

    fn create(target: &Path) -> io::Result<Self> {
        // A link keeps pointing at the file that it pointed at.
        let target = fs::canonicalize(target).or_else(|_| std::path::absolute(target))?;
        if target.exists() && !target.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        let suffix = Path::new(".part").with_extension(target.extension().unwrap_or_default());
        // Made as any other file is: a temporary one would be readable by its owner alone.
        let file = tempfile::Builder::new()
            .prefix(".castlist-")
            .suffix(&suffix)
            .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path))?;
        if let Ok(existing) = fs::metadata(&target) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Self { file: file.into_temp_path(), target })
    }

    pub fn path(&self) -> &Path {
        &self.file
    }

    pub fn commit(self) -> Result<()> {
        let Self { file, target } = self;
        let synced = File::options().write(true).open(&file).and_then(|written| written.sync_all());
        synced
            .and_then(|()| file.persist(&target).map_err(|failed| failed.error))
            .map_err(Error::write(&target))
    }
}

/// Gives `write` a buffered writer, and replaces `path` only if all went well.
/// A pipe or a device, which cannot be replaced, is written directly.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    // These stand for whatever the shell has opened, which may be a file that it appends to.
    let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|stream| path.starts_with(stream))
        || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir());
    let draft = if is_stream { None } else { Some(Draft::new(path)?) };
    File::options()
        .append(true)
        .open(draft.as_ref().map_or(path, Draft::path))
        .and_then(|file| {
            let mut buffered = BufWriter::with_capacity(1 << 16, file);
            write(&mut buffered)?;
            buffered.flush()
        })
        .map_err(Error::write(path))?;
    draft.map_or(Ok(()), Draft::commit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("cast.csv");
        write_whole(&path, |out| out.write_all(b"old")).unwrap();
        let failed = write_whole(&path, |out| {
            out.write_all(&[0; 100_000])?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(failed.unwrap_err().to_string().contains("cast.csv"));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_folder_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        assert!(write_whole(folder.path(), |_| Ok(())).is_err());
        assert!(folder.path().is_dir());
    }
}
