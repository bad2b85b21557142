//! The recorder in other people's VMs: the examples, programs in C, and MMTk.
#![cfg(target_os = "linux")]

mod architecture;
mod c_api;
mod dist;
mod examples;
mod guide;
mod mmtk;
mod records;
mod support;
mod valgrind;
