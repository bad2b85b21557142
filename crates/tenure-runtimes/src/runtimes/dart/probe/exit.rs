//! Seeing the end of a program, and choosing the measurement that shows it best.
//!
//! When an isolate pauses at its exit, `main` has returned, and what only its variables held is
//! gone. So there is a measurement as `main` returns too. That is often not the end, since a server's
//! `main` returns at once, so it counts only if the program then does little but finish.

use std::fs;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;
use tenure_recorder::DumpEvent;
use tenure_recording::Purpose;

use super::DartProbe;
use super::measurement::Measurement;
use super::trace::Wanted;
use crate::probe::{Answer, Failure, Probe};
use crate::remote::RemoteRecorder;
use crate::watch::MAX_PAUSE;

/// How long after `main` has returned the end may come, for that measurement to stand for it.
pub const MAX_MS_AFTER_RETURN: u64 = 1500;
/// For this long after the heap was full, a measurement would show only that the error has emptied it.
pub const UNWINDING: Duration = Duration::from_secs(3);
/// How long the other isolate groups may take over their last measurements.
const OTHER_GROUPS_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a process that has reached its end gets to go, before it is taken to be running on.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

impl DartProbe {
    /// Deals with the pauses that have come.
    pub(super) fn has_ended(&mut self, remote: &mut RemoteRecorder) -> Answer<bool> {
        while !self.link.pauses.is_empty() {
            let mut pause = self.link.pauses.remove(0);
            let breakpoint = pause.pause_breakpoints.pop().unwrap_or_default().id;
            let isolate = pause.isolate.id;
            let returns = isolate == self.link.first && self.returns.contains(&breakpoint);
            // `debugger()` pauses at no breakpoint.
            let exits = pause.kind == "PauseBreakpoint" && !breakpoint.is_empty() && !returns;
            if exits || pause.kind == "PauseExit" {
                if exits || self.is_main {
                    // The process would be gone by now, so none of it should run while we measure.
                    self.link.vm.ending.store(true, Relaxed);
                    self.link.send_to_each("pause", |other| other.id != isolate)?;
                }
                self.link.target.clone_from(&isolate);
                self.ended = Some((exits || self.is_main).then_some(isolate));
                return Ok(true);
            }
            if returns {
                self.measure_at_return(remote)?;
            }
            self.link.resume(&isolate)?;
        }
        if self.link.vm.ending.load(Relaxed) {
            self.ended = Some(None);
        }
        Ok(self.ended.is_some())
    }

    fn measure_at_return(&mut self, remote: &mut RemoteRecorder) -> Answer {
        let with_dump = remote.recorder.wants_dump(DumpEvent::Exit);
        let measurement = self.unscheduled(remote, Purpose::Census, |probe, remote| {
            probe.catch_up(remote)?;
            probe.link.read_sizes(remote)?;
            let Some(limit) = probe.time_at_return(remote)? else { return Ok(None) };
            probe
                .measure(remote, "return", if with_dump { limit } else { Duration::ZERO })
                .map(Some)
        });
        match measurement {
            Err(Failure::Refused(_)) => {}
            measurement => self.returned = measurement?,
        }
        let is_whole = self.returned.as_ref().is_some_and(|it| it.dump.is_some() || !with_dump);
        self.hurried_return = (!is_whole).then(|| remote.now());
        // The program may call `main` again, and the VM may now optimise it.
        self.stop_watching_returns()
    }

    /// How long the measurement may take, unless that is too short even for a census.
    fn time_at_return(&mut self, remote: &mut RemoteRecorder) -> Answer<Option<Duration>> {
        let began = Instant::now();
        if self.asks_for_dumps || self.tracer.is_on() || self.link.is_about_to_end()? {
            return Ok(Some(Duration::MAX));
        }
        remote.paused(began.elapsed());
        let left = MAX_PAUSE.saturating_sub(began.elapsed());
        Ok(Some(left)
            .filter(|&left| self.cost.expected(Purpose::Census, remote.latest.heap) <= left))
    }

    fn stop_watching_returns(&mut self) -> Answer {
        self.awaits_return = false;
        for breakpoint in &self.returns {
            let remove = json!({ "isolateId": self.link.first, "breakpointId": breakpoint });
            self.link.service.send("removeBreakpoint", remove)?;
        }
        self.link.service.flush()
    }

    /// Gives up the measurement at `main`'s return if waiting for it slows the program too much.
    pub(super) fn unwatch_hot_main(&mut self, remote: &mut RemoteRecorder) -> Answer {
        let link = &mut self.link;
        if !self.awaits_return {
            return Ok(());
        }
        if !link.main.is_hot() {
            return link.sample_stack(&remote.process);
        }
        let note = if link.main.is_mostly_guessed() {
            "Other isolates kept Tenure from seeing whether `main` has a hot loop, so it did not \
             stop at its return. A `peak` dump may show what the variables of `main` hold."
        } else {
            "`main` has a hot loop, so Tenure did not stop at its return. Move the loop into a \
             function of its own to see what the variables of `main` hold then."
        };
        remote.note(note);
        self.stop_watching_returns()?;
        // The VM takes a removed breakpoint out of the code only at the next pause.
        self.link.service.send("pause", json!({ "isolateId": self.link.first })).map(drop)
    }

    pub(super) fn last_measurement(&mut self, remote: &mut RemoteRecorder) -> Answer<Measurement> {
        self.catch_up(remote)?;
        let now = self.measure(remote, "end", Duration::ZERO)?;
        if self.hurried_return.is_some_and(|ms| remote.now() <= ms + MAX_MS_AFTER_RETURN) {
            remote.note(
                "The program ran on after `main`, so it was not stopped there for a dump, and what \
                 only the variables of `main` held may be missing. `--dump-on exit` stops it.",
            );
        }
        let returned = self.returned.take().filter(|returned| returned.only_shrinks_to(&now));
        Ok(returned.or_else(|| self.measurement_at_oom(remote, &now)).unwrap_or(now))
    }

    /// The error for a full heap unwinds the stack, and often takes the leak with it.
    fn measurement_at_oom(
        &self,
        remote: &mut RemoteRecorder,
        now: &Measurement,
    ) -> Option<Measurement> {
        let dump = self.oom_dump(UNWINDING * 5)?;
        let mut measurement =
            Measurement::of_dump(dump, now).ok().filter(|full| full.only_shrinks_to(now))?;
        let copy = self.scratch.with_extension("full");
        measurement.dump = fs::hard_link(dump, &copy).ok().map(|()| copy);
        remote.note("The heap was full. The last census and dump are of that moment.");
        Some(measurement)
    }

    /// The VM's own dump of the full heap, if it is younger than `age`.
    pub(super) fn oom_dump(&self, age: Duration) -> Option<&Path> {
        let dump = self.out_of_memory.as_deref()?;
        (dump.metadata().ok()?.modified().ok()?.elapsed().ok()? < age).then_some(dump)
    }

    /// Only a census tells which traced objects are alive, so there is one whatever the budget.
    pub(super) fn close_trace(&mut self, remote: &mut RemoteRecorder) -> Answer {
        if !self.is_counted {
            self.census(remote)?;
        }
        match self.ended {
            None => self.tracer.read(&mut self.link, remote, Wanted::Survivors),
            Some(_) => Ok(()),
        }
    }

    pub(super) fn detach(&mut self, remote: &mut RemoteRecorder) -> Answer {
        let link = &mut self.link;
        link.vm.watched().remove(&link.group);
        let Some(Some(exiting)) = &self.ended else {
            return if link.vm.ending.load(Relaxed) { Ok(()) } else { link.resume_group() };
        };
        let waited = Instant::now();
        while !link.vm.watched().is_empty() && waited.elapsed() < OTHER_GROUPS_TIMEOUT {
            thread::sleep(Duration::from_millis(5));
        }
        link.resume(exiting)?;
        // The connection closes as the process goes, unless the program has overridden `exit`.
        let resumed = Instant::now();
        while resumed.elapsed() < EXIT_TIMEOUT {
            link.service.receive(EXIT_TIMEOUT / 10)?;
        }
        link.vm.ending.store(false, Relaxed);
        remote.note("The program ran on after its end was recorded.");
        link.resume_each(|_| true)
    }
}
