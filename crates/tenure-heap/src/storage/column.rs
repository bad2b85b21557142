#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64};

use bytemuck::Zeroable;
use memmap2::{MmapMut, MmapRaw};

use super::evictor::Evictor;
use super::workspace::{Loan, Workspace};
use crate::{Error, Result};

/// A slice of plain values, zero at first, in memory or in a temporary file.
///
/// Pages that are never touched take no memory, so a column may be as long as an upper bound.
pub struct Column<T> {
    start: NonNull<T>,
    len: usize,
    _map: Arc<MmapRaw>,
    _loan: Option<Loan>,
    /// A column can outlive its workspace, and must still be paged out.
    _evictor: Option<Evictor>,
}

// SAFETY: a column owns its values as a `Box<[T]>` does.
unsafe impl<T: Send> Send for Column<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Column<T> {}

impl<T: Zeroable> Column<T> {
    /// A column of `len` zeros.
    pub fn new(workspace: &Workspace, len: usize) -> Result<Self> {
        let too_long = || Error::scratch(io::ErrorKind::OutOfMemory.into());
        let bytes = len.checked_mul(size_of::<T>()).ok_or_else(too_long)?.max(1);
        let in_memory = |loan| Some((Arc::new(anonymous(bytes).ok()?), Some(loan)));
        let (map, loan) = match workspace.borrow(bytes as u64).and_then(in_memory) {
            Some(memory) => memory,
            None => (in_file(workspace, bytes).map_err(Error::scratch)?, None),
        };
        let start = NonNull::new(map.as_mut_ptr().cast()).expect("a map is never at address zero");
        Ok(Self { start, len, _map: map, _loan: loan, _evictor: workspace.evictor.clone() })
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }
}

impl Column<u32> {
    /// For threads that write anywhere in it.
    pub fn shared(&mut self) -> &[AtomicU32] {
        // SAFETY: the types have one layout in a page-aligned map, and `&mut self` makes this the only borrow.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr().cast(), self.len) }
    }
}

impl Column<u64> {
    /// For threads that write anywhere in it.
    pub fn shared(&mut self) -> &[AtomicU64] {
        // SAFETY: as above.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr().cast(), self.len) }
    }
}

fn anonymous(bytes: usize) -> io::Result<MmapRaw> {
    let map = MmapMut::map_anon(bytes)?;
    // Graph walks jump about, and with small pages spend much of their time on TLB misses.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Ok(map.into())
}

fn in_file(workspace: &Workspace, bytes: usize) -> io::Result<Arc<MmapRaw>> {
    let file = tempfile::tempfile()?;
    reserve(&file, bytes)?;
    let map = Arc::new(MmapRaw::map_raw(&file)?);
    if let Some(evictor) = &workspace.evictor {
        evictor.watch(&map);
    }
    Ok(map)
}

/// Claims the disk space now: running out of it under a map would be a signal, not an error.
#[cfg(target_os = "linux")]
fn reserve(file: &File, bytes: usize) -> io::Result<()> {
    use std::os::fd::AsRawFd;
    let bytes = bytes.try_into().map_err(io::Error::other)?;
    // SAFETY: the descriptor is open, and the call touches none of our memory.
    match unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, bytes) } {
        0 => Ok(()),
        code => Err(io::Error::from_raw_os_error(code)),
    }
}

#[cfg(not(target_os = "linux"))]
fn reserve(file: &File, bytes: usize) -> io::Result<()> {
    file.set_len(bytes as u64)
}

impl<T> Deref for Column<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the map is page-aligned, holds `len` values and lives as long as `self`. It began
        // as zeros, which are valid for `T`, and its file has no name by which others could write.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T> DerefMut for Column<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `&mut self` makes this the only borrow.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

/// Cuts consecutive parts of the given lengths off `whole`, for threads to fill.
pub fn split<T>(mut whole: &mut [T], lengths: impl IntoIterator<Item = usize>) -> Vec<&mut [T]> {
    let part = |len| whole.split_off_mut(..len).expect("the parts fit in the whole");
    lengths.into_iter().map(part).collect()
}
