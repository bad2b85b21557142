//! Internal: the calls for a heap in another process, which keeps its own time, picks its own
//! samples, counts its own classes and writes its own dumps.

use rustc_hash::FxHashMap;
use tenure_recording::{ClassId, ClassTotal, Collection, Died, Event, Memory, ObjectEvent};

use crate::{DumpEvent, Handle, Recorder, StackId};

#[derive(Default)]
pub(super) struct Remote {
    pub ms: u64,
    census: FxHashMap<ClassId, (u64, u64)>,
}

#[doc(hidden)]
impl Recorder {
    /// Moves the clock on. It never goes back.
    pub fn set_clock(&mut self, ms: u64) {
        if let Some(remote) = &mut self.remote {
            remote.ms = remote.ms.max(ms);
        }
    }

    pub fn event(&mut self, event: Event) {
        self.output.event(event);
    }

    pub fn weighed_birth(&mut self, class: ClassId, bytes: u64, stack: StackId, n: u32) -> Handle {
        self.add(class, bytes, stack, Some(n))
    }

    /// Frees an object that was last known to be reachable at `since`, on the recording's clock.
    pub fn free_since(&mut self, handle: Handle, since: u64) {
        if let Some(id) = self.remove(handle) {
            self.write(ObjectEvent::Free { id, died: Died::NotBefore(since) });
        }
    }

    /// Counts a collection, and no more.
    pub fn count_collection(&mut self, collection: Collection) {
        self.mark_time();
        self.write(ObjectEvent::Collection(collection));
    }

    /// One sample of the histogram, whole. Rows of one class add up.
    pub fn whole_census(&mut self, rows: impl IntoIterator<Item = ClassTotal>) {
        let Some(remote) = &mut self.remote else { return };
        let mut now: FxHashMap<_, _> = remote.census.keys().map(|&class| (class, (0, 0))).collect();
        for row in rows {
            let (count, bytes) = now.entry(row.class).or_default();
            (*count, *bytes) = (*count + row.count, *bytes + row.bytes);
        }
        let changed = now.iter().filter(|&(class, total)| remote.census.get(class) != Some(total));
        let mut changes: Vec<_> =
            changed.map(|(&class, &(count, bytes))| ClassTotal { class, count, bytes }).collect();
        changes.sort_unstable_by_key(|row| row.class);
        remote.census = now;
        self.output.event(Event::Census(changes));
    }

    /// Records the sizes, and notices the dumps that they call for. One that was taken after a
    /// dump's own collection does not `count`, or `gc` would never stop.
    pub fn measured(&mut self, memory: Memory, counts: bool) {
        let triggers = &mut self.dumper.triggers;
        match (memory.collected, counts) {
            (true, true) => triggers.collected(memory.owned()),
            (true, false) => triggers.skip_peak(memory.owned()),
            (false, _) => {}
        }
        triggers.time_passed(memory.ms, || memory.resident);
        triggers.heap_is(memory.heap);
        self.output.event(Event::Memory(memory));
    }

    pub fn measured_dump_due(&mut self) -> Option<DumpEvent> {
        self.dumper.triggers.take_due(0)
    }

    /// The name of the event's next dump, and the most bytes that it may take.
    pub fn plan_dump(&self, event: DumpEvent, extension: &str) -> (String, u64) {
        (self.dumper.ledger.next_name(event, extension), self.dumper.ledger.room(event))
    }

    /// Ends what `plan_dump` began, with the dump's name and size if it was written.
    pub fn dumped(&mut self, event: DumpEvent, ms: u64, written: Option<(String, u64)>) {
        self.dumper.triggers.dumped(event, ms, written.is_some());
        if let Some((name, bytes)) = written {
            self.dumper.enter(event, &name, bytes);
            self.output.event(Event::Dump { ms, name });
        }
    }
}
