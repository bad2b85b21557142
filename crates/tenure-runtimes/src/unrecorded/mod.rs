//! The processes that ran a program, and could not be recorded.
//!
//! An agent says so if it cannot work. A scanner finds the processes that no agent can get into.
//! Each goes into a file beside the recordings at once, so that it outlasts Tenure.

mod command_line;
mod descendant;
mod scanner;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

pub use command_line::{CommandLine, file_name};
pub use descendant::{Descendant, NO_ENVIRONMENT};
pub use scanner::{OUR_COMMAND, Scanner};
use serde::Serialize;
use tenure_recording::files;
use tenure_system::Process;

/// A process's id and the time of its start, since ids are used again.
type Identity = (u32, Option<u64>);

/// A process, or one of its heaps.
#[derive(Clone, Debug)]
pub struct Unrecorded {
    /// Its script or main class. Arguments may be secret, and are never kept.
    pub name: String,
    pub process: Option<u32>,
    /// Why, and what would work.
    pub why: String,
}

#[derive(Serialize)]
struct Line<'a> {
    name: &'a str,
    process: Option<u32>,
    cause: String,
}

/// One folder's unrecorded processes, kept in step with their file.
pub struct UnrecordedList {
    path: PathBuf,
    /// With the identity of each that is only presumed to have no agent.
    entries: Vec<(Unrecorded, Option<Identity>)>,
    /// Recorded, or listed. A runtime may start itself again.
    known: HashSet<Identity>,
}

impl UnrecordedList {
    /// The file is made only when there is something to put in it.
    pub fn new(folder: &Path) -> Self {
        Self { path: folder.join(files::UNRECORDED), entries: Vec::new(), known: HashSet::new() }
    }

    /// For what is known to be lost, even if its process has other heaps that are recorded.
    pub fn add(&mut self, unrecorded: Unrecorded) -> io::Result<()> {
        self.push(unrecorded, None)
    }

    /// For a process that seems to have no agent. It is left out if one connects, sooner or later.
    pub fn presume(&mut self, unrecorded: Unrecorded) -> io::Result<()> {
        let identity = unrecorded.process.map(identity);
        match identity.is_some_and(|identity| !self.known.insert(identity)) {
            true => Ok(()),
            false => self.push(unrecorded, identity),
        }
    }

    pub(crate) fn connected(&mut self, process: u32) -> io::Result<()> {
        let (identity, before) = (identity(process), self.entries.len());
        self.known.insert(identity);
        self.entries.retain(|(_, presumed)| *presumed != Some(identity));
        if self.entries.len() == before {
            return Ok(());
        }
        if self.entries.is_empty() {
            return fs::remove_file(&self.path);
        }
        let mut file = tempfile::NamedTempFile::new_in(self.path.with_file_name(""))?;
        self.entries.iter().try_for_each(|(entry, _)| write_line(&mut file, entry))?;
        file.persist(&self.path).map(drop).map_err(io::Error::from)
    }

    pub(crate) fn last(&self) -> Option<&Unrecorded> {
        self.entries.last().map(|(entry, _)| entry)
    }

    /// Without a recording beside it, the file would only keep an unused folder from being removed.
    pub(crate) fn discard(&self) {
        if !self.entries.is_empty() {
            let _ = fs::remove_file(&self.path);
        }
    }

    fn push(&mut self, unrecorded: Unrecorded, presumed: Option<Identity>) -> io::Result<()> {
        let file = File::options().append(true).create(true).mode(0o600).open(&self.path);
        let written = file.and_then(|mut file| write_line(&mut file, &unrecorded));
        self.entries.push((unrecorded, presumed));
        written
    }
}

fn identity(process: u32) -> Identity {
    (process, Process::with_id(process).stat().map(|stat| stat.started))
}

fn write_line(out: &mut impl Write, entry: &Unrecorded) -> io::Result<()> {
    let cause = format!("not recorded: {}", entry.why);
    let line = serde_json::to_string(&Line { name: &entry.name, process: entry.process, cause })?;
    out.write_all(format!("{line}\n").as_bytes())
}
