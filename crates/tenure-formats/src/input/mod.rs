//! A file's bytes, at any offset and from any thread.
//!
//! We read rather than map: a buffer that stays in the cache is as fast, adds nothing to the
//! resident size, and cannot fault if the file is shortened under us.

mod archive;
mod compression;
mod stream;
mod unpack_limit;
mod window;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

pub use archive::{Archive, Member};
pub use compression::Compression;
pub use stream::Stream;
pub use window::Window;

use crate::Result;

/// A plain file, or the temporary copy of one that was compressed, piped or in an archive.
#[derive(Clone)]
pub struct Input {
    file: Arc<File>,
    /// An archive's members share one file.
    start: u64,
    len: u64,
    /// How what it was unpacked from stopped short.
    damage: Option<Arc<str>>,
}

impl Input {
    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(crate) fn damage(&self) -> Option<String> {
        self.damage.as_deref().map(str::to_owned)
    }

    fn reader(&self) -> InputReader {
        InputReader { input: self.clone(), at: 0 }
    }

    /// Fills `buffer` from `offset`.
    pub(crate) fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        if offset.saturating_add(buffer.len() as u64) > self.len {
            return Err(crate::Error::changed(offset));
        }
        read_exact_at(&self.file, buffer, self.start + offset).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => crate::Error::changed(offset),
            _ => error.into(),
        })
    }
}

struct InputReader {
    input: Input,
    at: u64,
}

impl Read for InputReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.input.len.saturating_sub(self.at).min(buffer.len() as u64);
        let offset = self.input.start.saturating_add(self.at);
        read_exact_at(&self.input.file, &mut buffer[..len as usize], offset)?;
        self.at += len;
        Ok(len as usize)
    }
}

impl Seek for InputReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::Current(by) => self.at.checked_add_signed(by),
            SeekFrom::End(by) => self.input.len.checked_add_signed(by),
        };
        self.at = at.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.at)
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
