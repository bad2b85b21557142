//! Says that a report is about a part of the heap, or begins at a later row.

use tenure_engine::{Filters, Question, Request};

use super::printable;
use super::units::count;

pub fn scope(request: &Request) -> String {
    let Filters { born, old, offset, .. } = &request.filters;
    let old = old.as_ref().filter(|_| !matches!(request.question, Question::Diff { .. }));
    let lines = [
        born.as_ref()
            .map(|ms| format!("Only the objects born from {} to {} ms.", ms.start, ms.end)),
        old.map(|old| format!("Only the objects that are not in {}.", old.display())),
        (*offset > 0 && !matches!(request.question, Question::Query { .. })).then(|| {
            format!(
                "The first {} rows are skipped, and count among the rest.",
                count(*offset as u64)
            )
        }),
    ];
    lines.iter().flatten().map(|line| format!("{}\n", printable(line))).collect()
}
