//! Notices a program that does its work in `main` itself.
//!
//! The VM does not optimise a function that has a breakpoint, which makes a hot loop in `main` over
//! ten times slower. So we glance at the stack, and charge `main` with the processor time since the
//! last glance whenever it is on top. While a glance is not safe, it is charged with all of it.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tenure_system::Process;

use super::link::Link;
use crate::dart::protocol::Reference;
use crate::dart::service::Reply;
use crate::dart::turn::Turn;
use crate::probe::Answer;

/// How long `main` may run unoptimised, for the sake of an exact last census.
const TOLERATED: Duration = Duration::from_secs(3);

pub struct HotMain {
    /// A blocked isolate answers late, so there is one glance at a time.
    pub asked: Option<u64>,
    /// Some of the charge is for a time without glances.
    pub has_guessed: bool,
    debugger: Turn,
    used: Option<Duration>,
    charged: Duration,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stack {
    frames: Vec<Frame>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Frame {
    function: Reference,
}

impl HotMain {
    pub fn new(debugger: Turn) -> Self {
        Self { asked: None, has_guessed: false, debugger, used: None, charged: Duration::ZERO }
    }

    pub fn is_hot(&self) -> bool {
        self.charged > TOLERATED
    }

    pub fn saw(&mut self, stack: Reply, process: &Process) {
        let stack: Stack = stack.parse().unwrap_or_default();
        self.charge(stack.frames.first().is_some_and(|top| top.function.name == "main"), process);
        self.asked = None;
    }

    fn charge(&mut self, is_mains: bool, process: &Process) {
        let before = std::mem::replace(&mut self.used, process.processor_time());
        if let Some((before, now)) = before.zip(self.used).filter(|_| is_mains) {
            self.charged += now.saturating_sub(before);
        }
        self.debugger.give_back();
    }
}

impl Link {
    pub(super) fn glance(&mut self, process: &Process) -> Answer {
        if self.main.asked.is_some() || !self.main.debugger.try_take() {
            return Ok(());
        }
        let armed = self.vm.watched().get(&self.group).map(|group| group.armed.clone());
        let armed = armed.unwrap_or_default();
        if !armed.is_empty() && self.members()?.iter().any(|member| armed.contains(&member.id)) {
            self.main.has_guessed = true;
            self.main.charge(true, process);
        } else {
            let top = json!({ "isolateId": self.lead, "limit": 1 });
            self.main.asked = Some(self.service.send("getStack", top)?);
        }
        Ok(())
    }
}
