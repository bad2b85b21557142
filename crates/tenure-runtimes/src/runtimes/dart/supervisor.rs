//! Gives each isolate group a probe as it starts, and resumes every pause that no probe will use.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use rustix::process::Signal;
use serde_json::json;
use tenure_system::Process;

use super::debugger::Debugger;
use super::probe::DartProbe;
use super::protocol::{Description, Reference};
use super::service::{Message, Service};
use super::watchdog::{Request, Watchdog};
use crate::host::AgentHost;
use crate::lock::lock;
use crate::probe::{Answer, Failure};
use crate::session::SessionEvent;

/// A pause makes an isolate's start ten times as slow, and a breakpoint throws the group's optimised
/// code away. So few spawned isolates get either.
const WORKERS_WITH_BREAKPOINTS: usize = 8;
/// How long a worker may wait at its start until a breakpoint is safe.
const MAX_DELAY: Duration = Duration::from_secs(1);

/// What the VMs of one session share.
pub struct IsolateSupervisor {
    host: AgentHost,
    watchdog: Mutex<Watchdog>,
    /// Every isolate group that has had its chance of a recording.
    seen_groups: Mutex<FxHashSet<String>>,
}

/// What a VM's supervisor and probes share.
#[derive(Default)]
pub struct Vm {
    pub address: String,
    pub pid: u32,
    pub version: String,
    /// The program has reached its end, so whatever pauses stays paused.
    pub ending: AtomicBool,
    watched: Mutex<FxHashMap<String, Group>>,
    /// How many isolates have paused at their start, other than the first of a group.
    workers: AtomicUsize,
}

/// An isolate group that has a probe.
#[derive(Clone, Default)]
pub struct Group {
    /// Its first isolate, whose pauses are the probe's to end. So are the others' breakpoints.
    pub first: String,
    /// The id of `dart:io`'s `exit`.
    pub exit: Option<String>,
    pub debugger: Arc<Debugger>,
}

impl Vm {
    pub fn watched(&self) -> MutexGuard<'_, FxHashMap<String, Group>> {
        lock(&self.watched)
    }

    pub fn may_exit_unseen(&self, group: &Group) -> bool {
        group.exit.is_none()
            || group.debugger.has_left_one_unarmed()
            || self.workers.load(Relaxed) > WORKERS_WITH_BREAKPOINTS
    }
}

impl IsolateSupervisor {
    pub fn new(host: AgentHost, watchdog: Watchdog) -> Self {
        Self { host, watchdog: watchdog.into(), seen_groups: Mutex::default() }
    }

    /// Returns when the VM has ended.
    pub fn add_vm(&self, address: &str) {
        lock(&self.watchdog).request(&Request::Watch(address.into()));
        supervise(address, Some(self));
        lock(&self.watchdog).request(&Request::Forget(address.into()));
    }

    pub fn close(&self) {
        lock(&self.watchdog).stop();
        if lock(&self.seen_groups).is_empty() {
            let why = "Dart ended before the program had started";
            self.host.send(SessionEvent::NoProgram(why.into()));
        }
    }

    /// Gives a probe to the group of this isolate, which is paused.
    fn start_probe(&self, vm: &Arc<Vm>, isolate: Reference, is_main: bool) {
        let mut seen_groups = lock(&self.seen_groups);
        seen_groups.insert(isolate.isolate_group_id.clone());
        let group = Group { first: isolate.id.clone(), ..Group::default() };
        vm.watched().insert(isolate.isolate_group_id.clone(), group);
        let (vm, host, is_first) = (Arc::clone(vm), self.host.clone(), seen_groups.len() == 1);
        let process = Some(vm.pid);
        thread::spawn(move || match DartProbe::open(vm, isolate, &host, is_main, is_first) {
            Ok((info, probe)) => host.add_heap(info, probe),
            Err(why) => {
                host.add_unrecorded("dart", process, format!("cannot watch a Dart isolate: {why}"))
            }
        });
    }
}

/// Keeps a VM going until it ends. Without a supervisor, nothing is recorded.
pub fn supervise(address: &str, supervisor: Option<&IsolateSupervisor>) {
    let mut pid = 0;
    while let Err(Failure::Refused(_)) = handle_pauses(address, supervisor, &mut pid) {
        thread::sleep(Duration::from_millis(100));
    }
    reopen_service(pid);
}

fn handle_pauses(address: &str, supervisor: Option<&IsolateSupervisor>, pid: &mut u32) -> Answer {
    let mut service = Service::connect(address, &["Debug"])?;
    let Description { pid: id, version, isolates, .. } = service.call("getVM", json!({}))?;
    *pid = id;
    let vm = Arc::new(Vm { address: address.into(), pid: id, version, ..Vm::default() });
    // Some may have paused before we listened.
    for isolate in isolates {
        service.send("getIsolate", json!({ "isolateId": isolate.id }))?;
    }
    let mut has_main = false;
    loop {
        let event = match service.receive(Duration::from_secs(60))? {
            Some(Message::Event(event)) => Some(*event),
            Some(Message::Reply(_, reply)) => {
                reply.parse().ok().and_then(|isolate: Description| isolate.pause_event)
            }
            _ => None,
        };
        let Some(event) = event else { continue };
        let (isolate, kind) = (&event.isolate.id, event.kind.as_str());
        let is_programs = !event.isolate.is_system_isolate;
        let group = &event.isolate.isolate_group_id;
        let is_new = |all: &&IsolateSupervisor| !lock(&all.seen_groups).contains(group);
        if let Some(supervisor) = supervisor.filter(|_| is_programs).filter(is_new) {
            if event.is_pause() {
                supervisor.start_probe(&vm, event.isolate, !std::mem::replace(&mut has_main, true));
            } else if kind == "IsolateRunnable" {
                service.send("pause", json!({ "isolateId": isolate }))?;
            }
            continue;
        }
        if !event.is_pause() {
            continue;
        }
        let starts = is_programs && kind == "PauseStart";
        let group = vm.watched().get(group).cloned();
        if let Some(group) = group {
            if *isolate == group.first || kind == "PauseBreakpoint" {
                continue;
            }
            if starts && vm.workers.fetch_add(1, Relaxed) == WORKERS_WITH_BREAKPOINTS {
                // From now on, a new group has to be caught as it runs.
                service.send("streamListen", json!({ "streamId": "Isolate" }))?;
                let flag = json!({ "name": "pause_isolates_on_start", "value": "false" });
                service.send("setFlag", flag)?;
            } else if starts
                && !vm.may_exit_unseen(&group)
                && group.debugger.may_arm(isolate, MAX_DELAY)
            {
                let exit = json!({ "isolateId": isolate, "functionId": group.exit });
                service.send("addBreakpointAtEntry", exit)?;
            }
        }
        if !vm.ending.load(Relaxed) {
            service.send("resume", json!({ "isolateId": isolate }))?;
        }
    }
}

/// SIGQUIT switches a VM's service off, and then nobody could end its next pause. Another one
/// switches it on again, and the VM announces itself anew.
fn reopen_service(pid: u32) {
    let process = Process::with_id(pid);
    let is_running = || process.resident().is_some() && process.catches(Signal::QUIT.as_raw());
    for _ in 0..100 {
        if !is_running() {
            return;
        }
        thread::sleep(Duration::from_millis(10));
    }
    let _ = process.signal(Signal::QUIT);
}
