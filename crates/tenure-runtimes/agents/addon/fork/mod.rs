//! Copies the process, so that the copy can collect its heap and write a snapshot while the
//! program runs on.
//!
//! The child has only the calling thread. If another held a lock, or was doing a part of a
//! collection, the child will wait for good. Tenure sees that, and asks again.

mod imports;
mod mappings;
#[path = "../../fork/mod.rs"]
mod shared;
mod threads;

use std::ffi::c_void;
use std::io;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use mappings::Mappings;
use shared::Fork;
pub use shared::child::{exchange, run_when_idle};
pub use shared::sys;

const REAPER_STACK: usize = 256 << 10;

/// One thread's fork must not restore the mappings under another's.
static FORKING: Mutex<()> = Mutex::new(());

/// Runs `work` in a child that is connected to `socket`, and tells Tenure its id after the token.
/// Waits up to `wait` for the other threads to sleep, and returns whether they did throughout.
pub fn fork(socket: &str, token: &str, wait: Duration, work: impl FnOnce()) -> io::Result<bool> {
    let _only_one = FORKING.lock().unwrap_or_else(PoisonError::into_inner);
    let fork = Fork::connect(socket, token)?;

    let asleep = threads::wait_until_asleep(wait);
    let mappings = Mappings::read()?;
    let _blocked = sys::BlockedSignals::all();
    let inherited = mappings.inherit();
    let prepare = || {
        mappings.detach_shared();
        imports::skip_wakeups()
    };
    let id = fork.spawn(prepare, work)?;
    let was_quiet = asleep.is_some() && asleep == threads::asleep();
    drop(inherited);
    reap(id);
    fork.await_closing();
    Ok(was_quiet)
}

/// On a thread, since the agent may have left by the time that the child ends.
fn reap(id: usize) {
    extern "C" fn wait(id: *mut c_void) -> *mut c_void {
        // SAFETY: The status may be null.
        unsafe { sys::waitpid(id as i32, null_mut(), sys::WAIT_FOR_CLONE) };
        null_mut()
    }
    if let Some(thread) = sys::start_thread(wait, id as *mut c_void, REAPER_STACK) {
        // SAFETY: Nobody else knows of the thread.
        unsafe { sys::pthread_detach(thread) };
    }
}
