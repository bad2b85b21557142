//! Allocation stacks for chosen classes.
//!
//! The VM puts a sample for each allocation in a ring, and overwrites the oldest without a word. A
//! sample has the object's identity hash, and so has a dump. That tells which objects have died,
//! and which live ones have lost their sample.

mod classes;
mod frames;

use std::time::{Duration, Instant};

use classes::Traced;
pub use frames::shown;
use rustc_hash::FxHashMap;
use serde_json::json;
use tenure_recorder::{Frame, Handle, Origin, StackId};

use super::link::Link;
use super::measurement::{Measurement, read_live, rows_of};
use crate::probe::{Answer, Failure};
use crate::remote::RemoteRecorder;
use crate::runtimes::dart::protocol::{Samples, Timestamp};

const PERIOD: Duration = Duration::from_millis(250);
const DROPPED: &str = "(sample dropped by the VM)";

/// A class's place in `classes`, and an identity hash. Hashes collide.
type Key = (usize, u32);

#[derive(Default)]
pub struct Tracer {
    classes: Vec<Traced>,
    /// What to tell the user about the classes that they chose.
    warnings: Vec<String>,
    /// For each isolate, the VM's time up to which its samples have been read.
    read_until: FxHashMap<String, u64>,
    last_read: Option<Instant>,
    objects: FxHashMap<Key, Vec<Object>>,
    /// The sizes of those that were alive at the last census, and have had no sample yet.
    unsampled: FxHashMap<Key, Vec<u64>>,
    samples: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    All,
    /// Those that the last census saw, since no other will show which of the rest have died.
    Survivors,
}

struct Object {
    handle: Handle,
    /// When it was last known to be reachable.
    seen_ms: u64,
}

impl Tracer {
    /// Only the first group is expected to have all the classes.
    pub fn start(link: &mut Link, names: &[String], is_first: bool) -> Answer<Self> {
        let (classes, mut warnings) = classes::trace(link, names)?;
        warnings.retain(|_| is_first);
        Ok(Self { classes, warnings, ..Self::default() })
    }

    pub fn is_on(&self) -> bool {
        !self.classes.is_empty()
    }

    pub fn misses_deaths(&self) -> bool {
        self.classes.iter().any(|class| !class.has_hashes)
    }

    pub fn is_due(&self) -> bool {
        !self.is_on() || self.last_read.is_none_or(|read| read.elapsed() > PERIOD)
    }

    pub fn explain(&mut self, remote: &mut RemoteRecorder) {
        self.warnings.drain(..).for_each(|warning| remote.warn(warning));
    }

    /// Reports the births since the last time.
    pub fn read(&mut self, link: &mut Link, remote: &mut RemoteRecorder, wanted: Wanted) -> Answer {
        if !self.is_on() {
            return Ok(());
        }
        let until = link.service.call::<Timestamp>("getVMTimelineMicros", json!({}))?.timestamp;
        let now_ms = remote.now();
        let (mut births, mut read_until) = (Vec::new(), FxHashMap::default());
        for isolate in link.members()? {
            let from = self.read_until.get(&isolate.id).map_or(0, |until| until + 1);
            let span = json!({ "timeOriginMicros": from, "timeExtentMicros": until - from });
            let asked = link.ask_if_awake(remote, (&isolate.id, "getAllocationTraces", span));
            let samples: Samples = match asked {
                Err(Failure::Refused(_)) => {
                    read_until.extend(self.read_until.remove_entry(&isolate.id));
                    continue;
                }
                samples => samples?,
            };
            read_until.insert(isolate.id, until);
            let mut stack_of = frames::stacks(&samples.functions);
            for sample in &samples.samples {
                if let Some(class) = self.classes.iter().position(|c| c.id == sample.class_id) {
                    let ms = now_ms.saturating_sub(until.saturating_sub(sample.timestamp) / 1000);
                    let stack = stack_of(&sample.stack, &mut remote.recorder);
                    births.push((ms, (class, sample.identity_hash_code as u32), stack));
                }
            }
        }
        births.sort_by_key(|birth| birth.0);
        if births.iter().any(|birth| self.classes[birth.1.0].may_vary) {
            let profile =
                link.ask(remote, (&link.target.clone(), "getAllocationProfile", json!({})), None)?;
            let rows = rows_of(profile);
            self.classes.iter_mut().for_each(|class| class.learn_size(&rows));
        }
        for (ms, key, stack) in births {
            let size = self.unsampled.get_mut(&key).and_then(Vec::pop);
            if size.is_some() || wanted == Wanted::All {
                remote.advance(ms);
                self.born(remote, key, size.unwrap_or(self.classes[key.0].bytes), stack, ms);
                self.samples += 1;
            }
        }
        (self.read_until, self.last_read) = (read_until, Some(Instant::now()));
        Ok(())
    }

    fn born(&mut self, remote: &mut RemoteRecorder, key: Key, bytes: u64, stack: StackId, ms: u64) {
        let class = remote.recorder.class(self.classes[key.0].class.clone());
        let handle = remote.recorder.weighed_birth(class, bytes, stack, 1);
        if self.misses_deaths() {
            // Nothing will be learnt of it, so it need not take room.
            return remote.recorder.free_since(handle, ms);
        }
        self.objects.entry(key).or_default().push(Object { handle, seen_ms: ms });
    }

    /// Reports the deaths that a measurement shows.
    pub fn join(&mut self, remote: &mut RemoteRecorder, measurement: &Measurement) {
        self.classes.iter_mut().for_each(|class| class.learn_size(&measurement.rows));
        if !self.is_on() || self.misses_deaths() {
            return;
        }
        let live = measurement.dump.as_ref().ok_or(Failure::refused("no dump was possible"));
        let mut live = match live.and_then(|dump| self.live_sizes(dump)) {
            Ok(live) => live,
            Err(why) => return remote.note(format!("Some dead objects count as live: {why}.")),
        };
        self.objects.retain(|key, objects| {
            objects.retain_mut(|object| {
                let size = live.get_mut(key).and_then(Vec::pop);
                match size {
                    Some(bytes) => {
                        remote.recorder.resize(object.handle, bytes);
                        object.seen_ms = measurement.ms;
                    }
                    None => remote.recorder.free_since(object.handle, object.seen_ms),
                }
                size.is_some()
            });
            !objects.is_empty()
        });
        live.retain(|_, sizes| !sizes.is_empty());
        self.unsampled = live;
    }

    fn live_sizes(&self, dump: &std::path::Path) -> Answer<FxHashMap<Key, Vec<u64>>> {
        read_live(dump, |graph, nodes| {
            let traced: Vec<_> = (graph.classes.iter())
                .map(|class| self.classes.iter().position(|traced| traced.is(class)))
                .collect();
            let mut live = FxHashMap::<_, Vec<_>>::default();
            for node in nodes {
                if let Some(class) = traced[graph.class_of[node.index()] as usize]
                    && let Some(identity) = graph.details.identity(graph, node)
                {
                    let key = (class, identity.key as u32);
                    live.entry(key).or_default().push(graph.sizes.get(node));
                }
            }
            live
        })
    }

    /// Reports the live objects that never had a sample.
    pub fn account(&mut self, remote: &mut RemoteRecorder) {
        let mut dropped = 0;
        for (key, sizes) in std::mem::take(&mut self.unsampled) {
            for bytes in sizes {
                let frame = remote.recorder.frame(Frame::new(DROPPED, Origin::User));
                let stack = remote.recorder.push(StackId::EMPTY, frame);
                self.born(remote, key, bytes, stack, remote.now());
                dropped += 1;
            }
        }
        if dropped > 0 {
            remote.note(format!(
                "The VM gave {} allocation samples and dropped at least {dropped}. Those objects \
                 are under {DROPPED}; objects that died without a sample are in no total.",
                self.samples,
            ));
        }
    }
}
