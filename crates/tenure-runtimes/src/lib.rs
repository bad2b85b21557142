//! Internal to Tenure, with no stable interface: recording heaps in other processes.
//!
//! A session starts a command, or attaches to a process. Each heap that turns up has a probe, which
//! speaks its runtime's language, and a watch, which decides when to collect, count and dump.
#![cfg(unix)]

mod dart;
mod error;
mod host;
mod jvm;
mod node;
mod probe;
mod remote;
mod reservations;
mod session;
mod settings;
mod unrecorded;
mod watch;
mod websocket;
mod wire;

#[doc(hidden)]
pub use {
    dart::guard_dart,
    error::Error,
    session::{Outcome, Session, die_of},
    settings::{HeapStatus, Observer, Settings},
    unrecorded::{Scanner, Unrecorded, UnrecordedList},
};
