//! Threads that the watched program cannot notice.

use std::io;
use std::thread::{Builder, JoinHandle};

/// Starts a thread with every signal blocked.
///
/// The program's signals then reach the program's threads, and a write to a closed pipe or past
/// the file size limit is an error where it would have been the death of the process.
pub fn spawn_without_signals<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<JoinHandle<T>> {
    with_signals_blocked(|| Builder::new().name(name.into()).spawn(work))
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn with_signals_blocked<T>(spawn: impl FnOnce() -> T) -> T {
    // SAFETY: zeroed memory is a valid signal set, and the calls touch only these two sets and
    // this thread's mask, which a new thread inherits.
    unsafe {
        let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let spawned = spawn();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        spawned
    }
}

#[cfg(not(unix))]
fn with_signals_blocked<T>(spawn: impl FnOnce() -> T) -> T {
    spawn()
}
