//! Seeing the end of a program, and choosing the look that shows it best.
//!
//! When an isolate pauses at its exit, `main` has returned, and what only its variables held is
//! gone. So there is a look as `main` returns too. That is often not the end, since a server's
//! `main` returns at once, so it counts only if the program then does little but finish.

use std::fs;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;
use tenure_recorder::DumpEvent;
use tenure_recording::Purpose;

use super::Heap;
use super::link::Link;
use super::look::Look;
use super::trace::Wanted;
use crate::dart::protocol::Description;
use crate::journal::Journal;
use crate::probe::{Answer, Failure, Probe};

/// How long after `main` has returned the end may come, for that look to stand for it.
pub const EPILOGUE_MS: u64 = 1500;
/// For this long after the heap was full, a look would show only that the error has emptied it.
pub const UNWINDING: Duration = Duration::from_secs(3);
/// How long the other isolate groups may take over their last looks.
const OTHERS: Duration = Duration::from_secs(60);
/// How long a process that has reached its end gets to go, before it is taken to be running on.
const DEPARTURE: Duration = Duration::from_secs(3);

impl Heap {
    /// Deals with the pauses that have come.
    pub(super) fn has_ended(&mut self, journal: &mut Journal) -> Answer<bool> {
        while !self.link.pauses.is_empty() {
            let mut pause = self.link.pauses.remove(0);
            let breakpoint = pause.pause_breakpoints.pop().unwrap_or_default().id;
            let isolate = pause.isolate.id;
            let returns = isolate == self.link.lead && self.returns.contains(&breakpoint);
            // `debugger()` pauses at no breakpoint.
            let exits = pause.kind == "PauseBreakpoint" && !breakpoint.is_empty() && !returns;
            if exits || pause.kind == "PauseExit" {
                if exits || self.is_main {
                    self.link.halt_all_but(&isolate)?;
                }
                self.link.speaker.clone_from(&isolate);
                self.ended = Some((exits || self.is_main).then_some(isolate));
                return Ok(true);
            }
            if returns {
                self.look_at_return(journal)?;
            }
            self.link.resume(&isolate)?;
        }
        if self.link.vm.ending.load(Relaxed) {
            self.ended = Some(None);
        }
        Ok(self.ended.is_some())
    }

    fn look_at_return(&mut self, journal: &mut Journal) -> Answer {
        let with_dump = journal.recorder.wants_dump(DumpEvent::Exit);
        let look = self.unasked(journal, Purpose::Census, |heap, journal| {
            heap.catch_up(journal)?;
            heap.look(journal, "return", with_dump)
        });
        match look {
            Err(Failure::Refused(_)) => {}
            look => self.returned = Some(look?),
        }
        // The program may call `main` again, and the VM may now optimise it.
        self.stop_watching_returns()
    }

    fn stop_watching_returns(&mut self) -> Answer {
        self.awaits_return = false;
        for breakpoint in &self.returns {
            let remove = json!({ "isolateId": self.link.lead, "breakpointId": breakpoint });
            self.link.service.send("removeBreakpoint", remove)?;
        }
        self.link.service.flush()
    }

    /// Gives up the look at `main`'s return if waiting for it slows the program too much.
    pub(super) fn spare_hot_main(&mut self, journal: &mut Journal) -> Answer {
        let link = &mut self.link;
        if !self.awaits_return {
            return Ok(());
        }
        if !link.main.is_hot() {
            return link.glance(&journal.process);
        }
        let note = if link.main.is_mostly_guessed() {
            "Other isolates kept Tenure from seeing whether `main` has a hot loop, so it did not \
             stop at its return. A `peak` dump may show what the variables of `main` hold."
        } else {
            "`main` has a hot loop, so Tenure did not stop at its return. Move the loop into a \
             function of its own to see what the variables of `main` hold then."
        };
        journal.note(note.into());
        self.stop_watching_returns()?;
        // The VM takes a removed breakpoint out of the code only at the next pause.
        self.link.service.send("pause", json!({ "isolateId": self.link.lead })).map(drop)
    }

    pub(super) fn last_look(&mut self, journal: &mut Journal) -> Answer<Look> {
        self.catch_up(journal)?;
        let now = self.look(journal, "end", false)?;
        if let Some(returned) = self.returned.take().filter(|look| look.only_shrinks_to(&now)) {
            return Ok(returned);
        }
        Ok(self.look_at_exhaustion(journal, &now).unwrap_or(now))
    }

    /// The error for a full heap unwinds the stack, and often takes the leak with it.
    fn look_at_exhaustion(&self, journal: &mut Journal, now: &Look) -> Option<Look> {
        let dump = self.dump_of_exhaustion(UNWINDING * 5)?;
        let mut look = Look::of_dump(dump, now).ok().filter(|look| look.only_shrinks_to(now))?;
        let copy = self.scratch.with_extension("full");
        look.dump = fs::hard_link(dump, &copy).ok().map(|()| copy);
        journal.note("The heap was full. The last census and dump are of that moment.".into());
        Some(look)
    }

    /// The VM's own dump of the full heap, if it is younger than `age`.
    pub(super) fn dump_of_exhaustion(&self, age: Duration) -> Option<&Path> {
        let dump = self.out_of_memory.as_deref()?;
        (dump.metadata().ok()?.modified().ok()?.elapsed().ok()? < age).then_some(dump)
    }

    /// Only a census tells which traced objects are alive, so there is one whatever the budget.
    pub(super) fn close_trace(&mut self, journal: &mut Journal) -> Answer {
        if !self.is_counted {
            self.census(journal)?;
        }
        match self.ended {
            None => self.tracer.read(&mut self.link, journal, Wanted::Survivors),
            Some(_) => Ok(()),
        }
    }

    pub(super) fn let_go(&mut self, journal: &mut Journal) -> Answer {
        let link = &mut self.link;
        link.vm.watched().remove(&link.group);
        let Some(Some(ender)) = &self.ended else {
            return if link.vm.ending.load(Relaxed) { Ok(()) } else { link.resume_all() };
        };
        let waited = Instant::now();
        while !link.vm.watched().is_empty() && waited.elapsed() < OTHERS {
            thread::sleep(Duration::from_millis(5));
        }
        link.resume(ender)?;
        // The connection closes as the process goes, unless the program has overridden `exit`.
        let resumed = Instant::now();
        while resumed.elapsed() < DEPARTURE {
            link.service.receive(DEPARTURE / 10)?;
        }
        link.vm.ending.store(false, Relaxed);
        journal.note("The program ran on after its end was recorded.".into());
        link.resume_isolates(|_| true)
    }
}

impl Link {
    /// The process would be gone by now, so nothing of it should run while we look.
    fn halt_all_but(&mut self, ender: &str) -> Answer {
        self.vm.ending.store(true, Relaxed);
        let vm: Description = self.service.call("getVM", json!({}))?;
        for isolate in vm.isolates.iter().filter(|isolate| isolate.id != ender) {
            self.service.send("pause", json!({ "isolateId": isolate.id }))?;
        }
        Ok(())
    }

    /// For pauses that the usher left to us.
    pub(super) fn resume_all(&mut self) -> Answer {
        let group = self.group.clone();
        self.resume_isolates(|id| id == group)
    }

    fn resume_isolates(&mut self, in_group: impl Fn(&str) -> bool) -> Answer {
        let vm: Description = self.service.call("getVM", json!({}))?;
        for isolate in vm.isolates.iter().filter(|isolate| in_group(&isolate.isolate_group_id)) {
            self.service.send("resume", json!({ "isolateId": isolate.id }))?;
        }
        // The answer shows that the service has read the requests before it.
        self.service.tell("getVersion", json!({}))
    }
}
