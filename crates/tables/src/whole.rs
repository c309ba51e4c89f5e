//! Files that are written whole or not at all, and that leave nothing behind however the program ends.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::{NamedTempFile, TempDir};

use crate::error::{Error, Result};

const PREFIX: &str = ".castlist-";

/// This process's scratch folders, each with its note.
///
/// A note is a locked file in [`notes_folder`] that holds the folder's path. The system unlocks it when the process
/// dies, which is how a later one tells that the folder was abandoned.
static LIVE: Mutex<Vec<(TempDir, Option<NamedTempFile>)>> = Mutex::new(Vec::new());

fn live() -> MutexGuard<'static, Vec<(TempDir, Option<NamedTempFile>)>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn notes_folder() -> Option<PathBuf> {
    Some(dirs::data_local_dir()?.join("castlist").join("drafts"))
}

/// `None` for a user without a home to write to, whose files are written all the same.
fn write_note(folder: &Path) -> Option<NamedTempFile> {
    let notes = notes_folder()?;
    fs::create_dir_all(&notes).ok()?;
    let mut note = NamedTempFile::new_in(notes).ok()?;
    note.as_file().lock().ok()?;
    note.write_all(folder.to_str()?.as_bytes()).ok()?;
    Some(note)
}

/// Removes the scratch folders of processes that were killed.
pub fn clear_abandoned_drafts() {
    let clear = |note: PathBuf| {
        let file = File::options().read(true).write(true).open(&note).ok()?;
        file.try_lock().ok()?;
        // A note that is not yet locked is still empty, and so names no folder.
        let folder = PathBuf::from(io::read_to_string(&file).ok()?);
        folder.file_name()?.to_str()?.strip_prefix(PREFIX)?;
        let _ = fs::remove_dir_all(&folder);
        (!folder.exists()).then(|| fs::remove_file(note))
    };
    let notes = notes_folder().and_then(|notes| fs::read_dir(notes).ok());
    notes.into_iter().flatten().flatten().for_each(|note| drop(clear(note.path())));
}

/// Removes this process's scratch folders, as it is about to end. `end_children` ends the programs that write in
/// them. While the result is held, a thread that makes or drops a scratch folder waits.
pub fn discard_drafts(end_children: fn()) -> impl Sized {
    let mut live = live();
    // Under another name a folder gains no more files from the threads that are still running.
    let moved = Vec::from_iter(live.iter().map(|(folder, _)| {
        let moved = folder.path().with_extension("gone");
        fs::rename(folder.path(), &moved).map(|()| moved)
    }));
    end_children();
    moved.into_iter().flatten().for_each(|folder| drop(fs::remove_dir_all(folder)));
    live.clear();
    live
}

/// A hidden folder, removed when it is dropped, by [`discard_drafts`] or by [`clear_abandoned_drafts`].
#[derive(Debug)]
pub struct Workspace(PathBuf);

impl Workspace {
    pub fn new(parent: &Path) -> io::Result<Self> {
        clear_abandoned_drafts();
        let mut live = live();
        let folder = tempfile::Builder::new().prefix(PREFIX).suffix(".part").tempdir_in(parent)?;
        let (path, note) = (folder.path().to_owned(), write_note(folder.path()));
        live.push((folder, note));
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        live().retain(|(folder, _)| folder.path() != self.0);
    }
}

/// A file in a scratch folder beside its target, which it replaces on [`PendingFile::commit`].
#[derive(Debug)]
pub struct PendingFile {
    scratch: Workspace,
    file: PathBuf,
    target: PathBuf,
}

impl PendingFile {
    /// The draft has the target's extension, from which FFmpeg takes the container.
    pub fn new(target: &Path) -> Result<Self> {
        Self::create(target).map_err(Error::write(target))
    }

    fn create(named: &Path) -> io::Result<Self> {
        // A link keeps pointing at the file that it pointed at.
        let target = fs::canonicalize(named).or_else(|_| std::path::absolute(named))?;
        if target.exists() && !target.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        let scratch = Workspace::new(target.parent().unwrap_or(&target))?;
        let file = scratch.path().join("draft").with_extension(named.extension().unwrap_or_default());
        let made = File::create_new(&file)?;
        if let Ok(existing) = fs::metadata(&target) {
            made.set_permissions(existing.permissions())?;
        }
        Ok(Self { scratch, file, target })
    }

    pub fn path(&self) -> &Path {
        &self.file
    }

    /// Room for the files that go into the draft. It is on the target's disk, and goes with the draft.
    pub fn folder(&self) -> &Path {
        self.scratch.path()
    }

    pub fn commit(self) -> Result<()> {
        let synced = File::options().write(true).open(&self.file).and_then(|written| written.sync_all());
        synced.and_then(|()| fs::rename(&self.file, &self.target)).map_err(Error::write(&self.target))
    }
}

/// Whether `path` is a pipe or a device, which is written directly since it cannot be replaced.
pub fn is_stream(path: &Path) -> bool {
    // These stand for whatever the shell has opened, which may be a file that it appends to.
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|stream| path.starts_with(stream))
        || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// Gives `write` a buffered writer, and replaces `path` only if all went well.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let draft = if is_stream(path) { None } else { Some(PendingFile::new(path)?) };
    File::options()
        .append(true)
        .open(draft.as_ref().map_or(path, PendingFile::path))
        .and_then(|file| {
            let mut buffered = BufWriter::with_capacity(1 << 16, file);
            write(&mut buffered)?;
            buffered.flush()
        })
        .map_err(Error::write(path))?;
    draft.map_or(Ok(()), PendingFile::commit)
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
