//! Puts our preload into the `NODE_OPTIONS` of a `node` that was started with options of its own.
//!
//! It runs as the library is loaded, before Node's `main`. In any other program it does nothing.

use core::ffi::{CStr, c_char, c_int, c_void};

const PERMISSION_FLAGS: [&[u8]; 3] =
    [b"--permission", b"--experimental-permission", b"--experimental-policy"];
/// Longer options are left as they are.
const CAPACITY: usize = 16 << 10;

#[link(name = "c")]
unsafe extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
    fn setenv(name: *const c_char, value: *const c_char, overwrite: c_int) -> c_int;
    fn readlink(path: *const c_char, buffer: *mut u8, size: usize) -> isize;
    fn fopen(path: *const c_char, mode: *const c_char) -> *mut c_void;
    fn fread(buffer: *mut u8, size: usize, count: usize, file: *mut c_void) -> usize;
    fn fclose(file: *mut c_void) -> c_int;
}

#[used]
#[cfg_attr(panic = "abort", unsafe(link_section = ".init_array"))]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    if is_node() {
        amend();
    }
}

fn is_node() -> bool {
    let mut path = [0; 1024];
    // SAFETY: The buffer has that size.
    let length = unsafe { readlink(c"/proc/self/exe".as_ptr(), path.as_mut_ptr(), path.len()) };
    let path = path.get(..length as usize).unwrap_or_default();
    let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    let version = name.strip_prefix(b"nodejs").or(name.strip_prefix(b"node"));
    version.is_some_and(|version| version.iter().all(|byte| b"0123456789.-".contains(byte)))
}

#[inline(never)]
fn amend() -> Option<()> {
    // Ours as they are inherited, and as the preload knows to take them out again.
    let (inherited, added) = (variable(c"TENURE_NODE_OPTIONS")?, variable(c"TENURE_NODE_ADDED")?);
    let preload = added.split(|&byte| byte == b' ').nth(1)?;
    let theirs = variable(c"NODE_OPTIONS");
    let mut buffer = [0; CAPACITY];
    let words = command_line(&mut buffer)?.split(|&byte| byte == 0);
    // Node's own options, and perhaps a few of the script's.
    let pairs = words.clone().zip(words.skip(1));
    let own = pairs.take_while(|(last, word)| last.starts_with(b"-") || word.starts_with(b"-"));
    let options = theirs.unwrap_or_default();
    let mut flags = own.map(|(_, word)| word).chain(options.split(|&byte| byte == b' '));

    let name = |flag| <[u8]>::split(flag, |&byte| byte == b'=').next().unwrap_or_default();
    if flags.clone().any(|flag| PERMISSION_FLAGS.contains(&name(flag))) {
        // Under the permission model, Node may end rather than read the preload.
        let (before, after) = around(options, inherited).or(around(options, added))?;
        return set_options(&[before, after]);
    }
    match theirs {
        Some(theirs) if around(theirs, preload).is_some() => None,
        Some(theirs) => set_options(&[added, b" ", theirs]),
        // Ours would hide any that the file has.
        None if flags.any(|flag| flag.starts_with(b"--env-file")) => None,
        None => set_options(&[added]),
    }
}

/// What comes before `part`, and what after.
fn around<'a>(text: &'a [u8], part: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let mut splits = (0..text.len()).filter_map(|at| text.split_at_checked(at));
    splits.find_map(|(before, rest)| Some((before, rest.strip_prefix(part)?)))
}

fn variable(name: &CStr) -> Option<&'static [u8]> {
    // SAFETY: The C library never frees a variable's text, which ends in a zero.
    unsafe { getenv(name.as_ptr()).as_ref().map(|text| CStr::from_ptr(text).to_bytes()) }
}

/// As much as fits. Only glibc would pass it to `on_load`.
fn command_line(buffer: &mut [u8]) -> Option<&[u8]> {
    // SAFETY: The file is open from here to its closing, and the buffer has that size.
    unsafe {
        let file = fopen(c"/proc/self/cmdline".as_ptr(), c"r".as_ptr());
        if file.is_null() {
            return None;
        }
        let length = fread(buffer.as_mut_ptr(), 1, buffer.len(), file);
        fclose(file);
        buffer.get(..length)
    }
}

fn set_options(parts: &[&[u8]]) -> Option<()> {
    let mut value = [0; CAPACITY];
    let mut room = value.iter_mut().take(CAPACITY - 1);
    for &byte in parts.iter().copied().flatten() {
        *room.next()? = byte;
    }
    // SAFETY: Both end in a zero, and no other thread has started yet.
    (unsafe { setenv(c"NODE_OPTIONS".as_ptr(), value.as_ptr().cast(), 1) } == 0).then_some(())
}
