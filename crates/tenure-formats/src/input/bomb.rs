//! Stops a small compressed file from filling the disk.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Anything may unpack to this size.
const FREE: u64 = 1_000_000_000;
/// Real dumps pack to a tenth or so, and gzip cannot reach half of this ratio.
const RATIO: u64 = 2_000;
const LARGEST: u64 = 1_000_000_000_000;

#[derive(Debug, thiserror::Error)]
#[error(
    "its first {packed} bytes unpack to {unpacked}, and the limit is 1 TB, or past 1 GB 2,000 times \
     the packed size. If that is right, unpack it first"
)]
pub struct TooPacked {
    packed: u64,
    unpacked: u64,
}

pub struct Guarded<R> {
    decoder: R,
    /// What the decoder has read.
    packed: Arc<AtomicU64>,
    unpacked: u64,
}

impl<R> Guarded<R> {
    pub fn new(decoder: R, packed: &Arc<AtomicU64>) -> Self {
        Self { decoder, packed: Arc::clone(packed), unpacked: 0 }
    }
}

impl<R: Read> Read for Guarded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (packed, unpacked) = (self.packed.load(Relaxed), self.unpacked);
        if unpacked > packed.saturating_mul(RATIO).clamp(FREE, LARGEST) {
            return Err(io::Error::new(
                io::ErrorKind::FileTooLarge,
                TooPacked { packed, unpacked },
            ));
        }
        self.decoder.read(buffer).inspect(|&read| self.unpacked += read as u64)
    }
}
