//! What the dynamic loader knows: the loaded libraries, the executable among them, and their symbols.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{from_mut, null_mut};
use std::slice::from_raw_parts;

/// The start of `struct dl_phdr_info`.
#[repr(C)]
pub struct Library {
    pub base: usize,
    name: *const c_char,
    segments: *const Segment,
    segment_count: u16,
}

/// `Elf64_Phdr`.
#[repr(C)]
pub struct Segment {
    pub kind: u32,
    pub flags: u32,
    offset: usize,
    pub address: usize,
    physical_address: usize,
    pub file_size: usize,
    rest: [usize; 2],
}

unsafe extern "C" {
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    fn dl_iterate_phdr(
        each: extern "C" fn(&Library, usize, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
}

impl Library {
    pub fn segments(&self, kind: u32) -> impl Iterator<Item = &Segment> {
        // SAFETY: The loader gives that many.
        let all = unsafe { from_raw_parts(self.segments, self.segment_count.into()) };
        all.iter().filter(move |segment| segment.kind == kind)
    }
}

/// Visits libraries until `is_last` holds for one, and tells whether it did.
pub fn any_library<F: FnMut(&Library) -> bool>(mut is_last: F) -> bool {
    extern "C" fn each<F: FnMut(&Library) -> bool>(
        library: &Library,
        _: usize,
        is_last: *mut c_void,
    ) -> c_int {
        // SAFETY: It is the pointer that was passed below.
        unsafe { (*is_last.cast::<F>())(library) }.into()
    }
    // SAFETY: The closure outlasts the call.
    unsafe { dl_iterate_phdr(each::<F>, from_mut(&mut is_last).cast()) != 0 }
}

/// # Safety
/// `F` is the type of a pointer to that function.
pub unsafe fn find<F: Copy>(name: &CStr) -> Option<F> {
    // SAFETY: The name ends in a zero, and a null library stands for all that are loaded.
    unsafe { std::mem::transmute_copy(&dlsym(null_mut(), name.as_ptr())) }
}
