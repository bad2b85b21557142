//! The commands on dumps, against real runtimes and their own tools.
#![cfg(unix)]

mod accept;
mod archives;
mod causes;
mod commands;
mod dart;
mod entries;
mod exports;
mod fields;
mod flight;
mod garbage;
mod jvm;
mod leaks;
mod mcp;
mod ours;
mod outputs;
mod planted;
mod query;
mod questions;
mod secrets;
mod series;
mod shapes;
mod threads;
mod tomcat;
mod v8;
mod witness;
