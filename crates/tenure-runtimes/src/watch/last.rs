//! The last measurement: the best of dump, census and collection that there is time and reason for.

use std::time::Duration;

use tenure_recorder::DumpEvent::Exit;
use tenure_recording::{LAST_MEASUREMENT_FAILED, Purpose};

use super::{Watch, backlog};
use crate::probe::{Answer, Failure};

/// The dump of a heap with nothing in it takes a third of a second, and megabytes.
const BRIEF_MS: u64 = 2000;
/// Where `peak` begins.
const SMALL_BYTES: u64 = 16_000_000;
pub const NO_TIME: &str = "SIGTERM cannot wait that long. SIGINT waits";

impl Watch {
    pub(super) fn take_last_measurement(&mut self) -> Answer {
        self.remote.stop_clock();
        self.forks.is_last = true;
        let dumps = self.remote.recorder.wants_dump(Exit);
        let counts = self.host.settings.pause_budget > 0.0 || dumps;
        if counts && self.must_give_way() {
            return self.measure_last_cheaply();
        }
        let is_measured =
            counts && self.is_brief() && !(self.is_slow_to_collect() && self.can_fork());
        if is_measured {
            self.collect_last(self.best_measurement(counts))?;
            // A forked worker's heap is mostly its parent's.
            let latest = &self.remote.latest;
            if latest.owned().min(latest.allocated.unwrap_or(u64::MAX)) < SMALL_BYTES {
                let lacks =
                    if self.remote.info.counts_in_dumps { "dump or census" } else { "dump" };
                self.remote.note(format!(
                    "It was brief and small, so it has no {lacks}. `--dump-on exit` gives every process one."
                ));
                return Ok(());
            }
        }
        // Under SIGTERM, a dump without lasting ids is better than none.
        let needs_ids = self.host.settings.track || (self.host.settings.stable_ids && dumps);
        let may_fork = !needs_ids || self.remote.control.time_left().is_some();
        if may_fork && self.has_time_to_fork() && (counts || self.is_slow_to_collect()) {
            let forked = match (dumps, counts) {
                (true, _) => self.on_event(|watch| watch.fork_dump(Some(Exit))),
                (_, true) => self.unbudgeted(Purpose::Census, |watch| watch.fork_dump(None)),
                _ => self.unbudgeted(Purpose::Collection, Self::fork_collection).map(drop),
            };
            match forked {
                Err(Failure::Refused(_) | Failure::Stuck) if !self.is_released => {}
                outcome => return outcome,
            }
        }
        self.measure_last_in_place(dumps, counts, is_measured)
    }

    fn measure_last_cheaply(&mut self) -> Answer {
        self.remote.note(
            "Too many other processes were being measured as it ended, so it has no dump. \
             `--dump-on exit` gives every process one.",
        );
        if !self.probe.knows_its_size() {
            return self.collect_last(self.best_measurement(true));
        }
        self.remote.measured(true, self.remote.latest.heap, Vec::new());
        Ok(())
    }

    /// A script or a test suite may run thousands of processes.
    fn is_one_of_many(&self) -> bool {
        !self.is_early && !self.host.settings.asks_for_dumps()
    }

    pub(super) fn is_brief(&self) -> bool {
        self.is_one_of_many() && self.remote.now() < BRIEF_MS
    }

    /// Otherwise it has a place in the backlog, or needs none.
    pub(super) fn must_give_way(&mut self) -> bool {
        if !self.is_one_of_many() || self.probe.forking().is_none() {
            return false;
        }
        self.place = self.place.take().or_else(backlog::Place::take);
        self.place.is_none()
    }

    /// Short of a dump.
    fn best_measurement(&self, counts: bool) -> Purpose {
        if counts && !self.remote.info.counts_in_dumps {
            Purpose::Census
        } else {
            Purpose::Collection
        }
    }

    fn measure_last_in_place(&mut self, dumps: bool, counts: bool, is_measured: bool) -> Answer {
        let needs_file = dumps || (counts && self.remote.info.counts_in_dumps);
        let writes = needs_file && self.has_time_for(self.expected(Purpose::Dump));
        let for_file = if writes { self.expected(Purpose::Dump) } else { Duration::ZERO };
        let fits = |purpose: &Purpose| self.has_time_for(self.expected(*purpose) + for_file);
        match [self.best_measurement(counts), Purpose::Collection].into_iter().find(fits) {
            _ if is_measured => {}
            Some(purpose) => self.collect_last(purpose)?,
            // It has a collection of its own.
            None if writes => {}
            None => return Err(Failure::refused(NO_TIME)),
        }
        match (dumps, writes) {
            (true, true) => self.dump_in_place(Exit)?,
            (true, false) => self.skip(Exit, &Failure::refused(NO_TIME)),
            (false, true) => match self.unbudgeted(Purpose::Census, |w| w.write_part(u64::MAX)) {
                Ok(part) => {
                    self.last_dump = Some(part.clone());
                    self.count(part, self.moment());
                }
                Err(why) => self.skip_last_census(&why),
            },
            (false, false) => {}
        }
        Ok(())
    }

    fn collect_last(&mut self, purpose: Purpose) -> Answer {
        match self.unbudgeted(purpose, |watch| watch.measure_in_place(purpose)) {
            Err(Failure::Refused(why)) => {
                let text = format!("{LAST_MEASUREMENT_FAILED}{why}.");
                self.remote.always_note(text.clone());
                self.remote.warn(text);
                Ok(())
            }
            other => other,
        }
    }

    pub(super) fn skip_last_census(&mut self, why: &Failure) {
        self.remote.warn(format!("The last census was skipped: {why}."));
    }

    fn has_time_for(&self, pause: Duration) -> bool {
        self.remote.control.time_left().is_none_or(|left| pause <= left)
    }

    /// If we are late, that is not the fork's doing, and the signal does not wait for it anyway.
    fn has_time_to_fork(&mut self) -> bool {
        let is_urgent = self.remote.control.time_left().is_some();
        self.can_fork() && (!is_urgent || self.expected_fork() <= self.probe.max_signal_delay())
    }

    /// If there is no time for a dump before SIGTERM, a program that handles the signal gets it at
    /// once, and is measured when it ends.
    pub(super) fn waits_for_own_end(&mut self) -> bool {
        let waits = self.remote.control.time_left().is_some()
            && self.probe.forking().is_some_and(|probe| probe.handles_termination())
            && !self.has_time_to_fork();
        if waits {
            self.remote.control.decline_stop();
            self.let_go();
        }
        waits
    }
}
