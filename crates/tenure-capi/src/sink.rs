//! A sink made of C functions.

use std::ffi::{CString, c_char, c_void};
use std::io::{self, Write};

use tenure_recorder::{Sink, SinkFile};

/// Starts a file, and returns what `TenureWrite` and `TenureClose` will be given, or null on
/// failure.
pub type TenureOpen =
    Option<unsafe extern "C" fn(context: *mut c_void, name: *const c_char) -> *mut c_void>;
/// Writes all of the bytes, or returns false.
pub type TenureWrite =
    Option<unsafe extern "C" fn(file: *mut c_void, bytes: *const u8, count: usize) -> bool>;
/// Ends a file, and returns false on failure. `keep` is false for a dump that failed, of which
/// nothing should be left.
pub type TenureClose = Option<unsafe extern "C" fn(file: *mut c_void, keep: bool) -> bool>;
/// Removes a dump that a later one has replaced, and returns false on failure.
pub type TenureRemove =
    Option<unsafe extern "C" fn(context: *mut c_void, name: *const c_char) -> bool>;

#[derive(Clone, Copy)]
pub(crate) struct Callbacks {
    pub context: *mut c_void,
    pub open: unsafe extern "C" fn(*mut c_void, *const c_char) -> *mut c_void,
    pub write: unsafe extern "C" fn(*mut c_void, *const u8, usize) -> bool,
    pub close: unsafe extern "C" fn(*mut c_void, bool) -> bool,
    pub remove: TenureRemove,
}

struct File {
    callbacks: Callbacks,
    file: *mut c_void,
}

// SAFETY: the header says on which threads the callbacks run.
unsafe impl Send for Callbacks {}
// SAFETY: likewise.
unsafe impl Send for File {}

fn failed(callback: &str) -> io::Error {
    io::Error::other(format!("the VM's {callback} callback failed"))
}

impl Sink for Callbacks {
    fn open(&mut self, name: &str) -> io::Result<Box<dyn SinkFile>> {
        let name = CString::new(name)?;
        // SAFETY: the VM gave this function for this context, and `name` outlasts the call.
        let file = unsafe { (self.open)(self.context, name.as_ptr()) };
        if file.is_null() {
            Err(failed("open"))
        } else {
            Ok(Box::new(File { callbacks: *self, file }))
        }
    }

    fn remove(&mut self, name: &str) -> io::Result<()> {
        let (remove, name) = (self.remove.ok_or(io::ErrorKind::Unsupported)?, CString::new(name)?);
        // SAFETY: as for `open`.
        unsafe { remove(self.context, name.as_ptr()) }.then_some(()).ok_or_else(|| failed("remove"))
    }
}

impl Write for File {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: the file came from `open`, and `close` consumes it.
        let written = unsafe { (self.callbacks.write)(self.file, bytes.as_ptr(), bytes.len()) };
        written.then_some(bytes.len()).ok_or_else(|| failed("write"))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl SinkFile for File {
    fn close(self: Box<Self>, keep: bool) -> io::Result<()> {
        // SAFETY: the file came from `open`, and this is its last use.
        unsafe { (self.callbacks.close)(self.file, keep) }
            .then_some(())
            .ok_or_else(|| failed("close"))
    }
}
