//! Loads our agent into any program that has CPython in it, before that starts.
//!
//! `PYTHONPATH` and `sitecustomize` would be seen by the program, would hide the user's own, and
//! are ignored under `-I`, `-E` and `-S`.

use crate::{arenas, inheritance, sys};

#[used]
#[cfg_attr(panic = "abort", unsafe(link_section = ".init_array"))]
static ON_LOAD: extern "C" fn() = on_load;

const AGENT: &[u8] = b"libtenure-python.so";

extern "C" fn on_load() {
    let Some(own) = sys::has_symbol(c"PyImport_Inittab").then(sys::own_path).flatten() else {
        return;
    };
    let folder = own.iter().rposition(|&byte| byte == b'/').and_then(|last| own.get(..=last));
    arenas::share_if_limited();
    inheritance::pass_on(own);
    sys::call_in(&[folder.unwrap_or_default(), AGENT].concat(), c"tenure_python_preload");
}
