use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tenure_heap::Workspace;

use super::archive::is_tar;
use super::unpack_limit::Guarded;
use super::{Compression, Input};
use crate::{Error, Result};

/// Enough to tell any format.
pub const HEAD: u64 = 4096;
/// A spoilt block unpacks to nonsense, and only its end has the checksum that says so.
const BZIP2_BLOCK: u64 = 1 << 20;

/// A file or pipe, decompressed and as UTF-8 if it is text, of which only the start has been read.
pub struct Stream {
    head: Vec<u8>,
    rest: Box<dyn Read + Send>,
    /// The file itself, if it can be read in place.
    plain: Option<Input>,
    /// That of the archive that it is from.
    damage: Option<Arc<str>>,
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
        let metadata = file.metadata()?;
        let plain = metadata.is_file().then(|| file.try_clone()).transpose()?;
        let input =
            |file| Input { file: Arc::new(file), start: 0, len: metadata.len(), damage: None };
        Self::new(Box::new(file), plain.map(input))
    }

    pub(super) fn of_input(input: Input) -> Result<Self> {
        Self::new(Box::new(input.reader()), Some(input))
    }

    fn new(source: Box<dyn Read + Send>, plain: Option<Input>) -> Result<Self> {
        let consumed = Arc::new(AtomicU64::new(0));
        let packed_len = plain.as_ref().map_or(0, Input::len);
        let damage = plain.as_ref().and_then(|input| input.damage.clone());
        let rest = Box::new(Counted(source, Arc::clone(&consumed)));
        let mut stream = Self { head: Vec::new(), rest, plain, damage, packed_len, consumed };
        stream.read_head(HEAD)?;

        if let Some(compression) = Compression::of(&stream.head).filter(|_| !is_tar(&stream.head)) {
            stream.wrap(|packed| compression.decoder(packed))?;
            if matches!(compression, Compression::Bzip2) {
                stream.read_head(BZIP2_BLOCK)?;
            }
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
        self.read_head(HEAD)
    }

    fn read_head(&mut self, more: u64) -> Result<()> {
        match self.rest.by_ref().take(more).read_to_end(&mut self.head) {
            Err(error) if error.kind() != ErrorKind::UnexpectedEof => Err(self.blame(error)),
            // A spoilt block can hide its own end, so that the decoder runs out of input.
            Err(_) if self.head.is_empty() => Err(Error::at(
                self.consumed.load(Relaxed),
                "the compressed data is cut off or is corrupt, and none of it unpacks",
            )),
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

    /// The length before unpacking, and a count of how much of that has been read.
    pub(super) fn progress(&self) -> (u64, Arc<AtomicU64>) {
        (self.packed_len, Arc::clone(&self.consumed))
    }

    /// All the bytes, in order, for a format that needs no more.
    pub fn into_reader(self) -> impl Read {
        Cursor::new(self.head).chain(self.rest)
    }

    /// Makes every byte reachable, by way of a temporary file unless this is a plain file.
    pub(crate) fn settle(mut self, workspace: &Workspace) -> Result<Input> {
        if let Some(input) = self.plain {
            return Ok(input);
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
        let cut = cut.then(|| format!("the compressed data is cut off after {len} unpacked bytes"));
        Ok(Input {
            file: Arc::new(file),
            start: 0,
            len,
            damage: cut.map(Arc::from).or(self.damage),
        })
    }
}

struct Counted(Box<dyn Read + Send>, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&read| _ = self.1.fetch_add(read as u64, Relaxed))
    }
}
