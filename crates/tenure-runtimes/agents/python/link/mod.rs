//! Our end of the connection to Tenure.
//!
//! The agent sends a line of JSON to a socket beside its own file. If the program is to be recorded,
//! Tenure answers with the descriptor of their shared memory. Both descriptors are closed at once.

pub mod futex;
mod ring;

use std::ffi::{OsStr, c_int, c_void};
use std::io::Write;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

pub use ring::Ring;

use crate::cpython::{self, library_of, python};
use crate::shared::memory::{SharedMemory, UNSEEN, VERSION};

const TIMEOUT: Duration = Duration::from_secs(10);
/// Tenure answers within three seconds, unless it is stopped.
const TERMINATION_TIMEOUT: Duration = Duration::from_secs(4);
const CLOSE_ON_EXEC: c_int = 0x4000_0000;

#[derive(Clone, Copy, Debug)]
pub enum Entrance {
    Start,
    Fork,
    Attach,
}

/// `msghdr`.
#[repr(C)]
struct Message<'a> {
    name: [usize; 2],
    parts: &'a mut [usize; 2],
    part_count: usize,
    control: &'a mut Rights,
    control_bytes: usize,
    flags: c_int,
}

/// A `cmsghdr` with one descriptor.
#[repr(C)]
struct Rights {
    header: [usize; 2],
    descriptor: c_int,
}

unsafe extern "C" {
    fn recvmsg(socket: c_int, message: *mut c_void, flags: c_int) -> isize;
    safe fn kill(process: c_int, signal: c_int) -> c_int;
}

pub fn connect(entrance: Entrance) -> Option<Ring> {
    let has_tracer = python().has_tracer;
    let stream = greet(&format!(r#""entrance":"{entrance:?}","has_tracer":{has_tracer}"#))?;
    Ring::map(receive_descriptor(&stream)?)
}

/// Tells Tenure why this program is not recorded.
pub fn decline(why: &str) {
    if let Some(stream) = greet(&format!(r#""refusal":{why:?}"#)) {
        // Tenure looks at our command line first.
        receive_descriptor(&stream);
    }
}

/// Returns when Tenure has taken a child's last measurement, or will take none.
pub fn announce_termination(child: u32) {
    if let Some(stream) = greet(&format!(r#""terminates":{child}"#)) {
        let _ = stream.set_read_timeout(Some(TERMINATION_TIMEOUT));
        receive_descriptor(&stream);
    }
}

fn greet(fields: &str) -> Option<UnixStream> {
    // The link to it is in a private folder, and the program may become another user before it forks.
    static SOCKET: OnceLock<Option<PathBuf>> = OnceLock::new();
    let socket = SOCKET.get_or_init(|| {
        let own = Path::new(OsStr::from_bytes(library_of(greet as *const () as usize)?.to_bytes()));
        own.with_file_name("sockets/python").read_link().ok()
    });
    let stream = UnixStream::connect(socket.as_ref()?).ok()?;
    stream.set_read_timeout(Some(TIMEOUT)).ok()?;
    let (python, process) = (cpython::version(), std::process::id());
    let hello =
        format!(r#"{{"version":{VERSION},"python":{python:?},"process":{process},{fields}}}"#);
    (&stream).write_all(format!("{hello}\n").as_bytes()).ok().map(|()| stream)
}

fn receive_descriptor(stream: &UnixStream) -> Option<OwnedFd> {
    let (mut byte, mut rights) = (0_u8, Rights { header: [0; 2], descriptor: -1 });
    let mut message = Message {
        name: [0; 2],
        parts: &mut [&raw mut byte as usize, 1],
        part_count: 1,
        control: &mut rights,
        control_bytes: size_of::<Rights>(),
        flags: 0,
    };
    // SAFETY: Each buffer has the size that is given.
    while unsafe { recvmsg(stream.as_raw_fd(), (&raw mut message).cast(), CLOSE_ON_EXEC) } < 0
        && std::io::Error::last_os_error().kind() == std::io::ErrorKind::Interrupted
    {}
    // SAFETY: The system has just made it for us.
    (rights.descriptor >= 0).then(|| unsafe { OwnedFd::from_raw_fd(rights.descriptor) })
}

/// False once Tenure has let go, or has died.
pub fn is_wanted(memory: &SharedMemory) -> bool {
    const NO_SUCH_PROCESS: i32 = 3;
    let tenure = memory.tenure.load(Relaxed) as c_int;
    let is_gone = || {
        kill(tenure, 0) != 0
            && std::io::Error::last_os_error().raw_os_error() == Some(NO_SUCH_PROCESS)
    };
    // One that nobody has reaped has no program any more. Reading its state would take a descriptor.
    let is_zombie = || {
        let has = |entry| Path::new(&format!("/proc/{tenure}/{entry}")).read_link();
        matches!(has("exe"), Err(error) if error.kind() == std::io::ErrorKind::NotFound)
            && Path::new(&format!("/proc/{tenure}")).exists()
    };
    tenure as u32 == UNSEEN || tenure != 0 && !is_gone() && !is_zombie()
}

/// How many of some `tries` to make while Tenure does nothing.
pub fn tries_to_make(memory: &SharedMemory, tries: u32) -> u32 {
    if memory.tenure.load(Relaxed) == UNSEEN { tries / 8 } else { tries }
}
