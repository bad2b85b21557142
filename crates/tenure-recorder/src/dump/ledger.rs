//! What each dump is called, how much room it may take, and which ones give way.

use std::collections::VecDeque;

use tenure_recording::{DumpEvent, files};

use crate::Sink;

const PEAKS_KEPT: usize = 2;

#[derive(Default)]
pub struct Ledger {
    name: String,
    limit: u64,
    used: u64,
    written: [u64; DumpEvent::ALL.len()],
    /// Names and sizes, oldest first.
    peaks: VecDeque<(String, u64)>,
}

impl Ledger {
    pub fn new(name: &str, limit: u64) -> Self {
        Self { name: name.into(), limit, ..Self::default() }
    }

    pub fn next_name(&self, event: DumpEvent, extension: &str) -> String {
        files::dump_name(&self.name, event, self.written[event as usize] + 1, extension)
    }

    pub fn room(&self, event: DumpEvent) -> u64 {
        // Dumps that come again and again must leave room for the ones at the end.
        let limit = if event.is_periodic() { self.limit / 2 } else { self.limit };
        limit.saturating_sub(self.used).min(tenure_system::largest_file().unwrap_or(u64::MAX))
    }

    pub fn enter(&mut self, event: DumpEvent, name: &str, bytes: u64, sink: &mut dyn Sink) {
        self.used += bytes;
        self.written[event as usize] += 1;
        if event == DumpEvent::Peak {
            self.peaks.push_back((name.into(), bytes));
            for (name, bytes) in self.peaks.drain(..self.peaks.len().saturating_sub(PEAKS_KEPT)) {
                self.used -= sink.remove(&name).map_or(0, |()| bytes);
            }
        }
    }
}
