//! What the tests of the `tenure` command share. Every failure is a panic.
#![allow(missing_docs)]
#![cfg(unix)]

mod compiled;
mod json;
mod paths;
mod process;
mod runtimes;
mod sandbox;
mod viewer;

pub use compiled::*;
pub use json::*;
pub use paths::*;
pub use process::*;
pub use runtimes::*;
pub use sandbox::*;
pub use viewer::*;
