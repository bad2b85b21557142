//! A thread's collections and snapshots in a forked child.

use std::time::Duration;

use super::messages::{Collected, Request};
use super::probe::NodeProbe;
use super::sizes::owned_pools;
use super::snapshot::is_whole;
use crate::fork::{Child, DumpFormat, Forking, Invitation};
use crate::probe::Answer;
use crate::remote::RemoteRecorder;

const OPENING: &str = r#"{"snapshot":{"#;

impl Forking for NodeProbe {
    /// It goes to listing the mappings and copying their page tables.
    fn estimate_fork(&self, heap: u64) -> Duration {
        Duration::from_micros(8000 + heap / 8000)
    }

    fn fork(
        &mut self,
        remote: &mut RemoteRecorder,
        invitation: Invitation,
        wait: Duration,
    ) -> Answer<Child> {
        let &Invitation { ref socket, ref token, when_idle, .. } = &invitation;
        let request = Request::Fork { socket, token, wait_ms: wait.as_millis() as u32, when_idle };
        let reply = self.ask(&request, remote)?;
        // V8 gives an object its id when a snapshot first meets it, unless it is tracking.
        let taken_us = (reply.before.ms * 1000.0) as u64;
        let mark = format!(r#""lasting_ids":false,"taken_us":{taken_us},"#);
        let mark = if self.is_tracking { "" } else { &mark };
        let format =
            DumpFormat { opening: (OPENING, format!("{OPENING}{mark}")), is_whole, convert: None };
        let child = invitation.accept(reply.was_quiet, format)?;
        self.at_fork = Some((remote.now(), self.native_pool(&reply, remote), reply));
        Ok(child)
    }

    fn read_collection(&mut self, remote: &mut RemoteRecorder, child: &mut Child) -> Answer<bool> {
        let Some(Collected { sizes, live_buffers, profile }) = child.receive()? else {
            return Ok(false);
        };
        let Some((ms, native, mut reply)) = self.at_fork.take() else { return Ok(true) };
        (reply.after, reply.live_buffers) = (Some(sizes), Some(live_buffers));
        let outside = owned_pools(&reply).into_iter().chain(native).collect();
        remote.measured_at(ms, true, reply.latest().heap, outside);
        let scripts = self.unmapped_scripts(&profile);
        let maps = (!scripts.is_empty()).then(|| child.ask(&Request::Maps { scripts }));
        self.polled(&reply, &profile, maps.transpose()?.unwrap_or_default(), remote);
        Ok(true)
    }

    fn is_ending(&mut self) -> bool {
        self.link().map_or(true, |link| link.idle(Duration::ZERO).is_err() || link.is_ending())
    }

    fn handles_termination(&self) -> bool {
        self.catches
    }
}
