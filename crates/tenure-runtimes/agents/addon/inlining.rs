//! Lowers V8's limit on inlining, and leaves its hash of the flags as it was.
//!
//! V8 refuses a code cache that was made under another hash. It keeps the hash until a flag is set
//! through its API, so the limit is written straight to the flag's variable. Most builds do not
//! export that, and it is found by what changes when the flag is set.

use std::ffi::{CStr, CString, c_char};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::{ptr, slice};

use crate::loader::{self, Segment};

const FLAG: &str = "--max-inlined-bytecode-size";
/// Only for when the variable is not found, and its earlier value is lost.
const V8_DEFAULT: i32 = 460;
/// Any two numbers that nothing else is likely to hold.
const MARKERS: [i32; 2] = [0x1e4a_73c5, 0x2b91_d60f];

/// `v8::V8::SetFlagsFromString` and `v8::ScriptCompiler::CachedDataVersionTag`.
const SET_FLAGS: &CStr = c"_ZN2v82V818SetFlagsFromStringEPKc";
const VERSION_TAG: &CStr = c"_ZN2v814ScriptCompiler20CachedDataVersionTagEv";
const PT_LOAD: u32 = 1;
const PT_GNU_RELRO: u32 = 0x6474_e552;
const PF_W: u32 = 2;

struct Flag {
    variable: &'static AtomicI32,
    /// Computes the hash, if V8 has none.
    version_tag: extern "C" fn() -> u32,
}

static FOUND: OnceLock<Option<Flag>> = OnceLock::new();
/// The program's own limit, while ours is in its place.
static DISPLACED: Mutex<Option<i32>> = Mutex::new(None);

/// False if the variable cannot be found. V8's flags must not be frozen.
pub fn limit(bytes: i32) -> bool {
    let Some(flag) = FOUND.get_or_init(find) else { return false };
    let mut displaced = DISPLACED.lock().unwrap_or_else(PoisonError::into_inner);
    (flag.version_tag)();
    displaced.get_or_insert(flag.variable.fetch_min(bytes, Relaxed));
    true
}

/// Puts the program's own limit back, and tells whether ours was there.
pub fn restore() -> bool {
    let Some(Some(flag)) = FOUND.get() else { return false };
    let mut displaced = DISPLACED.lock().unwrap_or_else(PoisonError::into_inner);
    displaced.take().map(|own| flag.variable.store(own, Relaxed)).is_some()
}

fn find() -> Option<Flag> {
    type SetFlags = unsafe extern "C" fn(*const c_char);
    // SAFETY: A C++ name includes the parameters, and these results are in V8's public headers.
    let (set_flags, version_tag) =
        unsafe { (loader::find::<SetFlags>(SET_FLAGS)?, loader::find(VERSION_TAG)?) };
    let set = |value: i32| {
        let text = CString::new(format!("{FLAG}={value}")).unwrap_or_default();
        // SAFETY: The text ends in a zero, and V8 copies it.
        unsafe { set_flags(text.as_ptr()) };
    };

    let variables = variables_beside(set_flags as usize)?;
    let before: Vec<_> = variables.iter().map(|variable| variable.load(Relaxed)).collect();
    let [first, second] = MARKERS;
    set(first);
    let marked = variables.iter().zip(before).filter(|found| found.0.load(Relaxed) == first);
    let mut marked: Vec<_> = marked.collect();
    set(second);
    marked.retain(|found| found.0.load(Relaxed) == second);
    let [(variable, own)] = marked[..] else {
        set(V8_DEFAULT);
        return None;
    };
    set(own);
    Some(Flag { variable, version_tag })
}

/// The variables that have first values, in the executable or library that has this code.
fn variables_beside(code: usize) -> Option<&'static [AtomicI32]> {
    let mut found = None;
    loader::any_library(|library| {
        let range = |segment: &Segment| {
            let start = library.base.wrapping_add(segment.address);
            start..start + segment.file_size
        };
        if !library.segments(PT_LOAD).any(|segment| range(segment).contains(&code)) {
            return false;
        }
        // Tables that only the loader writes come first, and are most of the segment.
        let first = library.segments(PT_GNU_RELRO).map(|it| range(it).end).max().unwrap_or(0);
        let writable = library.segments(PT_LOAD).filter(|it| it.flags & PF_W != 0).map(range);
        let variables = writable.map(|it| it.start.max(first).next_multiple_of(4)..it.end);
        found = variables.max_by_key(ExactSizeIterator::len);
        true
    });
    // SAFETY: It is aligned, and mapped for as long as V8 is. Only the flag is ever written.
    found.map(|it| unsafe {
        slice::from_raw_parts(ptr::with_exposed_provenance(it.start), it.len() / 4)
    })
}
