//! What `record` says at the end. Whatever goes wrong here, the exit status stays the program's.

use std::path::PathBuf;

use tenure_report::Selection;
use tenure_report::recording::overview::OverviewAnalysis;

use super::folder::Folder;
use crate::commands::recording::{OVERVIEW_ROWS, ranking};
use crate::{output, source, text};

pub fn report(folder: &Folder, recordings: &[PathBuf]) {
    let heaps = if recordings.len() > 1 { source::ranked(recordings.to_vec()) } else { Vec::new() };
    let largest = heaps.first().map_or(&recordings[0], |(path, _)| path);
    let selection = Selection { limit: Some(OVERVIEW_ROWS), filter: None };
    let report = match source::analyse(largest, OverviewAnalysis::new(selection)) {
        Ok(analysed) => analysed.report,
        Err(error) => return output::notice(&error.to_string()),
    };
    let on_dumps = if report.recording.dumps.is_empty() { "" } else { "|top|path" };
    output::aside(&format!(
        "\n{}{}\nMore: tenure histogram|allocs|timeline|lifetimes{on_dumps} {}\n",
        text::recording::overview(&report),
        ranking(&heaps),
        text::shell_word(&folder.shown.to_string_lossy()),
    ));
}
