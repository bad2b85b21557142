//! Which file a folder stands for, and which dump a recording does.

use std::cmp::Reverse;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tenure_formats::Dump;
use tenure_recording::files;
use tenure_report::recording::Replay;
use tenure_report::recording::memory::{HeapSummary, SummaryAnalysis};

use super::{Reader, places};
use crate::{Error, Result};

pub const NO_DUMP: &str = "this command needs a heap dump, and the recording has none";

/// What a command takes from a recording's folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// The recording, or if there is none a dump.
    Either,
    /// The same, but Flight Recorder's file before a dump, which has no past.
    Past,
    Dump,
}

impl Reader {
    /// The source itself, or the largest that is wanted in it if it is a folder.
    pub fn file_in(&self, source: &Path, wanted: Wanted) -> Result<PathBuf> {
        if !places::is_folder(source) {
            return Ok(source.into());
        }
        let mut recordings = recordings_in(source);
        if wanted == Wanted::Dump || recordings.is_empty() {
            let files = places::files_in(source).map_err(Error::on("read", source))?;
            let place = if source.is_dir() { "folder" } else { "archive" };
            let why = match wanted {
                Wanted::Dump => {
                    format!("this command needs a heap dump, and the {place} holds none")
                }
                _ => format!("the {place} holds no .tenure recording, and no dump"),
            };
            // An archive lists only what can be read.
            let is_other = |path: &PathBuf| !source.is_dir() || files::is_flight_recording(path);
            let others = files.iter().filter(|path| wanted != Wanted::Dump && is_other(path));
            let others = Vec::from_iter(others.map(|path| (places::length(path), path.clone())));
            let flights = others.iter().filter(|it| files::is_flight_recording(&it.1)).cloned();
            let flight =
                self.largest(flights.filter(|_| wanted == Wanted::Past).collect(), "files");
            let largest = flight
                .or_else(|| self.largest_dump(files))
                .or_else(|| self.largest(others, "files"));
            return largest.ok_or_else(|| Error::on("read", source)(why));
        }
        if recordings.len() > 1 {
            recordings = ranked(recordings).into_iter().map(|(path, _)| path).collect();
            let (count, path) = (recordings.len(), recordings[0].display());
            self.notices.give(format!("using {path}, the largest of {count} recordings"));
        }
        Ok(recordings.swap_remove(0))
    }

    /// The largest dump that was written with a recording.
    pub fn dump_beside(&self, recording: &Path) -> Result<PathBuf> {
        let largest = self.largest_dump(places::dumps_beside(recording));
        largest.ok_or_else(|| Error::on("read", recording)(NO_DUMP))
    }

    fn largest_dump(&self, paths: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
        let dumps = paths.into_iter().map(|path| (rough_size(&path), path));
        self.largest(dumps.collect(), "dumps")
    }

    /// Of those that have a size.
    fn largest(&self, mut sized: Vec<(Option<u64>, PathBuf)>, noun: &str) -> Option<PathBuf> {
        sized.retain(|one| one.0.is_some());
        let among = match sized.len() {
            1 => String::new(),
            count => format!(", the largest of {count} {noun}"),
        };
        let (_, largest) = sized.into_iter().max()?;
        self.notices.give(format!("using {}{among}", largest.display()));
        Some(largest)
    }
}

/// None, unless it is a folder that can be read.
pub fn recordings_in(source: &Path) -> Vec<PathBuf> {
    places::recordings(source).unwrap_or_default()
}

/// Whether it is a file with a heap's objects in it, or is named as one. A dump that was left empty
/// or spoilt must not drop out of a series unnoticed.
pub fn is_snapshot(path: &Path) -> bool {
    let is_recognised =
        || places::open(path).is_ok_and(|stream| Dump::recognises_snapshot(&stream));
    places::is_file(path)
        && (files::has_dump_extension(path) || files::is_archived_dump(path) || is_recognised())
}

/// For ranking dumps without reading them. `None` for a file that is no dump.
pub fn rough_size(path: &Path) -> Option<u64> {
    let length = places::length(path)?;
    let stream = places::open(path).ok().filter(Dump::recognises)?;
    Some(stated_heap_bytes(stream.head()).unwrap_or(length))
}

/// A snapshot's length says little about its heap, since strings are cut. Ours state the size.
fn stated_heap_bytes(head: &[u8]) -> Option<u64> {
    let head = String::from_utf8_lossy(head);
    head.strip_prefix(r#"{"snapshot":{"heap_bytes":"#)?.split(',').next()?.parse().ok()
}

/// By the largest live size, largest first. Whatever is wrong with one is said when it is opened.
pub fn ranked(recordings: Vec<PathBuf>) -> Vec<(PathBuf, HeapSummary)> {
    let summarise = |path: PathBuf| {
        let mut replay = Replay::new(SummaryAnalysis::default());
        let file = places::open(&path).map(|stream| BufReader::new(stream.into_reader()));
        let _ = file.map(|file| tenure_recording::read(file, &mut replay));
        (path, replay.finish(None))
    };
    recordings.into_iter().map(summarise).sorted_by_key(|heap| Reverse(heap.1.peak_bytes)).collect()
}

/// The process's largest heap, or else the largest of all.
pub fn recording_of_process(recordings: Vec<PathBuf>, pid: u32) -> Option<PathBuf> {
    if recordings.len() == 1 {
        return recordings.into_iter().next();
    }
    let is_other = |summary: &HeapSummary| {
        summary.recording.watching.as_ref().is_none_or(|watching| watching.process != pid)
    };
    Some(ranked(recordings).into_iter().min_by_key(|(_, summary)| is_other(summary))?.0)
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
