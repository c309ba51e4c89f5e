//! However a command ends, it leaves no unfinished file and no FFmpeg.

use castlist_tables::{clear_abandoned_drafts, discard_drafts};
use castlist_vision::ffmpeg;

/// Held for as long as a command runs.
pub struct CleanUp;

impl CleanUp {
    /// Clears what a killed command left, and prepares for signals. `has_own_interrupt` leaves Ctrl-C to the command.
    pub fn install(has_own_interrupt: bool) -> Self {
        ffmpeg::die_with_this_process();
        clear_abandoned_drafts();
        watch_signals(has_own_interrupt);
        Self
    }
}

impl Drop for CleanUp {
    /// Other threads may still be exporting.
    fn drop(&mut self) {
        drop(discard_drafts(ffmpeg::kill_all));
    }
}

#[cfg(unix)]
fn watch_signals(has_own_interrupt: bool) {
    use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

    // A signal that is ignored, as under nohup, stays so.
    let is_ignored = |signal| {
        // SAFETY: without a new action this only fills in `old`, for which zeros are valid.
        unsafe {
            let mut old: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut old) == 0 && old.sa_sigaction == libc::SIG_IGN
        }
    };
    let ours = |&signal: &i32| !(is_ignored(signal) || (has_own_interrupt && signal == SIGINT));
    let signals =
        signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(ours));
    let Ok(mut signals) = signals else { return };
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            let _no_more_drafts = discard_drafts(ffmpeg::kill_all);
            // Dying of the signal tells a shell to stop its loop too.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}

/// A console's Ctrl-C reaches FFmpeg too, and the next command clears the rest.
#[cfg(not(unix))]
fn watch_signals(_: bool) {}
