//! Stopping a long computation from outside.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use crate::{Error, Result};

thread_local! {
    static STOP: OnceCell<Arc<AtomicBool>> = const { OnceCell::new() };
}

/// Fails once the surrounding [`run`] has been asked to stop. Cheap enough for every step of a loop.
pub fn check() -> Result<()> {
    let stopped = STOP.with(|stop| stop.get().is_some_and(|stop| stop.load(Ordering::Relaxed)));
    if stopped { Err(Error::Interrupted) } else { Ok(()) }
}

/// Does `work` on `threads` new threads (0 for every core) while this one keeps asking `should_stop`.
///
/// No thread outlives the call, so the process may fork afterwards.
pub fn run<T: Send>(
    threads: usize,
    mut should_stop: impl FnMut() -> bool,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let stop = Arc::new(AtomicBool::new(false));
    let shared = Arc::clone(&stop);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .start_handler(move |_| STOP.with(|stop| drop(stop.set(Arc::clone(&shared)))))
        .build()
        .map_err(|error| Error::Input(format!("cannot start {threads} threads: {error}")))?;
    let (sender, receiver) = mpsc::channel();
    pool.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(work())));
        loop {
            match receiver.recv_timeout(Duration::from_millis(50)) {
                Ok(result) => return result,
                Err(mpsc::RecvTimeoutError::Timeout) if !should_stop() => {}
                Err(_) => {
                    stop.store(true, Ordering::Relaxed);
                    return Err(Error::Interrupted);
                }
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_work_stops_when_asked() {
        let endless = || loop {
            check()?;
        };
        assert_eq!(run::<()>(1, || true, endless), Err(Error::Interrupted));
        assert_eq!(run(1, || false, || check().map(|()| 7)), Ok(7));
    }
}
