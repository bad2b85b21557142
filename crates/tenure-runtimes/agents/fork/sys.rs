//! What we use of Linux and its C library. The numbers hold on x86-64 and 64-bit Arm.

use std::ffi::{c_int, c_long, c_void};
use std::os::fd::RawFd;
use std::ptr::null_mut;

pub const CLONE: c_long = if cfg!(target_arch = "x86_64") { 56 } else { 220 };
pub const SET_SCHEDULER: c_long = if cfg!(target_arch = "x86_64") { 144 } else { 119 };
pub const SCHED_IDLE: usize = 5;
pub const CLOSE_RANGE: c_long = 436;
/// `__WCLONE`.
pub const WAIT_FOR_CLONE: c_int = c_int::MIN;

pub const DONT_FORK: c_int = 10;
pub const DO_FORK: c_int = 11;
pub const READ_WRITE: c_int = 3;
/// `MAP_PRIVATE`, `MAP_FIXED`, `MAP_ANONYMOUS` and `MAP_NORESERVE`.
pub const ZEROS_IN_PLACE: c_int = 0x4032;

/// For `fcntl`.
pub const DUPLICATE: c_int = 0;
pub const SET_FLAGS: c_int = 4;
pub const SET_OWNER: c_int = 8;
/// `O_ASYNC`.
pub const SIGNAL_ON_IO: c_int = 0o20000;
pub const SIGIO: c_int = 29;

/// For `prctl`.
pub const SET_DUMPABLE: c_int = 4;
pub const SET_NAME: c_int = 15;
pub const SET_SECCOMP: c_int = 22;
pub const SET_NO_NEW_PRIVILEGES: c_int = 38;
pub const FILTER_MODE: usize = 2;

const UNBLOCK: c_int = 1;
const SET_MASK: c_int = 2;
const HUNG_UP: i16 = 0x10;

/// Room for a set of signals, or for a thread's attributes.
#[derive(Default)]
#[repr(C)]
pub struct Opaque([u64; 16]);

/// A descriptor, the events to wait for, and those that happened.
#[repr(C)]
pub struct Polled(pub RawFd, pub i16, pub i16);

type ThreadMain = extern "C" fn(*mut c_void) -> *mut c_void;

unsafe extern "C" {
    pub fn syscall(number: c_long, ...) -> c_long;
    pub fn prctl(option: c_int, ...) -> c_int;
    pub fn fcntl(descriptor: RawFd, command: c_int, ...) -> c_int;
    pub fn dup2(from: RawFd, to: RawFd) -> c_int;
    pub fn close(descriptor: RawFd) -> c_int;
    pub fn setpgid(process: c_int, group: c_int) -> c_int;
    pub fn nice(more: c_int) -> c_int;
    pub fn signal(signal: c_int, handler: extern "C" fn(c_int)) -> usize;
    pub fn waitpid(process: c_int, status: *mut c_int, options: c_int) -> c_int;
    pub fn madvise(start: *mut c_void, length: usize, advice: c_int) -> c_int;
    pub fn mprotect(start: *mut c_void, length: usize, protection: c_int) -> c_int;
    pub fn munmap(start: *mut c_void, length: usize) -> c_int;
    pub fn mmap(
        start: *mut c_void,
        length: usize,
        protection: c_int,
        flags: c_int,
        descriptor: RawFd,
        offset: i64,
    ) -> *mut c_void;
    fn pthread_attr_init(attributes: &mut Opaque) -> c_int;
    fn pthread_attr_setstacksize(attributes: &mut Opaque, size: usize) -> c_int;
    fn pthread_attr_destroy(attributes: &mut Opaque) -> c_int;
    fn pthread_create(
        thread: &mut usize,
        attributes: &Opaque,
        main: ThreadMain,
        argument: *mut c_void,
    ) -> c_int;
    pub fn pthread_detach(thread: usize) -> c_int;
    pub safe fn getdtablesize() -> c_int;
    pub safe fn getpagesize() -> c_int;
    pub safe fn _exit(status: c_int) -> !;
    safe fn sigfillset(set: &mut Opaque) -> c_int;
    safe fn sigaddset(set: &mut Opaque, signal: c_int) -> c_int;
    fn pthread_sigmask(how: c_int, set: &Opaque, old: *mut Opaque) -> c_int;
    pub fn poll(polled: &mut Polled, count: usize, timeout_ms: c_int) -> c_int;
}

/// A thread of Rust's would allocate, for which the C library reserves a new arena of 64 MB.
pub fn start_thread(main: ThreadMain, argument: *mut c_void, stack: usize) -> Option<usize> {
    let (mut attributes, mut thread) = (Opaque::default(), 0);
    // SAFETY: The attributes have room, and are initialised first. `main` is safe with any argument.
    unsafe {
        pthread_attr_init(&mut attributes);
        pthread_attr_setstacksize(&mut attributes, stack);
        let failed = pthread_create(&mut thread, &attributes, main, argument) != 0;
        pthread_attr_destroy(&mut attributes);
        (!failed).then_some(thread)
    }
}

/// Whether the other end has closed, or does so in time.
pub fn has_hung_up(descriptor: RawFd, timeout_ms: c_int) -> bool {
    let mut polled = Polled(descriptor, 0, 0);
    // SAFETY: There is one entry.
    unsafe { poll(&mut polled, 1, timeout_ms) };
    polled.2 & HUNG_UP != 0
}

pub fn unblock(signal: c_int) {
    let mut set = Opaque::default();
    sigaddset(&mut set, signal);
    // SAFETY: The old mask may be null.
    unsafe { pthread_sigmask(UNBLOCK, &set, null_mut()) };
}

/// Holds the thread's earlier mask. A thread or child that is started meanwhile inherits ours.
pub struct BlockedSignals(Opaque);

impl BlockedSignals {
    pub fn all() -> Self {
        let (mut all, mut earlier) = (Opaque::default(), Opaque::default());
        sigfillset(&mut all);
        // SAFETY: There is room for the old mask.
        unsafe { pthread_sigmask(SET_MASK, &all, &mut earlier) };
        Self(earlier)
    }
}

impl Drop for BlockedSignals {
    fn drop(&mut self) {
        // SAFETY: The old mask may be null.
        unsafe { pthread_sigmask(SET_MASK, &self.0, null_mut()) };
    }
}
