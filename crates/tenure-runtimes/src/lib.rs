//! Internal to Tenure, with no stable interface: recording heaps in other processes.
//!
//! A session starts a command, or attaches to a process. Each runtime gets its agent in, and
//! gives each heap a probe, which speaks to it. A watch decides when to collect, count and dump.
#![cfg(unix)]
#![allow(missing_docs)]

mod advice;
mod error;
mod fork;
mod host;
mod limits;
mod lock;
mod parts;
mod probe;
mod remote;
mod reservations;
mod runtime;
mod runtimes;
mod session;
mod settings;
mod startup;
mod unrecorded;
mod watch;
mod websocket;
mod wire;

#[doc(hidden)]
pub use limits::fit_into_limits;
pub use {
    advice::{command_help, option_help},
    error::Error,
    runtime::Feature,
    runtimes::{dart::guard_dart, node::guard_node},
    session::{Attachable, Outcome, Session, attachable, die_of},
    settings::{HeapStatus, Observer, Settings},
    unrecorded::{OUR_COMMAND, Scanner, Unrecorded, UnrecordedList},
};
