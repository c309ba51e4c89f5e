//! Starting FFmpeg, and watching it while it runs.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::Duration;

use super::log::Log;
use crate::{Error, Result};

const TICK_SECONDS: f64 = 0.1;

/// FFmpeg, printing only errors and reading no keys.
pub fn command() -> Command {
    let mut command = Command::new("ffmpeg");
    command.args(["-nostdin", "-hide_banner", "-v", "error"]).stdin(Stdio::null());
    command
}

/// A path as FFmpeg's argument: without the prefix, `a:b.mp4` would name a protocol.
pub fn url(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

/// What the reader and the watchdog share.
pub(crate) struct Watch {
    child: Mutex<Child>,
    /// Ticks spent in the current read, from 1; 0 between reads. Ticks stand still while the machine sleeps.
    waited: AtomicU32,
    stalled: AtomicBool,
    log: Log,
}

impl Watch {
    pub fn kill(&self) {
        let _ = self.child.lock().expect("no panic under the lock").kill();
    }

    pub fn complaint(&self) -> Option<String> {
        self.log.complaint()
    }
}

/// A running FFmpeg program whose output can be read. It is killed when it stalls or is dropped.
pub struct Running {
    pub(crate) watch: Arc<Watch>,
    output: ChildStdout,
    path: PathBuf,
    stall_seconds: f64,
}

impl Running {
    pub fn start(command: &mut Command, path: &Path, stall_seconds: f64) -> Result<Self> {
        let (log, messages) =
            Log::new(format!("{}: ", url(path).display())).map_err(Error::unreadable(path))?;
        let mut child = command.stdout(Stdio::piped()).stderr(messages).spawn().map_err(|cause| {
            Error::NoFfmpeg { program: command.get_program().display().to_string(), cause }
        })?;
        let output = child.stdout.take().expect("it is piped");
        widen_pipe(&output);
        let (waited, stalled) = (AtomicU32::new(0), AtomicBool::new(false));
        let watch = Arc::new(Watch { child: Mutex::new(child), waited, stalled, log });
        let guarded = Arc::downgrade(&watch);
        thread::spawn(move || guard(&guarded, stall_seconds));
        Ok(Self { watch, output, path: path.into(), stall_seconds })
    }

    /// Waits for the end, once the output has been read. Being killed is an error, never the film's end.
    pub fn finish(&mut self) -> Result<ExitStatus> {
        if self.watch.stalled.load(Relaxed) {
            return Err(Error::Stalled { path: self.path.clone(), seconds: self.stall_seconds });
        }

        let status = self.watch.child.lock().expect("no panic under the lock").wait();
        let status = status.map_err(Error::unreadable(&self.path))?;
        // FFmpeg exits with 255 after a signal that it caught.
        if matches!(status.code(), None | Some(255)) {
            return Err(self.failure(format!("FFmpeg was stopped ({status})")));
        }
        Ok(status)
    }

    /// What FFmpeg has complained of, if anything.
    pub fn complaint(&self) -> Option<String> {
        self.watch.complaint()
    }

    pub(crate) fn failure(&self, why: String) -> Error {
        Error::Decode { path: self.path.clone(), why }
    }

    /// The whole output, or what FFmpeg gave as the reason for failing.
    pub fn collect(mut self) -> Result<std::result::Result<Vec<u8>, String>> {
        let mut output = Vec::new();
        self.read_to_end(&mut output).map_err(Error::unreadable(&self.path))?;
        let status = self.finish()?;
        Ok(if status.success() {
            Ok(output)
        } else {
            Err(self.watch.complaint().unwrap_or(status.to_string()))
        })
    }
}

impl Read for Running {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.watch.waited.store(1, Relaxed);
        let read = self.output.read(buffer);
        self.watch.waited.store(0, Relaxed);
        read
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.watch.kill();
        let _ = self.watch.child.lock().map(|mut child| child.wait());
    }
}

fn guard(watch: &Weak<Watch>, stall_seconds: f64) {
    while let Some(watch) = watch.upgrade() {
        let waited = watch.waited.fetch_update(Relaxed, Relaxed, |ticks| (ticks > 0).then_some(ticks + 1));
        if waited.is_ok_and(|ticks| f64::from(ticks - 1) * TICK_SECONDS >= stall_seconds) {
            watch.stalled.store(true, Relaxed);
            return watch.kill();
        }
        thread::sleep(Duration::from_secs_f64(TICK_SECONDS));
    }
}

/// A frame crosses the usual 64 KiB pipe in dozens of context switches.
#[cfg(target_os = "linux")]
fn widen_pipe(pipe: &ChildStdout) {
    use std::os::fd::AsRawFd;
    // SAFETY: the descriptor is open, and a refusal leaves the pipe as it was.
    unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETPIPE_SZ, 1 << 20) };
}

#[cfg(not(target_os = "linux"))]
fn widen_pipe(_: &ChildStdout) {}
