//! `record` and `attach` on real Node, JVM, Dart and Python programs.
#![cfg(unix)]

mod agents;
mod commands;
mod dart;
mod jvm;
mod kills;
mod known;
mod leaks;
mod manual;
mod namespaces;
mod node;
#[cfg(target_os = "linux")]
mod python;
mod unmeasured;
