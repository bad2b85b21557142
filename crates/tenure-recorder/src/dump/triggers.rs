//! Notices the events that the recorder can see for itself.

use super::{DumpEvent, DumpOn};

const FIRST_PEAK: u64 = 16_000_000;

pub struct Triggers {
    /// An event that has had its one dump, or whose dumps have begun to fail, is taken out.
    on: DumpOn,
    /// A bit for each event.
    due: u16,
    size: u64,
    peak: u64,
    collections: u64,
    last_timed_ms: u64,
}

impl Default for Triggers {
    fn default() -> Self {
        Self {
            on: DumpOn::NONE,
            due: 0,
            size: u64::MAX,
            peak: FIRST_PEAK,
            collections: 0,
            last_timed_ms: 0,
        }
    }
}

impl Triggers {
    pub fn new(mut on: DumpOn) -> Self {
        on.chosen[DumpEvent::Request as usize] = Some(0);
        on.chosen[DumpEvent::Baseline as usize] = Some(0);
        let size = on.chosen[DumpEvent::Size as usize].unwrap_or(u64::MAX);
        Self { on, size, ..Self::default() }
    }

    pub fn wants(&self, event: DumpEvent) -> bool {
        self.on.has(event)
    }

    #[inline]
    pub fn take_due(&mut self, heap_bytes: u64) -> Option<DumpEvent> {
        self.heap_is(heap_bytes);
        // Garbage alone does not get this far between two collections, so the live heap has grown
        // in a way that does not provoke one.
        if heap_bytes / 3 >= self.peak {
            self.pass_peak(heap_bytes / 2);
        }
        let event = *DumpEvent::ALL.get(self.due.trailing_zeros() as usize)?;
        self.due &= self.due - 1;
        Some(event)
    }

    #[inline]
    pub fn heap_is(&mut self, bytes: u64) {
        if bytes >= self.size {
            self.size = u64::MAX;
            self.raise_if(DumpEvent::Size, |_| true);
        }
    }

    /// After a major collection.
    pub fn collected(&mut self, heap_bytes: u64) {
        self.collections += 1;
        let collections = self.collections;
        self.raise_if(DumpEvent::Collection, |every| collections.is_multiple_of(every));
        self.pass_peak(heap_bytes);
    }

    fn pass_peak(&mut self, live_bytes: u64) {
        let peak = self.peak;
        self.raise_if(DumpEvent::Peak, |_| live_bytes >= peak);
        self.skip_peak(live_bytes);
    }

    /// A dump of this size exists already.
    pub fn skip_peak(&mut self, live_bytes: u64) {
        while self.peak <= live_bytes.min(u64::MAX / 4) {
            self.peak *= 2;
        }
    }

    pub fn time_passed(&mut self, ms: u64, resident: impl FnOnce() -> Option<u64>) {
        let since = ms.saturating_sub(self.last_timed_ms);
        self.raise_if(DumpEvent::Every, |period| since >= period);
        self.raise_if(DumpEvent::Resident, |limit| resident() >= Some(limit));
    }

    pub fn dumped(&mut self, event: DumpEvent, ms: u64, succeeded: bool) {
        if event == DumpEvent::Every {
            // From the dump's end, so that the program gets to run however long dumps take.
            self.last_timed_ms = ms;
        }
        if !event.repeats() || (event.is_periodic() && !succeeded) {
            self.forgo(event);
        }
    }

    pub fn forgo(&mut self, event: DumpEvent) {
        self.on.chosen[event as usize] = None;
    }

    fn raise_if(&mut self, event: DumpEvent, happened: impl FnOnce(u64) -> bool) {
        self.due |= u16::from(self.on.chosen[event as usize].is_some_and(happened)) << event as u16;
    }
}
