//! The child's life: it lets go of all that it shares with the program, works, and ends.

use std::ffi::c_int;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{FromRawFd, RawFd};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{seccomp, sys};

/// The child's only descriptor. `seccomp` depends on its number.
pub const LINK: RawFd = 0;
/// The program goes first, but on a busy machine the child still gets a quarter of a share.
const NICENESS: c_int = 5;

static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// Closes `closing` last of all the descriptors.
pub fn run(
    [link, closing]: [RawFd; 2],
    prepare: impl FnOnce() -> io::Result<()>,
    work: impl FnOnce(),
) -> ! {
    IS_CHILD.store(true, Relaxed);
    keep_only(link, closing);
    isolate();
    match prepare().and_then(|()| seccomp::confine()) {
        Ok(()) if send(&format!("{{\"Ok\":{}}}", std::process::id())).is_ok() => work(),
        Ok(()) => {}
        Err(error) => drop(send(&format!("{{\"Err\":{:?}}}", error.to_string()))),
    }
    sys::_exit(0)
}

/// Allocates nothing, since the program waits for it.
fn keep_only(link: RawFd, closing: RawFd) {
    // SAFETY: The descriptors' owners never run again in this process, or cannot reach the system.
    unsafe {
        // Signals to the program's group are not for us.
        sys::setpgid(0, 0);
        let last = sys::fcntl(closing, sys::DUPLICATE, LINK + 2);
        sys::dup2(link, LINK);
        sys::dup2(last, LINK + 1);
        if sys::syscall(sys::CLOSE_RANGE, LINK as usize + 2, u32::MAX as usize, 0usize) != 0 {
            // Before Linux 5.9.
            (LINK + 2..sys::getdtablesize()).for_each(|descriptor| _ = sys::close(descriptor));
        }
        sys::close(LINK + 1);
    }
}

fn isolate() {
    // If memory runs out between two of Tenure's checks, the system ends us and not the program.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    // SAFETY: Each takes numbers, or a name that ends in a zero. The handler is safe in a signal.
    unsafe {
        sys::prctl(sys::SET_NAME, c"tenure-dump".as_ptr());
        // No core file, and no crash report.
        sys::prctl(sys::SET_DUMPABLE, 0usize);
        sys::nice(NICENESS);
        sys::signal(sys::SIGIO, end_if_abandoned);
        sys::fcntl(LINK, sys::SET_OWNER, std::process::id());
        sys::fcntl(LINK, sys::SET_FLAGS, sys::SIGNAL_ON_IO);
    }
    sys::unblock(sys::SIGIO);
}

/// Tenure ends a child by hanging up. So does its own death, after which nobody watches our memory.
extern "C" fn end_if_abandoned(_: c_int) {
    if sys::has_hung_up(LINK, 0) {
        sys::_exit(0)
    }
}

pub fn link() -> io::Result<ManuallyDrop<File>> {
    // SAFETY: In a child it is open, and this never closes it.
    let link = IS_CHILD.load(Relaxed).then(|| unsafe { File::from_raw_fd(LINK) });
    link.map(ManuallyDrop::new).ok_or_else(|| io::ErrorKind::NotConnected.into())
}

fn send(line: &str) -> io::Result<()> {
    let mut link = link()?;
    link.write_all(line.as_bytes()).and_then(|()| link.write_all(b"\n"))
}

/// From now on it runs only on a core that nothing else wants. That cannot be undone.
pub fn run_when_idle() {
    if IS_CHILD.load(Relaxed) {
        // SAFETY: The parameters are one number, the priority.
        unsafe { sys::syscall(sys::SET_SCHEDULER, 0usize, sys::SCHED_IDLE, &0 as *const c_int) };
    }
}

/// Tenure sends one line for each of ours.
pub fn exchange(line: &str) -> io::Result<String> {
    send(line)?;
    let next = BufReader::new(&*link()?).lines().next();
    next.unwrap_or_else(|| Err(io::ErrorKind::UnexpectedEof.into()))
}
