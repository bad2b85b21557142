//! Why the last call failed.

use std::cell::RefCell;
use std::ffi::{CString, c_char};

use crate::guard::contain;

pub(crate) type Failure = Box<dyn std::error::Error>;

pub(crate) const PANICKED: &str = "the recorder stopped after an internal error";

thread_local! {
    static LAST: RefCell<CString> = RefCell::default();
}

/// Why the last call on this thread failed, of those that are said to set an error. The text lasts
/// until the next such failure.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_error() -> *const c_char {
    // An `atexit` handler may run after the thread's variables have gone.
    LAST.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"(the thread is ending)".as_ptr())
}

/// Runs `call`, and keeps the reason if it fails or panics.
pub(crate) fn attempt<T>(call: impl FnOnce() -> Result<T, Failure>) -> Option<T> {
    let result = contain(call).unwrap_or_else(|| Err(PANICKED.into()));
    let keep =
        |why: String| LAST.try_with(|last| last.replace(CString::new(why).unwrap_or_default()));
    result.map_err(|error| keep(error.to_string())).ok()
}
