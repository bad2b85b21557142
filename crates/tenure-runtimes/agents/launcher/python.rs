//! Loads our agent into any program that has CPython in it, before that starts.
//!
//! `PYTHONPATH` and `sitecustomize` would be seen by the program, would hide the user's own, and
//! are ignored under `-I`, `-E` and `-S`.

use core::ffi::CStr;

use crate::sys;

#[used]
#[cfg_attr(panic = "abort", unsafe(link_section = ".init_array"))]
static ON_LOAD: extern "C" fn() = on_load;

const AGENT: &CStr = c"libtenure-python.so";

extern "C" fn on_load() {
    if sys::has_symbol(c"PyImport_Inittab") {
        crate::arenas::share_if_limited();
        sys::call_in_sibling(AGENT, c"tenure_python_preload");
    }
}
