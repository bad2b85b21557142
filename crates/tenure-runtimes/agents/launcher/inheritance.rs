//! Keeps the launcher in a Python that another starts with an environment of its own, as
//! `subprocess.run(..., env={...})` does. Any other call is passed on as it is.
//!
//! These run between `vfork` and `exec`, so they allocate nothing and look nothing up.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr::{null, null_mut};
use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use crate::sys;

type Words = *const *const c_char;
type Any = *const c_void;
type Execute = unsafe extern "C" fn(*const c_char, Words, Words) -> c_int;
type Spawn = unsafe extern "C" fn(Any, *const c_char, Any, Any, Words, Words) -> c_int;

const PRELOAD: &[u8] = b"LD_PRELOAD=";
/// A longer environment is left as it is.
const MAX_VARIABLES: usize = 512;

static EXECUTE: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
static SPAWN: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
/// `LD_PRELOAD` with our path alone. Null unless this process is Python.
static VARIABLE: AtomicPtr<c_char> = AtomicPtr::new(null_mut());

#[used]
#[cfg_attr(panic = "abort", unsafe(link_section = ".init_array"))]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    next(&EXECUTE, c"execve");
    next(&SPAWN, c"posix_spawn");
}

/// Another library's constructor may start a process before ours has run.
fn next(known: &AtomicPtr<c_void>, name: &CStr) -> *mut c_void {
    if known.load(Relaxed).is_null() {
        known.store(sys::next_symbol(name), Relaxed);
    }
    known.load(Relaxed)
}

pub(crate) fn pass_on(launcher: &[u8]) {
    VARIABLE.store([PRELOAD, launcher, &[0]].concat().leak().as_mut_ptr().cast(), Relaxed);
}

/// # Safety
/// The arguments are those of the C library's function.
#[cfg_attr(panic = "abort", unsafe(no_mangle))]
pub unsafe extern "C" fn execve(path: *const c_char, words: Words, variables: Words) -> c_int {
    // SAFETY: It is the function that this one stands in front of.
    unsafe {
        let execute = core::mem::transmute::<*mut c_void, Execute>(next(&EXECUTE, c"execve"));
        with_launcher(path, variables, &|variables| execute(path, words, variables))
    }
}

/// # Safety
/// The arguments are those of the C library's function.
#[cfg_attr(panic = "abort", unsafe(no_mangle))]
pub unsafe extern "C" fn posix_spawn(
    id: Any,
    path: *const c_char,
    actions: Any,
    options: Any,
    words: Words,
    variables: Words,
) -> c_int {
    // SAFETY: It is the function that this one stands in front of.
    unsafe {
        let spawn = core::mem::transmute::<*mut c_void, Spawn>(next(&SPAWN, c"posix_spawn"));
        with_launcher(path, variables, &|variables| {
            spawn(id, path, actions, options, words, variables)
        })
    }
}

unsafe fn with_launcher(
    path: *const c_char,
    variables: Words,
    start: &dyn Fn(Words) -> c_int,
) -> c_int {
    let is_python = || {
        // SAFETY: A path ends in a zero.
        let path = unsafe { CStr::from_ptr(path) }.to_bytes();
        path.rsplit(|&byte| byte == b'/').next().is_some_and(|name| name.starts_with(b"python"))
    };
    match VARIABLE.load(Relaxed).is_null() || path.is_null() || variables.is_null() || !is_python()
    {
        true => start(variables),
        // SAFETY: It is a list of texts that ends in a null.
        false => unsafe { amend(variables, start) },
    }
}

/// By itself, so that no other program needs the room on its stack.
#[inline(never)]
unsafe fn amend(variables: Words, start: &dyn Fn(Words) -> c_int) -> c_int {
    let mut amended = [null(); MAX_VARIABLES];
    for (at, slot) in amended.iter_mut().enumerate().take(MAX_VARIABLES - 1) {
        // SAFETY: The list has not ended yet, and each text ends in a zero.
        let variable = unsafe { (*variables.add(at)).as_ref().map(|text| CStr::from_ptr(text)) };
        match variable {
            Some(theirs) if theirs.to_bytes().starts_with(PRELOAD) => break,
            Some(theirs) => *slot = theirs.as_ptr(),
            None => {
                *slot = VARIABLE.load(Relaxed);
                return start(amended.as_ptr());
            }
        }
    }
    start(variables)
}
