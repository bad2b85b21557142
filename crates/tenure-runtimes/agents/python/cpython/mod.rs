//! The interpreter: its functions, and the private structures that it has no function for.

mod api;
mod collector;
mod frames;
mod layout;
pub mod methods;
mod object;
mod types;

use std::ffi::CStr;
use std::sync::OnceLock;

pub use api::{Allocator, Api, Tracer, Visitor, library_of, symbol};
pub use collector::Collector;
pub use frames::{Frame, Link, Thread};
pub use layout::Layout;
pub use object::{Object, read};
pub use types::{Type, flags};

pub struct Python {
    pub api: Api,
    pub layout: &'static Layout,
    pub minor: u32,
    /// Its tracer is told of every birth and death. Before 3.13.3 most deaths were left out.
    pub has_tracer: bool,
}

static PYTHON: OnceLock<Python> = OnceLock::new();

/// As in `3.14.0`. It may be asked before the interpreter has started.
pub fn version() -> String {
    // SAFETY: It has this type in every version, and gives a text that ends in a zero.
    let text = unsafe {
        symbol::<extern "C" fn() -> *const std::ffi::c_char>(c"Py_GetVersion")
            .map(|get| CStr::from_ptr(get()).to_string_lossy())
    };
    text.unwrap_or_default().split(' ').next().unwrap_or_default().into()
}

/// Fails with why this interpreter must be left alone.
pub fn load() -> Result<&'static Python, &'static str> {
    const UNKNOWN: &str = "Tenure knows the releases of Python 3.10 to 3.14";
    let version = version();
    // Layouts may change until the first release candidate.
    let release = version.trim_end_matches('+').split("rc").next().unwrap_or_default();
    let numbers: Vec<_> = release.split('.').map(str::parse::<u32>).collect();
    let [Ok(3), Ok(minor), Ok(micro)] = numbers[..] else { return Err(UNKNOWN) };
    let layout = Layout::of(minor).ok_or(UNKNOWN)?;
    // SAFETY: Neither is called.
    let has = |name| unsafe { symbol::<extern "C" fn()>(name) }.is_some();
    if has(c"_Py_DecRefShared") {
        return Err("a free-threaded build lays its objects out differently. Use the usual build");
    } else if has(c"_Py_NegativeRefcount") {
        return Err("a debug build lays its objects out differently. Use the usual build");
    }
    let api = Api::find().ok_or("this program does not export all of Python's functions")?;
    let has_tracer = (minor, micro) >= (13, 3) && api.set_tracer.is_some();
    Ok(PYTHON.get_or_init(|| Python { api, layout, minor, has_tracer }))
}

/// Every hook and object comes after a successful [`load`].
#[inline(always)]
pub fn python() -> &'static Python {
    PYTHON.get().unwrap_or_else(|| std::process::abort())
}
