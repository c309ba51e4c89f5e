//! Starting FFmpeg, and watching it while it runs.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::thread;
use std::time::Duration;

use super::log::Log;
use crate::{Error, Result};

const TICK_SECONDS: f64 = 0.1;

static DIE_WITH_US: AtomicBool = AtomicBool::new(false);
/// OpenBLAS, which NumPy loads, hangs if two threads fork at once.
static FORKING: Mutex<()> = Mutex::new(());

/// From now on, and on Linux, FFmpeg dies with this process. It takes a `fork` for each start, which runs the
/// fork handlers of every library in the process, so it is for the command and not for a host program.
pub fn die_with_this_process() {
    DIE_WITH_US.store(true, Relaxed);
}

/// FFmpeg, printing only errors and reading no keys.
pub fn command() -> Command {
    let mut command = Command::new("ffmpeg");
    command.args(["-nostdin", "-hide_banner", "-v", "error"]).stdin(Stdio::null());
    command
}

/// ffprobe, printing only errors besides what it is asked for.
pub(crate) fn probe_command() -> Command {
    let mut command = Command::new("ffprobe");
    command.args(["-v", "error"]).stdin(Stdio::null());
    command
}

/// A path as FFmpeg's argument: without the prefix, `a:b.mp4` would name a protocol.
pub fn url(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

/// Files whose bytes, end to end, are one stream.
pub(crate) fn joined_url(files: &[PathBuf]) -> OsString {
    let mut joined = OsString::from(if files.len() > 1 { "concat:" } else { "" });
    joined.push(files.iter().map(|file| url(file)).collect::<Vec<_>>().join("|".as_ref()));
    joined
}

/// The programs that this process has started.
static STARTED: Mutex<Vec<Weak<Watch>>> = Mutex::new(Vec::new());

/// Ends every [`Running`] program of this process and waits for it, so that it writes nothing more.
pub fn kill_all() {
    for watch in STARTED.lock().expect("no panic under the lock").iter().filter_map(Weak::upgrade) {
        watch.end();
    }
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

    fn end(&self) {
        self.kill();
        let _ = self.child.lock().map(|mut child| child.wait());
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
    /// Leaves `command` empty. `path` is the file that errors name.
    pub fn start(command: &mut Command, path: &Path, stall_seconds: f64) -> Result<Self> {
        let (log, messages) =
            Log::new(format!("{}: ", url(path).display())).map_err(Error::unreadable(path))?;
        let program = command.get_program().to_owned();
        let mut command = std::mem::replace(command, Command::new(&program));
        let (tell, started) = mpsc::channel();
        // The watchdog is the child's parent, since it lives as long as the child is wanted.
        thread::spawn(move || {
            let forking = DIE_WITH_US.load(Relaxed).then(|| {
                die_with_this_thread(&mut command);
                FORKING.lock()
            });
            let spawned = command.stdout(Stdio::piped()).stderr(messages).spawn().map(|mut child| {
                let output = child.stdout.take().expect("it is piped");
                let (waited, stalled) = (AtomicU32::new(0), AtomicBool::new(false));
                (Arc::new(Watch { child: Mutex::new(child), waited, stalled, log }), output)
            });
            drop((command, forking));
            let guarded = spawned.as_ref().map_or(Weak::new(), |(watch, _)| Arc::downgrade(watch));
            let _ = tell.send(spawned);
            guard(&guarded, stall_seconds);
        });
        let (watch, output) = started
            .recv()
            .expect("the watchdog answers")
            .map_err(|cause| Error::NoFfmpeg(format!("cannot run {} ({cause})", program.display())))?;
        widen_pipe(&output);
        let mut all = STARTED.lock().expect("no panic under the lock");
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&watch));
        Ok(Self { watch, output, path: path.into(), stall_seconds })
    }

    /// FFmpeg's standard input, if the command piped it.
    pub fn take_input(&mut self) -> Option<ChildStdin> {
        self.watch.child.lock().expect("no panic under the lock").stdin.take()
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
        self.watch.end();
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

/// Nothing else would end an FFmpeg that writes to a file after `kill -9` of castlist.
#[cfg(target_os = "linux")]
fn die_with_this_thread(command: &mut Command) {
    use std::os::unix::process::CommandExt;
    // SAFETY: `prctl` is one system call, which is safe between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        })
    };
}

#[cfg(not(target_os = "linux"))]
fn die_with_this_thread(_: &mut Command) {}

/// A frame crosses the usual 64 KiB pipe in dozens of context switches.
#[cfg(target_os = "linux")]
fn widen_pipe(pipe: &ChildStdout) {
    use std::os::fd::AsRawFd;
    // SAFETY: the descriptor is open, and a refusal leaves the pipe as it was.
    unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETPIPE_SZ, 1 << 20) };
}

#[cfg(not(target_os = "linux"))]
fn widen_pipe(_: &ChildStdout) {}
