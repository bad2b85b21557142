//! When a collection or dump is left to a forked child, and trying again if that gets stuck.

use std::time::{Duration, Instant};

use tenure_recorder::DumpEvent;
use tenure_recording::Purpose;

use super::Watch;
use super::costs::MAX_PAUSE;
use crate::fork::{Child, Forking, Invitation};
use crate::probe::{Answer, Failure};

/// A collection in place must stay within the bound even if the heap or the machine has just changed.
const MAX_COLLECTION: Duration = MAX_PAUSE.checked_div(4).unwrap();
/// A child's collection is charged to the budget at this share of its processor time, so that all of
/// them together take a fifth of a core at most.
const CHILD_SHARE: f64 = 0.25;
/// A child that costs this little besides the pause is free, or a short run could not afford a trend. One
/// that costs twice as much is charged in full. Measurements thin out as the work goes on, so this does not add up.
const UNCHARGED: Duration = MAX_COLLECTION;
/// About how long a child shares the pages. Copying takes a nanosecond a byte.
const COPYING_MS: u64 = 500;
/// How long the program may be stopped for its other threads to finish what they are doing.
const MAX_WAIT: Duration = MAX_PAUSE.checked_div(10).unwrap();
/// The gaps between tries double, so that they outlast a concurrent collection of any heap.
const GAPS: [Duration; 2] = [Duration::from_millis(20), Duration::from_secs(1)];
const MAX_TRIES: u32 = 20;
const TICK: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Forks {
    /// The runtime could fork, but not this program, or not here.
    are_impossible: bool,
    /// The last pause, as a multiple of its estimate.
    correction: Option<f64>,
    /// The program waits for its last measurement.
    pub is_last: bool,
    /// It has yet to write the same dump itself.
    pub is_rehearsal: bool,
}

impl Watch {
    /// A child's collection copies about the whole heap.
    pub(super) fn can_fork(&mut self) -> bool {
        let has_room = |room| room > self.remote.latest.heap;
        self.probe.forking().is_some()
            && !self.forks.are_impossible
            && self.remote.process.memory_room().is_none_or(has_room)
    }

    pub(super) fn is_slow_to_collect(&self) -> bool {
        self.expected(Purpose::Collection).max(self.estimate(Purpose::Collection)) > MAX_COLLECTION
    }

    pub(super) fn forks_collections(&mut self) -> bool {
        let is_cheaper = self.charge_for_fork() < self.expected(Purpose::Collection);
        (is_cheaper || self.is_slow_to_collect()) && self.can_fork()
    }

    /// What a collection is expected to take from the budget, whichever way it is done.
    pub(super) fn charge_for_collection(&mut self) -> Duration {
        if self.forks_collections() {
            self.charge_for_fork()
        } else {
            self.expected(Purpose::Collection)
        }
    }

    fn charge_for_fork(&mut self) -> Duration {
        self.expected_fork() + self.charge_for_child(self.expected(Purpose::Collection))
    }

    pub(super) fn charge_for_child(&self, processor_time: Duration) -> Duration {
        let cost = self.copying() + processor_time.mul_f64(CHILD_SHARE);
        cost.min(2 * cost.saturating_sub(UNCHARGED))
    }

    /// After a fork, the program stops to copy each page that it writes to. One that allocates fast
    /// loses far more to that than to the pause.
    pub(super) fn copying(&self) -> Duration {
        let (memory, work) = (&self.remote.latest, self.remote.clock.work().max(1));
        let written = memory.allocated.unwrap_or(0) / work * COPYING_MS;
        Duration::from_nanos(written.min(memory.heap))
    }

    pub(super) fn expected_fork(&mut self) -> Duration {
        let heap = self.remote.latest.heap;
        let estimate = self.probe.forking().map(|probe| probe.estimate_fork(heap));
        estimate.unwrap_or_default().mul_f64(self.forks.correction.unwrap_or(1.0))
    }

    /// Returns the charge for the child's work.
    pub(super) fn fork_collection(&mut self) -> Answer<Duration> {
        let estimate = self.estimate(Purpose::Collection);
        let took = self.fork_and_collect()?.usage().processor_time;
        self.costs.learn(Purpose::Collection, estimate, took);
        Ok(self.charge_for_child(took))
    }

    /// Has a dump written in the background. With no event, it is only for a census.
    pub(super) fn fork_dump(&mut self, event: Option<DumpEvent>) -> Answer {
        let child = self.fork_and_collect()?;
        self.write_in_background(child, event);
        Ok(())
    }

    /// If the program begins to end meanwhile, this does not wait for the collection.
    pub(super) fn fork_and_collect(&mut self) -> Answer<Child> {
        let mut gap = GAPS[0];
        for tries in 0..MAX_TRIES {
            let mut child = self.fork(tries == 0 && self.works_when_idle())?;
            if self.forks.is_last && !self.forks.is_rehearsal && child.was_quiet {
                self.release();
            }
            match self.await_collection(&mut child) {
                Err(Failure::Stuck | Failure::Starved) if !self.is_released => drop(child),
                outcome => return outcome.map(|()| child),
            }
            if self.forks.is_last && self.remote.control.time_left().is_some() {
                continue;
            }
            let since = Instant::now();
            while since.elapsed() < gap && !self.must_end() {
                std::thread::sleep(TICK);
            }
            if self.must_end() {
                return Err(Failure::Stuck);
            }
            gap = GAPS[1].min(gap * 2);
        }
        self.give_up_forks(Failure::Stuck)
    }

    fn fork(&mut self, when_idle: bool) -> Answer<Child> {
        let heap = self.remote.latest.heap;
        // The last one cannot be put off, so it may wait for as long as it can spare.
        let left = self.remote.control.time_left().unwrap_or(MAX_PAUSE);
        let spare = left.saturating_sub(self.expected_fork()) / 2;
        let wait = if self.forks.is_last { spare } else { MAX_WAIT };
        let before = self.remote.total_pause();
        let forked =
            Invitation::new(&self.host, &self.remote.process, when_idle).and_then(|invitation| {
                let probe = self.probe.forking().ok_or(Failure::Gone)?;
                let child = probe.fork(&mut self.remote, invitation, wait)?;
                if child.was_quiet {
                    let took = self.remote.total_pause() - before;
                    self.forks.correction = Some(took.div_duration_f64(probe.estimate_fork(heap)));
                }
                Ok(child)
            });
        match forked {
            Err(Failure::Refused(_)) if !self.remote.process.may_be_running() => Err(Failure::Gone),
            Err(why @ Failure::Refused(_)) => self.give_up_forks(why),
            other => other,
        }
    }

    fn await_collection(&mut self, child: &mut Child) -> Answer {
        while !self.must_end() {
            let probe: &mut dyn Forking = self.probe.forking().ok_or(Failure::Gone)?;
            match probe.read_collection(&mut self.remote, child) {
                Ok(false) => {}
                Err(why @ Failure::Refused(_)) if !child.has_started() => {
                    return self.give_up_forks(why);
                }
                outcome => return outcome.map(drop),
            }
        }
        Ok(())
    }

    /// Whether the last measurement is due, and this is not it.
    fn must_end(&mut self) -> bool {
        !self.forks.is_last
            && (self.is_stopping() || self.probe.forking().is_some_and(|p| p.is_ending()))
    }

    fn give_up_forks<T>(&mut self, why: Failure) -> Answer<T> {
        self.forks.are_impossible = true;
        self.remote.note(format!("It could not be forked ({why}), so a dump stops it."));
        Err(why)
    }
}
