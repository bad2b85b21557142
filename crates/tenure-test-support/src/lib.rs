//! What the tests of the `tenure` command share. Every failure is a panic.
#![allow(missing_docs)]
#![cfg(unix)]

mod json;
mod paths;
mod process;
mod sandbox;
mod viewer;

pub use json::*;
pub use paths::*;
pub use process::*;
pub use sandbox::*;
pub use viewer::*;
