//! Turns a recording's events into whole objects, for an analysis to count.

mod catalog;
mod live;
mod object;
mod runners;
mod watching;

use std::ops::Range;

pub use catalog::{Catalog, CodePosition, MAX_DEPTH, RUNTIME_SITE, SiteId};
use live::LiveObjects;
pub use object::Object;
use serde::Serialize;
use tenure_recording::{Capabilities, Collection, Consumer, Died, Event, ObjectEvent, Timing};
pub use watching::Watching;

use super::lifetimes::CurveLog;
use super::memory::MemoryLog;
use super::thinned::Thinned;
use crate::{Selection, words};

const MAX_DUMPS: usize = 1024;

/// Adds to a bounded list of dumps. In a long run, it forgets those that will have been removed.
pub(crate) fn list_dump<T>(list: &mut Vec<T>, dump: T, name: impl Fn(&T) -> &str) {
    let mut oldest = list.iter().take(MAX_DUMPS / 16);
    if list.len() == MAX_DUMPS
        && let Some(at) = oldest.position(|one| tenure_recording::files::is_spare(name(one)))
    {
        list.remove(at);
    }
    list.extend((list.len() < MAX_DUMPS).then_some(dump));
}
const MAX_NOTES: usize = 64;

/// One report in the making. It overrides the notifications that it needs.
#[allow(unused_variables)]
pub trait Analysis {
    type Report;
    /// Whether it asks for `Run::curve`, which takes time for every object.
    const NEEDS_CURVE: bool = false;
    /// Whether it sets objects against a watched heap's sizes, which are timed in milliseconds. It then
    /// gets their times in those too, and not in ticks.
    const NEEDS_MILLISECONDS: bool = false;

    fn event(&mut self, run: &Run, event: &Event) {}
    fn born(&mut self, run: &Run, object: &Object) {}
    /// `object` has its new size.
    fn resized(&mut self, run: &Run, object: &Object, before: u64) {}
    /// The object is freed at `run.now`.
    fn freed(&mut self, run: &Run, object: &Object, death: Death) {}
    fn collected(&mut self, run: &Run, collection: Collection) {}
    fn finish(self, run: &Run) -> Self::Report;
}

/// When an object was last reachable: from `earliest` to `latest`, which are equal if it is known.
#[derive(Clone, Copy, Debug)]
pub struct Death {
    pub earliest: u64,
    pub latest: u64,
    /// It is given as known, but weak references may have made it late.
    pub doubtful: bool,
    /// It is given as a range, however short.
    pub is_bracketed: bool,
}

/// What every report says about its recording.
#[derive(Clone, Debug, Default, Serialize, ts_rs::TS)]
pub struct About {
    pub runtime: String,
    pub program: String,
    pub duration_ms: u64,
    pub minor_collections: u64,
    pub major_collections: u64,
    /// The files that were written beside the recording, in order. Older `peak` ones are gone.
    pub dumps: Vec<String>,
    /// Null for a heap that was recorded from inside its VM.
    pub watching: Option<Watching>,
    /// What went wrong or was left out, in sentences.
    pub notes: Vec<String>,
    /// Calls that the recorder ignored, because the VM named something unknown.
    pub misuses: u64,
    /// Why the recording stops before the program's end.
    pub damage: Option<String>,
    #[serde(skip)]
    pub capabilities: Capabilities,
}

/// Each analysis heeds those that apply to it.
#[derive(Clone, Default)]
pub struct ReplayOptions {
    pub selection: Selection,
    /// If present, only the objects of the intervals that start in these milliseconds are seen.
    pub born_ms: Option<Range<u64>>,
    /// The start of the run that verdicts and budgets leave out.
    pub warm_up_ms: u64,
}

/// The recording so far.
#[derive(Default)]
pub struct Run {
    pub options: ReplayOptions,
    pub about: About,
    pub catalog: Catalog,
    /// The time on the recording's clock.
    pub now: u64,
    /// The highest id so far.
    pub newest: u64,
    /// The least that any census found to be our agent's.
    agent_bytes: Option<u64>,
    /// The time and live size that a census is of, if it is recorded late.
    pub census_taken: Option<(u64, u64)>,
    last_major: u64,
    skips_births: bool,
    /// If the recording's ticks are being turned into milliseconds: the tick at which each began.
    ticks: Option<Thinned<u64, 4096, 1>>,
    live: LiveObjects,
    pub(super) curve: CurveLog,
    pub(super) memory: MemoryLog,
}

impl Run {
    #[inline]
    pub fn capabilities(&self) -> &Capabilities {
        &self.about.capabilities
    }

    /// The objects that have not been freed, in no particular order.
    pub fn live(&self) -> impl Iterator<Item = Object> {
        self.live.all()
    }

    pub fn live_by_id(&self) -> impl Iterator<Item = Object> {
        self.live.by_id()
    }

    /// A heap's size as its runtime gave it, less our agent's part. The same is taken from every
    /// size, so that no trend comes of it.
    pub fn without_agent(&self, heap_bytes: u64) -> u64 {
        heap_bytes.saturating_sub(self.agent_bytes.unwrap_or(0))
    }

    /// The time of a census that is recorded `now`.
    pub fn census_ms(&self, now: u64) -> u64 {
        self.census_taken.map_or(now, |(ms, _)| ms.min(now))
    }

    pub fn reported_coverage(&self) -> Option<words::Coverage> {
        let Capabilities { births, sampled, .. } = *self.capabilities();
        births.then_some(if sampled { words::Coverage::Sampled } else { words::Coverage::All })
    }

    pub fn reported_timing(&self) -> Option<words::Timing> {
        self.capabilities().timing.map(|timing| match timing {
            Timing::Exact => words::Timing::Exact,
            Timing::Bracketed => words::Timing::Bracketed,
            Timing::Estimated => words::Timing::Estimated,
        })
    }

    /// Whether the births of objects that died young are missing.
    pub fn lacks_totals(&self) -> bool {
        let Capabilities { survivors_only, ticks, timing, .. } = *self.capabilities();
        // Without times of death, the dead come in bulk and without times of birth.
        survivors_only || ticks && timing.is_none() && self.options.born_ms.is_some()
    }

    /// After this time, garbage may pass for live, since the recording stopped before it was found.
    pub fn deaths_known_until(&self) -> u64 {
        if self.about.damage.is_some() { self.last_major } else { self.now }
    }

    pub fn reported_clock(&self) -> words::Clock {
        if self.capabilities().ticks { words::Clock::Ticks } else { words::Clock::Milliseconds }
    }

    /// When an object died, on the clock that the analysis gets.
    #[inline]
    fn time_of(&self, died: Died) -> u64 {
        let (Died::At(time) | Died::NotAfter(time) | Died::NotBefore(time)) = died;
        match (&self.ticks, died) {
            (None, _) => time,
            (Some(ticks), Died::NotBefore(_)) => {
                let after = ticks.points.partition_point(|point| point.1 <= time);
                after.checked_sub(1).map_or(0, |at| ticks.points[at].0)
            }
            (Some(_), _) => self.now,
        }
    }

    fn begin_interval(&mut self, ms: u64) {
        self.skips_births = self.options.born_ms.as_ref().is_some_and(|born| !born.contains(&ms));
    }
}

/// Feeds an analysis from any source of events.
pub struct Replay<A> {
    run: Run,
    analysis: A,
}

impl<A: Analysis> Replay<A> {
    pub fn new(analysis: A) -> Self {
        Self { run: Run::default(), analysis }
    }

    pub fn with(mut self, options: ReplayOptions) -> Self {
        self.run.options = options;
        self.run.begin_interval(0);
        self
    }

    /// `damage` says why the events stopped early, if they did.
    pub fn finish(mut self, damage: Option<String>) -> A::Report {
        self.run.about.damage = damage;
        self.run.catalog.update_sites();
        self.analysis.finish(&self.run)
    }
}

impl<A: Analysis> Consumer for Replay<A> {
    fn reads_trace(&self) -> bool {
        false
    }

    fn event(&mut self, event: Event) {
        let run = &mut self.run;
        match &event {
            Event::Start(header) => {
                run.about.runtime.clone_from(&header.runtime);
                run.about.program.clone_from(&header.program);
                run.about.capabilities = Capabilities::new(header);
            }
            &Event::Push { ms, .. } => {
                run.begin_interval(ms);
                run.about.duration_ms = run.about.duration_ms.max(ms);
            }
            Event::Memory(memory) => {
                run.memory.add(memory);
                run.about.duration_ms = run.about.duration_ms.max(memory.ms);
            }
            Event::Watched(watched) => {
                run.about.capabilities.watch(watched, &run.about.runtime);
                if A::NEEDS_MILLISECONDS && run.capabilities().lasting_ids() {
                    (run.about.capabilities.ticks, run.ticks) = (false, Some(Thinned::default()));
                }
                run.about.watching =
                    Some(Watching { process: watched.process, ..Watching::default() });
            }
            &Event::AgentBytes(bytes) => {
                run.agent_bytes = Some(run.agent_bytes.map_or(bytes, |least| least.min(bytes)));
            }
            &Event::CensusTaken { ms, bytes } => run.census_taken = Some((ms, bytes)),
            Event::Pause(pause) => run.about.watching.iter_mut().for_each(|w| w.add(pause)),
            Event::Note(note) if run.about.notes.len() < MAX_NOTES => {
                run.about.notes.push(note.clone());
            }
            Event::End { ms, misuses } => {
                (run.about.duration_ms, run.about.misuses) = (*ms, *misuses)
            }
            Event::Dump { name, .. } => list_dump(&mut run.about.dumps, name.clone(), |it| it),
            _ => run.catalog.declare(&event),
        }
        self.analysis.event(run, &event);
        run.census_taken.take_if(|_| matches!(event, Event::Census(_)));
    }

    #[inline]
    fn object(&mut self, event: ObjectEvent) {
        let (run, analysis) = (&mut self.run, &mut self.analysis);
        match event {
            ObjectEvent::Birth { id, class, stack, bytes, weight } => {
                run.newest = id;
                if run.capabilities().ticks {
                    run.now = id;
                }
                if run.skips_births {
                    return;
                }
                let object = Object { id, born: run.now, bytes, class, stack, weight };
                run.live.insert(object);
                if A::NEEDS_CURVE {
                    run.resize_in_curve(0, object.total_bytes());
                }
                analysis.born(run, &object);
            }
            ObjectEvent::Resize { id, bytes } => {
                if let Some(old) = run.live.change(id, |object| object.bytes = bytes) {
                    let (before, object) = (old.bytes, Object { bytes, ..old });
                    if A::NEEDS_CURVE {
                        run.resize_in_curve(object.weigh(before), object.total_bytes());
                    }
                    analysis.resized(run, &object, before);
                }
            }
            ObjectEvent::Reclass { id, class } => {
                run.live.change(id, |object| object.class = class);
            }
            ObjectEvent::Free { id, died } => {
                if let Some(object) = run.live.remove(id) {
                    let earliest = run.time_of(died).clamp(object.born, run.now);
                    let is_bracketed = matches!(died, Died::NotBefore(_));
                    let latest = if is_bracketed { run.now } else { earliest };
                    let doubtful = matches!(died, Died::NotAfter(_));
                    if A::NEEDS_CURVE {
                        run.free_in_curve(latest, object.total_bytes());
                    }
                    analysis.freed(
                        run,
                        &object,
                        Death { earliest, latest, doubtful, is_bracketed },
                    );
                }
            }
            ObjectEvent::Collection(collection) => {
                if collection == Collection::Minor {
                    run.about.minor_collections += 1;
                } else {
                    run.about.major_collections += 1;
                    run.last_major = run.now;
                }
                analysis.collected(run, collection);
            }
            ObjectEvent::Time { ms } if !run.capabilities().ticks => {
                run.now = run.now.max(ms);
                let (now, newest) = (run.now, run.newest);
                run.ticks.iter_mut().for_each(|ticks| ticks.add(now, newest, |_, _| {}));
            }
            ObjectEvent::Time { .. } => {}
        }
    }
}
