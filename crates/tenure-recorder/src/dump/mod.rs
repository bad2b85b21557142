//! Dumps on events: when to write one, what to call it, and how much room it may take.

mod events;
mod heapsnapshot;
mod hprof;
mod store;
mod triggers;
mod walk;

use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, Write};

pub use events::{DumpOn, DumpOnError};
use store::Store;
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
pub(crate) struct DumpContext<'a> {
    pub objects: &'a Objects,
    pub histogram: &'a Histogram,
    pub stacks: &'a Stacks,
    pub code_names: Vec<&'a str>,
    /// The time and the last id of each interval.
    pub intervals: Vec<(u64, u64)>,
    pub is_late: &'a dyn Fn() -> bool,
}

impl DumpContext<'_> {
    fn check_time(&self) -> io::Result<()> {
        if (self.is_late)() { Err(io::ErrorKind::TimedOut.into()) } else { Ok(()) }
    }
}

/// What places a dump among others, so that those of two runs are never compared.
#[derive(Clone, Copy, Default)]
struct DumpId {
    /// Random, and small enough for any reader of JSON.
    run: u64,
    number: u64,
}

type Out<'a> = BufWriter<&'a mut dyn Write>;

#[derive(Default)]
pub(crate) struct Dumper {
    pub triggers: Triggers,
    sink: Option<Box<dyn Sink>>,
    format: DumpFormat,
    dump_id: DumpId,
    name: String,
    store: Store,
    /// The size of the latest dump.
    last_bytes: u64,
}

impl Dumper {
    pub fn new(options: &Options, name: &str, sink: Box<dyn Sink>) -> Self {
        let limit = sink.room().map_or(u64::MAX, |room| room / 2).min(options.dump_limit);
        Self {
            triggers: Triggers::new(options.dump_on.clone()),
            store: Store::new(limit, sink.rotates()),
            sink: Some(sink),
            format: options.dump_format,
            dump_id: DumpId {
                run: RandomState::new().hash_one(std::process::id()) >> 11,
                number: 0,
            },
            name: name.into(),
            ..Self::default()
        }
    }

    /// The name of the event's next dump, and the most bytes that it may take.
    pub fn plan(&self, event: DumpEvent, extension: &str) -> (String, u64) {
        let name = files::dump_name(&self.name, event, self.store.next_number(event), extension);
        let largest = tenure_system::largest_file().unwrap_or(u64::MAX);
        (name, self.store.room(event).min(largest))
    }

    /// For a dump of about the `expected` size, and `others` bytes that are not in whole dumps.
    pub fn make_room(&mut self, event: DumpEvent, expected: u64, others: u64) {
        if let Some(sink) = &mut self.sink {
            self.store.make_room(event, expected, others, &mut **sink);
        }
    }

    /// Returns the dump's name and size.
    pub fn write(
        &mut self,
        event: DumpEvent,
        context: &DumpContext,
        walk: &mut dyn FnMut(&mut HeapWalk),
    ) -> Result<(String, u64), DumpError> {
        let extension = match self.format {
            DumpFormat::HeapSnapshot => files::HEAP_SNAPSHOT,
            DumpFormat::Hprof => files::HPROF,
        };
        context.check_time()?;
        self.make_room(event, self.last_bytes, 0);
        let (name, room) = self.plan(event, extension);
        let sink = self.sink.as_mut().ok_or(io::Error::from(io::ErrorKind::Unsupported))?;
        let mut file = LimitedFile { file: sink.open(&name)?, room, written: 0, context };

        let mut out = BufWriter::with_capacity(1 << 16, &mut file as &mut dyn Write);
        let walker = Walker { context, walk, first_digests: None };
        self.dump_id.number += 1;
        let result = match self.format {
            DumpFormat::HeapSnapshot => heapsnapshot::write(walker, self.dump_id, &mut out),
            DumpFormat::Hprof => hprof::write(walker, self.dump_id, &mut out),
        };
        let result = result.and_then(|()| Ok(out.flush()?));
        drop(out.into_parts());
        let closed = file.file.close(result.is_ok());
        result?;
        closed?;
        Ok((name, file.written))
    }

    /// Counts a dump that is whole, and removes any that it replaces.
    pub fn add(&mut self, event: DumpEvent, name: &str, bytes: u64) {
        self.last_bytes = bytes;
        if let Some(sink) = &mut self.sink {
            self.store.add(event, name, bytes, &mut **sink);
        }
    }
}

struct LimitedFile<'a> {
    context: &'a DumpContext<'a>,
    file: Box<dyn SinkFile>,
    room: u64,
    written: u64,
}

impl Write for LimitedFile<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.context.check_time()?;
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
