//! The recorder's state, its start and end, and its clock.

// Rustdoc follows this order, which the blank lines keep.
mod code;
mod objects;
mod reachability;

mod code_names;
mod collections;
mod dumps;
mod trace;
mod watched;

use std::io::Write;
use std::time::Instant;

use rustc_hash::FxHashSet;
use tenure_recording::{Event, ObjectEvent};

pub use trace::Permanent;
pub use watched::{RecordedObject, WatchedRecorder};

use crate::dump::Dumper;
use crate::histogram::Histogram;
use crate::merlin::Merlin;
use crate::objects::Objects;
use crate::output::Output;
use crate::sampler::Sampler;
use crate::stacks::Stacks;
use crate::stats::{Intervals, PendingUpdates};
use crate::{Error, Level, Options, Summary};

/// Records one heap. The [crate's page](crate) has an example.
pub struct Recorder {
    pub(crate) level: Level,
    /// The newest id, which is also the tick.
    newest: u64,
    objects: Objects,
    histogram: Histogram,
    intervals: Intervals,
    stacks: Stacks,
    code_names: FxHashSet<Box<str>>,
    not_code: FxHashSet<Box<str>>,
    merlin: Merlin,
    sampler: Option<Sampler>,
    pending_updates: Option<PendingUpdates>,
    output: Output,
    dumper: Dumper,
    /// For a heap in another process, the time there.
    external_ms: Option<u64>,
    timed_pushes: bool,
    started: Instant,
    /// When the collection in progress began to mark, if the VM said.
    marking_since: Option<u64>,
    /// Whatever was born before this time and is still here was reachable then.
    last_major: u64,
    misuses: u64,
}

/// Starting and ending.
impl Recorder {
    /// Starts a recording, which is written to `out` at least once a second. It has nowhere to put
    /// dumps; for those, see [`Recorder::with_sink`].
    pub fn new(options: Options, out: impl Write + Send + 'static) -> Result<Self, Error> {
        let mut output = Output::new(out, options.on_failure).map_err(Error::Thread)?;
        output.event(Event::Start(options.header));
        if options.level == Level::Trace {
            output.event(Event::Traced);
        }
        Ok(Self {
            level: options.level,
            newest: 0,
            objects: Objects::default(),
            histogram: Histogram::default(),
            intervals: Intervals::default(),
            stacks: Stacks::new(),
            code_names: FxHashSet::default(),
            not_code: FxHashSet::default(),
            merlin: Merlin::default(),
            sampler: match options.level {
                Level::Sampled { interval } => Some(Sampler::new(interval, options.seed)),
                _ => None,
            },
            pending_updates: options.stats.map(PendingUpdates::new),
            output,
            dumper: Dumper::default(),
            external_ms: None,
            timed_pushes: options.timed_pushes,
            started: Instant::now(),
            marking_since: None,
            last_major: 0,
            misuses: 0,
        })
    }

    /// Takes the last census and closes the recording.
    ///
    /// Whatever has not been freed counts as alive at the end, so collect first. Do it before the
    /// program's outermost variables go: after that, a leak is often gone.
    pub fn finish(mut self) -> Result<Summary, Error> {
        if !self.output.is_forked() {
            self.output.event(Event::Census(self.histogram.census()));
        }
        self.close()
    }

    fn close(mut self) -> Result<Summary, Error> {
        if !self.output.is_forked() {
            self.close_interval(true);
            self.output.event(Event::End { ms: self.elapsed_ms(), misuses: self.misuses });
        }
        self.output.close()?;
        Ok(Summary { objects: self.newest, misuses: self.misuses })
    }
}

impl Recorder {
    /// Counts calls that the C layer rejected.
    #[doc(hidden)]
    #[inline]
    pub fn misused(&mut self, calls: u64) {
        self.misuses += calls;
    }

    /// Counts a call whose arguments are not `sound`.
    #[inline]
    pub(crate) fn accepts(&mut self, sound: bool) -> bool {
        if !sound {
            self.misuses += 1;
        }
        sound
    }

    #[inline(always)]
    fn write(&mut self, event: ObjectEvent) {
        // A walk says nothing about where or when its objects were born.
        if self.level != Level::Census || matches!(event, ObjectEvent::Collection(_)) {
            self.output.object(event);
        }
    }

    #[inline]
    fn mark_time(&mut self) {
        if self.sampler.is_some() {
            self.write(ObjectEvent::Time { ms: self.elapsed_ms() });
        }
    }

    /// The time on the recording's clock.
    #[inline]
    fn now(&self) -> u64 {
        if self.sampler.is_some() { self.elapsed_ms() } else { self.newest }
    }

    fn elapsed_ms(&self) -> u64 {
        self.external_ms.unwrap_or_else(|| self.started.elapsed().as_millis() as u64)
    }
}
