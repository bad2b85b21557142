//! `record` and `attach` on real Node, JVM and Dart programs.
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
mod unmeasured;
