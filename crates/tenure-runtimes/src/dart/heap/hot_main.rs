//! Notices a program that does its work in `main` itself.
//!
//! The VM does not optimise a function that has a breakpoint, which makes a hot loop in `main` over
//! ten times slower. So we glance at the stack, and charge `main` with the processor time since the
//! last glance whenever it is on top.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tenure_system::Process;

use crate::dart::protocol::Reference;
use crate::dart::service::{Reply, Service};
use crate::probe::Answer;

/// How long `main` may run unoptimised, for the sake of an exact last census.
const TOLERATED: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct HotMain {
    /// A blocked isolate answers late, so there is one glance at a time.
    pub asked: Option<u64>,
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
    pub fn is_hot(&self) -> bool {
        self.charged > TOLERATED
    }

    pub fn glance(&mut self, service: &mut Service, isolate: &str) -> Answer {
        if self.asked.is_none() {
            let top = json!({ "isolateId": isolate, "limit": 1 });
            self.asked = Some(service.send("getStack", top)?);
        }
        Ok(())
    }

    pub fn saw(&mut self, stack: Reply, process: &Process) {
        let stack: Stack = stack.parse().unwrap_or_default();
        let before = std::mem::replace(&mut self.used, process.processor_time());
        if let Some((before, now)) = before.zip(self.used)
            && stack.frames.first().is_some_and(|frame| frame.function.name == "main")
        {
            self.charged += now.saturating_sub(before);
        }
        self.asked = None;
    }
}
