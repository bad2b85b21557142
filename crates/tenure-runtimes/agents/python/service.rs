//! Our one thread, which forks when Tenure asks, even if the program is idle.
//!
//! It has a place in the interpreter only while it holds the lock. It is ended while the program
//! forks, since Python warns of a fork in a process that has threads.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU32, AtomicUsize};
use std::time::{Duration, Instant};

use crate::cpython::{Thread, python};
use crate::fork::{Fork, child, sys};
use crate::link::{self, futex};
use crate::shared::memory::{HOLD, SharedMemory, WHEN_IDLE};
use crate::shared::records::{ENDING, FORKED, NOT_FORKED, head, push_text};
use crate::{agent, walk};

/// A child runs on it.
const STACK_BYTES: usize = 1 << 20;
/// How soon it notices that Tenure has died, or that a child has ended.
const PERIOD: Duration = Duration::from_millis(500);
/// A fork waits for a finalizer that has let go of the lock in the midst of a collection.
const COLLECTOR_TRIES: u32 = 100;
const RETRY: Duration = Duration::from_millis(1);
/// Periods for which a program that has ended waits for a request.
const MAX_LAST_WAITS: u32 = 60;
/// More than any version needs.
const THREAD_STATE_BYTES: usize = 4096;
const NO_HANG: c_int = 1;

static MEMORY: AtomicPtr<SharedMemory> = AtomicPtr::new(null_mut());
static THREAD: AtomicUsize = AtomicUsize::new(0);
static THREAD_ID: AtomicI32 = AtomicI32::new(0);
static MUST_STOP: AtomicBool = AtomicBool::new(false);
/// How many of the program's threads need ours to be gone.
static SUSPENSIONS: AtomicU32 = AtomicU32::new(0);
static SERVED_FORKS: AtomicU32 = AtomicU32::new(0);
/// Those that are yet to be reaped. Tenure has only a few at a time.
static CHILDREN: [AtomicI32; 16] = [const { AtomicI32::new(0) }; 16];

unsafe extern "C" {
    fn pthread_join(thread: usize, result: *mut c_void) -> c_int;
    safe fn getrlimit(resource: c_int, limits: &mut [u64; 2]) -> c_int;
    safe fn setrlimit(resource: c_int, limits: &[u64; 2]) -> c_int;
}

fn memory() -> Option<&'static SharedMemory> {
    // SAFETY: It stays mapped, except in a forked child, which calls `forget`.
    unsafe { MEMORY.load(Relaxed).as_ref() }
}

pub fn start(memory: &'static SharedMemory) {
    MEMORY.store(std::ptr::from_ref(memory).cast_mut(), Relaxed);
    start_thread();
}

/// In a forked child.
pub fn forget() {
    MEMORY.store(null_mut(), Relaxed);
    THREAD.store(0, Relaxed);
    [&SUSPENSIONS, &SERVED_FORKS].iter().for_each(|count| count.store(0, Relaxed));
    CHILDREN.iter().for_each(|child| child.store(0, Relaxed));
}

fn start_thread() {
    if memory().is_none_or(|memory| memory.tenure.load(Relaxed) == 0) {
        return;
    }
    MUST_STOP.store(false, Relaxed);
    let _blocked = sys::BlockedSignals::all();
    match sys::start_thread(run, null_mut(), STACK_BYTES) {
        Some(thread) => THREAD.store(thread, Relaxed),
        None => (python().api.current_thread)().into_iter().for_each(agent::disconnect),
    }
}

/// Ends our thread until [`resume`].
pub fn suspend(_: Thread) {
    SUSPENSIONS.fetch_add(1, Relaxed);
    let (thread @ 1.., Some(memory)) = (THREAD.swap(0, Relaxed), memory()) else { return };
    MUST_STOP.store(true, Relaxed);
    futex::wake(&memory.wakes_agent);
    // SAFETY: We have the lock, for which the thread may be waiting. Only we have its handle.
    unsafe {
        let saved = (python().api.save_thread)();
        pthread_join(thread, null_mut());
        (python().api.restore_thread)(saved);
    }
    // The system counts it for a moment longer.
    let since = Instant::now();
    while futex::has_thread(THREAD_ID.load(Relaxed)) && since.elapsed() < PERIOD {
        std::thread::yield_now();
    }
}

pub fn resume(_: Thread) {
    if SUSPENSIONS.fetch_sub(1, Relaxed) == 1 {
        start_thread();
    }
}

/// The program has reached its end. This thread serves Tenure until that lets go.
pub fn serve_last(thread: Thread) {
    let Some(memory) = memory().filter(|_| agent::with(|_, _| ()).is_some()) else { return };
    suspend(thread);
    agent::with(|agent, _| agent.ring.put_urgent(&[head(ENDING, 0)]));
    let waits = Cell::new(0);
    let goes_on = || waits.replace(waits.get() + 1) < link::tries_to_make(memory, MAX_LAST_WAITS);
    serve(memory, goes_on, |is_last_try| {
        waits.set(0);
        fork(memory, is_last_try)
    });
    agent::disconnect(thread);
}

extern "C" fn run(_: *mut c_void) -> *mut c_void {
    THREAD_ID.store(futex::own_thread(), Relaxed);
    // SAFETY: The name ends in a zero.
    unsafe { sys::prctl(sys::SET_NAME, c"tenure".as_ptr()) };
    let Some(memory) = memory() else { return null_mut() };
    serve(memory, goes_on, |is_last_try| with_lock(|_| fork(memory, is_last_try)) == Some(true));
    if goes_on() {
        with_lock(agent::disconnect);
    }
    // A dump may be written long after Tenure has let go.
    while goes_on() && reap() {
        futex::wait(&memory.wakes_agent, memory.wakes_agent.load(Acquire), PERIOD);
    }
    null_mut()
}

/// A child that another thread than the main one has forked ends with its last thread. Ours must not
/// outlive that one.
fn goes_on() -> bool {
    let api = &python().api;
    // SAFETY: The interpreter is freed only after it has begun to finalize.
    let has_threads = || unsafe { (api.first_thread)((api.main_interpreter)()) }.is_some();
    !MUST_STOP.load(Relaxed) && (api.is_finalizing)() == 0 && has_threads()
}

/// The interpreter ends the process if it cannot allocate a thread's state.
fn has_memory() -> bool {
    let api = &python().api;
    let block = (api.raw_malloc)(THREAD_STATE_BYTES);
    // SAFETY: It is ours, or null.
    unsafe { (api.raw_free)(block) };
    block != 0
}

fn with_lock<T>(work: impl FnOnce(Thread) -> T) -> Option<T> {
    let api = &python().api;
    while goes_on() && !has_memory() {
        std::thread::sleep(RETRY);
    }
    // SAFETY: The interpreter is running, and its end waits for this thread first.
    unsafe {
        let state = goes_on().then(|| (api.lock)())?;
        let result = (api.current_thread)().map(work);
        (api.unlock)(state);
        result
    }
}

/// `fork` says whether it has answered.
fn serve(memory: &SharedMemory, goes_on: impl Fn() -> bool, fork: impl Fn(bool) -> bool) {
    let mut tries = 0;
    loop {
        let (seen, asked) = (memory.wakes_agent.load(Acquire), memory.forks.load(Acquire));
        reap();
        if !goes_on() || !link::is_wanted(memory) {
            return;
        } else if asked == SERVED_FORKS.load(Relaxed) {
            futex::wait(&memory.wakes_agent, seen, PERIOD);
        } else if fork(tries == COLLECTOR_TRIES) {
            SERVED_FORKS.store(asked, Relaxed);
            tries = 0;
        } else {
            tries += 1;
            std::thread::sleep(RETRY);
        }
    }
}

/// With the lock. Returns whether it has answered.
fn fork(memory: &SharedMemory, is_last_try: bool) -> bool {
    let (since, options) = (Instant::now(), memory.fork_options.load(Relaxed));
    let Some((collector, thread)) = agent::with(|agent, thread| (agent.collector, thread)) else {
        return true;
    };
    if collector.is_running() && !is_last_try {
        return false;
    }
    let spawn = || {
        let (token, socket) = memory.invitation().ok_or(std::io::ErrorKind::InvalidData)?;
        let (fork, _blocked) = (Fork::connect(&socket, &token)?, sys::BlockedSignals::all());
        let id = fork.spawn(|| prepare_child(options), || walk::report(thread, collector))?;
        fork.await_closing();
        Ok(id as i32)
    };
    let spawned: Option<std::io::Result<i32>> = (!collector.is_running()).then(spawn);
    let mut answer = vec![head(NOT_FORKED, 0)];
    match &spawned {
        Some(Ok(_)) => {
            let [minor, major] = collector.collections();
            answer = vec![head(FORKED, since.elapsed().as_micros() as u64), minor, major];
        }
        Some(Err(error)) => push_text(&mut answer, &error.to_string()),
        None => push_text(&mut answer, ""),
    }
    agent::with(|agent, _| agent.ring.put_urgent(&answer));
    if let Some(Ok(id)) = spawned {
        let vacant = CHILDREN.iter().find(|slot| slot.load(Relaxed) == 0);
        match vacant.filter(|_| options & HOLD == 0) {
            Some(slot) => slot.store(id, Relaxed),
            None => _ = has_ended(id, 0),
        }
    }
    true
}

fn prepare_child(options: u32) -> std::io::Result<()> {
    const DATA_AND_ADDRESS_SPACE: [c_int; 2] = [2, 9];
    // SAFETY: It is a child that has just been forked.
    unsafe { agent::forget() };
    // The program may be at its own limit. Tenure watches the child's memory.
    for resource in DATA_AND_ADDRESS_SPACE {
        let mut limits = [0; 2];
        if getrlimit(resource, &mut limits) == 0 {
            setrlimit(resource, &[limits[1]; 2]);
        }
    }
    if options & WHEN_IDLE != 0 {
        child::run_when_idle();
    }
    Ok(())
}

/// Returns whether any child is left.
fn reap() -> bool {
    let children = || CHILDREN.iter().filter(|slot| slot.load(Relaxed) != 0);
    let ended = children().filter(|slot| has_ended(slot.load(Relaxed), NO_HANG));
    ended.for_each(|slot| slot.store(0, Relaxed));
    children().next().is_some()
}

fn has_ended(child: i32, options: c_int) -> bool {
    // SAFETY: The status may be null.
    unsafe { sys::waitpid(child, null_mut(), sys::WAIT_FOR_CLONE | options) != 0 }
}
