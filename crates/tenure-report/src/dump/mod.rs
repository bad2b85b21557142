//! Reports on a heap at one moment.

pub mod collections;
pub mod data;
pub mod diff;
pub mod entries;
pub mod explore;
pub mod histogram;
pub mod inspect;
mod object;
pub mod overview;
pub mod path;
mod references;
pub mod runtime;
pub(crate) mod steps;
pub mod strings;
pub mod threads;
pub mod top;
mod withheld;

pub use object::{Held, Id, Object};
use serde::Serialize;
use tenure_heap::{Class, Graph};
pub use withheld::WITHHELD;

use crate::Selection;

/// What every report says about its dump.
#[derive(Clone, Debug, Serialize, ts_rs::TS)]
#[ts(rename = "DumpAbout")]
pub struct About {
    pub format: &'static str,
    /// Choices that bear on the figures.
    pub notes: Vec<String>,
    /// What is missing, if the file was cut off.
    pub damage: Option<String>,
}

impl From<&tenure_heap::About> for About {
    fn from(about: &tenure_heap::About) -> Self {
        Self { format: about.format, notes: about.notes.clone(), damage: about.damage.clone() }
    }
}

/// Whether `wanted` is `NAME (LIBRARY)`, which tells a class from its namesakes. One with no library
/// is `NAME ()`.
pub fn is_qualified_name(wanted: &str, class: &Class) -> bool {
    let library = wanted.strip_prefix(&class.name).and_then(|rest| rest.strip_prefix(" ("));
    library.and_then(|rest| rest.strip_suffix(')')) == Some(class.origin.as_deref().unwrap_or(""))
}

/// For each of the graph's classes, whether reports call it `name`.
fn named(name: &str, graph: &Graph) -> Vec<bool> {
    let shown = graph.classes.iter().map(|class| graph.shown_class(class));
    shown.map(|class| class.name == name || is_qualified_name(name, &class)).collect()
}

/// For each of the graph's classes, whether it passes the filter.
fn admitted(selection: &Selection, graph: &Graph) -> Vec<bool> {
    let admits = |class: &Class| {
        let class = graph.shown_class(class);
        selection.admits_named(&class.name, class.origin.as_deref())
    };
    graph.classes.iter().map(admits).collect()
}
