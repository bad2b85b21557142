//! How much of its time a process loses to others that have the cores.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::time::{Duration, Instant};

use crate::Process;

/// Each thread has a file of its own. This keeps reading them to about a hundredth of a core.
const PAUSE_PER_THREAD: Duration = Duration::from_millis(1);

/// The nanoseconds for which a thread has run, and has waited for a core.
type Times = [u64; 2];

pub struct Starvation {
    process: Process,
    cores: f64,
    threads: HashMap<OsString, Times>,
    /// For what share of the time before that each ran, and waited.
    paces: HashMap<OsString, [f64; 2]>,
    read_at: Instant,
    share: f64,
    losses: Losses,
}

/// The milliseconds lost by the last two times at which the share was read.
#[derive(Default)]
struct Losses([(u64, f64); 2]);

impl Losses {
    /// A measurement may be of a while ago, and the share since then belongs to the next one.
    fn by(&mut self, ms: u64, now: u64, share: impl FnOnce() -> f64) -> f64 {
        let last @ (until, lost) = self.0[1];
        if ms > until {
            self.0 = [last, (now.max(ms), lost + (now.max(ms) - until) as f64 * share())];
        }
        let [(from, before), (to, after)] = self.0;
        before + (after - before) * ms.saturating_sub(from) as f64 / (to - from).max(1) as f64
    }
}

impl Starvation {
    pub fn new(process: Process) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as f64;
        let (threads, read_at, losses) = (threads(&process), Instant::now(), Losses::default());
        Self { process, cores, threads, paces: HashMap::new(), read_at, share: 0.0, losses }
    }

    /// The milliseconds lost until `ms`, on a clock that is at `now`. Zero where the system does not say.
    pub fn lost_by(&mut self, ms: u64, now: u64) -> u64 {
        let mut losses = std::mem::take(&mut self.losses);
        let lost = losses.by(ms, now, || self.read_share());
        self.losses = losses;
        lost as u64
    }

    /// From 0 to 1, since the last reading.
    fn read_share(&mut self) -> f64 {
        let now = Instant::now();
        let passed = now - self.read_at;
        if passed > PAUSE_PER_THREAD * self.threads.len() as u32 {
            let earlier = std::mem::replace(&mut self.threads, threads(&self.process));
            let paces = self.threads.iter().map(|(id, times)| {
                let before = earlier.get(id).copied().unwrap_or_default();
                let gains = [0, 1].map(|at| times[at].saturating_sub(before[at]));
                (id.clone(), gains.map(|gain| gain as f64 / passed.as_nanos() as f64))
            });
            let mut ended = std::mem::replace(&mut self.paces, paces.collect());
            // A thread's times go with it, so one that has ended is taken to have kept its pace.
            ended.retain(|id, _| !self.paces.contains_key(id));
            let all = || self.paces.values().chain(ended.values());
            let [ran, waited] = [0, 1].map(|at| all().map(|pace| pace[at]).sum());
            self.share = lost(ran, waited, self.cores);
            self.read_at = now;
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

#[test]
fn a_measurement_that_comes_late_leaves_the_later_loss_to_the_next() {
    let mut losses = Losses::default();
    assert_eq!(losses.by(100, 100, || 0.5), 50.0);
    assert_eq!(losses.by(104, 1100, || 0.75), 53.0);
    assert_eq!(losses.by(1101, 1101, || 0.0), 800.0);
}
