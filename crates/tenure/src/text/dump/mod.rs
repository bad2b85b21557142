//! The reports on a dump.

mod diff;
mod histogram;
mod inspect;
mod overview;
mod path;
mod runtime;
mod strings;
mod threads;
mod top;

pub use diff::diff;
pub use histogram::histogram;
pub use inspect::inspection;
pub use overview::overview;
pub use path::paths;
pub(super) use path::steps;
pub use runtime::runtime;
pub use strings::strings;
use tenure_report::dump::histogram::ClassRow;
use tenure_report::dump::{About, Object};
use tenure_report::words::ReferenceKind;
pub use threads::threads;
pub use top::{objects, top};

use super::printable;
use super::table::shorten;
use super::units::{bytes, count};

const BAR: usize = 10;
const MAX_NAME_WIDTH: usize = 70;

/// The format, and then `facts`.
fn heading(about: &About, facts: &[String]) -> String {
    let mut parts = [&[about.format.to_owned()], facts].concat();
    parts.extend(about.damage.as_ref().map(|_| "partial".into()));
    parts.join(" · ")
}

/// What the reader chose, as the last lines of a report.
fn notes(about: &About) -> String {
    about.notes.iter().map(|note| format!("{}\n", printable(note))).collect()
}

/// Safe and short enough for a sentence.
pub(super) fn name(text: &str) -> String {
    shorten(&printable(text), MAX_NAME_WIDTH)
}

/// An object's class, and what tells it from others.
fn object(object: &Object) -> String {
    match &object.value {
        Some(value) if object.grouping => name(value),
        Some(value) => format!("{} {}", name(&object.class), name(value)),
        None => name(&object.class),
    }
}

/// What an object retains, as indented lines.
pub(super) fn contents(classes: &[ClassRow]) -> String {
    let line = |class: &ClassRow| {
        format!("  {:>7}  {} × {}\n", bytes(class.bytes), count(class.count), name(&class.name))
    };
    classes.iter().map(line).collect()
}

/// A reference as the program would write it, and in words if it is not an ordinary one.
fn edge(label: &str, kind: ReferenceKind, is_weak: bool) -> String {
    let text = match kind {
        _ if label.starts_with('[') => label.to_owned(),
        ReferenceKind::Field if label.is_empty() => "[\"\"]".into(),
        ReferenceKind::Field => format!(".{label}"),
        ReferenceKind::Variable => format!("variable {label}"),
        ReferenceKind::Internal if !label.starts_with(['<', '(']) => format!("<{label}>"),
        _ => label.to_owned(),
    };
    marked(&text, is_weak)
}

/// A reference from the root. Some formats only number those.
fn root_edge(label: &str, is_weak: bool) -> String {
    marked(if label.is_empty() || label.starts_with('[') { "root" } else { label }, is_weak)
}

fn marked(reference: &str, is_weak: bool) -> String {
    format!("{reference}{}", if is_weak { " (weak)" } else { "" })
}
