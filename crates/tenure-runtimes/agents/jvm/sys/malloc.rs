//! How much the process has from `malloc`, less what the agent has.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::{c_char, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static OURS: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Counting;

// SAFETY: It only passes the calls on.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        OURS.fetch_add(layout.size(), Relaxed);
        // SAFETY: The contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        OURS.fetch_sub(layout.size(), Relaxed);
        // SAFETY: The contract is the same.
        unsafe { System.dealloc(block, layout) }
    }
}

/// glibc's `struct mallinfo2`.
#[repr(C)]
struct Totals {
    _before: [usize; 4],
    mapped: usize,
    _between: [usize; 2],
    in_arenas: usize,
    _after: [usize; 2],
}

unsafe extern "C" {
    fn dlsym(library: *const c_void, name: *const c_char) -> Option<extern "C" fn() -> Totals>;
}

/// Only glibc 2.33 and later can tell, and only if its own `malloc` is the one in use.
pub fn native_bytes() -> Option<u64> {
    // SAFETY: Null searches every library, and a function of this name has this type.
    let totals = unsafe { dlsym(std::ptr::null(), c"mallinfo2".as_ptr()) }?();
    (totals.mapped + totals.in_arenas).checked_sub(OURS.load(Relaxed)).map(|bytes| bytes as u64)
}

pub fn agent_bytes() -> u64 {
    OURS.load(Relaxed) as u64
}
