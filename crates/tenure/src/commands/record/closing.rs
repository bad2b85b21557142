//! What `record` says at the end. Whatever goes wrong here, the exit status stays the program's.

use std::path::PathBuf;

use tenure_report::Selection;

use super::folder::Folder;
use crate::cli::dump::Reading;
use crate::commands::recording::{OVERVIEW_ROWS, ranking};
use crate::commands::verdict::{Judge, Judged};
use crate::{output, source, text};

pub fn report(folder: &Folder, recordings: &[PathBuf]) {
    let unmeasured = source::unmeasured(&folder.absolute).unwrap_or_default();
    let selection = Selection { limit: Some(OVERVIEW_ROWS), filter: None };
    let reading = Reading::default();
    let judge = Judge::new(&reading, selection);
    let Judged { path, overview: mut report, .. } = match judge.each(recordings.to_vec()) {
        Ok(all) => judge.worst(all),
        Err(error) => return output::notice(&error.to_string()),
    };
    report.leaks.allow_for(&unmeasured);
    let on_dumps = if report.recording.dumps.is_empty() { "" } else { "|top|path" };
    output::aside(&format!(
        "\n{}{}{}\nMore: tenure leaks|histogram|allocs|timeline|lifetimes{on_dumps} {}\n",
        text::unmeasured(&unmeasured),
        text::recording::overview(&report),
        ranking(recordings.to_vec(), &path),
        text::shell_word(&folder.shown.to_string_lossy()),
    ));
}

/// All that `--quiet` leaves of the report.
pub fn warn_of_unrecorded(folder: &Folder) {
    let unrecorded = source::unrecorded(&folder.absolute).unwrap_or_default();
    unrecorded.iter().for_each(|process| output::notice(&process.to_string()));
}
