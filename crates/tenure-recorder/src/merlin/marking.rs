//! What the VM shows the recorder when its collector has finished marking.

use super::Merlin;
use super::propagation::{Context, Joint};
use crate::Handle;

/// What surviving a collection proves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// Every survivor is reachable now, as after a full mark with the program stopped.
    Exact,
    /// Some survivors may be garbage, as after a minor or incremental collection.
    Conservative,
}

/// Collects the unmarked objects of one collection, before any of them is freed.
#[must_use = "death times are worked out by `finish`"]
pub struct Marking<'a> {
    merlin: &'a mut Merlin,
    misuses: &'a mut u64,
    context: Context,
}

impl<'a> Marking<'a> {
    pub(crate) fn new(
        merlin: &'a mut Merlin,
        misuses: &'a mut u64,
        now: u64,
        precision: Precision,
    ) -> Self {
        merlin.dead.reset(merlin.stamps.len());
        let context = Context { now, precision, last_revival: merlin.last_revival };
        Self { merlin, misuses, context }
    }

    /// Reports an unmarked object and the targets of its strong references, marked or not.
    ///
    /// An object with no references may be left out, unless it is named to [`Marking::joint`].
    /// One that a finalizer brings back is reported again when it is next found unmarked.
    #[inline]
    pub fn dead(&mut self, object: Handle, targets: &[Handle]) {
        *self.misuses += u64::from(!self.merlin.dead.add(object, targets));
    }

    /// Reports that `target` has been reachable for as long as both `holders` were, through a
    /// reference that ends with this collection.
    ///
    /// For an ephemeron whose table or key is unmarked, those two are the holders. For a strong
    /// reference that the collector itself is about to clear, both are the object that holds it.
    pub fn joint(&mut self, holders: [Handle; 2], target: Handle) {
        *self.misuses += u64::from(!self.merlin.dead.add_joint(Joint { holders, target }));
    }

    /// Works out the death times. The objects may be freed at any time after this.
    pub fn finish(self) {
        self.merlin.dead.propagate(&mut self.merlin.stamps, self.context);
    }
}
