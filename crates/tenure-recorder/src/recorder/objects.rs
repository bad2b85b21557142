//! The calls for births, changes and frees, and the totals that they keep current.

use tenure_recording::{Class, ClassId, Died, ObjectEvent, StackId};

use crate::objects::{Change, Object};
use crate::{Death, Handle, Level, Recorder};

/// Objects.
impl Recorder {
    /// Whether to report the birth of an object of this size. At [`Level::Sampled`], call it for
    /// every allocation; at other levels it always says yes.
    #[inline]
    pub fn sample(&mut self, bytes: u64) -> bool {
        self.sampler.as_mut().is_none_or(|sampler| sampler.picks(bytes))
    }

    /// Reports a new object, and moves the clock on by one tick.
    #[inline]
    pub fn birth(&mut self, class: ClassId, bytes: u64, stack: StackId) -> Handle {
        self.add(class, bytes, stack, None)
    }

    #[inline(always)]
    pub(super) fn add(
        &mut self,
        mut class: ClassId,
        bytes: u64,
        mut stack: StackId,
        n: Option<u32>,
    ) -> Handle {
        if !self.accepts(self.histogram.knows(class) && self.stacks.knows(stack)) {
            (class, stack) = (self.class(Class::new("(unknown)")), StackId::EMPTY);
        }
        self.push_if_due();
        self.mark_time();
        self.newest += 1;
        let (id, interval) = (self.newest, self.intervals.open());
        let weight = n.or_else(|| Some(self.sampler.as_mut()?.weight(bytes))).unwrap_or(1);
        let object = Object { id, bytes, class, stack, interval, weight };
        self.stacks.charge(stack, object.share());
        self.count(&object, object.share());
        self.write(ObjectEvent::Birth { id, class, stack, bytes, weight });
        let handle = self.objects.insert(object);
        self.merlin.born(handle, id);
        handle
    }

    /// The object's id, which stays with it and is never given to another.
    pub fn id(&self, object: Handle) -> Option<u64> {
        self.objects.get(object).map(|object| object.id)
    }

    pub(crate) fn class_of(&self, object: Handle) -> Option<ClassId> {
        self.objects.get(object).map(|object| object.class)
    }

    /// Reports the object's new size, with whatever storage it alone owns.
    #[inline]
    pub fn resize(&mut self, object: Handle, bytes: u64) {
        if let Some(id) = self.alter(object, |object| object.bytes = bytes) {
            self.write(ObjectEvent::Resize { id, bytes });
        }
    }

    /// Reports the object's new class.
    pub fn reclass(&mut self, object: Handle, class: ClassId) {
        if self.accepts(self.histogram.knows(class))
            && let Some(id) = self.alter(object, |object| object.class = class)
        {
            self.write(ObjectEvent::Reclass { id, class });
        }
    }

    /// Reports that the object's memory was reclaimed, which ends its handle. At [`Level::Exact`],
    /// returns when it died.
    #[inline]
    pub fn free(&mut self, handle: Handle) -> Option<Death> {
        let id = self.remove(handle)?;
        let death = matches!(self.level, Level::Exact | Level::Trace)
            .then(|| self.merlin.death(handle, id));
        let died = match death {
            Some(Death { tick, exact: true }) => Died::At(tick),
            Some(Death { tick, exact: false }) => Died::NotAfter(tick),
            None => Died::NotBefore(self.last_major),
        };
        self.write(ObjectEvent::Free { id, died });
        death
    }

    /// Takes an object out of every total, and returns its id.
    #[inline(always)]
    pub(super) fn remove(&mut self, handle: Handle) -> Option<u64> {
        let object = self.objects.remove(handle);
        self.accepts(object.is_some());
        let object = object?;
        self.count(&object, -object.share());
        self.mark_time();
        Some(object.id)
    }

    /// Sets the size of memory that belongs to no object, such as an intern table. It appears in
    /// the histogram as one object of `class`, which must have no others.
    pub fn overhead(&mut self, class: ClassId, bytes: u64) {
        if self.accepts(self.histogram.knows(class)) {
            self.histogram.set(class, bytes);
        }
    }

    /// The size of everything that has not been freed, overhead included.
    pub fn heap_bytes(&self) -> u64 {
        self.histogram.bytes()
    }

    #[inline]
    fn count(&mut self, object: &Object, change: Change) {
        self.histogram.apply(object.class, change);
        self.intervals.apply(object.interval, change);
    }

    /// Changes an object and the totals that it is part of. Returns its id if anything differs.
    #[inline]
    fn alter(&mut self, handle: Handle, change: impl FnOnce(&mut Object)) -> Option<u64> {
        self.accepts(self.objects.get(handle).is_some());
        let object = self.objects.get_mut(handle)?;
        let before = *object;
        change(object);
        let after = *object;
        self.count(&before, -before.share());
        self.count(&after, after.share());
        self.stacks.charge(after.stack, -before.share());
        self.stacks.charge(after.stack, after.share());
        ((before.bytes, before.class) != (after.bytes, after.class)).then_some(after.id)
    }
}
