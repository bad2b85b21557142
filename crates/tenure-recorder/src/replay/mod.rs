//! Runs Merlin offline, on a trace.
//!
//! The replay rebuilds the graph from stores and roots, and works out each death from that alone.
//! It takes the recorded frees as they come, and replaces the death times in them.
#![allow(missing_docs)]

mod edges;
mod graph;

use edges::Edge;
use graph::Graph;
use tenure_recording::{Consumer, Died, Event, IdMap, ObjectEvent, Timing, TraceEvent};

use crate::merlin::Merlin;
use crate::{Handle, Marking, Precision};

/// Passes a trace's events on to `next`, with death times of its own.
pub struct Replayer<'a, C> {
    next: &'a mut C,
    traced: bool,
    /// An incomplete graph cannot be marked, so the dead are just those that are freed together.
    complete: bool,
    freed_together: Vec<u64>,
    /// Marking has ended, and nothing but frees has happened since. If the collection ends like
    /// that, they are all of its dead, and the replay is spared a mark of its own.
    mark_deferred: bool,
    handles: IdMap<u32>,
    graph: Graph,
    merlin: Merlin,
    tick: u64,
    /// Where each open zone's handles start.
    zones: Vec<usize>,
    key: Option<Handle>,
}

impl<'a, C: Consumer> Replayer<'a, C> {
    pub fn new(next: &'a mut C) -> Self {
        Self {
            next,
            traced: false,
            complete: true,
            freed_together: Vec::new(),
            handles: IdMap::default(),
            graph: Graph::default(),
            merlin: Merlin::default(),
            tick: 0,
            zones: Vec::new(),
            key: None,
            mark_deferred: false,
        }
    }

    /// Returns whether the events held a trace. If not, the death times that were passed on mean nothing.
    pub fn finish(mut self) -> bool {
        self.flush_frees();
        self.traced
    }

    /// The ids at the two ends of each reference between objects that have not been freed.
    pub fn edges(&self) -> impl Iterator<Item = (u64, u64)> {
        let id = |object: Handle| self.graph.nodes[object.index()].id;
        self.graph.nodes.iter().flat_map(move |node| {
            let held =
                node.edges.iter().filter(move |edge| edge.key.is_none_or(|key| id(key) != 0));
            held.map(move |edge| (node.id, id(edge.target)))
        })
    }

    #[inline(always)]
    fn handle(&self, id: u64) -> Option<Handle> {
        self.handles.get(id).map(Handle::from_bits)
    }

    #[inline]
    fn drop_reference(&mut self, old: Option<Handle>) {
        if let Some(old) = old {
            self.merlin.dropped(old, self.tick);
        }
    }

    #[inline(always)]
    fn store(&mut self, id: u64, offset: u64, target: u64) {
        let key = self.key.take();
        let Some(object) = self.handle(id) else { return };
        let new = self.handle(target).map(|target| Edge { target, key });
        let node = &mut self.graph.nodes[object.index()];
        node.keyed |= key.is_some();
        let old = node.edges.replace(offset, new);
        self.drop_reference(old.filter(|_| old != new).map(|edge| edge.target));
    }

    /// The references of the dead, and ephemerons, were accounted for when marking ended.
    fn clear(&mut self, object: Handle, offset: u64) {
        let old = self.graph.nodes[object.index()].edges.replace(offset, None);
        let held = old.filter(|edge| edge.key.is_none() && self.graph.reached[object.index()]);
        self.drop_reference(held.map(|edge| edge.target));
    }

    fn propagate(&mut self, objects: impl Iterator<Item = Handle>) {
        let (mut misuses, mut targets) = (0, Vec::new());
        let mut marking = Marking::new(&mut self.merlin, &mut misuses, self.tick, Precision::Exact);
        objects.for_each(|object| self.graph.report(object, &mut marking, &mut targets));
        marking.finish();
    }

    #[inline]
    fn flush_frees(&mut self) {
        if self.mark_deferred || !self.freed_together.is_empty() {
            self.flush_now();
        }
    }

    fn flush_now(&mut self) {
        let mut ids = std::mem::take(&mut self.freed_together);
        if std::mem::take(&mut self.mark_deferred) {
            self.graph.mark();
            self.propagate((0..self.graph.nodes.len() as u32).map(Handle::from_bits));
        } else {
            let dead: Vec<_> = ids.iter().filter_map(|&id| self.handle(id)).collect();
            dead.iter().for_each(|object| self.graph.reached[object.index()] = false);
            self.propagate(dead.into_iter());
        }
        ids.drain(..).for_each(|id| self.free(id));
        self.freed_together = ids;
    }

    /// Only a mark can tell whether the key of a dead ephemeron is alive.
    fn frees_an_ephemeron(&self) -> bool {
        let mut dead = self.freed_together.iter().filter_map(|&id| self.handle(id));
        dead.any(|object| self.graph.nodes[object.index()].keyed)
    }

    #[inline]
    fn free(&mut self, id: u64) {
        let Some(object) = self.handles.remove(id).map(Handle::from_bits) else { return };
        let death = self.merlin.death(object, id);
        self.graph.remove(object);
        let died = if death.exact { Died::At(death.tick) } else { Died::NotAfter(death.tick) };
        self.next.object(ObjectEvent::Free { id, died });
    }
}

impl<C: Consumer> Consumer for Replayer<'_, C> {
    fn event(&mut self, event: Event) {
        self.flush_frees();
        match &event {
            Event::Start(header) => self.complete = header.timing != Some(Timing::Estimated),
            Event::Traced => self.traced = true,
            _ => {}
        }
        self.next.event(event);
    }

    #[inline]
    fn object(&mut self, event: ObjectEvent) {
        match event {
            ObjectEvent::Free { id, .. } if self.complete && !self.mark_deferred => {
                return self.free(id);
            }
            ObjectEvent::Free { id, .. } => return self.freed_together.push(id),
            ObjectEvent::Collection(_) if !self.frees_an_ephemeron() => self.mark_deferred = false,
            _ => {}
        }
        self.flush_frees();
        if let ObjectEvent::Birth { id, .. } = event {
            let object = self.graph.insert(id);
            self.handles.insert(id, object.to_bits());
            self.merlin.born(object, id);
            self.tick = id;
        }
        self.next.object(event);
    }

    #[inline(always)]
    fn trace(&mut self, event: TraceEvent) {
        use TraceEvent::{Placed, VacatedFrom, VacatedTo};
        if !self.freed_together.is_empty()
            || !matches!(event, Placed { .. } | VacatedFrom { .. } | VacatedTo { .. })
        {
            self.flush_frees();
        }
        match event {
            TraceEvent::Store { id, offset, target } => self.store(id, offset, target),
            TraceEvent::Revived { id, doubtful: false } => self.drop_reference(self.handle(id)),
            TraceEvent::Revived { id, doubtful: true } => {
                self.handle(id).map(|object| self.merlin.dropped_if_reachable(object, self.tick));
            }
            TraceEvent::Keyed { key } => self.key = self.handle(key),
            TraceEvent::Cleared { id, offset } => {
                self.handle(id).into_iter().for_each(|object| self.clear(object, offset));
            }
            TraceEvent::Root { slot, target } => {
                let old = match self.handle(target) {
                    Some(target) => self.graph.roots.insert(slot, target),
                    None => self.graph.roots.remove(&slot),
                };
                self.drop_reference(old);
            }
            TraceEvent::Permanent { id, .. } => self.graph.permanent.extend(self.handle(id)),
            TraceEvent::ZoneOpened { .. } => self.zones.push(self.graph.scoped.len()),
            TraceEvent::Handle { id, .. } => self.graph.scoped.extend(self.handle(id)),
            TraceEvent::ZoneClosed => {
                for object in self.graph.scoped.drain(self.zones.pop().unwrap_or(0)..) {
                    self.merlin.dropped(object, self.tick);
                }
            }
            TraceEvent::Marked => self.mark_deferred = self.complete,
            _ => {}
        }
        self.next.trace(event);
    }
}
