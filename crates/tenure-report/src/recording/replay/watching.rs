//! What watching another process did to it.

use serde::Serialize;
use tenure_recording::{Pause, Purpose};

#[derive(Clone, Debug, Default, Serialize, ts_rs::TS)]
pub struct Watching {
    pub process: u32,
    /// All of our pauses, which the recording's clock leaves out.
    pub paused_ms: f64,
    /// Those of them that count against the pause budget.
    pub budgeted_ms: f64,
    /// Pauses to collect or to count classes.
    pub forced_collections: u64,
}

impl Watching {
    pub(super) fn add(&mut self, pause: &Pause) {
        let ms = pause.microseconds as f64 / 1000.0;
        self.paused_ms += ms;
        self.budgeted_ms += if pause.budgeted { ms } else { 0.0 };
        self.forced_collections += u64::from(pause.purpose != Purpose::Dump);
    }
}
