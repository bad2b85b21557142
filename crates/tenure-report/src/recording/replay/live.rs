//! The objects that have not been freed.
//!
//! The young are kept whole, since most soon die. The old are mostly alike, so each is at most six bytes in a
//! block that lists their kinds once. A recording that packs well then takes little memory too.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use tenure_recording::IdMap;

use super::Object;
use crate::recording::pages::{Pages, RecentPages, bisect};

/// An object is old after this many more births.
const YOUNG: u64 = if cfg!(test) { 100 } else { 1 << 19 };
const BLOCK_BITS: u32 = u16::BITS;
const HINTS: usize = 1 << 16;
const FREED: u32 = u32::MAX;
/// In place of a time of birth that is the id, as on a clock of ticks.
const AT_ID: u64 = u64::MAX;

#[derive(Default)]
pub struct LiveObjects {
    young: IdMap<Object>,
    /// By the ids' high bits.
    blocks: BTreeMap<u64, Block>,
    hints: Hints,
}

#[derive(Default)]
struct Block {
    /// The ids' low bits, in order, and where each object's kind is.
    offsets: Pages<u16>,
    places: Pages<u32>,
    /// Objects with no id.
    kinds: Vec<Object>,
    alive: usize,
}

#[derive(Default)]
struct Hints {
    /// By a kind's hash: its place in the block that last had it.
    kinds: Vec<u32>,
    offsets: RecentPages<u16>,
    places: RecentPages<u32>,
}

impl LiveObjects {
    /// Ids come in order.
    #[inline]
    pub fn insert(&mut self, object: Object) {
        if let Some(old) = self.young.remove(object.id.saturating_sub(YOUNG)) {
            self.blocks.entry(old.id >> BLOCK_BITS).or_default().push(old, &mut self.hints);
        }
        self.young.insert(object.id, object);
    }

    /// Gives the object as it was.
    #[inline]
    pub fn change(&mut self, id: u64, change: impl FnOnce(&mut Object)) -> Option<Object> {
        if let Some(object) = self.young.get_mut(id) {
            let before = *object;
            change(object);
            return Some(before);
        }
        self.replace_old(id, |mut object| {
            change(&mut object);
            Some(object)
        })
    }

    #[inline]
    pub fn remove(&mut self, id: u64) -> Option<Object> {
        self.young.remove(id).or_else(|| self.replace_old(id, |_| None))
    }

    /// In no particular order.
    pub fn all(&self) -> impl Iterator<Item = Object> {
        self.old().chain(self.young.values().copied())
    }

    pub fn by_id(&self) -> impl Iterator<Item = Object> {
        self.old()
            .merge_by(self.young.values().copied().sorted_by_key(|it| it.id), |a, b| a.id < b.id)
    }

    fn old(&self) -> impl Iterator<Item = Object> {
        self.blocks.iter().flat_map(|(&number, block)| block.objects(number))
    }

    #[inline(never)]
    fn replace_old(
        &mut self,
        id: u64,
        new: impl FnOnce(Object) -> Option<Object>,
    ) -> Option<Object> {
        let number = id >> BLOCK_BITS;
        let block = self.blocks.get_mut(&number)?;
        let at = bisect(0..block.offsets.len() - 1, |at| block.offsets.get(at) < id as u16);
        let before = block.object(number, at).filter(|it| it.id == id)?;
        let place = new(before).map_or(FREED, |it| block.place(it, &mut self.hints.kinds));
        *block.places.get_mut(at) = place;
        block.alive -= usize::from(place == FREED);
        if block.alive == 0 {
            self.blocks.remove(&number);
        } else if block.offsets.len().max(block.kinds.len()) > 3 * block.alive {
            let sparse = std::mem::take(block);
            sparse.objects(number).for_each(|object| block.push(object, &mut self.hints));
        }
        Some(before)
    }
}

impl Block {
    fn push(&mut self, object: Object, hints: &mut Hints) {
        let place = self.place(object, &mut hints.kinds);
        self.offsets.push(object.id as u16, &mut hints.offsets);
        self.places.push(place, &mut hints.places);
        self.alive += 1;
    }

    fn place(&mut self, object: Object, hints: &mut Vec<u32>) -> u32 {
        let born = if object.born == object.id { AT_ID } else { object.born };
        let kind = Object { id: 0, born, ..object };
        hints.resize(HINTS, 0);
        let hint = &mut hints[FxBuildHasher.hash_one(kind) as usize % HINTS];
        if self.kinds.get(*hint as usize) != Some(&kind) {
            *hint = self.kinds.len() as u32;
            self.kinds.push(kind);
        }
        *hint
    }

    fn object(&self, number: u64, at: usize) -> Option<Object> {
        let kind = self.kinds.get(self.places.get(at) as usize)?;
        let id = number << BLOCK_BITS | u64::from(self.offsets.get(at));
        Some(Object { id, born: if kind.born == AT_ID { id } else { kind.born }, ..*kind })
    }

    fn objects(&self, number: u64) -> impl Iterator<Item = Object> {
        (0..self.offsets.len()).filter_map(move |at| self.object(number, at))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_what_a_plain_map_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut ours, mut plain) = (LiveObjects::default(), BTreeMap::new());
        for id in 1..200_000 {
            let born = if random.bool() { id } else { id / 1000 };
            let object = Object { id, born, bytes: random.u64(..4), ..Object::default() };
            ours.insert(object);
            plain.insert(id, object);
            let (other, bytes) = (random.u64(1..=id), random.u64(..1000));
            let before =
                plain.get_mut(&other).map(|it| std::mem::replace(it, Object { bytes, ..*it }));
            assert_eq!(ours.change(other, |it| it.bytes = bytes), before);
            for other in [random.u64(1..=id), random.u64(1..=id), id - random.u64(..id.min(300))] {
                assert_eq!(ours.remove(other), plain.remove(&other));
            }
        }
        assert!(plain.len() > 10_000 && ours.by_id().eq(plain.values().copied()));
        assert_eq!(ours.all().count(), plain.len());
    }

    #[test]
    fn old_objects_that_are_alike_share_their_kinds() {
        let mut all = LiveObjects::default();
        for id in 1..60_000 {
            all.insert(Object { id, born: id, bytes: id % 7, ..Object::default() });
            all.change(id.saturating_sub(500), |it| it.bytes += 100);
        }
        assert_eq!(all.blocks[&0].kinds.len(), 14);
    }
}
