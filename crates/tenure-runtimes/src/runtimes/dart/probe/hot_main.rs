//! Notices a program that does its work in `main` itself.
//!
//! The VM does not optimise a function that has a breakpoint, which makes a hot loop in `main` over
//! ten times slower. So we sample the stack, and charge `main` with the processor time since the
//! last sample whenever it is on top. While a sample is not safe, it is charged with all of it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tenure_system::{Process, Stat};

use super::link::Link;
use crate::probe::Answer;
use crate::runtimes::dart::debugger::Debugger;
use crate::runtimes::dart::protocol::Description;
use crate::runtimes::dart::service::Reply;

/// How long `main` may run unoptimised, for the sake of an exact last census.
const MAX_UNOPTIMISED: Duration = Duration::from_secs(3);
/// The processor time between samples. So a program that waits gets none.
const STEP: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct HotMain {
    /// A blocked isolate answers late, so there is one sample at a time.
    pub asked: Option<u64>,
    debugger: Arc<Debugger>,
    /// The process's processor time at the last sample.
    accounted: Option<Duration>,
    /// What `main` is charged with from samples, and for the time without them.
    seen: Duration,
    estimated: Duration,
}

impl HotMain {
    pub fn new(debugger: Arc<Debugger>) -> Self {
        Self { debugger, ..Self::default() }
    }

    pub fn is_hot(&self) -> bool {
        self.seen + self.estimated > MAX_UNOPTIMISED
    }

    pub fn is_mostly_guessed(&self) -> bool {
        self.estimated > self.seen
    }

    pub fn saw(&mut self, stack: Reply, process: &Process) {
        let stack: Description = stack.parse().unwrap_or_default();
        let used = self.take_used(process);
        if stack.frames.first().is_some_and(|top| top.function.name == "main") {
            self.seen += used;
        }
        self.asked = None;
        self.debugger.saw_stack();
    }

    /// The processor time since the last sample.
    fn used(&mut self, process: &Process) -> Duration {
        let Some(Stat { processor_time: now, .. }) = process.stat() else { return Duration::ZERO };
        now.saturating_sub(*self.accounted.get_or_insert(now))
    }

    fn take_used(&mut self, process: &Process) -> Duration {
        let used = self.used(process);
        self.accounted = self.accounted.map(|accounted| accounted + used);
        used
    }
}

impl Link {
    pub(super) fn sample_stack(&mut self, process: &Process) -> Answer {
        if self.main.asked.is_some() || self.main.used(process) < STEP {
            return Ok(());
        }
        if self.main.debugger.may_ask_for_stack() {
            let top = json!({ "isolateId": self.first, "limit": 1 });
            self.main.asked = Some(self.service.send("getStack", top)?);
            return self.service.flush();
        }
        let mut ended = self.main.debugger.armed();
        let members = self.members()?;
        ended.retain(|worker| members.iter().all(|member| member.id != *worker));
        // One that has just left the list may still be ending, so the sample waits for next time.
        self.main.debugger.forget(&ended);
        if !self.main.debugger.armed().is_empty() {
            let used = self.main.take_used(process);
            self.main.estimated += used;
        }
        Ok(())
    }
}
