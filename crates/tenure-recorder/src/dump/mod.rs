//! Dumps on events: when to write one, what to call it, and how much room it may take.

mod events;
mod heapsnapshot;
mod hprof;
mod ledger;
mod triggers;
mod walk;

use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, Write};

pub use events::{DumpOn, DumpOnError};
use ledger::Ledger;
use tenure_recording::{DumpEvent, files};
use triggers::Triggers;
use walk::Walker;
pub use walk::{EdgeName, HeapWalk};

use crate::histogram::Histogram;
use crate::objects::Objects;
use crate::stacks::Stacks;
use crate::{Options, Sink, SinkFile};

/// The kind of file that a dump is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DumpFormat {
    /// V8's, for Chrome DevTools. It has exact sizes, allocation stacks and intervals.
    #[default]
    HeapSnapshot,
    /// The JVM's, for VisualVM and Eclipse MAT.
    Hprof,
}

impl DumpFormat {
    /// The recording's id for the object that such a dump calls `id`, unless the dump made it up.
    #[doc(hidden)]
    pub fn recorded_id(self, id: u64) -> Option<u64> {
        match self {
            Self::HeapSnapshot => heapsnapshot::recorded_id(id),
            Self::Hprof => hprof::recorded_id(id),
        }
    }
}

/// Why a dump was not written. Nothing is left of it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DumpError {
    /// The sink failed, or the dumps would have passed their limit.
    #[error(transparent)]
    Write(#[from] io::Error),
    /// The VM did not report the same heap each time it was asked.
    #[error("the heap differed from one walk to the next")]
    UnstableWalk,
}

/// What the recorder can add to a walk.
pub(crate) struct Known<'a> {
    pub objects: &'a Objects,
    pub histogram: &'a Histogram,
    pub stacks: &'a Stacks,
    pub code_names: Vec<&'a str>,
    /// The time and the last id of each interval.
    pub intervals: Vec<(u64, u64)>,
}

/// What places a dump among others, so that those of two runs are never compared.
#[derive(Clone, Copy, Default)]
struct Stamp {
    /// Random, and small enough for any reader of JSON.
    run: u64,
    number: u64,
}

type Out<'a> = BufWriter<&'a mut Limited>;

#[derive(Default)]
pub(crate) struct Dumper {
    pub triggers: Triggers,
    pub ledger: Ledger,
    sink: Option<Box<dyn Sink>>,
    format: DumpFormat,
    stamp: Stamp,
}

impl Dumper {
    pub fn new(options: &Options, name: &str, sink: Box<dyn Sink>) -> Self {
        let limit = sink.room().map_or(u64::MAX, |room| room / 2).min(options.dump_limit);
        Self {
            triggers: Triggers::new(options.dump_on.clone()),
            ledger: Ledger::new(name, limit),
            sink: Some(sink),
            format: options.dump_format,
            stamp: Stamp { run: RandomState::new().hash_one(std::process::id()) >> 11, number: 0 },
        }
    }

    pub fn write(
        &mut self,
        event: DumpEvent,
        known: &Known,
        walk: &mut dyn FnMut(&mut HeapWalk),
    ) -> Result<String, DumpError> {
        let extension = match self.format {
            DumpFormat::HeapSnapshot => files::HEAP_SNAPSHOT,
            DumpFormat::Hprof => files::HPROF,
        };
        let (name, room) = (self.ledger.next_name(event, extension), self.ledger.room(event));
        let sink = self.sink.as_mut().ok_or(io::Error::from(io::ErrorKind::Unsupported))?;
        let mut file = Limited { file: sink.open(&name)?, room, written: 0 };

        let mut out = BufWriter::with_capacity(1 << 16, &mut file);
        let walker = Walker { known, walk, first_digests: None };
        self.stamp.number += 1;
        let result = match self.format {
            DumpFormat::HeapSnapshot => heapsnapshot::write(walker, self.stamp, &mut out),
            DumpFormat::Hprof => hprof::write(walker, self.stamp, &mut out),
        };
        let result = result.and_then(|()| Ok(out.flush()?));
        drop(out.into_parts());
        let closed = file.file.close(result.is_ok());
        result?;
        closed?;

        self.enter(event, &name, file.written);
        Ok(name)
    }

    pub fn enter(&mut self, event: DumpEvent, name: &str, bytes: u64) {
        if let Some(sink) = &mut self.sink {
            self.ledger.enter(event, name, bytes, &mut **sink);
        }
    }
}

struct Limited {
    file: Box<dyn SinkFile>,
    room: u64,
    written: u64,
}

impl Write for Limited {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.written + bytes.len() as u64 > self.room {
            let message =
                format!("it needs more than the {} bytes that are left for dumps", self.room);
            return Err(io::Error::new(io::ErrorKind::QuotaExceeded, message));
        }
        self.file.write(bytes).inspect(|&written| self.written += written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
