//! A file told as the events of a watched heap, in which births are seen and deaths are not.

use itertools::Itertools;
use tenure_recording::{
    Collection as Kind, Consumer, Coverage, Event, FLIGHT_RECORDER, Header, IntervalUpdate, Memory,
    ObjectEvent, Pool, Watched,
};

use super::FlightRecording;
use super::allocations::Allocation;
use super::collections::{Collection, Extent};

/// The length of the intervals, by which `--born` chooses.
const INTERVAL_MS: u64 = 1000;
/// HotSpot leaves up to a twentieth dead where freeing it would not pay: of what a full collection
/// keeps (`MarkSweepDeadRatio`), and otherwise of the heap's capacity (`G1HeapWastePercent`).
const WASTE: u64 = 20;

/// Which sizes to give as live ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LiveSizes {
    AfterWholeHeap,
    /// These are only upper bounds. They come without the allocations.
    AfterEveryCollection,
}

impl FlightRecording {
    pub fn replay(&self, live: LiveSizes, consumer: &mut dyn Consumer) {
        let births = match live {
            LiveSizes::AfterWholeHeap => &self.allocations.samples[..],
            LiveSizes::AfterEveryCollection => &[],
        };
        let jvm = self.jvm.clone().unwrap_or_default();
        let version = Some(jvm.version).filter(|version| !version.is_empty());
        consumer.event(Event::Start(Header {
            runtime: version
                .map_or(FLIGHT_RECORDER.into(), |it| format!("{FLIGHT_RECORDER}, Java {it}")),
            program: jvm.program,
            coverage: (!births.is_empty()).then_some(Coverage::Sampled),
            timing: None,
        }));
        let watched = Watched { process: jvm.process, survivors_only: false, births_only: true };
        consumer.event(Event::Watched(watched));
        self.notes().for_each(|note| consumer.event(Event::Note(note)));
        self.code.declare(consumer);

        let open = IntervalUpdate::new(0, 0, 0);
        let mut teller = Teller { flight: self, consumer, open, second: 0, id: 0, heap: None };
        let mut births = births.iter().peekable();
        for collection in &self.collections {
            births.peeking_take_while(|it| it.ms <= collection.end).for_each(|it| teller.birth(it));
            teller.collection(collection, live);
        }
        births.for_each(|birth| teller.birth(birth));
        let ms = self.elapsed(i64::MAX);
        teller.close_interval(ms);
        consumer.event(Event::End { ms, misuses: 0 });
    }

    /// How much of the last of the [`LiveSizes::AfterWholeHeap`] may be dead.
    pub fn dead_space(&self) -> u64 {
        self.collections.iter().rfind(|it| it.shows_live).map_or(0, |last| match last.extent {
            Extent::Full => last.after.unwrap_or(0) / WASTE,
            _ => last.committed / WASTE,
        })
    }

    fn notes(&self) -> impl Iterator<Item = String> {
        let (first, all) = (self.allocations.first_bytes, self.allocations.total_bytes());
        let share = first as f64 / all.max(1) as f64 * 100.0;
        let firsts = (share >= 10.0).then(|| {
            format!(
                "{share:.0}% of the bytes are in threads' first samples, which can also stand for \
                 what was allocated before the recording began."
            )
        });
        let others = [
            (
                self.has_several_jvms,
                "The file joins several JVMs' recordings. The allocations are of all, and the rest is of the last.",
            ),
            (
                self.has_lost_events,
                "The JVM dropped some events, which it could not write fast enough.",
            ),
        ];
        firsts.into_iter().chain(others.into_iter().filter(|it| it.0).map(|it| it.1.into()))
    }
}

struct Teller<'a> {
    flight: &'a FlightRecording,
    consumer: &'a mut dyn Consumer,
    /// What has been born since the last interval closed, which was in that second.
    open: IntervalUpdate,
    second: u64,
    id: u64,
    /// The size after the last collection, and all that had been allocated by then.
    heap: Option<(u64, u64)>,
}

impl Teller<'_> {
    fn advance(&mut self, time: i64) -> u64 {
        let ms = self.flight.elapsed(time);
        if ms / INTERVAL_MS > self.second {
            self.second = ms / INTERVAL_MS;
            self.close_interval(self.second * INTERVAL_MS);
        }
        self.consumer.object(ObjectEvent::Time { ms });
        ms
    }

    fn close_interval(&mut self, ms: u64) {
        let updates = Vec::from_iter(Some(self.open).filter(|open| open.count > 0));
        self.consumer.event(Event::Push { ms, updates });
        self.open = IntervalUpdate::new(self.open.interval + 1, 0, 0);
    }

    fn birth(&mut self, &Allocation { ms, class, stack, bytes }: &Allocation) {
        self.advance(ms);
        self.id += 1;
        (self.open.count, self.open.bytes) =
            (self.open.count + 1, self.open.bytes.saturating_add(bytes));
        self.consumer.object(ObjectEvent::Birth { id: self.id, class, stack, bytes, weight: 0 });
    }

    fn collection(&mut self, collection: &Collection, live: LiveSizes) {
        let ms = self.advance(collection.end);
        let kind = if collection.extent == Extent::Young { Kind::Minor } else { Kind::Major };
        self.consumer.object(ObjectEvent::Collection(kind));
        // Other collections ran within it, and it ends with the young generation at any size.
        let Some(after) = collection.after.filter(|_| collection.extent != Extent::Marking) else {
            return;
        };
        let before = collection.before.unwrap_or(after).max(after);
        let (earlier, allocated) = self.heap.unwrap_or_default();
        let allocated = allocated.saturating_add(before.saturating_sub(earlier));
        self.heap = Some((after, allocated));

        // No collection measured the buffers, so they are no part of its live size.
        let pools = [("direct buffers", collection.buffers), ("metaspace", collection.metaspace)];
        let pool = |(name, bytes): (&str, _)| {
            Some(Pool { name: name.into(), bytes: bytes?, owned: false })
        };
        let memory = Memory {
            ms,
            collected: false,
            heap: before,
            resident: collection.resident,
            outside: pools.into_iter().filter_map(pool).collect(),
            allocated: Some(allocated),
            starved_ms: 0,
        };
        let collected = collection.shows_live || live == LiveSizes::AfterEveryCollection;
        self.consumer.event(Event::Memory(memory.clone()));
        self.consumer.event(Event::Memory(Memory { collected, heap: after, ..memory }));
    }
}
