//! Lua 5.4 with Tenure's recorder inside.
//!
//! This crate is internal to the `tenure` command, and may change in any release.
//!
//! The build script inserts hooks into Lua's sources (`build/`). The hooks and the `lua` command
//! are C (`c/`), because they read Lua's private structures and Lua raises errors with `longjmp`.
//! The Rust side parses the command line, names things, and owns the recorder.
#![allow(missing_docs)]
#![doc(hidden)]

#[allow(unsafe_code)]
mod callbacks;
mod command;
#[allow(unsafe_code)]
mod host;
mod names;
mod tracker;
mod verify;

pub use command::{Command, UsageError};
pub use host::{Outcome, RUNTIME, Settings, die_if_terminated, run};
pub use verify::{Mismatch, Verification};
