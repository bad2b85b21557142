//! Lowers V8's limit on inlining, and leaves its hash of the flags as it was.
//!
//! V8 refuses a code cache that was made under another hash. It keeps the hash until a flag is set
//! through its API, so the limit is written straight to the flag's variable. Most builds do not
//! export that, and it is found by what changes when the flag is set.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::{ptr, slice};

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
    let (set_flags, version_tag) = unsafe {
        let symbol = |name: &CStr| dlsym(ptr::null(), name.as_ptr());
        (
            std::mem::transmute::<*const c_void, Option<SetFlags>>(symbol(SET_FLAGS))?,
            std::mem::transmute::<*const c_void, Option<extern "C" fn() -> u32>>(symbol(VERSION_TAG))?,
        )
    };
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

/// The start of `struct dl_phdr_info`.
#[repr(C)]
struct Object {
    base: usize,
    name: *const c_char,
    segments: *const Segment,
    count: u16,
}

/// `Elf64_Phdr`.
#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: usize,
    address: usize,
    physical_address: usize,
    file_size: usize,
    memory_size: usize,
    alignment: usize,
}

struct Search {
    code: usize,
    found: Option<&'static [AtomicI32]>,
}

unsafe extern "C" {
    fn dlsym(library: *const c_void, name: *const c_char) -> *const c_void;
    safe fn dl_iterate_phdr(
        visit: extern "C" fn(&Object, usize, &mut Search) -> c_int,
        search: &mut Search,
    ) -> c_int;
}

/// The variables that have first values, in the executable or library that has this code.
fn variables_beside(code: usize) -> Option<&'static [AtomicI32]> {
    let mut search = Search { code, found: None };
    dl_iterate_phdr(visit, &mut search);
    search.found
}

extern "C" fn visit(object: &Object, _: usize, search: &mut Search) -> c_int {
    // SAFETY: The loader gives that many.
    let segments = unsafe { slice::from_raw_parts(object.segments, object.count.into()) };
    let of_kind = |kind| segments.iter().filter(move |segment| segment.kind == kind);
    let range = |segment: &Segment| {
        let start = object.base.wrapping_add(segment.address);
        start..start + segment.file_size
    };
    if !of_kind(PT_LOAD).any(|segment| range(segment).contains(&search.code)) {
        return 0;
    }
    // Tables that only the loader writes come first, and are most of the segment.
    let constants_end = of_kind(PT_GNU_RELRO).map(|segment| range(segment).end).max().unwrap_or(0);
    let writable = of_kind(PT_LOAD).filter(|segment| segment.flags & PF_W != 0).map(range);
    let variables = writable.map(|range| range.start.max(constants_end).next_multiple_of(4)..range.end);
    search.found = variables.max_by_key(ExactSizeIterator::len).map(|range| {
        let start = ptr::with_exposed_provenance(range.start);
        // SAFETY: It is aligned, and mapped for as long as V8 is. Only the flag is ever written.
        unsafe { slice::from_raw_parts(start, range.len() / 4) }
    });
    1
}
