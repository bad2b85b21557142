//! Keeps our two uses of an isolate group's debugger apart.
//!
//! The VM can deadlock if one isolate shows its stack while another of its group sets a breakpoint,
//! or ends with one. See <https://github.com/flutter/flutter/issues/185156>.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::lock::lock;

#[derive(Default)]
pub struct Debugger {
    uses: Mutex<Uses>,
    stack_shown: Condvar,
}

#[derive(Default)]
struct Uses {
    /// The workers that have a breakpoint, or are about to.
    armed: Vec<String>,
    is_asked_for_stack: bool,
    has_left_one_unarmed: bool,
}

impl Debugger {
    /// If so, `saw_stack` must follow the answer.
    pub fn may_ask_for_stack(&self) -> bool {
        let mut uses = lock(&self.uses);
        uses.is_asked_for_stack = uses.armed.is_empty();
        uses.is_asked_for_stack
    }

    pub fn saw_stack(&self) {
        lock(&self.uses).is_asked_for_stack = false;
        self.stack_shown.notify_all();
    }

    /// Whether the worker may have a breakpoint. A blocked isolate shows its stack whenever it
    /// wakes, so that is no if a stack is still due after `timeout`.
    pub fn may_arm(&self, worker: &str, timeout: Duration) -> bool {
        let mut uses = lock(&self.uses);
        uses.armed.push(worker.into());
        let waited = self.stack_shown.wait_timeout_while(uses, timeout, |u| u.is_asked_for_stack);
        let (mut uses, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if uses.is_asked_for_stack {
            uses.armed.retain(|armed| armed != worker);
            uses.has_left_one_unarmed = true;
        }
        !uses.is_asked_for_stack
    }

    pub fn armed(&self) -> Vec<String> {
        lock(&self.uses).armed.clone()
    }

    pub fn forget(&self, ended: &[String]) {
        lock(&self.uses).armed.retain(|worker| !ended.contains(worker));
    }

    pub fn has_left_one_unarmed(&self) -> bool {
        lock(&self.uses).has_left_one_unarmed
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn no_stack_is_asked_for_until_every_armed_worker_has_ended() {
        let debugger = Debugger::default();
        assert!(debugger.may_arm("a", Duration::ZERO) && debugger.may_arm("b", Duration::ZERO));
        debugger.forget(&["a".into()]);
        assert!(!debugger.may_ask_for_stack());
        debugger.forget(&["b".into()]);
        assert!(debugger.may_ask_for_stack() && !debugger.has_left_one_unarmed());
    }

    #[test]
    fn a_worker_waits_for_a_stack_that_is_due() {
        let debugger = Debugger::default();
        assert!(debugger.may_ask_for_stack());
        thread::scope(|scope| {
            let arming = scope.spawn(|| debugger.may_arm("a", Duration::from_secs(600)));
            while debugger.armed().is_empty() {
                thread::yield_now();
            }
            assert!(!arming.is_finished());
            debugger.saw_stack();
            assert!(arming.join().unwrap());
        });
    }

    #[test]
    fn a_worker_goes_unarmed_if_the_stack_does_not_come() {
        let debugger = Debugger::default();
        assert!(debugger.may_ask_for_stack());
        assert!(!debugger.may_arm("a", Duration::from_millis(1)));
        assert!(debugger.has_left_one_unarmed() && debugger.armed().is_empty());
    }
}
