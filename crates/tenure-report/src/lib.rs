//! Tenure's reports, as plain values. Text and JSON are both rendered from them.
//!
//! This crate is internal to the `tenure` command, and may change in any release. The JSON that
//! its values serialise to is not internal: fields may be added, but never removed or renamed.
#![allow(missing_docs)]

#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod class_names;
#[doc(hidden)]
pub mod dump;
#[doc(hidden)]
pub mod growth;
#[doc(hidden)]
pub mod leaks;
mod page;
#[doc(hidden)]
pub mod profile;
#[doc(hidden)]
pub mod recording;
mod selection;
mod unmeasured;

#[doc(hidden)]
pub use {
    page::Page,
    selection::Selection,
    unmeasured::{EndCheck, Unmeasured},
};
