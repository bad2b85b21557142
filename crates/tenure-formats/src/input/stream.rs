use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tenure_heap::Workspace;

use super::Input;
use super::unpack_limit::Guarded;
use crate::{Error, Result};

/// Enough to tell any format.
const HEAD: u64 = 4096;

/// A file or pipe, decompressed and as UTF-8 if it is text, of which only the start has been read.
pub struct Stream {
    head: Vec<u8>,
    rest: Box<dyn Read + Send>,
    /// The file itself, if it can be read in place.
    plain: Option<File>,
    /// The length before unpacking, or zero for a pipe, and how much of that has been read.
    packed_len: u64,
    consumed: Arc<AtomicU64>,
}

impl Stream {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Self::new(Box::new(io::stdin()), None);
        }
        let file = File::open(path)?;
        let plain = file.metadata()?.is_file().then(|| file.try_clone()).transpose()?;
        Self::new(Box::new(file), plain)
    }

    fn new(source: Box<dyn Read + Send>, plain: Option<File>) -> Result<Self> {
        let consumed = Arc::new(AtomicU64::new(0));
        let packed_len = plain.as_ref().map_or(Ok(0), |file| file.metadata().map(|m| m.len()))?;
        let rest = Box::new(Counted(source, Arc::clone(&consumed)));
        let mut stream = Self { head: Vec::new(), rest, plain, packed_len, consumed };
        stream.read_head()?;

        match stream.head[..] {
            [0x1f, 0x8b, ..] => {
                stream.wrap(|packed| Ok(flate2::read::MultiGzDecoder::new(packed)))?
            }
            // The second is a skippable frame, with which parallel compressors begin.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                stream.wrap(|packed| {
                    let mut decoder = zstd::Decoder::new(packed)?;
                    decoder.window_log_max(if usize::BITS < 64 { 30 } else { 31 })?;
                    Ok(decoder)
                })?
            }
            _ => {}
        }
        if encoding_rs::Encoding::for_bom(&stream.head).is_some() {
            stream.wrap(|text| Ok(encoding_rs_io::DecodeReaderBytes::new(text)))?;
        }
        Ok(stream)
    }

    fn wrap<R: Read + Send + 'static>(
        &mut self,
        decoder: impl FnOnce(Box<dyn Read + Send>) -> io::Result<R>,
    ) -> Result<()> {
        let rest = std::mem::replace(&mut self.rest, Box::new(io::empty()));
        let whole = Box::new(Cursor::new(std::mem::take(&mut self.head)).chain(rest));
        self.rest = Box::new(Guarded::new(decoder(whole)?, &self.consumed));
        self.plain = None;
        self.read_head()
    }

    fn read_head(&mut self) -> Result<()> {
        match self.rest.by_ref().take(HEAD).read_to_end(&mut self.head) {
            Err(error) if error.kind() != ErrorKind::UnexpectedEof => Err(self.blame(error)),
            Err(_) if self.head.is_empty() => {
                Err(Error::CutOff { offset: self.consumed.load(Relaxed) })
            }
            _ => Ok(()),
        }
    }

    fn blame(&self, error: io::Error) -> Error {
        if error.raw_os_error().is_some() || error.kind() == ErrorKind::FileTooLarge {
            return error.into();
        }
        let problem = format!("the compressed data is corrupt here or a little before ({error})");
        Error::at(self.consumed.load(Relaxed), problem)
    }

    /// The first few thousand bytes.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// All the bytes, in order, for a format that needs no more.
    pub fn into_reader(self) -> impl Read {
        Cursor::new(self.head).chain(self.rest)
    }

    /// Makes every byte reachable, by way of a temporary file unless this is a plain file.
    pub(crate) fn settle(mut self, workspace: &Workspace) -> Result<Input> {
        if let Some(file) = self.plain {
            return Ok(Input { file, len: self.packed_len, cut: false });
        }
        workspace.begin("Unpacking", self.packed_len);
        let mut file = tempfile::tempfile().map_err(tenure_heap::Error::scratch)?;
        let mut block = std::mem::take(&mut self.head);
        let (mut len, mut reported, mut cut) = (0, 0, false);
        while !block.is_empty() {
            file.write_all(&block).map_err(tenure_heap::Error::scratch)?;
            len += block.len() as u64;
            block.clear();
            match self.rest.by_ref().take(1 << 20).read_to_end(&mut block) {
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => cut = true,
                Err(error) => return Err(self.blame(error)),
                Ok(_) => {}
            }
            let consumed = self.consumed.load(Relaxed);
            workspace.advance(consumed - std::mem::replace(&mut reported, consumed));
        }
        Ok(Input { file, len, cut })
    }
}

struct Counted(Box<dyn Read + Send>, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&read| _ = self.1.fetch_add(read as u64, Relaxed))
    }
}
