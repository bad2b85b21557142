//! Redirects the functions that wake other threads, in every library's table of imports.
//!
//! V8 wakes its helpers whenever it has work to share, and does that work itself if none comes.
//! But glibc's condition variables may wait for earlier waiters to leave, and the child has none.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::io;
use std::slice::from_raw_parts;

use super::sys;

const WAKEUPS: [&CStr; 2] = [c"pthread_cond_signal", c"pthread_cond_broadcast"];

/// From `elf.h`: a kind of segment, and tags of its entries.
const DYNAMIC: u32 = 2;
const STRINGS: usize = 5;
const SYMBOLS: usize = 6;
const CALLS: [usize; 2] = [23, 2];
const OTHER_RELOCATIONS: [usize; 2] = [7, 8];
const RELATIVE_COUNT: usize = 0x6fff_fff9;

#[repr(C)]
struct Library {
    base: usize,
    name: *const c_char,
    segments: *const Segment,
    segment_count: u16,
}

#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: usize,
    address: usize,
    rest: [usize; 4],
}

#[repr(C)]
struct Relocation {
    slot: usize,
    /// The symbol's index is its upper half.
    info: usize,
    addend: isize,
}

#[repr(C)]
struct Symbol {
    name: u32,
    rest: [u32; 5],
}

unsafe extern "C" {
    fn dl_iterate_phdr(
        each: extern "C" fn(&Library, usize, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
}

/// Only for the child.
pub fn skip_wakeups() -> io::Result<()> {
    extern "C" fn each(library: &Library, _: usize, _: *mut c_void) -> c_int {
        // SAFETY: The loader describes a library that it has loaded.
        unsafe { redirect(library) }.unwrap_or(0)
    }
    // SAFETY: `each` ignores the data.
    let failed = unsafe { dl_iterate_phdr(each, std::ptr::null_mut()) } != 0;
    if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}

extern "C" fn succeed() -> c_int {
    0
}

/// `None` if it imports nothing, and other than 0 if a table cannot be written.
unsafe fn redirect(library: &Library) -> Option<c_int> {
    // SAFETY: Each pointer and size is one by which the loader itself has linked the library.
    unsafe {
        let segments = from_raw_parts(library.segments, library.segment_count.into());
        let dynamic = segments.iter().find(|segment| segment.kind == DYNAMIC)?;
        let entries = (library.base + dynamic.address) as *const [usize; 2];
        let value = |tag| {
            let entries = (0..).map(|at| *entries.add(at)).take_while(|entry| entry[0] != 0);
            entries.filter(|entry| entry[0] == tag).map(|entry| entry[1]).next()
        };
        // glibc adds the base in place, and musl does not.
        let address =
            |tag| value(tag).map(|at| at + if at < library.base { library.base } else { 0 });
        let (strings, symbols) = (address(STRINGS)?, address(SYMBOLS)? as *const Symbol);
        let table = |[start, size]: [usize; 2]| {
            let length = value(size)? / size_of::<Relocation>();
            Some(from_raw_parts(address(start)? as *const Relocation, length))
        };
        // Node has megabytes of those that name no symbol, and they come first.
        let others =
            table(OTHER_RELOCATIONS).and_then(|all| all.get(value(RELATIVE_COUNT).unwrap_or(0)..));
        let page = sys::getpagesize() as usize;
        for relocation in [table(CALLS), others].into_iter().flatten().flatten() {
            let name = strings + (*symbols.add(relocation.info >> 32)).name as usize;
            if WAKEUPS.contains(&CStr::from_ptr(name as *const c_char)) {
                let slot = library.base + relocation.slot;
                if sys::mprotect((slot / page * page) as *mut c_void, page, sys::READ_WRITE) != 0 {
                    return Some(-1);
                }
                (slot as *mut extern "C" fn() -> c_int).write(succeed);
            }
        }
        Some(0)
    }
}
