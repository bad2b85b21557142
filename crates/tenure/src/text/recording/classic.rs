//! The layouts that the Dart VM and V8 printed, for scripts and eyes that know them.

use tenure_report::recording::allocs::FunctionNode;
use tenure_report::recording::histogram::Histogram;

use crate::text::printable;

pub fn classic_histogram(report: &Histogram) -> String {
    let mut text =
        "Printing Object Histogram\n____bytes___count_description____________\n".to_owned();
    for class in &report.classes {
        // The VM truncated too, but so far as to show a rare class with bytes and a count of 0.
        let (bytes, count) = (class.bytes as u64, (class.count as u64).max(1));
        let quote = if class.internal { "`" } else { "" };
        let library = class.library.as_ref().map(|library| format!(", library '{library}'"));
        let description = format!("{quote}{}{quote}{}", class.name, library.unwrap_or_default());
        text += &format!("{bytes:9} {count:7} {}\n", printable(&description));
    }
    text
}

/// As in V8, the column headed "Total size" is each node's own size.
pub fn classic_allocs(nodes: &[FunctionNode]) -> String {
    let mut text =
        "[AllocationTraceTree:]\nTotal size | Allocation count | Function id | id\n".to_owned();
    for FunctionNode { id, depth, function, own } in nodes {
        // Bounded, or the output could grow with the square of the depth.
        let indent = " ".repeat((2 * depth).clamp(1, 512));
        let name = printable(function.as_deref().unwrap_or("<unknown function>"));
        text += &format!("{:10} {:10} {indent}{name} #{id}\n", own.bytes, own.count);
    }
    text
}
