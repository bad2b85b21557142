//! Asking one thread for things, when it may be blocked, or end, at any moment.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::children::KillState;
use super::messages::{Message, Reply, Request};
use crate::probe::{Answer, Failure};
use crate::remote::{RemoteRecorder, TIMEOUT};
use crate::wire::Wire;

const TICK: Duration = Duration::from_millis(25);

pub struct Link {
    pub wire: Wire,
    kill: Arc<KillState>,
    /// When the thread reached its end, on its own clock.
    pub ended_ms: Option<f64>,
}

impl Link {
    pub fn new(wire: Wire, kill: Arc<KillState>) -> Self {
        Self { wire, kill, ended_ms: None }
    }

    pub fn is_ending(&self) -> bool {
        self.ended_ms.is_some() || self.kill.requested.load(Relaxed)
    }

    /// Returns early if the thread is ending.
    pub fn idle(&mut self, period: Duration) -> Answer {
        // With nothing asked, that is all that it can have to say.
        if !self.is_ending()
            && let Some(Message::Ending(ms)) = self.wire.receive(period)?
        {
            self.ended_ms = Some(ms);
        }
        Ok(())
    }

    /// A thread in a blocking call answers only when that returns, which may be never.
    pub fn ask(&mut self, request: &Request, remote: &RemoteRecorder) -> Answer<Box<Reply>> {
        self.wire.send(request)?;
        let (mut asked, mut began, mut wanted_since) = (Instant::now(), false, None);
        loop {
            match self.wire.receive(TICK)? {
                Some(Message::Done(reply)) => {
                    self.kill.catches.store(reply.before.catches, Relaxed);
                    return Ok(reply);
                }
                Some(Message::Failed(why)) => return Err(Failure::Refused(why)),
                Some(Message::Queued) => (asked, wanted_since) = (Instant::now(), None),
                Some(Message::Began) => began = true,
                Some(Message::Ending(ms)) => self.ended_ms = Some(ms),
                None if began => {}
                None => {
                    let holds_up_the_end = self.is_ending()
                        && wanted_since.get_or_insert_with(Instant::now).elapsed() > TIMEOUT;
                    if holds_up_the_end || remote.has_timed_out(asked) {
                        return Err(Failure::Blocked);
                    }
                }
            }
        }
    }
}
