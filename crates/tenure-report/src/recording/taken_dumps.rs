//! When a run's dumps were taken, on the clock of work.

use tenure_recording::Event;

use super::memory::MemoryHistory;
use super::replay::{Run, list_dump};

#[derive(Debug)]
pub struct TakenDump {
    pub name: String,
    /// Of the work, which was done before it.
    pub share: f64,
    /// At the nearest major collection, or 0 if the heap was not watched.
    pub live_bytes: u64,
}

/// Their names, and their times on the recording's clock.
#[derive(Default)]
pub struct DumpTimes(Vec<(String, u64)>);

impl DumpTimes {
    pub fn event(&mut self, run: &Run, event: &Event) {
        if let Event::Dump { ms, name } = event {
            let time = if run.capabilities().watched { *ms } else { run.now };
            list_dump(&mut self.0, (name.clone(), time), |it| &it.0);
        }
    }

    /// `share` gives that of the work at a time.
    pub fn finish(
        self,
        memory: Option<&MemoryHistory>,
        share: impl Fn(u64) -> f64,
    ) -> Vec<TakenDump> {
        let taken = |(name, time): (String, u64)| {
            let live_bytes = memory.and_then(|all| {
                Some(all.owned_bytes(all.live.iter().min_by_key(|it| it.time_ms.abs_diff(time))?))
            });
            TakenDump { name, share: share(time), live_bytes: live_bytes.unwrap_or(0) }
        };
        self.0.into_iter().map(taken).collect()
    }
}
