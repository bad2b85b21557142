//! The C library, as the launcher uses it before a program's `main`, while there is one thread.

use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int, c_uint, c_void};

const AT_FDCWD: c_int = -100;
const STATX_TYPE: c_uint = 1;
const S_IFMT: u16 = 0o170000;
const S_IFREG: u16 = 0o100000;

/// Unlike `struct stat`, it is the same on every processor.
#[repr(C, align(8))]
struct Statx {
    before: [u8; 28],
    mode: u16,
    after: [u8; 226],
}

const RTLD_NOW: c_int = 2;

#[link(name = "c")]
unsafe extern "C" {
    fn dlsym(library: *mut c_void, name: *const c_char) -> Option<extern "C" fn()>;
    fn dlopen(path: *const u8, flags: c_int) -> *mut c_void;
    fn dladdr(address: *const c_void, about: &mut [*const c_char; 4]) -> c_int;
    safe fn dlerror() -> *const c_char;
    fn getenv(name: *const c_char) -> *const c_char;
    fn setenv(name: *const c_char, value: *const u8, overwrite: c_int) -> c_int;
    fn unsetenv(name: *const c_char) -> c_int;
    fn readlink(path: *const c_char, buffer: *mut u8, size: usize) -> isize;
    fn statx(folder: c_int, path: *const u8, flags: c_int, mask: c_uint, out: *mut Statx) -> c_int;
    fn fopen(path: *const u8, mode: *const c_char) -> *mut c_void;
    fn fread(buffer: *mut u8, size: usize, count: usize, file: *mut c_void) -> usize;
    fn fclose(file: *mut c_void) -> c_int;
    fn execv(path: *const u8, words: *const *const u8) -> c_int;
}

pub fn executable(buffer: &mut [u8]) -> Option<&[u8]> {
    // SAFETY: The buffer has that size.
    let length = unsafe { readlink(c"/proc/self/exe".as_ptr(), buffer.as_mut_ptr(), buffer.len()) };
    buffer.get(..length as usize)
}

pub fn variable(name: &CStr) -> Option<&'static [u8]> {
    // SAFETY: The C library never frees the text that a process was started with. It ends in a zero.
    unsafe { getenv(name.as_ptr()).as_ref().map(|text| CStr::from_ptr(text).to_bytes()) }
}

pub fn set_variable(name: &CStr, value: Option<&[u8]>) {
    // SAFETY: Both end in a zero, and no other thread has started yet.
    unsafe {
        match value {
            Some(value) => setenv(name.as_ptr(), terminated(value).as_ptr(), 1),
            None => unsetenv(name.as_ptr()),
        }
    };
}

pub fn is_regular(path: &[u8]) -> bool {
    let mut about = Statx { before: [0; 28], mode: 0, after: [0; 226] };
    // SAFETY: The path ends in a zero, and `about` is as large as the kernel's.
    unsafe { statx(AT_FDCWD, terminated(path).as_ptr(), 0, STATX_TYPE, &mut about) };
    about.mode & S_IFMT == S_IFREG
}

pub fn read(path: &[u8]) -> Option<Vec<u8>> {
    let (mut text, mut block) = (Vec::new(), [0; 4096]);
    // SAFETY: The file is open from here to its closing, and the block has that size.
    unsafe {
        let file = fopen(terminated(path).as_ptr(), c"r".as_ptr());
        if file.is_null() {
            return None;
        }
        while let length @ 1.. = fread(block.as_mut_ptr(), 1, block.len(), file) {
            text.extend(block.iter().take(length));
        }
        fclose(file);
    }
    Some(text)
}

/// Replaces this program, and returns only if it cannot. Each of the `words` ends in a zero.
pub fn execute(path: &[u8], words: &[u8]) {
    let words = words.split_inclusive(|&byte| byte == 0).filter(|word| word.ends_with(&[0]));
    let words: Vec<_> = words.map(<[u8]>::as_ptr).chain([core::ptr::null()]).collect();
    // SAFETY: The path, each word and the list of them end in a zero.
    unsafe { execv(terminated(path).as_ptr(), words.as_ptr()) };
}

pub fn has_symbol(name: &CStr) -> bool {
    // SAFETY: Null searches every library. What is found is not called.
    let found = unsafe { dlsym(core::ptr::null_mut(), name.as_ptr()) };
    // The program must not find our failure there.
    dlerror();
    found.is_some()
}

/// What a later library has under a name that this one has too.
pub fn next_symbol(name: &CStr) -> *mut c_void {
    const NEXT_LIBRARY: *mut c_void = usize::MAX as _;
    // SAFETY: The name ends in a zero. What is found is not called here.
    unsafe { dlsym(NEXT_LIBRARY, name.as_ptr()) }.map_or(core::ptr::null_mut(), |it| it as _)
}

/// This library's.
pub fn own_path() -> Option<&'static [u8]> {
    let mut about = [core::ptr::null(); 4];
    // SAFETY: `about` is as large as a `Dl_info`, whose first field is a path that lasts.
    unsafe {
        dladdr(own_path as *const c_void, &mut about);
        Some(CStr::from_ptr(about[0].as_ref()?).to_bytes())
    }
}

/// Loads a library of ours, and calls a function of it that takes nothing.
pub fn call_in(library: &[u8], function: &CStr) {
    // SAFETY: The names end in zeros.
    let function = unsafe {
        let library = dlopen(terminated(library).as_ptr(), RTLD_NOW);
        (!library.is_null()).then(|| dlsym(library, function.as_ptr())).flatten()
    };
    dlerror();
    function.into_iter().for_each(|function| function());
}

fn terminated(text: &[u8]) -> Vec<u8> {
    [text, &[0]].concat()
}

#[cfg(panic = "abort")]
mod allocator {
    use core::alloc::{GlobalAlloc, Layout};

    unsafe extern "C" {
        safe fn malloc(size: usize) -> *mut u8;
        fn free(block: *mut u8);
    }

    #[global_allocator]
    static MALLOC: Malloc = Malloc;
    struct Malloc;

    // SAFETY: The launcher keeps only bytes and pointers, for which `malloc` is aligned well enough.
    unsafe impl GlobalAlloc for Malloc {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            malloc(layout.size())
        }

        unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
            // SAFETY: It came from `malloc`.
            unsafe { free(block) }
        }
    }
}
