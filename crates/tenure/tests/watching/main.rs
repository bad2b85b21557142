//! `record` and `attach` on real Node, JVM, Dart and Python programs.
#![cfg(unix)]

mod agents;
mod commands;
#[cfg(target_os = "linux")]
mod containers;
mod dart;
mod guides;
mod jvm;
mod kills;
mod known;
mod leaks;
mod long_runs;
mod manual;
mod node;
#[cfg(target_os = "linux")]
mod python;
mod unmeasured;
