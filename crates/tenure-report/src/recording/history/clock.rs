//! Turns allocation ticks into milliseconds, by the moments at which both are known.

use tenure_recording::Event;

use crate::recording::replay::Run;

const MAX_READINGS: usize = 8192;

#[derive(Default)]
pub struct WallClock {
    /// A tick and its time, in order. The last is always the latest.
    readings: Vec<(u64, u64)>,
    /// Those before the last are at least this far apart.
    spacing_ms: u64,
}

impl WallClock {
    /// The present, as [`WallClock::ms`] takes it.
    pub fn now(run: &Run) -> u64 {
        match run.capabilities().ticks {
            true if run.capabilities().lasting_ids() => run.now,
            true => run.about.duration_ms,
            false => run.about.duration_ms.max(run.now),
        }
    }

    pub fn event(&mut self, run: &Run, event: &Event) {
        let (Event::Push { ms, .. } | Event::Dump { ms, .. } | Event::End { ms, .. }) = *event
        else {
            return;
        };
        let ms = ms.max(self.readings.last().map_or(0, |last| last.1));
        if matches!(self.readings[..], [.., before, last] if last.1 - before.1 < self.spacing_ms) {
            self.readings.pop();
        }
        if self.readings.len() == MAX_READINGS {
            self.readings = self.readings.drain(..).step_by(2).collect();
            self.spacing_ms = ms / MAX_READINGS as u64 * 2;
        }
        self.readings.push((run.now, ms));
    }

    pub fn ms(&self, run: &Run, time: u64) -> f64 {
        if !run.capabilities().lasting_ids() {
            return time as f64;
        }
        // The last tick stands for the end, however long that came after it.
        let next = self.readings.partition_point(|&(tick, _)| tick < time || time == run.now);
        let (tick, ms) = next.checked_sub(1).map_or((0, 0), |before| self.readings[before]);
        let Some(&(next_tick, next_ms)) = self.readings.get(next) else { return ms as f64 };
        let share = (time - tick) as f64 / (next_tick - tick).max(1) as f64;
        ((ms as f64 + share * (next_ms - ms) as f64) * 1000.0).round() / 1000.0
    }

    /// Whether it can take any time on the recording's clock. Ticks that are reported late tell
    /// nothing of the time.
    pub fn can_tell(run: &Run) -> bool {
        !run.capabilities().ticks || run.capabilities().lasting_ids()
    }
}
