//! `record` and `attach` on real Node, JVM and Dart programs.
#![cfg(unix)]

mod agents;
mod commands;
#[cfg(target_os = "linux")]
mod containers;
mod dart;
mod jvm;
mod kills;
mod known;
mod leaks;
mod long_runs;
mod manual;
mod node;
mod unmeasured;
