//! Keeps our two uses of an isolate group's debugger apart.
//!
//! The VM can deadlock if one isolate shows its stack while another of its group sets a breakpoint,
//! or ends with one. See <https://github.com/flutter/flutter/issues/185156>.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

/// A request that is open for longer waits for a blocked isolate, and is not using the debugger.
const LONGEST_USE: Duration = Duration::from_millis(500);

#[derive(Clone, Default)]
pub struct Turn(Arc<AtomicBool>);

impl Turn {
    pub fn try_take(&self) -> bool {
        !self.0.swap(true, SeqCst)
    }

    pub fn take(&self) {
        let asked = Instant::now();
        while !self.try_take() && asked.elapsed() < LONGEST_USE {
            thread::sleep(Duration::from_millis(1));
        }
    }

    pub fn give_back(&self) {
        self.0.store(false, SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_has_it_at_a_time_and_nobody_waits_for_ever() {
        let (probe, started) = (Turn::default(), Instant::now());
        let usher = probe.clone();
        assert!(probe.try_take());
        usher.take();
        assert!(started.elapsed() >= LONGEST_USE && !probe.try_take());
        usher.give_back();
        assert!(probe.try_take());
    }
}
