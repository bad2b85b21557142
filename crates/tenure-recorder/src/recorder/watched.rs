//! Records a heap in another process, which keeps its own time, picks its own samples, counts its
//! own classes and writes its own dumps.
#![allow(missing_docs)]

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashMap;
use tenure_recording::{ClassTotal, Coverage, Died, Event, Memory, ObjectEvent, Watched};

use crate::{
    ClassId, Collection, DumpEvent, Error, Folder, Handle, Options, Recorder, StackId,
    StatsConsumer,
};

/// Classes, stacks and plain births go to the [`Recorder`] that it dereferences to.
pub struct WatchedRecorder {
    recorder: Recorder,
    census: FxHashMap<ClassId, (u64, u64)>,
}

impl Deref for WatchedRecorder {
    type Target = Recorder;

    fn deref(&self) -> &Recorder {
        &self.recorder
    }
}

impl DerefMut for WatchedRecorder {
    fn deref_mut(&mut self) -> &mut Recorder {
        &mut self.recorder
    }
}

impl WatchedRecorder {
    pub fn new(
        mut options: Options,
        watched: Watched,
        stats: Option<Box<dyn StatsConsumer>>,
        name: &str,
        folder: Folder,
    ) -> Result<Self, Error> {
        let dead_in_bulk = watched.survivors_only && options.header.coverage == Some(Coverage::All);
        options.header.timing.take_if(|_| watched.births_only || dead_in_bulk);
        let options = Options { stats, timed_pushes: false, ..options };
        let mut recorder = Recorder::with_sink(options, name, folder)?;
        recorder.external_ms = Some(0);
        recorder.output.event(Event::Watched(watched));
        Ok(Self { recorder, census: FxHashMap::default() })
    }

    /// Takes no census of its own, since the births are only a part of the heap.
    pub fn finish(self) -> Result<(), Error> {
        self.recorder.close().map(drop)
    }

    /// The time on the recording's clock.
    pub fn now(&self) -> u64 {
        self.recorder.now()
    }

    /// Moves the clock on. It never goes back.
    pub fn set_clock(&mut self, ms: u64) {
        self.external_ms = self.external_ms.max(Some(ms));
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
        let mut now: FxHashMap<_, _> = self.census.keys().map(|&class| (class, (0, 0))).collect();
        for row in rows {
            let (count, bytes) = now.entry(row.class).or_default();
            (*count, *bytes) = (*count + row.count, *bytes + row.bytes);
        }
        let changed = now.iter().filter(|&(class, total)| self.census.get(class) != Some(total));
        let mut changes: Vec<_> =
            changed.map(|(&class, &(count, bytes))| ClassTotal { class, count, bytes }).collect();
        changes.sort_unstable_by_key(|row| row.class);
        self.census = now;
        self.output.event(Event::Census(changes));
    }

    /// Records the sizes, and notices the dumps that they call for. One that was taken after a
    /// dump's own collection does not `count`, or `gc` would never stop. `rss` guards against a
    /// limit, so it goes by the `whole_process`, with what we added.
    pub fn measured(&mut self, memory: Memory, whole_process: Option<u64>, counts: bool) {
        let triggers = &mut self.dumper.triggers;
        match (memory.collected, counts) {
            (true, true) => triggers.collected(memory.owned()),
            (true, false) => triggers.skip_peak(memory.owned()),
            (false, _) => {}
        }
        triggers.time_passed(memory.ms, || whole_process);
        triggers.heap_is(memory.heap);
        self.output.event(Event::Memory(memory));
    }

    pub fn measured_dump_due(&mut self) -> Option<DumpEvent> {
        self.dumper.triggers.take_due(0)
    }

    /// The name of the event's next dump, and the most bytes that it may take.
    pub fn plan_dump(&self, event: DumpEvent, extension: &str) -> (String, u64) {
        self.dumper.plan(event, extension)
    }

    /// Removes old periodic dumps, until one of the `expected` size fits beside `others` bytes.
    pub fn make_room(&mut self, event: DumpEvent, expected: u64, others: u64) {
        self.dumper.make_room(event, expected, others);
    }

    /// Ends what `plan_dump` began, with the dump's name and size if it was written. It shows the
    /// heap at the first time, and was finished at the second.
    pub fn dumped(&mut self, event: DumpEvent, ms: [u64; 2], written: Option<(String, u64)>) {
        let succeeded = written.is_some();
        self.end_dump(event, ms[0], written);
        self.dumper.triggers.dumped(event, ms[1], succeeded);
    }
}
