//! The watches of a session, and how long a signal may be held for them.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use crate::HeapStatus;
use crate::watch::WatchControl;

/// The first few processes of a run are dumped however brief they are, with a fair number of workers.
const EARLY_PROCESSES: usize = 3;
const EARLY_HEAPS: usize = 16;
/// For a process whose agent has yet to connect.
const STARTING_DELAY: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Watches {
    /// Each with the longest that SIGTERM may take to reach its program, and that one's process.
    running: Vec<(Arc<WatchControl>, Duration, u32)>,
    heaps: usize,
    early_processes: Vec<u32>,
    are_stopping: bool,
    /// While SIGTERM is held: when it came.
    terminated: Option<Instant>,
}

impl Watches {
    /// Returns whether it is one of the run's first heaps.
    pub fn add(&mut self, control: &Arc<WatchControl>, process: u32, max_delay: Duration) -> bool {
        if self.are_stopping {
            control.stop(self.deadline(max_delay));
        }
        self.running.push((Arc::clone(control), max_delay, process));
        self.heaps += 1;
        if self.early_processes.len() < EARLY_PROCESSES && !self.early_processes.contains(&process)
        {
            self.early_processes.push(process);
        }
        self.early_processes.contains(&process) && self.heaps <= EARLY_HEAPS
    }

    /// A watch that has let go of its control has ended, even by a panic.
    pub fn remove_ended(&mut self) {
        self.running.retain(|(control, ..)| Arc::strong_count(control) > 1);
    }

    pub fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    pub fn statuses(&self) -> Vec<HeapStatus> {
        self.running.iter().map(|(control, ..)| control.status().clone()).collect()
    }

    pub fn ask_for_dumps(&self) {
        self.running.iter().for_each(|(control, ..)| control.ask_for_dump());
    }

    /// Asks for the last measurements. SIGTERM gives them a deadline.
    pub fn stop(&mut self, is_terminated: bool) {
        (self.are_stopping, self.terminated) = (true, is_terminated.then(Instant::now));
        self.running.iter().for_each(|(control, delay, _)| control.stop(self.deadline(*delay)));
    }

    /// The same for one process. Returns its watches.
    pub fn stop_process(&self, process: u32) -> Vec<Weak<WatchControl>> {
        let own = self.running.iter().filter(|watch| watch.2 == process);
        let stopped =
            own.inspect(|(control, delay, _)| control.stop(Some(Instant::now() + *delay)));
        stopped.map(|watch| Arc::downgrade(&watch.0)).collect()
    }

    pub fn are_stopping(&self) -> bool {
        self.are_stopping
    }

    pub fn have_let_go(&self) -> bool {
        self.running.iter().all(|(control, ..)| control.has_let_go())
    }

    /// Until SIGTERM must be passed on. Any of the programs may be the one that gets it.
    pub fn time_left(&self) -> Option<Duration> {
        let delay = self.running.iter().map(|(_, delay, _)| *delay).min().unwrap_or(STARTING_DELAY);
        Some(self.deadline(delay)?.saturating_duration_since(Instant::now()))
    }

    pub fn are_late(&self) -> bool {
        self.time_left() == Some(Duration::ZERO)
    }

    /// The signal has been passed on.
    pub fn forget_deadline(&mut self) {
        self.terminated = None;
    }

    /// A tenth is left for the signal's way.
    fn deadline(&self, max_delay: Duration) -> Option<Instant> {
        self.terminated.map(|since| since + max_delay / 10 * 9)
    }
}
