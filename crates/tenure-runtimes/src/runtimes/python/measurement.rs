//! A forked child's report on every object, joined with what the recording knows of them.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tenure_recorder::{Class, ClassId, Level, RecordedObject, StackId};
use tenure_recording::{Event, Pool};

use super::cycles::{self, GarbageEdge};
use super::names::ClassInfo;
use super::shared::records::*;
use super::snapshot::Heap;
use super::stream::Stream;
use super::words::Words;
use crate::remote::RemoteRecorder;

/// The allocators round every block up to this.
const ALIGNMENT: u64 = 16;

/// An object as it was at the fork.
#[derive(Clone, Copy)]
pub struct Found {
    /// Zero if its birth was not recorded.
    pub id: u64,
    pub bytes: u64,
    pub class: ClassId,
    pub stack: StackId,
    /// How many objects it stands for in the recording.
    pub weight: u32,
    pub state: u8,
}

impl Found {
    pub fn is_garbage(&self) -> bool {
        self.state == GARBAGE as u8
    }
}

pub struct Measurement {
    /// The fork's time in milliseconds, and on the recording's clock.
    ms: u64,
    time: u64,
    anonymous: Option<u64>,
    /// The recorded bytes at the fork, with the sizes that have been learnt since.
    recorded_bytes: i64,
    unseen_until: u64,
    is_sampled: bool,
    is_collector_on: bool,
    /// By the child's numbers, and by their own addresses.
    classes: Vec<Arc<ClassInfo>>,
    class_objects: FxHashMap<u64, ClassId>,
    objects: Vec<Found>,
    /// The objects that are classes.
    types: FxHashMap<u32, ClassId>,
    /// By handle.
    is_found: Vec<bool>,
    garbage_addresses: Vec<u64>,
    garbage_edges: Vec<GarbageEdge>,
}

impl Measurement {
    pub fn new(unseen_until: u64, remote: &RemoteRecorder) -> Self {
        Self {
            ms: remote.now(),
            time: remote.recorder.now(),
            anonymous: remote.process.anonymous(),
            recorded_bytes: remote.recorder.heap_bytes() as i64,
            unseen_until,
            is_sampled: remote.info.level != Level::Exact,
            is_collector_on: true,
            classes: Vec::new(),
            class_objects: FxHashMap::default(),
            objects: Vec::new(),
            types: FxHashMap::default(),
            is_found: Vec::new(),
            garbage_addresses: Vec::new(),
            garbage_edges: Vec::new(),
        }
    }

    /// Takes a piece of the report.
    pub fn read(
        &mut self,
        mut words: Words,
        stream: &mut Stream,
        remote: &mut RemoteRecorder,
    ) -> Option<()> {
        while let Some((tag, value)) = words.head() {
            match tag {
                OBJECT => self.add(value, words.word()?, stream, remote)?,
                CLASS => {
                    let (_, address, class) =
                        stream.names.class(value, &mut words, &mut remote.recorder)?;
                    self.class_objects.insert(address, class.id);
                    self.classes.push(class);
                }
                COLLECTOR_IS_ON => self.is_collector_on = value != 0,
                GARBAGE_EDGE => {
                    let [source, target] = [value, words.word()?].map(|it| it as u32);
                    (source.max(target) < self.objects.len() as u32).then_some(())?;
                    self.garbage_edges.push(GarbageEdge {
                        source,
                        target,
                        label: words.text()?.into(),
                    });
                }
                _ => return None,
            }
        }
        Some(())
    }

    #[inline]
    fn add(
        &mut self,
        place: u64,
        size: u64,
        stream: &mut Stream,
        remote: &mut RemoteRecorder,
    ) -> Option<()> {
        let ((address, state), (class, bytes)) = ((place & !STATES, place & STATES), unpair(size));
        let (class, recorder) = (self.classes.get(class as usize)?, &mut remote.recorder);
        if let Some(&itself) = self.class_objects.get(&address) {
            self.types.insert(self.objects.len() as u32, itself);
        }
        // A sample is a block, which may have headers in front of the object.
        let key =
            if self.is_sampled { address.wrapping_sub(class.header_bytes()) } else { address };
        let mut found = Found {
            id: 0,
            bytes,
            class: class.id,
            stack: StackId::EMPTY,
            weight: 0,
            state: state as u8,
        };
        let is_stale = |it: &RecordedObject| it.id <= self.unseen_until && it.class != class.id;
        let known = stream.ledger.take_at_fork(key, recorder).filter(|known| !is_stale(&known.0));
        if let Some((recorded, handle)) = known {
            (found.id, found.stack, found.weight) = (recorded.id, recorded.stack, recorded.weight);
            // A container's storage is sampled as a block of its own.
            let bytes = if self.is_sampled { recorded.bytes } else { bytes };
            if let Some(handle) = handle {
                if recorded.class != class.id {
                    recorder.reclass(handle, class.id);
                }
                if recorded.bytes != bytes {
                    recorder.resize(handle, bytes);
                }
                let at = handle.to_bits() as usize;
                self.is_found.resize(self.is_found.len().max(at + 1), false);
                self.is_found[at] = true;
                self.garbage_addresses.extend(found.is_garbage().then_some(key));
            }
            self.recorded_bytes += bytes as i64 - recorded.bytes as i64;
        }
        self.objects.push(found);
        Some(())
    }

    /// Records the sizes, the census and the garbage. Also gives how much larger the heap is than the
    /// recording knows.
    pub fn finish(mut self, stream: &mut Stream, remote: &mut RemoteRecorder) -> (Heap, i64) {
        let reported = self.objects.len();
        self.add_unreached(stream, remote);
        // Nothing will free it while the collector is off, so it is as good as alive.
        let is_dead = |object: &Found| object.is_garbage() && self.is_collector_on;
        let (mut totals, mut all, mut taken) = (vec![(0, 0); stream.names.by_id.len()], 0, 0);
        for object in &self.objects {
            (all, taken) = (all + object.bytes, taken + object.bytes.next_multiple_of(ALIGNMENT));
            if !is_dead(object) {
                let total = &mut totals[object.class.index()];
                *total = (total.0 + 1, total.1 + object.bytes);
            }
        }
        let (ms, bytes) = (self.ms, totals.iter().map(|total| total.1).sum());
        let native = self.anonymous.map(|anonymous| Pool {
            name: "native memory".into(),
            bytes: anonymous.saturating_sub(taken),
            owned: false,
        });
        remote.measured_at(ms, true, bytes, native.into_iter().collect());
        remote.recorder.event(Event::CensusTaken { ms, bytes });
        let rows = stream.names.by_id.iter().zip(totals).filter(|(_, total)| total.0 != 0);
        remote.census(rows.map(|(class, (count, bytes))| (Class::new(&class.name), count, bytes)));

        let garbage = cycles::garbage(&self.objects, self.garbage_edges, &mut stream.names, remote);
        remote.recorder.event(Event::Garbage(garbage));
        stream.ledger.measured(self.time, self.garbage_addresses.into_iter());
        stream.keeps_garbage = !self.is_collector_on;
        let heap = Heap {
            objects: self.objects,
            reported,
            types: self.types,
            keeps_garbage: !self.is_collector_on,
            has_ids: !self.is_sampled,
            classes: stream.names.by_id.clone(),
            generated_files: stream.names.generated_files.clone(),
            allocations: remote.recorder.allocations(),
        };
        (heap, all as i64 - self.recorded_bytes)
    }

    /// What was born, has not died and cannot be reached is held by C code alone.
    fn add_unreached(&mut self, stream: &mut Stream, remote: &mut RemoteRecorder) {
        if self.is_sampled {
            return stream.ledger.forget_fork();
        }
        for (object, handle) in stream.ledger.others_at_fork(&self.is_found, &remote.recorder) {
            let RecordedObject { id, bytes, class, stack, weight } = object;
            let is_dead = id <= self.unseen_until || stream.names.by_id[class.index()].is_listed();
            match handle {
                _ if !is_dead => {
                    self.objects.push(Found {
                        id,
                        bytes,
                        class,
                        stack,
                        weight,
                        state: HELD_BY_C as u8,
                    });
                }
                Some(handle) => stream.ledger.missed_death(handle, self.time, &mut remote.recorder),
                None => {}
            }
        }
    }
}
