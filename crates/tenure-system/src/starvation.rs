//! How much of its time a process loses to others that have the cores.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::time::{Duration, Instant};

use crate::Process;

/// Each thread has a file of its own, so reading them all may take only one part in this many of the time.
const MAX_COST: u32 = 100;

/// The nanoseconds for which a thread has run, and has waited for a core.
type Times = [u64; 2];

pub struct Starvation {
    process: Process,
    cores: f64,
    threads: HashMap<OsString, Times>,
    read_at: Instant,
    cost: Duration,
    share: f64,
}

impl Starvation {
    pub fn new(process: Process) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as f64;
        let (threads, read_at) = (threads(&process), Instant::now());
        Self { process, cores, threads, read_at, cost: Duration::ZERO, share: 0.0 }
    }

    /// From 0 to 1, since the last call. Zero where the system does not say.
    pub fn share(&mut self) -> f64 {
        let now = Instant::now();
        let passed = now - self.read_at;
        if passed > self.cost * MAX_COST {
            let earlier = std::mem::replace(&mut self.threads, threads(&self.process));
            let [ran, waited] = [0, 1].map(|at| {
                let gains = self.threads.iter().map(|(id, times)| {
                    times[at].saturating_sub(earlier.get(id).map_or(0, |times| times[at]))
                });
                gains.sum::<u64>() as f64 / passed.as_nanos() as f64
            });
            self.share = lost(ran, waited, self.cores);
            (self.read_at, self.cost) = (now, now.elapsed());
        }
        self.share
    }
}

/// The arguments are mean numbers of threads. Those that wait for each other lose nothing.
fn lost(ran: f64, waited: f64, cores: f64) -> f64 {
    let usable = (ran + waited).min(cores);
    (usable - ran).max(0.0) / usable.max(1.0)
}

fn threads(process: &Process) -> HashMap<OsString, Times> {
    let times = |task: fs::DirEntry| {
        let text = fs::read_to_string(task.path().join("schedstat")).ok()?;
        let mut numbers = text.split(' ').map(|word| word.parse().ok());
        Some((task.file_name(), [numbers.next()??, numbers.next()??]))
    };
    fs::read_dir(process.file("task")).into_iter().flatten().flatten().filter_map(times).collect()
}

#[test]
fn only_waiting_for_others_is_a_loss() {
    assert_eq!(lost(0.25, 0.75, 2.0), 0.75);
    assert_eq!(lost(0.125, 0.125, 2.0), 0.125);
    assert_eq!(lost(2.0, 6.0, 2.0), 0.0);
    assert_eq!(lost(1.0, 7.0, 2.0), 0.5);
}
