//! The calls that end a collection or an interval.

use tenure_recording::{Collection, Event, ObjectEvent};

use crate::{Push, Recorder};

/// Collections and statistics.
impl Recorder {
    /// Reports the start of a major collection that lets the program run while it marks.
    /// Bracketed lifetimes need it; a collector that stops the program can leave it out.
    pub fn marking_started(&mut self) {
        self.marking_since = Some(self.now());
    }

    /// Reports that a collection has freed what it found. A major one is a sample of the histogram.
    pub fn collected(&mut self, collection: Collection) {
        self.write(ObjectEvent::Collection(collection));
        if collection == Collection::Major {
            self.last_major = self.marking_since.take().unwrap_or_else(|| self.now());
            self.output.event(Event::Census(self.histogram.census()));
            self.dumper.triggers.collected(self.histogram.bytes());
        }
        self.push_if_due();
    }

    /// Closes the current interval, and sends the intervals that changed since the last push.
    ///
    /// Except at [`Level::Census`](crate::Level::Census), intervals also close by time: after 1 ms
    /// at first, slowing to every 100 ms.
    pub fn push_stats(&mut self) {
        self.close_interval(false);
    }

    #[inline]
    pub(super) fn push_if_due(&mut self) {
        if self.timed_pushes && self.output.push_is_due() {
            self.push_stats();
        }
    }

    pub(super) fn close_interval(&mut self, last: bool) {
        let ms = self.elapsed_ms();
        let (interval, updates) = self.intervals.close(ms, self.newest);
        if self.external_ms.is_none() {
            self.dumper.triggers.time_passed(ms, || tenure_system::Process::own().resident());
        }
        if let Some(pending_updates) = &mut self.pending_updates {
            pending_updates.deliver(Push { interval, ms, last_id: self.newest, last }, &updates);
        }
        self.output.event(Event::Push { ms, updates });
    }
}
