//! Watches one heap from its start to its end, on a thread of its own.

mod budget;
mod control;
mod dumps;

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use budget::Budget;
pub use control::WatchControl;
use tenure_recorder::DumpEvent;
use tenure_recording::{LAST_MEASUREMENT_FAILED, NO_LAST_MEASUREMENT, Purpose};

use crate::host::AgentHost;
use crate::probe::{Answer, Failure, Probe, State};
use crate::remote::RemoteRecorder;

/// Between two measures of the sizes.
const PERIOD_MS: u64 = 100;

pub struct Watch {
    probe: Box<dyn Probe>,
    remote: RemoteRecorder,
    host: AgentHost,
    budget: Budget,
    may_count: bool,
}

impl Watch {
    pub fn new(probe: Box<dyn Probe>, remote: RemoteRecorder, host: AgentHost) -> Self {
        let budget = Budget::new(host.settings.pause_budget);
        Self { probe, remote, host, budget, may_count: true }
    }

    pub fn run(mut self) {
        let ended = self.follow().and_then(|()| self.take_last_measurement());
        // Counting a dump takes a while, and the program need not wait for it.
        let end_ms = self.remote.now();
        self.probe.release(&mut self.remote);
        let (exit, to_count) = ended.unwrap_or_else(|why| {
            self.remote.always_note(format!("{NO_LAST_MEASUREMENT}{why}."));
            (None, None)
        });
        to_count.iter().for_each(|dump| self.count(dump));

        let last = to_count.as_deref().or(exit.as_deref());
        for (event, part) in self.probe.finish(&mut self.remote, last) {
            match self.keep(event, &part) {
                Ok(dump) => self.count_if_needed(Some(dump)),
                Err(why) => self.remote.warn(format!("The {} dump is lost: {why}.", event.name())),
            }
        }
        to_count.filter(|dump| Some(dump) != exit.as_ref()).map(fs::remove_file);
        self.remote.advance(end_ms);
        self.remote.declare_empty_classes();
        // A failure to write has been reported already.
        let _ = self.remote.recorder.finish();
    }

    /// Returns when the program is ending, or the user has had enough.
    fn follow(&mut self) -> Answer {
        let start = self.dump(DumpEvent::Start)?;
        self.probe.begin(&mut self.remote)?;
        self.count_if_needed(start);
        // A brief program is measured more often, so that it still has a curve.
        let min_period = if self.host.settings.is_light() { PERIOD_MS } else { PERIOD_MS / 4 };
        while self.remote.control.stopping_since().is_none() {
            let period = (self.remote.now() / 32).clamp(min_period, PERIOD_MS);
            match self.probe.listen(&mut self.remote, Duration::from_millis(period))? {
                State::Running => {}
                State::OutOfMemory => drop(self.dump(DumpEvent::OutOfMemory)?),
                State::Ending => break,
            }
            let asked = self.remote.control.take_dump_request().then_some(DumpEvent::Signal);
            if let Some(event) = asked.or_else(|| self.remote.recorder.measured_dump_due()) {
                let dump = self.dump(event)?;
                self.count_if_needed(dump);
            }
            self.measure_if_affordable()?;
        }
        Ok(())
    }

    fn count_if_needed(&mut self, dump: Option<PathBuf>) {
        dump.filter(|_| self.remote.info.counts_in_dumps).iter().for_each(|dump| self.count(dump));
    }

    fn measure_if_affordable(&mut self) -> Answer {
        let (heap, may_count) = (self.remote.latest.heap, self.may_count);
        let estimate = |purpose| self.probe.estimate(purpose, heap);
        let Some(purpose) = self.budget.next(self.remote.now(), estimate) else { return Ok(()) };
        let purpose = if may_count { purpose } else { Purpose::Collection };
        let (estimated, before) = (estimate(purpose), self.remote.total_pause());
        let measured = match purpose {
            Purpose::Census if self.remote.info.counts_in_dumps => {
                self.write_part(u64::MAX).map(Some)
            }
            Purpose::Census => self.probe.census(&mut self.remote).map(|()| None),
            _ => self.probe.collect(&mut self.remote).map(|()| None),
        };
        let took = self.remote.record_pause(before, purpose, true);
        self.budget.charge(self.remote.now(), purpose, estimated, took);
        match measured {
            Ok(Some(part)) => {
                self.count(&part);
                let _ = fs::remove_file(part);
            }
            Ok(None) => {}
            Err(Failure::Refused(why)) if purpose == Purpose::Census => {
                self.may_count = false;
                self.remote.note(format!("Censuses were given up: {why}."));
            }
            Err(Failure::Refused(why)) => self.remote.note(format!("A collection failed: {why}.")),
            Err(failure) => return Err(failure),
        }
        Ok(())
    }

    /// Returns the exit dump, and the dump that the last census is to be taken from.
    fn take_last_measurement(&mut self) -> Answer<(Option<PathBuf>, Option<PathBuf>)> {
        self.remote.stop_clock();
        let dumps = self.remote.recorder.wants_dump(DumpEvent::Exit);
        let counts = self.host.settings.pause_budget > 0.0 || dumps;
        let in_dumps = self.remote.info.counts_in_dumps;
        let measured = match counts && !in_dumps {
            true => self.unbudgeted(Purpose::Census, |w| w.probe.census(&mut w.remote)),
            false => self.unbudgeted(Purpose::Collection, |w| w.probe.collect(&mut w.remote)),
        };
        match measured {
            Err(Failure::Refused(why)) => {
                let text = format!("{LAST_MEASUREMENT_FAILED}{why}.");
                self.remote.always_note(text.clone());
                self.remote.warn(text);
            }
            other => other?,
        }
        let exit = self.dump(DumpEvent::Exit)?;
        if !(counts && in_dumps) || dumps {
            return Ok((exit.clone(), exit.filter(|_| in_dumps)));
        }
        let part = self.unbudgeted(Purpose::Census, |watch| watch.write_part(u64::MAX));
        let skipped = |why: &_| self.remote.warn(format!("The last census was skipped: {why}."));
        Ok((None, part.inspect_err(skipped).ok()))
    }

    fn unbudgeted<T>(&mut self, purpose: Purpose, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.remote.total_pause();
        let outcome = work(self);
        self.remote.record_pause(before, purpose, false);
        outcome
    }
}
