//! Redirects the functions that wake other threads, in every library's table of imports.
//!
//! V8 wakes its helpers whenever it has work to share, and does that work itself if none comes.
//! But glibc's condition variables may wait for earlier waiters to leave, and the child has none.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::io;
use std::slice::from_raw_parts;

use super::sys;
use crate::loader::{Library, any_library};

const WAKEUPS: [&CStr; 2] = [c"pthread_cond_signal", c"pthread_cond_broadcast"];

/// From `elf.h`: a kind of segment, and tags of its entries.
const DYNAMIC: u32 = 2;
const STRINGS: usize = 5;
const SYMBOLS: usize = 6;
const CALLS: [usize; 2] = [23, 2];
const OTHER_RELOCATIONS: [usize; 2] = [7, 8];
const RELATIVE_COUNT: usize = 0x6fff_fff9;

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

/// Only for the child.
pub fn skip_wakeups() -> io::Result<()> {
    let failed = any_library(|library| redirect(library) == Some(false));
    if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}

extern "C" fn succeed() -> c_int {
    0
}

/// `None` if it imports nothing, and false if a table cannot be written.
fn redirect(library: &Library) -> Option<bool> {
    // SAFETY: Each pointer and size is one by which the loader itself has linked the library.
    unsafe {
        let dynamic = library.segments(DYNAMIC).next()?;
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
                    return Some(false);
                }
                (slot as *mut extern "C" fn() -> c_int).write(succeed);
            }
        }
        Some(true)
    }
}
