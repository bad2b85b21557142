//! Where the program's threads wait for us. No wait outlasts Tenure, or a long silence of it.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::time::Duration;

/// In sleeps, not by the clock, so that time in which the whole process was stopped does not count.
const TIMEOUT: u32 = 10_000;
const SLEEP: Duration = Duration::from_millis(1);

static CLOSED: AtomicBool = AtomicBool::new(false);
/// We are collecting or dumping, which may rightly take long.
static WORKING: AtomicBool = AtomicBool::new(false);
static HOLDING: AtomicBool = AtomicBool::new(false);
static RESUMES: AtomicU32 = AtomicU32::new(0);

pub fn is_closed() -> bool {
    CLOSED.load(SeqCst)
}

/// Lets everyone go, for good.
pub fn close() {
    CLOSED.store(true, SeqCst);
}

pub fn resume() {
    RESUMES.fetch_add(1, SeqCst);
}

/// Returns whether the wait ended because `waiting` did.
pub fn wait_while(mut waiting: impl FnMut() -> bool) -> bool {
    let mut sleeps = 0;
    while !is_closed() && sleeps < TIMEOUT {
        if !waiting() {
            return true;
        }
        std::thread::sleep(SLEEP);
        sleeps = if WORKING.load(SeqCst) { 0 } else { sleeps + 1 };
    }
    false
}

pub fn wait_to_start() -> bool {
    wait_while(|| RESUMES.load(SeqCst) == 0)
}

/// Calls `announce`, and waits for Tenure to say that the program may go on.
pub fn wait_to_resume(announce: impl FnOnce()) {
    let before = RESUMES.load(SeqCst);
    announce();
    wait_while(|| RESUMES.load(SeqCst) == before);
}

/// Runs `work`. With `hold`, each thread stops at its next sample until then, so that next to no
/// garbage is made between a collection and the walk that follows it.
pub fn work<T>(hold: bool, work: impl FnOnce() -> T) -> T {
    WORKING.store(true, SeqCst);
    HOLDING.store(hold, SeqCst);
    let result = work();
    HOLDING.store(false, SeqCst);
    WORKING.store(false, SeqCst);
    result
}

/// Not for long, since this thread may have a lock that the work needs.
pub fn wait_if_held() {
    for _ in (0..200).take_while(|_| HOLDING.load(SeqCst) && !is_closed()) {
        std::thread::sleep(SLEEP);
    }
}
