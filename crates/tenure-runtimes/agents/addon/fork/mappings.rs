//! The mappings that a fork would get wrong: those that it leaves out, and those that it shares.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::ops::Range;

use super::sys;

#[derive(Default)]
pub struct Mappings {
    /// Node marks V8's pages so, to make `spawn` fast.
    not_inherited: Vec<Range<usize>>,
    shared: Vec<Range<usize>>,
}

/// Marks them again as it is dropped.
pub struct Inherited<'a>(&'a Mappings);

impl Mappings {
    pub fn read() -> io::Result<Self> {
        let mut smaps = BufReader::with_capacity(1 << 16, File::open("/proc/self/smaps")?);
        let (mut found, mut line) = (Self::default(), Vec::new());
        let (mut range, mut has_file) = (0..0, false);
        while smaps.read_until(b'\n', &mut line)? > 0 {
            if let Some(flags) = line.strip_prefix(b"VmFlags:") {
                let has = |flag: &[u8]| flags.split(u8::is_ascii_whitespace).any(|f| f == flag);
                if has(b"sh") && has(b"wr") && !has(b"dc") {
                    found.shared.push(range.clone());
                } else if has(b"dc") && !has(b"sh") && !has_file {
                    match found.not_inherited.last_mut() {
                        Some(last) if last.end == range.start => last.end = range.end,
                        _ => found.not_inherited.push(range.clone()),
                    }
                }
            } else if line.first().is_some_and(|first| !first.is_ascii_uppercase()) {
                (range, has_file) = parse_heading(&line).ok_or(io::ErrorKind::InvalidData)?;
            }
            line.clear();
        }
        Ok(found)
    }

    pub fn inherit(&self) -> Inherited<'_> {
        self.advise(sys::DO_FORK);
        Inherited(self)
    }

    fn advise(&self, advice: c_int) {
        for range in &self.not_inherited {
            // SAFETY: This advice changes no memory. It fails on a range that has just gone.
            unsafe { sys::madvise(range.start as *mut c_void, range.len(), advice) };
        }
    }

    /// In the child, where the finalizer of a native object might write to them.
    pub fn detach_shared(&self) {
        for range in &self.shared {
            let (start, length) = (range.start as *mut c_void, range.len());
            // SAFETY: Nothing of ours or V8's lives there. At worst, the child crashes.
            unsafe {
                if sys::mmap(start, length, sys::READ_WRITE, sys::ZEROS_IN_PLACE, -1, 0) != start {
                    sys::munmap(start, length);
                }
            }
        }
    }
}

impl Drop for Inherited<'_> {
    fn drop(&mut self) {
        self.0.advise(sys::DONT_FORK);
    }
}

/// `START-END PERMISSIONS OFFSET DEVICE INODE PATH`.
fn parse_heading(line: &[u8]) -> Option<(Range<usize>, bool)> {
    let mut words = line.split(u8::is_ascii_whitespace);
    let (start, end) = std::str::from_utf8(words.next()?).ok()?.split_once('-')?;
    let address = |digits| usize::from_str_radix(digits, 16).ok();
    Some((address(start)?..address(end)?, words.nth(3)? != b"0"))
}
