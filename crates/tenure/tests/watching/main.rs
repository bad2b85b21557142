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
mod node;
#[allow(dead_code)]
#[path = "../dumps/support.rs"]
mod reports;
#[allow(dead_code)]
#[path = "../lua/sandbox.rs"]
mod sandbox;
mod support;
mod unmeasured;
