//! Collections, the sizes around them, and which of those sizes are of what is alive.

use std::collections::BTreeMap;

use super::value::Value;

/// No heap is this large, and sums of smaller sizes do not overflow.
const MAX_BYTES: u64 = 1 << 48;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extent {
    /// Dead old objects stay. A collector that we do not know counts as this.
    #[default]
    Young,
    /// The whole heap, with the program stopped.
    Full,
    /// The whole heap, while the program went on allocating.
    Concurrent,
    /// G1 only found the dead. The next few young collections free them.
    Marking,
}

#[derive(Clone, Default)]
pub struct Collection {
    pub extent: Extent,
    pub start: i64,
    pub end: i64,
    /// The heap's used bytes.
    pub before: Option<u64>,
    pub after: Option<u64>,
    pub committed: u64,
    /// Whether `after` is as near to the live size as this collector comes.
    pub shows_live: bool,
    pub metaspace: Option<u64>,
    /// These two are the latest of the periodic figures.
    pub buffers: Option<u64>,
    pub resident: Option<u64>,
    is_shenandoahs: bool,
}

#[derive(Default)]
pub struct Collections {
    by_id: BTreeMap<u64, Collection>,
    buffers: BTreeMap<i64, u64>,
    resident: BTreeMap<i64, u64>,
    /// Its young cycles then have the same name as its others.
    is_shenandoah_generational: bool,
}

impl Collections {
    /// Passes over other events.
    pub fn add(&mut self, event: Value, ms: i64) -> Option<()> {
        let size = |of: Value, field| of.number(field).filter(|&bytes| bytes < MAX_BYTES);
        let is_after = || event.text("when").is_some_and(|when| when == "After GC");
        match event.type_name() {
            "jdk.GarbageCollection" => {
                let (name, collection) = (event.text("name")?, self.of(event, ms)?);
                collection.extent = match &*name {
                    "G1Full" | "SerialOld" | "ParallelOld" => Extent::Full,
                    "Z" | "ZGC Major" | "Shenandoah" | "ConcurrentMarkSweep" => Extent::Concurrent,
                    // One that was called off has the same name, and no pause.
                    "G1Old" if event.number("sumOfPauses")? > 0 => Extent::Marking,
                    "G1Old" => return self.by_id.remove(&event.number("gcId")?).map(drop),
                    _ => Extent::Young,
                };
                collection.is_shenandoahs = name == "Shenandoah";
                (collection.start, collection.end) = (ms, event.end_time()?.max(ms));
            }
            "jdk.GCHeapSummary" if is_after() => {
                let collection = self.of(event, ms)?;
                (collection.after, collection.end) =
                    (size(event, "heapUsed"), collection.end.max(ms));
                collection.committed = size(event.get("heapSpace")?, "committedSize")?;
            }
            "jdk.GCHeapSummary" => self.of(event, ms)?.before = size(event, "heapUsed"),
            "jdk.MetaspaceSummary" if is_after() => {
                self.of(event, ms)?.metaspace = size(event.get("metaspace")?, "used");
            }
            "jdk.DirectBufferStatistics" => _ = self.buffers.insert(ms, size(event, "memoryUsed")?),
            "jdk.ResidentSetSize" => _ = self.resident.insert(ms, size(event, "size")?),
            "jdk.GCConfiguration" => {
                self.is_shenandoah_generational =
                    event.text("youngCollector")? == "Shenandoah Young";
            }
            _ => {}
        }
        Some(())
    }

    fn of(&mut self, event: Value, ms: i64) -> Option<&mut Collection> {
        let new = || Collection { start: ms, end: ms, ..Collection::default() };
        Some(self.by_id.entry(event.number("gcId")?).or_insert_with(new))
    }

    /// Those that ended, in the order in which they did.
    pub fn finish(self) -> Vec<Collection> {
        let mut all = Vec::from_iter(self.by_id.into_values().filter(|one| one.after.is_some()));
        all.sort_by_key(|one| one.end);
        for one in &mut all {
            if one.is_shenandoahs && self.is_shenandoah_generational {
                one.extent = Extent::Young;
            }
            let latest = |all: &BTreeMap<_, _>| all.range(..=one.end).next_back().map(|it| *it.1);
            (one.buffers, one.resident) = (latest(&self.buffers), latest(&self.resident));
            one.shows_live = matches!(one.extent, Extent::Full | Extent::Concurrent);
        }
        for cycle in all.chunk_by_mut(|_, next| next.extent == Extent::Young) {
            if let [Collection { extent: Extent::Marking, .. }, young @ ..] = cycle
                && let Some(lowest) = young.iter_mut().min_by_key(|one| one.after)
            {
                lowest.shows_live = true;
            }
        }
        all
    }
}
