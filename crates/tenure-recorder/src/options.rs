//! What a recorder is asked to do.

use std::io;

use tenure_recording::{Coverage, Header, Timing};

use crate::{DumpFormat, DumpOn, StatsConsumer};

const DEFAULT_DUMP_LIMIT: u64 = 10_000_000_000;

/// What the VM promises to report. Each level adds to the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Collections and moves, and heap walks through an [`AddressMap`](crate::AddressMap).
    /// Gives the histogram, stable ids and the timeline.
    Census,
    /// The births that [`Recorder::sample`](crate::Recorder::sample) picks, and what becomes of
    /// those objects. Gives estimates of all that [`Level::Allocations`] gives.
    Sampled {
        /// The mean number of bytes allocated between two samples.
        interval: u64,
    },
    /// Every birth with its stack, resizes, changes of class and frees. Adds the allocation tree,
    /// and lifetimes bracketed by major collections.
    Allocations,
    /// Every dropped reference and, at the end of marking, the edges of the dead. Adds exact
    /// death times.
    Exact,
    /// Every address, store and root. Adds the complete heap trace, from which death times can be
    /// worked out again afterwards.
    Trace,
}

pub(crate) type FailureHandler = Box<dyn FnOnce(&io::Error) + Send>;

/// The settings of a [`Recorder`](crate::Recorder).
pub struct Options {
    pub(crate) header: Header,
    pub(crate) level: Level,
    pub(crate) stats: Option<Box<dyn StatsConsumer>>,
    pub(crate) timed_pushes: bool,
    pub(crate) seed: Option<u64>,
    pub(crate) dump_on: DumpOn,
    pub(crate) dump_format: DumpFormat,
    pub(crate) dump_limit: u64,
    pub(crate) on_failure: FailureHandler,
}

impl Options {
    /// `runtime` and `program` are shown at the head of reports.
    pub fn new(runtime: impl Into<String>, program: impl Into<String>, level: Level) -> Self {
        let (coverage, timing) = match level {
            Level::Census => (None, None),
            Level::Sampled { .. } => (Some(Coverage::Sampled), Some(Timing::Bracketed)),
            Level::Allocations => (Some(Coverage::All), Some(Timing::Bracketed)),
            Level::Exact | Level::Trace => (Some(Coverage::All), Some(Timing::Exact)),
        };
        Self {
            header: Header { runtime: runtime.into(), program: program.into(), coverage, timing },
            level,
            stats: None,
            // A walk sees objects long after their birth, so only the VM knows when one is complete.
            timed_pushes: level != Level::Census,
            seed: None,
            dump_on: DumpOn::default(),
            dump_format: DumpFormat::HeapSnapshot,
            dump_limit: DEFAULT_DUMP_LIMIT,
            on_failure: Box::new(|error| {
                use io::Write;
                let _ = writeln!(io::stderr(), "tenure: recording stopped: {error}");
            }),
        }
    }

    /// Also sends the interval statistics to `consumer`, as the program runs.
    #[must_use]
    pub fn stats(self, consumer: impl StatsConsumer + 'static) -> Self {
        Self { stats: Some(Box::new(consumer)), ..self }
    }

    /// Closes intervals only when asked, which makes tests repeatable.
    #[doc(hidden)]
    #[must_use]
    pub fn manual_pushes(self) -> Self {
        Self { timed_pushes: false, ..self }
    }

    /// When to dump the heap. The default is `peak,exit`. Dumps need a [`Sink`](crate::Sink).
    #[must_use]
    pub fn dump_on(self, dump_on: DumpOn) -> Self {
        Self { dump_on, ..self }
    }

    /// The default is [`DumpFormat::HeapSnapshot`].
    #[must_use]
    pub fn dump_format(self, dump_format: DumpFormat) -> Self {
        Self { dump_format, ..self }
    }

    /// The most bytes that all dumps together may take; 10 GB by default. They also take no more
    /// than half of the room that the sink has at the start. In a [`Folder`](crate::Folder), old `gc` and
    /// `every` dumps give way to new ones. In another sink, those stop at half of the limit.
    #[must_use]
    pub fn dump_limit(self, dump_limit: u64) -> Self {
        Self { dump_limit, ..self }
    }

    /// Makes sampling repeatable.
    #[doc(hidden)]
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Replaces the line on standard error that reports a failed write. `handler` runs on the
    /// recorder's own thread.
    #[must_use]
    pub fn on_failure(self, handler: impl FnOnce(&io::Error) + Send + 'static) -> Self {
        Self { on_failure: Box::new(handler), ..self }
    }
}
