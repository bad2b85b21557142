//! Stops a small compressed file from filling the disk.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Anything may unpack to these sizes. Only a binary dump can hold large arrays of zeros.
const FREE_BINARY: u64 = 1_000_000_000;
const FREE_TEXT: u64 = 100_000_000;
/// Every binary format has a zero byte this early.
const HEAD: u64 = 64;
/// Real dumps pack to a tenth or so, and gzip cannot reach half of this ratio.
const RATIO: u64 = 2_000;
const MAX_BYTES: u64 = 1_000_000_000_000;

pub struct Guarded<R> {
    decoder: R,
    /// What the decoder has read.
    packed: Arc<AtomicU64>,
    unpacked: u64,
    /// What came out of the same archive before.
    earlier: u64,
    free: u64,
}

impl<R> Guarded<R> {
    pub fn new(decoder: R, packed: &Arc<AtomicU64>) -> Self {
        Self { decoder, packed: Arc::clone(packed), unpacked: 0, earlier: 0, free: FREE_TEXT }
    }

    pub fn after(self, earlier: u64) -> Self {
        Self { earlier, ..self }
    }
}

impl<R: Read> Read for Guarded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (packed, unpacked) = (self.packed.load(Relaxed), self.unpacked);
        let most = |free| packed.saturating_mul(RATIO).clamp(free, MAX_BYTES);
        if unpacked > most(self.free) || self.earlier + unpacked > most(FREE_BINARY) {
            let unpacked = self.earlier + unpacked;
            let problem = format!(
                "its first {packed} bytes unpack to {unpacked}, and the limit is 1 TB, or 2,000 times \
                 the packed size past 1 GB (100 MB of text). If that is right, unpack it first"
            );
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, problem));
        }
        let read = self.decoder.read(buffer)?;
        if buffer[..read.min(HEAD.saturating_sub(unpacked) as usize)].contains(&0) {
            self.free = FREE_BINARY;
        }
        self.unpacked += read as u64;
        Ok(read)
    }
}
