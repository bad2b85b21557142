//! Dumps on events: when to write one, what to call it, and how much room it may take.

mod events;
mod heapsnapshot;
mod hprof;
pub(crate) mod system;
mod triggers;
mod walk;

use std::collections::VecDeque;
use std::io::{self, BufWriter, Write};

pub use events::{DumpEvent, DumpOn, DumpOnError};
use triggers::Triggers;
use walk::Walker;
pub use walk::{EdgeName, HeapWalk};

use crate::histogram::Histogram;
use crate::objects::Objects;
use crate::stacks::Stacks;
use crate::{Options, Sink, SinkFile};

const PEAKS_KEPT: usize = 2;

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
    /// The time and the last id of each interval.
    pub intervals: Vec<(u64, u64)>,
}

type Out<'a> = BufWriter<&'a mut Limited>;

#[derive(Default)]
pub(crate) struct Dumper {
    pub triggers: Triggers,
    sink: Option<Box<dyn Sink>>,
    name: String,
    format: DumpFormat,
    limit: u64,
    used: u64,
    written: [u64; DumpEvent::ALL.len()],
    /// Names and sizes, oldest first.
    peaks: VecDeque<(String, u64)>,
}

impl Dumper {
    pub fn new(options: &Options, name: &str, sink: Box<dyn Sink>) -> Self {
        Self {
            triggers: Triggers::new(options.dump_on.clone()),
            limit: sink.room().map_or(u64::MAX, |room| room / 2).min(options.dump_limit),
            sink: Some(sink),
            name: name.into(),
            format: options.dump_format,
            ..Self::default()
        }
    }

    pub fn write(
        &mut self,
        event: DumpEvent,
        known: &Known,
        walk: &mut dyn FnMut(&mut HeapWalk),
    ) -> Result<String, DumpError> {
        let name = self.next_name(event);
        // Dumps that come again and again must leave room for the ones at the end.
        let limit = if event.is_periodic() { self.limit / 2 } else { self.limit };
        let room = limit.saturating_sub(self.used).min(system::largest_file().unwrap_or(u64::MAX));
        let sink = self.sink.as_mut().ok_or(io::Error::from(io::ErrorKind::Unsupported))?;
        let mut file = Limited { file: sink.open(&name)?, room, written: 0 };

        let mut out = BufWriter::with_capacity(1 << 16, &mut file);
        let walker = Walker { known, walk, first_digests: None };
        let result = match self.format {
            DumpFormat::HeapSnapshot => heapsnapshot::write(walker, &mut out),
            DumpFormat::Hprof => hprof::write(walker, &mut out),
        };
        let result = result.and_then(|()| Ok(out.flush()?));
        drop(out.into_parts());
        let closed = file.file.close(result.is_ok());
        result?;
        closed?;

        self.used += file.written;
        self.written[event as usize] += 1;
        if event == DumpEvent::Peak {
            self.peaks.push_back((name.clone(), file.written));
            for (name, bytes) in self.peaks.drain(..self.peaks.len().saturating_sub(PEAKS_KEPT)) {
                self.used -= sink.remove(&name).map_or(0, |()| bytes);
            }
        }
        Ok(name)
    }

    fn next_name(&self, event: DumpEvent) -> String {
        let number = event.repeats().then(|| format!("-{}", self.written[event as usize] + 1));
        let extension = match self.format {
            DumpFormat::HeapSnapshot => "heapsnapshot",
            DumpFormat::Hprof => "hprof",
        };
        format!("{}-{}{}.{extension}", self.name, event.name(), number.unwrap_or_default())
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
