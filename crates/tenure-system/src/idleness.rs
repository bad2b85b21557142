//! Whether the machine has had processor time to spare.

use std::fs;
use std::time::{Duration, Instant};

use crate::stat::TICK_MS;

/// The counters move in ticks, so a shorter time says little.
const MIN_WINDOW: Duration = Duration::from_millis(500);

/// Two readings of the idle time, of which the older is at least a window old once there is one.
pub struct Idleness([(Instant, Duration); 2]);

impl Default for Idleness {
    fn default() -> Self {
        Self([reading(); 2])
    }
}

impl Idleness {
    /// Call it often, so that [`Self::spare_cores`] is of late.
    pub fn update(&mut self) {
        if self.0[1].0.elapsed() >= MIN_WINDOW {
            self.0 = [self.0[1], reading()];
        }
    }

    /// Zero where the system does not say.
    pub fn spare_cores(&self) -> f64 {
        let ((since, before), (now, idle)) = (self.0[0], reading());
        idle.saturating_sub(before).div_duration_f64(MIN_WINDOW.max(now - since))
    }
}

fn reading() -> (Instant, Duration) {
    let text = fs::read_to_string("/proc/stat").unwrap_or_default();
    let ticks = text.split_whitespace().nth(4).and_then(|ticks| ticks.parse().ok());
    (Instant::now(), Duration::from_millis(ticks.unwrap_or(0u64) * TICK_MS))
}
