//! The commands on dumps, against real runtimes and their own tools.
#![cfg(unix)]

mod accept;
mod commands;
mod dart;
mod exports;
mod garbage;
mod jvm;
mod leaks;
mod ours;
mod outputs;
mod planted;
#[allow(dead_code)]
#[path = "../lua/sandbox.rs"]
mod sandbox;
mod secrets;
mod series;
mod shapes;
mod support;
mod v8;
