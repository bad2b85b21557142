//! The calls that [`Level::Trace`] adds. At other levels they do nothing.

use tenure_recording::{Space, TraceEvent};

use crate::{Handle, Level, Recorder};

/// Why an object is a root for the rest of the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Permanent {
    /// The VM keeps it among its own well-known objects.
    ObjectStore,
    /// It is a class, in the VM's class table.
    Class,
}

/// The complete trace, at [`Level::Trace`].
///
/// A replay rebuilds the heap's graph from these calls alone, so report every strong reference,
/// including those that initialise an object and those that clear a field. Leave out weak ones.
impl Recorder {
    /// Says where an object is: straight after its birth, and after each move. Report moves in an
    /// order in which they could have happened, with none landing on an object that is still there.
    #[inline]
    pub fn placed(&mut self, object: Handle, address: u64, space: Space) {
        self.trace_of(object, |id| TraceEvent::Placed { id, address, space });
    }

    /// Says that the object just born is part of the initial heap. It comes before `placed`.
    pub fn preexisting(&mut self, object: Handle) {
        self.trace_of(object, |id| TraceEvent::Preexisting { id });
    }

    /// Reports a store. `offset` is the field's distance from the object's start, or any other
    /// number that names that field for as long as the object lives.
    #[inline]
    pub fn store(&mut self, object: Handle, offset: u64, target: Option<Handle>) {
        if let Some(target) = self.traced_id(target) {
            self.trace_of(object, |id| TraceEvent::Store { id, offset, target });
        }
    }

    /// Reports the store of a value that `table` holds only while `key` is reachable.
    pub fn store_ephemeron(&mut self, table: Handle, offset: u64, key: Handle, value: Handle) {
        if let [Some(id), Some(key), Some(target)] =
            [table, key, value].map(|h| self.traced_id(Some(h)))
        {
            self.trace(TraceEvent::Keyed { key });
            self.trace(TraceEvent::Store { id, offset, target });
        }
    }

    /// Reports that the collector, after marking, has removed a reference.
    pub fn cleared(&mut self, object: Handle, offset: u64) {
        self.trace_of(object, |id| TraceEvent::Cleared { id, offset });
    }

    /// Reports a store into a root. `slot` is any number that names it.
    #[inline]
    pub fn root(&mut self, slot: u64, target: Option<Handle>) {
        if let Some(target) = self.traced_id(target) {
            self.trace(TraceEvent::Root { slot, target });
        }
    }

    /// Makes the object a root for the rest of the run.
    pub fn permanent(&mut self, object: Handle, why: Permanent) {
        self.trace_of(object, |id| TraceEvent::Permanent { id, class: why == Permanent::Class });
    }

    /// Opens a zone inside the current one. `zone` is its address, or any other name.
    pub fn zone_opened(&mut self, zone: u64) {
        self.trace(TraceEvent::ZoneOpened { zone });
    }

    /// Makes the object a root until the current zone closes.
    pub fn scoped_handle(&mut self, object: Handle) {
        self.trace_of(object, |id| TraceEvent::Handle { id, slot: None });
    }

    /// The same, for a handle that is allocated in the zone at the address `slot`.
    pub fn zone_handle(&mut self, slot: u64, object: Handle) {
        self.trace_of(object, |id| TraceEvent::Handle { id, slot: Some(slot) });
    }

    /// Closes the current zone, with all its handles.
    pub fn zone_closed(&mut self) {
        self.trace(TraceEvent::ZoneClosed);
    }

    /// Says that a copying collection has left only garbage from `start` up to `end`. It comes
    /// after the marking and the moves, and before the frees.
    pub fn vacated(&mut self, start: u64, end: u64) {
        self.trace(TraceEvent::VacatedFrom { address: start });
        self.trace(TraceEvent::VacatedTo { address: end });
    }
}

impl Recorder {
    #[inline]
    pub(super) fn trace(&mut self, event: TraceEvent) {
        if self.level == Level::Trace {
            self.output.trace(event);
        }
    }

    #[inline]
    pub(super) fn trace_of(&mut self, object: Handle, event: impl FnOnce(u64) -> TraceEvent) {
        if let Some(id) = self.traced_id(Some(object)) {
            self.output.trace(event(id));
        }
    }

    /// 0 for no object. `None` if there is no trace, or the handle is stale.
    #[inline]
    fn traced_id(&mut self, object: Option<Handle>) -> Option<u64> {
        if self.level != Level::Trace {
            return None;
        }
        let id = object.map_or(Some(0), |object| self.id(object));
        self.accepts(id.is_some());
        id
    }
}
