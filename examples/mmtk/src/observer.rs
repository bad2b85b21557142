//! Everything that the VM tells Tenure. It keeps no handle in its objects, and finds them by
//! address.

use std::sync::Mutex;

use tenure_recorder::*;

use crate::object::{Object, Slot};

/// The mutator and MMTk's worker both report, never at once.
pub static OBSERVER: Mutex<Option<Observer>> = Mutex::new(None);

pub fn observe(report: impl FnOnce(&mut Observer)) {
    OBSERVER.lock().unwrap().as_mut().map(report);
}

/// How a plan divides its heap.
#[derive(Clone, Copy)]
pub struct Spaces {
    pub nursery: bool,
    /// A major collection empties the main space into another.
    pub copying: bool,
}

pub struct Observer {
    pub recorder: Recorder,
    pub ids_checked: u64,
    pub wrong_ids: u64,
    addresses: AddressMap,
    spaces: Spaces,
    class: ClassId,
    young: Vec<Object>,
    old: Vec<Object>,
    /// The collection in progress, its survivors where they were, and its dead.
    collection: Collection,
    survivors: Vec<Object>,
    dead: Vec<Object>,
}

impl Observer {
    pub fn new(mut recorder: Recorder, spaces: Spaces) -> Self {
        Self {
            class: recorder.class(Class::new("Node")),
            recorder,
            ids_checked: 0,
            wrong_ids: 0,
            addresses: AddressMap::new(),
            spaces,
            young: Vec::new(),
            old: Vec::new(),
            collection: Collection::Major,
            survivors: Vec::new(),
            dead: Vec::new(),
        }
    }

    pub fn born(&mut self, object: Object) {
        let handle = self.recorder.birth(self.class, object.size() as u64, StackId::EMPTY);
        self.addresses.insert(&mut self.recorder, object.address(), handle);
        let (space, list) = match self.spaces.nursery {
            true => (Space::Young, &mut self.young),
            false => (Space::Old, &mut self.old),
        };
        self.recorder.placed(handle, object.address(), space);
        list.push(object);
    }

    pub fn rooted(&mut self, index: usize, old: Option<Object>, new: Option<Object>) {
        let new = self.replaced(old, new);
        self.recorder.root(index as u64, new);
    }

    pub fn stored(&mut self, holder: Object, at: &Slot, old: Option<Object>, new: Option<Object>) {
        let (offset, new) =
            (at.address().as_usize() as u64 - holder.address(), self.replaced(old, new));
        if let Some(holder) = self.handle(holder) {
            self.recorder.store(holder, offset, new);
        }
    }

    /// Marking is over, and nothing has been overwritten.
    pub fn marked(&mut self, collection: Collection) {
        // A minor collection does not trace the old objects, so MMTk cannot answer for them.
        let (old, precision) = match collection {
            Collection::Minor => (&[][..], Precision::Conservative),
            _ => (&self.old[..], Precision::Exact),
        };
        self.collection = collection;
        (self.survivors, self.dead) =
            self.young.iter().chain(old).partition(|object| object.reference().is_reachable());

        // The fields of the dead still hold the addresses from before this collection.
        let handle = |object: Object| self.addresses.get(object.address());
        let mut marking = self.recorder.marking_ended(precision);
        for (object, dead) in self.dead.iter().filter_map(|&o| Some((o, handle(o)?))) {
            let targets: Vec<_> = object.fields().filter_map(|f| handle(f.get()?)).collect();
            marking.dead(dead, &targets);
        }
        marking.finish();
    }

    /// Every survivor's new address is known.
    pub fn forwarded(&mut self) {
        let major = self.collection == Collection::Major;
        let vacated =
            [extent(&self.young), extent(&self.old).filter(|_| major && self.spaces.copying)];
        let in_place = vacated == [None, None];
        if in_place {
            // Compaction slides the survivors down over the dead, lowest first.
            self.free_the_dead();
            self.survivors.sort_unstable_by_key(|object| object.address());
        }

        self.young.clear();
        if major {
            self.old.clear();
        }
        let mut moves = Vec::new();
        for &from in &self.survivors {
            let to = from.reference().get_forwarded_object().map_or(from, Object::from);
            moves.extend((to != from).then(|| (from.address(), to.address())));
            self.old.push(to);
        }
        self.addresses.moved(&mut self.recorder, &moves);
        for (_, to) in moves {
            if let Some(handle) = self.addresses.find(&mut self.recorder, to) {
                self.recorder.placed(handle, to, Space::Old);
            }
        }

        for (start, end) in vacated.into_iter().flatten() {
            self.recorder.vacated(start, end);
        }
        self.free_the_dead();
        self.recorder.collected(self.collection);
    }

    /// Object *n* has id *n*, wherever it has been moved to.
    pub fn check_ids(&mut self) {
        for &object in &self.old {
            let id = self.addresses.get(object.address()).and_then(|h| self.recorder.id(h));
            self.ids_checked += 1;
            self.wrong_ids += u64::from(id != Some(object.serial()));
        }
    }

    fn handle(&mut self, object: Object) -> Option<Handle> {
        self.addresses.find(&mut self.recorder, object.address())
    }

    /// Reports the reference that was lost, and returns the handle of the one that replaced it.
    fn replaced(&mut self, old: Option<Object>, new: Option<Object>) -> Option<Handle> {
        if let Some(old) = old.and_then(|old| self.handle(old)) {
            self.recorder.dropped(old);
        }
        self.handle(new?)
    }

    fn free_the_dead(&mut self) {
        for object in self.dead.drain(..) {
            self.addresses.free(&mut self.recorder, object.address());
        }
    }
}

/// The range of addresses that holds `objects`. MMTk's spaces do not interleave.
fn extent(objects: &[Object]) -> Option<(u64, u64)> {
    let first = objects.iter().min_by_key(|object| object.address())?;
    let last = objects.iter().max_by_key(|object| object.address())?;
    Some((first.address(), last.address() + last.size() as u64))
}
