//! Whether the process's other threads are asleep. One that is asleep is seldom holding anything.

use std::fs::{read_dir, read_link, read_to_string};
use std::time::{Duration, Instant};

const RETRY: Duration = Duration::from_millis(1);

/// How often the other threads have gone to sleep, in all. `None` if one is awake.
pub fn asleep() -> Option<u64> {
    let own = read_link("/proc/thread-self").ok()?;
    let threads = read_dir("/proc/self/task").ok()?.flatten();
    let others = threads.filter(|thread| Some(&*thread.file_name()) != own.file_name());
    let statuses = others.flat_map(|thread| read_to_string(thread.path().join("status")));
    let sleeps = statuses.map(|status| {
        let field = |key| status.lines().find_map(|line| line.strip_prefix(key)).map(str::trim);
        field("State:").filter(|state| state.starts_with('S'))?;
        field("voluntary_ctxt_switches:")?.parse::<u64>().ok()
    });
    sleeps.sum()
}

/// V8's helpers run out of work while the thread that they work for is stopped.
pub fn wait_until_asleep(limit: Duration) -> Option<u64> {
    let started = Instant::now();
    loop {
        let sleeps = asleep();
        if sleeps.is_some() || started.elapsed() >= limit {
            return sleeps;
        }
        std::thread::sleep(RETRY);
    }
}
