//! The calls that [`Level::Exact`](crate::Level::Exact) adds.

use tenure_recording::TraceEvent;

use crate::{Handle, Marking, Precision, Recorder};

/// Reachability, at [`Level::Exact`](crate::Level::Exact).
impl Recorder {
    /// Reports that a root or a reachable object has just stopped referring to `object`. Making a
    /// reference needs no call.
    #[inline]
    pub fn dropped(&mut self, object: Handle) {
        let known = self.merlin.dropped(object, self.newest);
        self.accepts(known);
    }

    /// Reports that the VM has handed the program an object that may have been unreachable, such
    /// as an interned string or a finalizer's argument. It counts as reachable at the current tick.
    #[inline]
    pub fn revived(&mut self, object: Handle) {
        self.dropped(object);
        self.trace_of(object, |id| TraceEvent::Revived { id, doubtful: false });
    }

    /// Like [`Recorder::dropped`], where `object` may have been garbage already. If this turns out
    /// to be its last stamp, its death is labelled inexact.
    ///
    /// Call it for what the program reads through a weak reference, and then in place of `dropped`
    /// until the next birth, since the program may be editing garbage.
    pub fn dropped_if_reachable(&mut self, object: Handle) {
        let known = self.merlin.dropped_if_reachable(object, self.newest);
        self.accepts(known);
        self.trace_of(object, |id| TraceEvent::Revived { id, doubtful: true });
    }

    /// Starts the report of a collection's unmarked objects. Pending drops must come before it.
    pub fn marking_ended(&mut self, precision: Precision) -> Marking<'_> {
        self.trace(TraceEvent::Marked);
        Marking::new(&mut self.merlin, &mut self.misuses, self.newest, precision)
    }
}
