//! Internal to Tenure, with no stable interface: other tools' heap files, a folder per format.
//!
//! A file that was cut off gives what can be had, and says what is missing. Anything else that is
//! wrong is an error with a byte offset. Memory is sized by what a file holds, never by its claims.
#![allow(missing_docs)]

#[macro_use]
mod error;

mod collections;
mod dart;
mod dump;
#[doc(hidden)]
pub mod export;
mod format;
mod hprof;
#[doc(hidden)]
pub mod htrace;
mod input;
mod jfr;
mod redaction;
#[doc(hidden)]
pub mod rules;
mod run;
mod text;
mod v8;

#[doc(hidden)]
pub use {
    dump::{Dump, History, Options},
    error::{Error, Result},
    hprof::{Layout, java_source_name},
    input::{Archive, Input, Member, Stream},
    jfr::{FlightRecording, LiveSizes, OldSample, OldSamples},
    redaction::{NoEvidence, RecordedClasses, Redacted, Shareable, Unproven},
    v8::NODE_AGENT_WRAPPERS,
};
