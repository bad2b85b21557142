//! Tenure's agent in CPython 3.10 to 3.14.
//!
//! It finds the interpreter by its symbols, so one build serves every version. `hooks` write births
//! and deaths to a ring that Tenure reads. A thread forks when Tenure asks, and the child `walk`s the
//! heap. No Python code of ours runs, the program's collector is never started, and the program is
//! left no descriptor or module that it could trip over.
#![allow(unsafe_code)]
// A panic would end the program.
#![warn(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

mod agent;
mod cpython;
#[path = "../fork/mod.rs"]
mod fork;
mod hooks;
mod link;
mod service;
mod shared;
mod start;
mod walk;
