//! Copies the process, so that the copy can collect its heap and write a snapshot while the
//! program runs on.
//!
//! The child has only the calling thread. If another held a lock, or was doing a part of a
//! collection, the child will wait for good. Tenure sees that, and asks again.

mod child;
mod imports;
mod mappings;
mod seccomp;
pub mod sys;
mod threads;

use std::ffi::c_void;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

pub use child::{exchange, run_when_idle};
use mappings::Mappings;

/// For a child that has yet to be given a processor.
const CLOSING_MS: i32 = 100;
const REAPER_STACK: usize = 256 << 10;

/// One thread's fork must not restore the mappings under another's.
static FORKING: Mutex<()> = Mutex::new(());

/// Runs `work` in a child that is connected to `socket`, and tells Tenure its id after the token.
/// Waits up to `wait` for the other threads to sleep, and returns whether they did throughout.
pub fn fork(socket: &str, token: &str, wait: Duration, work: impl FnOnce()) -> io::Result<bool> {
    let _only_one = FORKING.lock().unwrap_or_else(PoisonError::into_inner);
    let mut link = UnixStream::connect(socket)?;
    writeln!(link, "\"{token}\"")?;
    let (closed, closing) = io::pipe()?;

    let asleep = threads::wait_until_asleep(wait);
    let mappings = Mappings::read()?;
    let _blocked = sys::BlockedSignals::all();
    let inherited = mappings.inherit();
    // Unlike the C library's `fork`, this runs none of the program's handlers. With no signal for
    // its end, the child is also hidden from `wait`.
    // SAFETY: The child has its own copy of all memory, and never returns from here.
    let id = match unsafe { sys::syscall(sys::CLONE, 0usize, 0usize, 0usize, 0usize, 0usize) } {
        -1 => return Err(io::Error::last_os_error()),
        0 => child::run(link.as_raw_fd(), closing.as_raw_fd(), &mappings, work),
        id => id as usize,
    };
    let was_quiet = asleep.is_some() && asleep == threads::asleep();
    drop((inherited, closing));
    reap(id);
    // Until the child has closed its copies, a port or lock that the program gives up stays taken.
    sys::has_hung_up(closed.as_raw_fd(), CLOSING_MS);
    Ok(was_quiet)
}

/// On a thread, since the agent may have left by the time that the child ends.
fn reap(id: usize) {
    extern "C" fn wait(id: *mut c_void) -> *mut c_void {
        // SAFETY: The status may be null.
        unsafe { sys::waitpid(id as i32, null_mut(), sys::WAIT_FOR_CLONE) };
        null_mut()
    }
    // A thread of Rust's would allocate, for which the C library reserves a new arena of 64 MB.
    let (mut attributes, mut thread) = (sys::Opaque::default(), 0);
    // SAFETY: The attributes have room, and are initialised first. `wait` takes a number.
    unsafe {
        sys::pthread_attr_init(&mut attributes);
        sys::pthread_attr_setstacksize(&mut attributes, REAPER_STACK);
        if sys::pthread_create(&mut thread, &attributes, wait, id as *mut c_void) == 0 {
            sys::pthread_detach(thread);
        }
        sys::pthread_attr_destroy(&mut attributes);
    }
}
