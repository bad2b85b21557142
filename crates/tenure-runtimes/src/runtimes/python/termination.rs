//! A last measurement for a child that its parent is about to terminate, as a `Pool` does its workers.

use std::sync::mpsc;
use std::time::Duration;

use rustix::process::Signal;
use tenure_system::Process;

use crate::host::AgentHost;
use crate::remote::TIMEOUT;
use crate::session::SessionEvent;
use crate::watch::WatchControl;

const TICK: Duration = Duration::from_millis(2);

/// Returns once SIGTERM may be sent. A child that handles it reaches its own end, or runs on.
pub fn measure_first(host: &AgentHost, parent: &Process, id: u32) {
    let signal = Signal::TERM.as_raw();
    let will_die = |child: &Process| !child.catches(signal) && !child.ignores(signal);
    let Some(child) = parent.child_called(id).filter(will_die) else { return };
    let (answer, answers) = mpsc::channel();
    host.send(SessionEvent::Terminating(child.id(), answer));
    let is_busy = |it: &WatchControl| !it.has_let_go() && it.time_left() > Some(Duration::ZERO);
    for watch in answers.recv_timeout(TIMEOUT).unwrap_or_default() {
        while watch.upgrade().is_some_and(|it| is_busy(&it)) {
            std::thread::sleep(TICK);
        }
    }
}
