//! A process that is sent SIGUSR1: the ports that come of it, and when no more can.
//!
//! Node answers the signal twice, by an interrupt and from its event loop. A busy program thus
//! opens its port at once, and again when its loop next turns. A blocked one opens it only then.

use std::fs::File;
use std::net::SocketAddr;
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::fs::{FlockOperation, flock};
use rustix::process::Signal;
use tenure_system::Process;

use super::inspector::{Failure, Inspector};
use super::ports::{self, Descriptors};

pub const RETRY: Duration = Duration::from_millis(20);
const MAX_RETRY: Duration = Duration::from_millis(250);
/// The time allowed for each step that `/proc` does not show: from the signal's handler to the
/// loop's wake-up, and from the loop's waking to the port.
const STEP: Duration = Duration::from_secs(1);
/// This ends the connection too, so there is no answer.
const CLOSE: &str = "try { process._debugEnd() } catch { require('node:inspector').close() }";

pub struct Signalled {
    process: Process,
    before: Descriptors,
    /// Ports that are none of our doing, or that we cannot close.
    ignored: Vec<SocketAddr>,
}

/// Held by a guard while it uses the port, so that one from an earlier `attach` does not close it.
pub fn take_turn(process: &Process) -> Option<File> {
    let folder = File::open(process.file("")).ok()?;
    flock(&folder, FlockOperation::LockExclusive).ok().map(|()| folder)
}

impl Signalled {
    /// Before the signal is sent.
    pub fn new(process: Process) -> Self {
        Self { before: Descriptors::of(&process), process, ignored: Vec::new() }
    }

    fn port(&self) -> Option<SocketAddr> {
        let opened = ports::opened_since(&self.process, &self.before);
        opened.into_iter().find(|address| !self.ignored.contains(address))
    }

    /// Waits for the inspector's port. `None` once the process has ended, or has dealt with the
    /// signal and has no port open.
    pub fn next_port(&self) -> Option<SocketAddr> {
        let start = Instant::now();
        let (mut unread, mut delivered, mut woken) = (self.before.wake_ups(), start, start);
        while self.process.may_be_running() && woken.elapsed() < STEP {
            if let Some(address) = self.port() {
                return Some(address);
            }
            if self.process.has_pending(Signal::USR1.as_raw()) {
                delivered = Instant::now();
            }
            if delivered.elapsed() > STEP {
                unread.retain(|&descriptor| ports::is_unread(&self.process, descriptor));
            }
            if !unread.is_empty() {
                woken = Instant::now();
            }
            sleep((start.elapsed() / 50).clamp(RETRY, MAX_RETRY));
        }
        self.port()
    }

    /// Waits for as long as the program is blocked. False if there is no way in.
    pub fn close(&mut self, address: SocketAddr) -> bool {
        let start = Instant::now();
        while self.port() == Some(address) {
            match Inspector::find(&self.process, address).and_then(|open| open.evaluate(CLOSE)) {
                Err(Failure::NoTarget | Failure::Thrown(_)) if start.elapsed() > 3 * STEP => {
                    self.ignored.push(address);
                    return false;
                }
                _ => sleep((start.elapsed() / 10).clamp(RETRY, MAX_RETRY)),
            }
        }
        true
    }

    /// Closes each port that still comes of the signal.
    pub fn keep_closed(&mut self) {
        while let Some(address) = self.next_port() {
            let _turn = take_turn(&self.process);
            self.close(address);
        }
    }
}
