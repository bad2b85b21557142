//! Chooses among the recordings of one folder.

use std::cmp::Reverse;
use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use tenure_report::recording::Replay;
use tenure_report::recording::memory::{HeapSummary, SummaryAnalysis};

/// By the largest live size, largest first. Whatever is wrong with one is said when it is opened.
pub fn ranked(recordings: Vec<PathBuf>) -> Vec<(PathBuf, HeapSummary)> {
    let summarise = |path: PathBuf| {
        let mut replay = Replay::new(SummaryAnalysis::default());
        let _ =
            File::open(&path).map(|file| tenure_recording::read(BufReader::new(file), &mut replay));
        (path, replay.finish(None))
    };
    let mut heaps: Vec<_> = recordings.into_iter().map(summarise).collect();
    heaps.sort_by_key(|(_, summary)| Reverse(summary.peak_bytes));
    heaps
}

/// The process's largest heap, or else the largest of all.
pub fn recording_of_process(recordings: Vec<PathBuf>, pid: u32) -> Option<PathBuf> {
    if recordings.len() == 1 {
        return recordings.into_iter().next();
    }
    let is_other = |summary: &HeapSummary| {
        summary.recording.watching.as_ref().is_none_or(|watching| watching.process != pid)
    };
    ranked(recordings)
        .into_iter()
        .min_by_key(|(_, summary)| is_other(summary))
        .map(|(path, _)| path)
}
