//! A heap over time, as a stream of events, and the `.tenure` file that holds one.
//!
//! The types shown here are the ones that a VM hands to `tenure-recorder`. The events, the reader
//! and the writer are internal to Tenure and may change in any release. Programs that read
//! recordings rely on the file format, which `docs/format.md` specifies.
#![allow(missing_docs)]

mod capabilities;
mod chunk;
mod codec;
mod dump_event;
mod error;
mod event;
#[doc(hidden)]
pub mod files;
mod id_map;
mod model;
mod reader;
mod trace;
mod watched;
mod work;
mod writer;

pub use dump_event::DumpEvent;
pub use model::{
    Class, ClassId, Collection, Frame, FrameId, IntervalUpdate, Origin, Space, StackId,
};

#[doc(hidden)]
pub use {
    capabilities::{Capabilities, FLIGHT_RECORDER},
    chunk::MAGIC,
    codec::Declared,
    codec::records::{decode_record, encode_record},
    error::{Damage, Fault, ReadError},
    event::{ClassTotal, Consumer, Coverage, Died, Event, Header, ObjectEvent, Timing},
    id_map::IdMap,
    reader::read,
    trace::TraceEvent,
    watched::{
        ClosingReference, Garbage, LAST_MEASUREMENT_FAILED, Memory, NO_LAST_MEASUREMENT,
        PROGRAM_GONE, Pause, Pool, Purpose, Watched,
    },
    work::WorkClock,
    writer::Writer,
};
