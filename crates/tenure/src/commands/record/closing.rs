//! What `record` says at the end. Whatever goes wrong here, the exit status stays the program's.

use tenure_engine::{Engine, Filters, Question, Reading, Report, Request};

use super::folder::Folder;
use crate::progress::Terminal;
use crate::{output, text};

/// With this many rows in each table, the overview fits one screen.
const ROWS: usize = 3;

pub fn report(folder: &Folder) {
    let filters = Filters { limit: Some(ROWS), ..Filters::default() };
    let request = &Request::new(Question::Report {}, folder.absolute.clone(), filters);
    let engine = Engine::new(&request.sources(), Reading::default(), &Terminal);
    let answer = match engine.and_then(|engine| engine.answer(request)) {
        Ok(answer) => answer,
        Err(error) => return output::notice(&error.to_string()),
    };
    let on_dumps = match &answer.report {
        Report::Overview { overview, .. } if overview.recording.dumps.is_empty() => "",
        _ => "|top|path",
    };
    let on_cycles = match &answer.report {
        Report::Overview { overview, .. } => {
            overview.recording.capabilities.runtime.counts_references
        }
        _ => false,
    };
    let on_cycles = if on_cycles { "|cycles" } else { "" };
    output::aside(&format!(
        "\n{}{}\nMore: tenure leaks|histogram|allocs|timeline|lifetimes{on_cycles}{on_dumps} {}\n",
        text::unmeasured(&answer.unmeasured),
        text::report(&answer.report, None),
        text::shell_word(&folder.shown.to_string_lossy()),
    ));
}

/// All that `--quiet` leaves of the report.
pub fn warn_of_unrecorded(folder: &Folder) {
    let unrecorded = tenure_engine::unrecorded(&folder.absolute).unwrap_or_default();
    unrecorded.iter().for_each(|process| output::notice(&process.to_string()));
}
