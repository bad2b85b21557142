//! The agent's state while it is connected, which the interpreter's lock guards.

use std::cell::{RefCell, UnsafeCell};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::cpython::{Collector, Thread, python};
use crate::hooks::allocators::{self, Sampler};
use crate::hooks::stacks::Stacks;
use crate::hooks::tracer::{self, Classes};
use crate::link::{self, Entrance, Ring};
use crate::service;
use crate::shared::records::{COLLECTED, COLLECTOR, DEATH, head};

pub struct Agent {
    pub ring: Ring,
    pub collector: Collector,
    pub stacks: Stacks,
    pub classes: Classes,
    /// `None` if every birth is recorded.
    pub sampler: Option<Sampler>,
    pub has_run_out_of_memory: bool,
    /// The thread that runs the collector, as of the last event.
    collecting: Option<Thread>,
}

struct Guarded(UnsafeCell<RefCell<Option<Agent>>>);

// SAFETY: Only a thread with the main interpreter's lock gets at it.
unsafe impl Sync for Guarded {}

static AGENT: Guarded = Guarded(UnsafeCell::new(RefCell::new(None)));
/// Other interpreters call the same hooks, under locks of their own.
static INTERPRETER: AtomicUsize = AtomicUsize::new(0);

/// For a thread that has an interpreter's lock. It does nothing in any but the main interpreter, when
/// we are not connected, or inside another such call.
#[inline(always)]
pub fn with<T>(work: impl FnOnce(&mut Agent, Thread) -> T) -> Option<T> {
    let thread = (python().api.current_thread)()?;
    cell(thread)?.try_borrow_mut().ok()?.as_mut().map(|agent| work(agent, thread))
}

#[inline(always)]
fn cell(thread: Thread) -> Option<&'static RefCell<Option<Agent>>> {
    // SAFETY: The thread has the lock that guards it.
    (thread.interpreter() == INTERPRETER.load(Relaxed)).then(|| unsafe { &*AGENT.0.get() })
}

/// Begins a recording, if Tenure wants one.
pub fn connect(thread: Thread, entrance: Entrance) {
    if thread.interpreter() != (python().api.main_interpreter)() {
        return;
    }
    let Some(collector) = Collector::find(thread) else {
        return link::decline("its collector is not laid out as that version's should be");
    };
    let Some(ring) = link::connect(entrance) else { return };
    let (memory, interval) = (ring.memory, ring.memory.interval.load(Relaxed));
    let mut agent = Agent {
        ring,
        collector,
        stacks: Stacks::default(),
        classes: Classes::default(),
        sampler: (interval != 0).then(|| Sampler::new(interval)),
        has_run_out_of_memory: false,
        collecting: None,
    };
    agent.report_collector();
    INTERPRETER.store(thread.interpreter(), Relaxed);
    if let Some(mut slot) = cell(thread).and_then(|cell| cell.try_borrow_mut().ok()) {
        allocators::hook(thread, &mut agent);
        *slot = Some(agent);
    }
    service::start(memory);
}

/// Takes out what costs the program anything. Tenure sees the ring go.
pub fn disconnect(thread: Thread) {
    if let Some(agent) = cell(thread).and_then(|cell| cell.try_borrow_mut().ok()?.take()) {
        tracer::unhook(thread);
        allocators::unhook(thread);
        agent.ring.close();
    }
}

/// In a forked child, which has none of the ring and may have been copied in the midst of a hook.
///
/// # Safety
/// The process has only this thread, which is in no hook.
pub unsafe fn forget() {
    // SAFETY: The caller's promise.
    unsafe { AGENT.0.get().write(RefCell::new(None)) }
}

impl Agent {
    /// Call it before each event.
    #[inline(always)]
    pub fn follow_collector(&mut self, thread: Thread) {
        if self.collector.is_running() != self.collecting.is_some() {
            self.collecting = self.collecting.xor(Some(thread));
            self.report_collector();
        }
    }

    #[cold]
    fn report_collector(&mut self) {
        let [minor, major] = self.collector.collections();
        self.ring.put([head(COLLECTOR, self.collecting.is_some().into()), minor, major]);
    }

    /// Other threads may run while a finalizer does, and what they free was no cyclic garbage.
    #[inline(always)]
    pub fn put_death(&mut self, thread: Thread, address: usize) {
        let tag = if self.collecting == Some(thread) { COLLECTED } else { DEATH };
        self.ring.put([head(tag, address as u64)]);
    }
}
