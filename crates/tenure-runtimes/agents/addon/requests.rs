//! Lets the main thread hear from Tenure with no second thread of JavaScript, which costs as much to
//! start as Node itself.
//!
//! A plain thread waits for a request, and then has Node interrupt the main thread. Node does so
//! between two statements or from its event loop, as for the inspector.

use std::ffi::c_int;
use std::io;
use std::os::fd::{IntoRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::ptr::{null, null_mut};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use crate::fork::sys::{Polled, poll};
use crate::interrupts::{Hook, Interrupts, Pointer};
use crate::napi::{Env, NONE, OK, Value, napi_call_function};

const STACK_BYTES: usize = 64 << 10;
/// After a listener has thrown, as when the stack was nearly full.
const RETRY: Duration = Duration::from_millis(10);
const READABLE: i16 = 1;
const PEEK: c_int = 2;
const MAX_REQUEST_BYTES: usize = 256;

unsafe extern "C" {
    fn recv(descriptor: RawFd, buffer: *mut u8, size: usize, flags: c_int) -> isize;
    fn napi_get_reference_value(env: Env, reference: Pointer, value: &mut Value) -> c_int;
    fn napi_close_handle_scope(env: Env, scope: Pointer) -> c_int;
    safe fn napi_open_handle_scope(env: Env, scope: &mut Pointer) -> c_int;
    safe fn napi_create_reference(env: Env, value: Value, count: u32, made: &mut Pointer) -> c_int;
    safe fn napi_get_and_clear_last_exception(env: Env, exception: &mut Pointer) -> c_int;
    safe fn napi_add_env_cleanup_hook(env: Env, hook: Hook, data: usize) -> c_int;
}

/// Its pointers are valid for as long as it is in [`LISTENER`].
#[derive(Clone, Copy)]
struct Listener {
    descriptor: RawFd,
    env: Env,
    function: Pointer,
    interrupts: Interrupts,
}

// SAFETY: Another thread only requests an interrupt, which Node allows.
unsafe impl Send for Listener {}

static LISTENER: Mutex<Option<Listener>> = Mutex::new(None);

fn listener() -> MutexGuard<'static, Option<Listener>> {
    LISTENER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The caller owns the descriptor, which no event loop knows of.
pub fn connect(path: &str) -> io::Result<RawFd> {
    Ok(UnixStream::connect(path)?.into_raw_fd())
}

/// The start of what is waiting, which stays unread. It is empty once Tenure has hung up.
pub fn peek(descriptor: RawFd, timeout_ms: c_int) -> Option<String> {
    is_readable(descriptor, timeout_ms).then(|| {
        let mut bytes = [0; MAX_REQUEST_BYTES];
        // SAFETY: The buffer has that size.
        let length = unsafe { recv(descriptor, bytes.as_mut_ptr(), bytes.len(), PEEK) };
        String::from_utf8_lossy(bytes.get(..length as usize).unwrap_or_default()).into()
    })
}

/// Calls `function` on this thread whenever the descriptor is readable, until [`stop`].
pub fn listen(env: Env, descriptor: RawFd, function: Value) -> io::Result<()> {
    let interrupts = Interrupts::of_this_thread().ok_or(io::ErrorKind::Unsupported)?;
    let mut reference = null_mut();
    napi_create_reference(env, function, 1, &mut reference);
    napi_add_env_cleanup_hook(env, on_cleanup, 0);
    *listener() = Some(Listener { descriptor, env, function: reference, interrupts });
    wait_for_request(descriptor, Duration::ZERO)
}

pub fn stop() {
    *listener() = None;
}

extern "C" fn on_cleanup(_: Pointer) {
    stop();
}

fn is_readable(descriptor: RawFd, timeout_ms: c_int) -> bool {
    loop {
        // SAFETY: There is one entry.
        match unsafe { poll(&mut Polled(descriptor, READABLE, 0), 1, timeout_ms) } {
            -1 if io::Error::last_os_error().kind() == io::ErrorKind::Interrupted => {}
            ready => return ready > 0,
        }
    }
}

fn wait_for_request(descriptor: RawFd, delay: Duration) -> io::Result<()> {
    let wait = move || {
        thread::sleep(delay);
        is_readable(descriptor, -1);
        if let Some(listener) = &*listener() {
            // SAFETY: Node cannot finish cleaning up while we hold the lock.
            unsafe { listener.interrupts.request(on_interrupt) };
        }
    };
    thread::Builder::new().stack_size(STACK_BYTES).spawn(wait).map(drop)
}

extern "C" fn on_interrupt(_: Pointer) {
    let Some(Listener { descriptor, env, function, interrupts }) = *listener() else { return };
    let (mut scope, mut value) = (null_mut(), NONE);
    napi_open_handle_scope(env, &mut scope);
    // SAFETY: The reference and the scope are this thread's, and the call has no arguments.
    let status = unsafe {
        napi_get_reference_value(env, function, &mut value);
        let status = interrupts
            .allowing_scripts(|| napi_call_function(env, value, value, 0, null(), &mut value));
        napi_get_and_clear_last_exception(env, &mut null_mut());
        napi_close_handle_scope(env, scope);
        status
    };
    if listener().is_some() {
        // If this fails, the thread is still measured at its end.
        let _ = wait_for_request(descriptor, if status == OK { Duration::ZERO } else { RETRY });
    }
}
