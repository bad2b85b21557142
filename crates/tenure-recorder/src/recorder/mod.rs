//! The calls that a VM makes.

mod dumps;
mod trace;
mod watched;

use std::io::Write;
use std::time::Instant;

use tenure_recording::{
    Class, ClassId, Collection, Died, Event, Frame, FrameId, ObjectEvent, StackId, TraceEvent,
};

pub use trace::Permanent;
use watched::Remote;

use crate::dump::Dumper;
use crate::histogram::Histogram;
use crate::merlin::Merlin;
use crate::objects::{Change, Object, Objects};
use crate::output::Output;
use crate::sampler::Sampler;
use crate::stacks::Stacks;
use crate::stats::{Intervals, Outbox};
use crate::{Death, Error, Handle, Level, Marking, Options, Precision, Push, Summary};

/// Records one heap. The [crate's page](crate) has an example.
pub struct Recorder {
    pub(crate) level: Level,
    /// The newest id, which is also the tick.
    newest: u64,
    objects: Objects,
    histogram: Histogram,
    intervals: Intervals,
    stacks: Stacks,
    merlin: Merlin,
    sampler: Option<Sampler>,
    outbox: Option<Outbox>,
    output: Output,
    dumper: Dumper,
    /// Set for a heap in another process.
    remote: Option<Remote>,
    timed_pushes: bool,
    started: Instant,
    /// When the collection in progress began to mark, if the VM said.
    marking_since: Option<u64>,
    /// Whatever was born before this time and is still here was reachable then.
    last_major: u64,
    misuses: u64,
}

/// Starting and ending.
impl Recorder {
    /// Starts a recording, which is written to `out` at least once a second. It has nowhere to put
    /// dumps; for those, see [`Recorder::with_sink`].
    pub fn new(options: Options, out: impl Write + Send + 'static) -> Result<Self, Error> {
        let mut output = Output::new(out, options.on_failure).map_err(Error::Thread)?;
        output.event(Event::Start(options.header));
        if options.level == Level::Trace {
            output.event(Event::Traced);
        }
        if let Some(watched) = options.watched {
            output.event(Event::Watched(watched));
        }
        Ok(Self {
            level: options.level,
            newest: 0,
            objects: Objects::default(),
            histogram: Histogram::default(),
            intervals: Intervals::default(),
            stacks: Stacks::default(),
            merlin: Merlin::default(),
            sampler: match options.level {
                Level::Sampled { interval } => Some(Sampler::new(interval, options.seed)),
                _ => None,
            },
            outbox: options.stats.map(Outbox::new),
            output,
            dumper: Dumper::default(),
            remote: options.watched.map(|_| Remote::default()),
            timed_pushes: options.timed_pushes,
            started: Instant::now(),
            marking_since: None,
            last_major: 0,
            misuses: 0,
        })
    }

    /// Takes the last census and closes the recording.
    ///
    /// Whatever has not been freed counts as alive at the end, so collect first. Do it before the
    /// program's outermost variables go: after that, a leak is often gone.
    pub fn finish(mut self) -> Result<Summary, Error> {
        if !self.output.is_forked() {
            if self.remote.is_none() {
                self.output.event(Event::Census(self.histogram.census()));
            }
            self.close_interval(true);
            self.output.event(Event::End { ms: self.elapsed_ms(), misuses: self.misuses });
        }
        self.output.close()?;
        Ok(Summary { objects: self.newest, misuses: self.misuses })
    }
}

/// Classes and stacks. Descriptions are copied, so they outlive the code that they describe.
impl Recorder {
    /// The id of a class. Equal classes share one.
    pub fn class(&mut self, class: Class) -> ClassId {
        self.histogram.find(&class).unwrap_or_else(|| {
            self.output.event(Event::Class(class.clone()));
            self.histogram.insert(class)
        })
    }

    /// The id of a frame. Equal frames share one. Ask when an allocation first needs it, and keep
    /// the answer beside the code.
    pub fn frame(&mut self, frame: Frame) -> FrameId {
        self.stacks.frame(frame, &mut self.output)
    }

    /// A new frame to be described later, for a VM that cannot work out names or lines while it is
    /// allocating. If its script dies first, reports call it `(unknown)`.
    pub fn undescribed_frame(&mut self) -> FrameId {
        self.stacks.undescribed_frame(&mut self.output)
    }

    /// Describes a frame from [`Recorder::undescribed_frame`].
    pub fn describe(&mut self, id: FrameId, frame: Frame) {
        if self.accepts(self.stacks.knows_frame(id)) {
            self.stacks.describe(id, frame, &mut self.output);
        }
    }

    /// `stack` with one more frame inside it.
    ///
    /// Recursion is folded, and a stack that is still deeper than 128 frames loses outer ones and
    /// is marked as cut. Keep the result with the VM's own frame, and push only what changed.
    #[inline]
    pub fn push(&mut self, stack: StackId, frame: FrameId) -> StackId {
        if let Some(known) = self.stacks.find(stack, frame) {
            known
        } else if self.accepts(self.stacks.knows(stack) && self.stacks.knows_frame(frame)) {
            self.stacks.push(stack, frame, &mut self.output)
        } else {
            StackId::EMPTY
        }
    }
}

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
    fn add(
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
    fn remove(&mut self, handle: Handle) -> Option<u64> {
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
}

/// Reachability, at [`Level::Exact`].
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

/// Collections and statistics.
impl Recorder {
    /// Reports the start of a major collection that lets the program run while it marks.
    /// Bracketed lifetimes need it; a collector that stops the program can leave it out.
    pub fn marking_started(&mut self) {
        self.marking_since = Some(self.now());
    }

    /// Reports that a collection has freed what it found. A major one is a sample of the histogram.
    pub fn collected(&mut self, collection: Collection) {
        self.write(ObjectEvent::Collection(collection));
        if collection == Collection::Major {
            self.last_major = self.marking_since.take().unwrap_or_else(|| self.now());
            self.output.event(Event::Census(self.histogram.census()));
            self.dumper.triggers.collected(self.histogram.bytes());
        }
        self.push_if_due();
    }

    /// Closes the current interval, and sends the intervals that changed since the last push.
    pub fn push_stats(&mut self) {
        self.close_interval(false);
    }
}

impl Recorder {
    /// Counts calls that the C layer rejected.
    #[doc(hidden)]
    #[inline]
    pub fn misused(&mut self, calls: u64) {
        self.misuses += calls;
    }

    /// Counts a call whose arguments are not `sound`.
    #[inline]
    pub(crate) fn accepts(&mut self, sound: bool) -> bool {
        if !sound {
            self.misuses += 1;
        }
        sound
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

    #[inline(always)]
    fn write(&mut self, event: ObjectEvent) {
        // A walk says nothing about where or when its objects were born.
        if self.level != Level::Census || matches!(event, ObjectEvent::Collection(_)) {
            self.output.object(event);
        }
    }

    #[inline]
    fn mark_time(&mut self) {
        if self.sampler.is_some() {
            self.write(ObjectEvent::Time { ms: self.elapsed_ms() });
        }
    }

    #[inline]
    fn push_if_due(&mut self) {
        if self.timed_pushes && self.output.push_is_due() {
            self.push_stats();
        }
    }

    fn close_interval(&mut self, last: bool) {
        let ms = self.elapsed_ms();
        let (interval, updates) = self.intervals.close(ms, self.newest);
        if self.remote.is_none() {
            self.dumper.triggers.time_passed(ms, || tenure_system::Process::own().resident());
        }
        if let Some(outbox) = &mut self.outbox {
            outbox.deliver(Push { interval, ms, last_id: self.newest, last }, &updates);
        }
        self.output.event(Event::Push { ms, updates });
    }

    /// The time on the recording's clock.
    #[doc(hidden)]
    pub fn now(&self) -> u64 {
        if self.sampler.is_some() { self.elapsed_ms() } else { self.newest }
    }

    fn elapsed_ms(&self) -> u64 {
        self.remote.as_ref().map_or_else(|| self.started.elapsed().as_millis() as u64, |r| r.ms)
    }
}
