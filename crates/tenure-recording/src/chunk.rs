//! The container: a signature, then chunks that can each be checked and inflated alone.
//!
//! ```text
//! file  = magic[8] version:u32le chunk*
//! chunk = length:u32le crc32:u32le zstd-frame[length]
//! ```

use std::io::{self, Read, Write};

use crate::{Fault, ReadError};

/// The first bytes of every recording.
pub const MAGIC: &[u8; 8] = b"\x89TENURE\n";
const VERSION: u32 = 1;
/// For a chunk as stored and as inflated, so that a small file cannot ask for much memory.
pub const MAX_CHUNK: usize = 32 << 20;

pub struct ChunkWriter<W> {
    out: W,
    compressor: zstd::bulk::Compressor<'static>,
    stored: Vec<u8>,
}

impl<W: Write> ChunkWriter<W> {
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
        Ok(Self { out, compressor: zstd::bulk::Compressor::new(1)?, stored: Vec::new() })
    }

    pub fn write(&mut self, records: &[u8]) -> io::Result<()> {
        self.stored.clear();
        self.stored.reserve(zstd::zstd_safe::compress_bound(records.len()));
        let length = self.compressor.compress_to_buffer(records, &mut self.stored)? as u32;
        let head = [length.to_le_bytes(), crc32fast::hash(&self.stored).to_le_bytes()];
        self.out.write_all(head.as_flattened())?;
        self.out.write_all(&self.stored)?;
        self.out.flush()
    }
}

pub struct ChunkReader<R> {
    input: R,
    decompressor: zstd::bulk::Decompressor<'static>,
    stored: Vec<u8>,
    records: Vec<u8>,
    offset: u64,
}

impl<R: Read> ChunkReader<R> {
    pub fn new(mut input: R) -> Result<Self, ReadError> {
        let mut head = Vec::new();
        input.by_ref().take(12).read_to_end(&mut head)?;
        let version = head.strip_prefix(MAGIC).ok_or(ReadError::NotARecording)?;
        // A file cut inside its version has no chunks either, and is reported as cut off.
        match version.try_into().map(u32::from_le_bytes) {
            Ok(0) => return Err(ReadError::NotARecording),
            Ok(version) if version > VERSION => return Err(ReadError::NewerVersion(version)),
            _ => {}
        }
        Ok(Self {
            input,
            decompressor: zstd::bulk::Decompressor::new()?,
            stored: Vec::new(),
            records: Vec::new(),
            offset: head.len() as u64,
        })
    }

    /// Where the next chunk starts.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The next chunk's records, and their length as stored.
    pub fn next_chunk(&mut self) -> Result<(&[u8], u64), Fault> {
        self.fill(8)?;
        let (words, _) = self.stored.as_chunks();
        let [length, checksum] = [words[0], words[1]].map(u32::from_le_bytes);
        if length as usize > MAX_CHUNK {
            return Err(Fault::OversizedChunk(length));
        }
        self.fill(length)?;
        if crc32fast::hash(&self.stored) != checksum {
            return Err(Fault::Checksum);
        }
        let inflated = zstd::zstd_safe::get_frame_content_size(&self.stored).ok().flatten();
        let inflated = inflated.filter(|&n| n <= MAX_CHUNK as u64).ok_or(Fault::Compression)?;
        self.records.clear();
        self.records.reserve(inflated as usize);
        self.decompressor
            .decompress_to_buffer(&self.stored, &mut self.records)
            .map_err(|_| Fault::Compression)?;
        self.offset += 8 + u64::from(length);
        Ok((&self.records, length.into()))
    }

    fn fill(&mut self, length: u32) -> Result<(), Fault> {
        self.stored.clear();
        match self.input.by_ref().take(length.into()).read_to_end(&mut self.stored) {
            Ok(read) if read == length as usize => Ok(()),
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => {
                Err(Fault::Io(error.to_string()))
            }
            _ => Err(Fault::CutOff),
        }
    }
}
