//! The calls that dump the heap.

use std::time::Instant;

use tenure_recording::{Event, files};

use crate::dump::{DumpContext, Dumper};
use crate::sink::CloseOnDrop;
use crate::{DumpError, DumpEvent, Error, HeapWalk, Options, Recorder, Sink};

/// Dumps on events.
impl Recorder {
    /// Starts the recording `NAME.tenure` in `sink`, with dumps named `NAME-EVENT.EXT` beside it.
    pub fn with_sink(
        options: Options,
        name: &str,
        mut sink: impl Sink + 'static,
    ) -> Result<Self, Error> {
        let file = sink.open(&files::recording_name(name)).map_err(Error::Open)?;
        let dumper = Dumper::new(&options, name, Box::new(sink));
        Ok(Self { dumper, ..Self::new(options, CloseOnDrop(Some(file)))? })
    }

    /// An event that the recorder has noticed, and for which it now wants a dump. Ask wherever the
    /// heap can be walked: after a collection, and now and then as the program allocates.
    #[inline]
    pub fn dump_due(&mut self) -> Option<DumpEvent> {
        self.dumper.triggers.take_due(self.histogram.bytes())
    }

    /// Whether [`Recorder::dump`] would write anything for this event.
    pub fn wants_dump(&self, event: DumpEvent) -> bool {
        self.dumper.triggers.wants(event) && !self.output.is_forked()
    }

    /// Writes a dump if the event is wanted, and returns its name.
    ///
    /// `walk` is called several times, and must report the same heap in the same order each time.
    /// The dump streams to the sink, using a few bytes of memory for each object and none of the
    /// VM's. If it fails, nothing is left of it and the recording goes on. The recording's
    /// clock leaves out the time that it takes.
    pub fn dump(
        &mut self,
        event: DumpEvent,
        walk: impl FnMut(&mut HeapWalk),
    ) -> Result<Option<String>, DumpError> {
        self.dump_unless_late(event, &|| false, walk)
    }

    /// Fails with `TimedOut` soon after `is_late`, from when on a walk may stop early.
    #[doc(hidden)]
    pub fn dump_unless_late(
        &mut self,
        event: DumpEvent,
        is_late: &dyn Fn() -> bool,
        mut walk: impl FnMut(&mut HeapWalk),
    ) -> Result<Option<String>, DumpError> {
        if !self.wants_dump(event) {
            return Ok(None);
        }
        let mut intervals = self.intervals.ends();
        intervals.push((self.elapsed_ms(), self.newest));
        let context = DumpContext {
            objects: &self.objects,
            histogram: &self.histogram,
            stacks: &self.stacks,
            code_names: self.code_names.iter().map(|name| &**name).collect(),
            intervals,
            is_late,
        };
        let began = Instant::now();
        let written = self.dumper.write(event, &context, &mut walk);
        // On a clock that ran meanwhile, a leak would seem to stop.
        self.started += began.elapsed();
        self.end_dump(event, self.elapsed_ms(), written.as_ref().ok().cloned());
        Ok(Some(written?.0))
    }

    /// Wants no more dumps on this event.
    #[doc(hidden)]
    pub fn forgo(&mut self, event: DumpEvent) {
        self.dumper.triggers.forgo(event);
    }

    /// A sentence that reports will show.
    #[doc(hidden)]
    pub fn note(&mut self, text: String) {
        self.output.event(Event::Note(text));
    }

    /// `written` is the dump's name and size, unless it failed.
    pub(super) fn end_dump(&mut self, event: DumpEvent, ms: u64, written: Option<(String, u64)>) {
        self.dumper.triggers.dumped(event, ms, written.is_some());
        if let Some((name, bytes)) = written {
            self.dumper.add(event, &name, bytes);
            self.output.event(Event::Dump { ms, name });
        }
    }
}
