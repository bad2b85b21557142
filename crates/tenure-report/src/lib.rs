//! Tenure's reports, as plain values. Text and JSON are both rendered from them.
//!
//! This crate is internal to the `tenure` command, and may change in any release. The JSON that
//! its values serialise to is not internal: fields may be added, but never removed or renamed.
#![allow(missing_docs)]
#![doc(hidden)]

pub mod check;
pub mod class_names;
pub mod dump;
pub mod growth;
pub mod leaks;
pub mod overview;
mod page;
pub mod profile;
mod ranking;
pub mod recording;
mod selection;
mod unmeasured;
pub mod words;

pub use page::Page;
pub use ranking::{Column, Ranking};
pub use selection::Selection;
pub use unmeasured::{EndCheck, Unmeasured};
