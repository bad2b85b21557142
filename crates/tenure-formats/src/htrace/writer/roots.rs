//! Roots, zones and handles. The extended form has their changes; the classic one repeats the set.

use std::collections::BTreeMap;
use std::io::Write;

use itertools::Itertools;
use tenure_recording::TraceEvent;

use super::Writer;
use crate::htrace::Form;

#[derive(Default)]
pub struct Roots {
    slots: BTreeMap<u64, u64>,
    /// The object store's late additions, which a classic trace can show only as roots.
    late: Vec<u64>,
    /// Each open zone, and the ids in its scoped handles that have not been reported.
    zones: Vec<(u64, Vec<u64>)>,
}

impl<W: Write> Writer<W> {
    pub(super) fn root_event(&mut self, event: TraceEvent) {
        let classic = self.out.form == Form::Classic;
        match event {
            TraceEvent::Root { slot, target } => {
                let slots = &mut self.roots.slots;
                let old =
                    if target == 0 { slots.remove(&slot) } else { slots.insert(slot, target) };
                if !classic {
                    self.about(target, b'R', &[]);
                    self.about(old.unwrap_or(0), b'r', &[]);
                }
            }
            TraceEvent::Permanent { id, class } => match &mut self.initial {
                Some(initial) if class => initial.classes.push(id),
                Some(initial) => initial.object_store.push(id),
                None if classic && !class => self.roots.late.push(id),
                None => self.about(id, if class { b'K' } else { b'O' }, &[]),
            },
            TraceEvent::ZoneOpened { zone } => {
                self.roots.zones.push((zone, Vec::new()));
                self.out.extension(b'y', &[zone]);
            }
            TraceEvent::Handle { id, slot } => {
                if let Some(slot) = slot {
                    self.end_initial_heap();
                    self.out
                        .record(b'Z', &[slot, self.roots.zones.last().map_or(0, |zone| zone.0)]);
                }
                match (self.roots.zones.last_mut(), slot) {
                    _ if !classic => self.about(id, b'H', &[]),
                    (Some((_, unreported)), None) => unreported.push(id),
                    _ => {}
                }
            }
            TraceEvent::ZoneClosed => {
                self.end_initial_heap();
                self.out.record(b'z', &[self.roots.zones.pop().map_or(0, |zone| zone.0)]);
                self.out.record(b'h', &[]);
            }
            _ => {}
        }
    }

    /// The classic form's root set, which has no duplicates.
    pub(super) fn root_set(&mut self) {
        let roots = self.roots.slots.values().chain(&self.roots.late).copied();
        roots.sorted_unstable().dedup().for_each(|id| self.about(id, b'R', &[]));
        let handles = self.roots.zones.last_mut().map(|(_, unreported)| std::mem::take(unreported));
        handles.into_iter().flatten().for_each(|id| self.about(id, b'H', &[]));
    }
}
