//! Picks the heap files among an archive's entries, and copies them out within the limits.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use tenure_heap::Workspace;
use tenure_recording::files;

use super::{Archive, Member, is_archive};
use crate::input::compression::Compression;
use crate::input::stream::HEAD;
use crate::input::unpack_limit::Guarded;
use crate::{Error, Input, Result, format};

const MAX_ENTRIES: u64 = 100_000;
const MAX_MEMBERS: u64 = 1000;
const MAX_NAME_BYTES: usize = 1024;

/// What an archive says of a file in it.
pub struct Entry {
    pub name: String,
    pub modified: Option<SystemTime>,
    pub bytes: u64,
}

pub struct Unpacker<'a> {
    workspace: &'a Workspace,
    /// How much of the archive's own file has been read, and how much of that has been reported.
    packed: Arc<AtomicU64>,
    reported: u64,
    file: Arc<File>,
    written: u64,
    entries: u64,
    members: BTreeMap<PathBuf, Member>,
    /// Why the first entry that may have been a heap file was passed over.
    passed_over: Option<String>,
    /// What is wrong with the archive as a whole, as a predicate.
    fault: Option<String>,
}

/// Whether it is the system's doing or a limit's, and so not one member's fault.
pub fn is_fatal(error: &io::Error) -> bool {
    error.raw_os_error().is_some() || error.kind() == ErrorKind::FileTooLarge
}

impl<'a> Unpacker<'a> {
    pub fn new(workspace: &'a Workspace, packed_len: u64, packed: Arc<AtomicU64>) -> Result<Self> {
        workspace.begin("Unpacking", packed_len);
        Ok(Self {
            workspace,
            reported: packed.load(Relaxed),
            packed,
            file: Arc::new(tempfile::tempfile().map_err(tenure_heap::Error::scratch)?),
            written: 0,
            entries: 0,
            members: BTreeMap::new(),
            passed_over: None,
            fault: None,
        })
    }

    /// `content` may instead say why there is none.
    pub fn add(
        &mut self,
        entry: Entry,
        content: std::result::Result<impl Read, String>,
    ) -> Result<()> {
        self.entries += 1;
        check_count("files or more", self.entries, MAX_ENTRIES)?;
        let path = label(&entry.name);
        let is_named = files::is_heap_file(&path) || path.ends_with(files::UNRECORDED);
        let start = self.written;
        let copied = content.map(|content| self.copy(Whole(content, entry.bytes), is_named));
        let content = match copied {
            Ok(Ok(Copied::Foreign)) => return Ok(()),
            Ok(Ok(Copied::Nested)) => {
                Err("it is an archive itself, so unpack the outer one first".into())
            }
            Ok(Ok(Copied::Whole)) => Ok(None),
            Ok(Err(Error::Io(error))) if !is_fatal(&error) => match error.kind() {
                ErrorKind::UnexpectedEof if self.written > start => Ok(Some(
                    format!("it is cut off in its archive, after {} bytes", self.written - start)
                        .into(),
                )),
                ErrorKind::UnexpectedEof => Err("it is cut off in its archive".into()),
                _ => Err(format!("its data is corrupt ({error})")),
            },
            Ok(Err(error)) => return Err(error),
            Err(why) => Err(why),
        };
        if let Err(why) = &content
            && !is_named
            && self.written == start
        {
            self.passed_over.get_or_insert_with(|| format!("{}: {why}", path.display()));
            return Ok(());
        }
        let (file, len) = (Arc::clone(&self.file), self.written - start);
        let content = content.map(|damage| Input { file, start, len, damage });
        // As when it is unpacked by hand, the last of a name counts.
        self.members.insert(path, Member { modified: entry.modified, content });
        check_count("heap files or more", self.members.len() as u64, MAX_MEMBERS)
    }

    pub fn stops_early(&mut self, fault: String) {
        self.fault.get_or_insert(fault);
    }

    pub fn finish(mut self) -> Result<Archive> {
        let fault = self.fault.map(|fault| format!("the archive {fault}"));
        if self.members.is_empty() {
            let none = "holds no heap dump, profile or recording";
            let what = fault.map_or(format!("the archive {none}"), |it| {
                format!("{it}, and what can be read {none}")
            });
            let why = self.passed_over.map(|why| format!(" that can be read ({why})"));
            return Err(Error::Archive(what + &why.unwrap_or_default()));
        }
        // Whichever of them a command takes, a later or larger one may be lost.
        if let Some(fault) = fault {
            let damage: Arc<str> = format!("{fault}; files may be missing from it").into();
            for input in self.members.values_mut().flat_map(|member| &mut member.content) {
                input.damage.get_or_insert_with(|| Arc::clone(&damage));
            }
        }
        Ok(Archive { members: self.members })
    }

    /// A compressed file is unpacked too, so that one limit covers both layers.
    fn copy(&mut self, content: impl Read, is_named: bool) -> Result<Copied> {
        let (head, content) = peek(content)?;
        let (head, content): (_, Box<dyn Read>) = match Compression::of(&head) {
            Some(compression) => {
                let (head, content) = peek(compression.decoder(content)?)?;
                (head, Box::new(content))
            }
            None => (head, Box::new(content)),
        };
        if is_archive(&head) {
            return Ok(Copied::Nested);
        } else if !is_named && !format::is_heap_file(&head) {
            return Ok(Copied::Foreign);
        }
        let mut content = Guarded::new(content, &self.packed).after(self.written);
        let mut block = Vec::new();
        loop {
            block.clear();
            let read = content.by_ref().take(1 << 20).read_to_end(&mut block);
            (&*self.file).write_all(&block).map_err(tenure_heap::Error::scratch)?;
            self.written += block.len() as u64;
            let packed = self.packed.load(Relaxed);
            self.workspace.advance(packed - std::mem::replace(&mut self.reported, packed));
            if read? == 0 {
                return Ok(Copied::Whole);
            }
        }
    }
}

enum Copied {
    Whole,
    Foreign,
    Nested,
}

/// An entry, and how many bytes it still owes. The crates take an early end for the end.
struct Whole<R>(R, u64);

impl<R: Read> Read for Whole<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer) {
            Ok(0) if self.1 > 0 && !buffer.is_empty() => Err(ErrorKind::UnexpectedEof.into()),
            read => read.inspect(|&read| self.1 = self.1.saturating_sub(read as u64)),
        }
    }
}

/// The first bytes, and all of them. An early end shows again when the rest is read.
fn peek(mut content: impl Read) -> io::Result<(Vec<u8>, impl Read)> {
    let mut head = Vec::new();
    match content.by_ref().take(HEAD).read_to_end(&mut head) {
        Err(error) if error.kind() != ErrorKind::UnexpectedEof => Err(error),
        _ => Ok((head.clone(), Cursor::new(head).chain(content))),
    }
}

/// A name's ordinary parts, so that it is under the archive's own path when joined to that.
fn label(name: &str) -> PathBuf {
    let start = (name.len().saturating_sub(MAX_NAME_BYTES)..).find(|&at| name.is_char_boundary(at));
    let name = name[start.unwrap_or(0)..].replace('\\', "/");
    let parts = Path::new(&name).components().filter(|part| matches!(part, Component::Normal(_)));
    Some(PathBuf::from_iter(parts))
        .filter(|path| path.file_name().is_some())
        .unwrap_or("unnamed".into())
}

fn check_count(what: &'static str, count: u64, limit: u64) -> Result<()> {
    if count > limit { Err(Error::TooLarge { what, count, limit }) } else { Ok(()) }
}
