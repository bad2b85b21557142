//! Internal to Tenure, with no stable interface: a request in, a report out.
//!
//! An [`Engine`] finds what a source stands for, picks heaps and dumps, keeps what it has loaded,
//! and makes every decision that bears on an answer. A front end only translates: it builds a
//! [`Request`] and shows the [`Answer`]. Nothing here prints, or knows a terminal or HTTP.
#![allow(missing_docs)]

mod answer;
mod catalog;
mod engine;
mod error;
mod memo;
mod observer;
mod request;
mod source;
pub mod sql;

pub use answer::{Answer, Checks, Question, Report, SCHEMA};
pub use catalog::{Catalog, Entry, NoSuchEntry};
pub use engine::Engine;
pub use error::{Error, ErrorKind, Result};
pub use observer::Observer;
pub use request::{Filters, Request, Sort, parse_born, parse_nonzero_size, parse_size};
pub use source::places::file_on_disk;
pub use source::{
    Kind, LoadedDump, Reading, Scope, Sharing, Source, Wanted, is_snapshot, recording_of_process,
    unrecorded,
};
