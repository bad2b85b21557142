//! Watches one heap from its start to its end, on a thread of its own.

mod background;
mod backlog;
mod baselines;
mod budget;
mod control;
mod costs;
mod dumps;
mod forks;
mod last;

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use background::Background;
use budget::Budget;
pub use control::WatchControl;
use costs::Costs;
pub use costs::MAX_PAUSE;
use forks::Forks;
pub use last::NO_TIME;
use tenure_recorder::DumpEvent;
use tenure_recording::{Event, NO_LAST_MEASUREMENT, Purpose};

use crate::host::AgentHost;
use crate::probe::{Answer, Failure, Probe, State};
use crate::remote::RemoteRecorder;
use crate::session::SessionEvent;

/// Between two measures of the sizes.
const PERIOD_MS: u64 = 100;

pub struct Watch {
    probe: Box<dyn Probe>,
    remote: RemoteRecorder,
    host: AgentHost,
    budget: Budget,
    costs: Costs,
    forks: Forks,
    background: Background,
    /// Events whose dumps have yet to begin.
    due: Vec<DumpEvent>,
    /// The `exit` dump, or the file that the last census is taken from.
    last_dump: Option<PathBuf>,
    /// The work that had been done at the last dump in mid-run, or that was passed over.
    dumped_at: Option<u64>,
    /// Of the latest dump, before any compression.
    dump_bytes: u64,
    may_count: bool,
    /// It is one of the first heaps of its run.
    is_early: bool,
    is_released: bool,
    place: Option<backlog::Place>,
}

impl Watch {
    pub fn new(
        probe: Box<dyn Probe>,
        remote: RemoteRecorder,
        host: AgentHost,
        is_early: bool,
    ) -> Self {
        Self {
            budget: Budget::new(host.settings.pause_budget),
            costs: Costs::default(),
            forks: Forks::default(),
            background: Background::default(),
            due: Vec::new(),
            last_dump: None,
            dumped_at: None,
            dump_bytes: 0,
            may_count: !probe.counts_when_collecting(),
            is_released: false,
            place: None,
            probe,
            remote,
            host,
            is_early,
        }
    }

    pub fn run(mut self) {
        let ended = self.follow().and_then(|()| self.take_last_measurement());
        let end_ms = self.remote.now();
        self.remote.stop_clock();
        self.release();
        if let Err(why) = ended {
            self.remote.always_note(format!("{NO_LAST_MEASUREMENT}{why}."));
        }
        self.finish_background();

        for (event, part) in self.probe.finish(&mut self.remote, self.last_dump.as_deref()) {
            match self.compress_and_keep(event, &part, end_ms) {
                Ok(dump) => self.count(dump, self.moment()),
                Err(why) => self.remote.warn(format!("The {} dump is lost: {why}.", event.name())),
            }
        }
        self.finish_background();
        self.last_dump.filter(|dump| dump.starts_with(&self.host.scratch)).map(fs::remove_file);
        self.remote.advance(end_ms);
        self.remote.declare_empty_classes();
        // A failure to write has been reported already.
        let _ = self.remote.recorder.finish();
    }

    /// Lets the program go on, or end. Writing and counting dumps take a while, and it need not wait.
    fn release(&mut self) {
        if !std::mem::replace(&mut self.is_released, true) {
            self.probe.release(&mut self.remote);
            self.let_go();
        }
    }

    fn let_go(&self) {
        self.remote.control.let_go();
        self.host.send(SessionEvent::WatchChanged);
    }

    /// Returns when the program is ending, or the user has had enough.
    fn follow(&mut self) -> Answer {
        self.dump(DumpEvent::Start)?;
        self.probe.begin(&mut self.remote)?;
        // A brief program is measured more often, so that it still has a curve.
        let min_period = if self.host.settings.is_light() { PERIOD_MS } else { PERIOD_MS / 4 };
        while !self.is_stopping() || self.waits_for_own_end() {
            let period = (self.remote.now() / 32).clamp(min_period, PERIOD_MS);
            match self.probe.listen(&mut self.remote, Duration::from_millis(period))? {
                State::Running => {}
                State::OutOfMemory => self.dump(DumpEvent::OutOfMemory)?,
                State::Ending if self.remote.control.was_stopped() => break,
                State::Ending => {
                    self.remote.recorder.event(Event::EndedByItself);
                    break;
                }
            }
            self.note_due_dumps();
            self.poll_background();
            if !self.is_stopping() {
                self.take_due_dump()?;
                self.take_baseline_if_due()?;
            }
            if !self.is_stopping() {
                self.measure_if_affordable()?;
            }
            self.place.take_if(|_| self.background.is_idle());
        }
        Ok(())
    }

    /// The time, and the work done.
    fn now(&self) -> (u64, u64) {
        (self.remote.now(), self.remote.clock.work())
    }

    fn is_stopping(&self) -> bool {
        self.remote.control.stopping_since().is_some()
    }

    fn measure_if_affordable(&mut self) -> Answer {
        // A child would walk all that a brief worker has inherited.
        let waits = self.probe.knows_its_size() && self.is_brief();
        if waits || !self.budget.is_due(self.now()) || self.must_give_way() {
            return Ok(());
        }
        let costs = [self.charge_for_collection(), self.expected(Purpose::Census)];
        let Some(wanted) = self.budget.affords(self.remote.now(), costs) else { return Ok(()) };
        let forks_census = self.can_fork();
        let is_brief = self.expected(wanted) <= MAX_PAUSE || self.host.settings.has_raised_budget();
        let may_count = self.may_count
            && if forks_census { self.background.is_idle() } else { is_brief }
            && self.has_room_to_count();
        let purpose = if may_count { wanted } else { Purpose::Collection };
        let (estimate, before) = (self.estimate(purpose), self.remote.total_pause());

        // What a child does is charged too, or it would keep a core busy.
        let forked = match purpose {
            Purpose::Census if forks_census => {
                let expected = self.expected(purpose);
                Some(self.fork_dump(None).map(|()| expected))
            }
            Purpose::Collection if self.forks_collections() => Some(self.fork_collection()),
            _ => None,
        };
        let is_forked = forked.is_some();
        let measured =
            forked.unwrap_or_else(|| self.measure_in_place(purpose).map(|()| Duration::ZERO));
        let paused = self.remote.record_pause(before, purpose, true);
        if !is_forked {
            self.costs.learn(purpose, estimate, paused);
        }
        self.budget.charge(self.now(), paused + *measured.as_ref().unwrap_or(&Duration::ZERO));
        match measured {
            Ok(_) => {}
            Err(why @ (Failure::Gone | Failure::Blocked)) => return Err(why),
            // The next is tried in place, if that is the cause.
            Err(_) if is_forked => {}
            Err(why) if purpose == Purpose::Census => self.give_up_censuses(&why),
            Err(why) => self.remote.note(format!("A collection failed: {why}.")),
        }
        Ok(())
    }

    fn measure_in_place(&mut self, purpose: Purpose) -> Answer {
        match purpose {
            Purpose::Census if self.remote.info.counts_in_dumps => {
                self.write_part(u64::MAX).map(|part| self.count(part, self.moment()))
            }
            Purpose::Census => self.probe.census(&mut self.remote),
            _ => self.probe.collect(&mut self.remote),
        }
    }

    fn give_up_censuses(&mut self, why: &Failure) {
        self.may_count = false;
        self.remote.note(format!("Censuses were given up: {why}."));
    }

    fn estimate(&self, purpose: Purpose) -> Duration {
        self.probe.estimate(purpose, self.remote.latest.heap)
    }

    fn expected(&self, purpose: Purpose) -> Duration {
        self.costs.expected(purpose, self.estimate(purpose))
    }

    fn unbudgeted<T>(&mut self, purpose: Purpose, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.remote.total_pause();
        let outcome = work(self);
        self.remote.record_pause(before, purpose, false);
        outcome
    }
}
