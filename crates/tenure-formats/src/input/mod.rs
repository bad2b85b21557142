//! A file's bytes, at any offset and from any thread.
//!
//! We read rather than map: a buffer that stays in the cache is as fast, adds nothing to the
//! resident size, and cannot fault if the file is shortened under us.

mod stream;
mod unpack_limit;
mod window;

use std::fs::File;
use std::io;

pub use stream::Stream;
pub use window::Window;

use crate::Result;

/// A plain file, or the temporary copy of one that was compressed or piped.
pub struct Input {
    file: File,
    len: u64,
    /// The compressed stream stopped short.
    cut: bool,
}

impl Input {
    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(crate) fn damage(&self) -> Option<String> {
        self.cut
            .then(|| format!("the compressed data is cut off after {} unpacked bytes", self.len))
    }

    /// Fills `buffer` from `offset`.
    pub(crate) fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        read_exact_at(&self.file, buffer, offset).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => crate::Error::changed(offset),
            _ => error.into(),
        })
    }
}

#[cfg(unix)]
fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(windows)]
fn read_exact_at(file: &File, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !buffer.is_empty() {
        let read = std::os::windows::fs::FileExt::seek_read(file, buffer, offset)?;
        if read == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        buffer = &mut buffer[read..];
        offset += read as u64;
    }
    Ok(())
}
