//! Follows a trace's objects by address, and gives them ids. It serves both forms.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, Hasher};

use rustc_hash::FxBuildHasher;
use tenure_recording::{ClassId, Consumer, Died, ObjectEvent, Space, StackId, TraceEvent};

#[derive(Clone, Copy)]
struct Object {
    id: u64,
    bytes: u64,
    space: Space,
}

/// Hashes the addresses within a kilobyte to nearby buckets. Neighbours are born, used and swept
/// together, so they then share their cache misses.
#[derive(Default)]
struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn write(&mut self, _: &[u8]) {
        unreachable!("an address is one word");
    }

    #[inline]
    fn write_u64(&mut self, address: u64) {
        // The table picks a bucket by the low bits, and tells its neighbours apart by the top seven.
        let within = (address >> 5 & 31) | (address >> 3) << 57;
        self.0 = FxBuildHasher.hash_one(address >> 10).wrapping_add(within);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

pub struct TracedHeap<'a, C> {
    pub consumer: &'a mut C,
    objects: HashMap<u64, Object, BuildHasherDefault<AddressHasher>>,
    /// The addresses that a death range can cover: those that are young, or were moved to.
    movable: BTreeSet<u64>,
    pub newest: u64,
    /// The sum of the sizes at birth of what has not been freed.
    pub bytes: u64,
    /// Addresses that held nothing, and objects that another landed on.
    pub surprises: u64,
}

impl<'a, C: Consumer> TracedHeap<'a, C> {
    pub fn new(consumer: &'a mut C) -> Self {
        let (objects, movable) = Default::default();
        Self { consumer, objects, movable, newest: 0, bytes: 0, surprises: 0 }
    }

    pub fn count(&self) -> u64 {
        self.objects.len() as u64
    }

    /// The id of the object at `address`, or 0.
    #[inline]
    pub fn id(&mut self, address: u64) -> u64 {
        let id = self.objects.get(&address).map_or(0, |object| object.id);
        self.surprises += u64::from(id == 0 && address != 0);
        id
    }

    /// Passes on an event about the object at `address`, if there is one.
    #[inline]
    pub fn trace(&mut self, address: u64, event: impl FnOnce(u64) -> TraceEvent) {
        match self.id(address) {
            0 => {}
            id => self.consumer.trace(event(id)),
        }
    }

    #[inline(always)]
    pub fn birth(
        &mut self,
        tag: u8,
        [address, bytes]: [u64; 2],
        class: ClassId,
        stack: StackId,
        space: Space,
    ) {
        let id = self.newest + 1;
        self.settle(address, Object { id, bytes, space }, space == Space::Young);
        (self.newest, self.bytes) = (id, self.bytes.wrapping_add(bytes));
        self.consumer.object(ObjectEvent::Birth { id, class, stack, bytes, weight: 1 });
        if tag == b'B' {
            self.consumer.trace(TraceEvent::Preexisting { id });
        }
        self.consumer.trace(TraceEvent::Placed { id, address, space });
    }

    /// The records that mean the same in both forms.
    #[inline(always)]
    pub fn common(&mut self, tag: u8, [first, second, third]: [u64; 3]) {
        match tag {
            b'U' => {
                let target = self.id(third);
                self.trace(first, |id| TraceEvent::Store { id, offset: second, target });
            }
            b'S' => self.free(first),
            b'O' | b'K' => self.trace(first, |id| TraceEvent::Permanent { id, class: tag == b'K' }),
            b'C' | b'P' => self.relocate(first, second, tag == b'P'),
            b'L' => {
                self.consumer.trace(TraceEvent::VacatedFrom { address: first });
                self.consumer.trace(TraceEvent::VacatedTo { address: second });
                let dead: Vec<_> = self.movable.range(first..second.max(first)).copied().collect();
                dead.into_iter().for_each(|address| self.free(address));
            }
            _ => {}
        }
    }

    fn relocate(&mut self, from: u64, address: u64, promoted: bool) {
        let Some(object) = self.take(from) else { return };
        let space = if promoted { Space::Old } else { object.space };
        self.settle(address, Object { space, ..object }, true);
        self.consumer.trace(TraceEvent::Placed { id: object.id, address, space });
    }

    /// An occupant was a free chunk, or died without a record.
    #[inline]
    fn settle(&mut self, address: u64, object: Object, movable: bool) {
        if let Some(occupant) = self.objects.insert(address, object) {
            self.surprises += 1;
            self.retire(occupant);
        }
        if movable {
            self.movable.insert(address);
        }
    }

    #[inline]
    fn take(&mut self, address: u64) -> Option<Object> {
        let object = self.objects.remove(&address);
        self.surprises += u64::from(object.is_none());
        if !self.movable.is_empty() {
            self.movable.remove(&address);
        }
        object
    }

    #[inline]
    fn free(&mut self, address: u64) {
        self.take(address).into_iter().for_each(|object| self.retire(object));
    }

    #[inline]
    fn retire(&mut self, object: Object) {
        self.bytes = self.bytes.wrapping_sub(object.bytes);
        self.consumer.object(ObjectEvent::Free { id: object.id, died: Died::NotBefore(0) });
    }
}
