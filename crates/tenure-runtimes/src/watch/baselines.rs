//! Dumps to compare the last one with. Nobody knows how long the program will work, so one is taken
//! whenever its work has doubled, and the latest two are kept.

use tenure_recorder::DumpEvent;

use super::Watch;
use crate::probe::Answer;

/// Until then, a program is only starting.
const MIN_WORK_MS: u64 = 1000;
/// On a busy machine, a dump from start-up can take the whole run to write. From then on it may not stand in the way.
const LONG_WORK_MS: u64 = 8000;
const WORK_PER_COPYING: u64 = 40;

impl Watch {
    pub(super) fn take_baseline_if_due(&mut self) -> Answer {
        let settings = &self.host.settings;
        let first = if settings.is_attached { 0 } else { MIN_WORK_MS };
        let due = self.dumped_at.map_or(first, |work| MIN_WORK_MS.max(2 * work));
        let is_wanted = settings.takes_baselines() && !self.is_brief() && !self.is_stopping();
        let clock = &self.remote.clock;
        let at_once = if clock.duration_of(clock.work()) < LONG_WORK_MS { 1 } else { 2 };
        let is_busy = self.background.events().count() >= at_once;
        // The program's work pays for it, so one that a fork would slow much waits for longer.
        let due =
            due.max(self.copying().as_millis() as u64 * WORK_PER_COPYING * u64::from(first > 0));
        match is_wanted && !is_busy && self.remote.clock.work() >= due && !self.must_give_way() {
            true => self.dump(DumpEvent::Baseline),
            false => Ok(()),
        }
    }
}
