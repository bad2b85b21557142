//! Meets each isolate as it starts, and resumes every pause that no probe is there to use.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tenure_system::Process;

use super::debugger::Debugger;
use super::guardian::Guardian;
use super::heap::Heap;
use super::protocol::{Description, Reference};
use super::service::{Message, Service};
use crate::probe::{Answer, Failure};
use crate::venue::Venue;

/// A pause makes an isolate's start ten times as slow, and a breakpoint throws the group's optimised
/// code away. So few spawned isolates get either.
const WORKERS_WITH_BREAKPOINTS: usize = 8;
/// How long a worker may wait at its start until a breakpoint is safe.
const MAX_DELAY: Duration = Duration::from_secs(1);

/// What the VMs of one session share.
pub struct Host {
    venue: Venue,
    guardian: Mutex<Guardian>,
    /// Every isolate group that has had its chance of a recording.
    met: Mutex<FxHashSet<String>>,
}

/// What a VM's usher and probes share.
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
    pub lead: String,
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

impl Host {
    pub fn new(venue: Venue, guardian: Guardian) -> Self {
        Self { venue, guardian: guardian.into(), met: Mutex::default() }
    }

    /// Returns when the VM has ended.
    pub fn receive(&self, address: &str) {
        lock(&self.guardian).look_after(address);
        attend(address, Some(self));
        lock(&self.guardian).forget(address);
    }

    pub fn close(&self) {
        lock(&self.guardian).dismiss();
        if lock(&self.met).is_empty() {
            self.venue.pass_over("Dart ended before the program had started".into());
        }
    }

    fn has_met(&self, isolate: &Reference) -> bool {
        lock(&self.met).contains(&isolate.isolate_group_id)
    }

    /// Gives a probe to the group of this isolate, which is paused.
    fn greet(&self, vm: &Arc<Vm>, isolate: Reference, is_main: bool) {
        let mut met = lock(&self.met);
        met.insert(isolate.isolate_group_id.clone());
        let group = Group { lead: isolate.id.clone(), ..Group::default() };
        vm.watched().insert(isolate.isolate_group_id.clone(), group);
        let (vm, venue, is_first) = (Arc::clone(vm), self.venue.clone(), met.len() == 1);
        let process = Some(vm.pid);
        thread::spawn(move || match Heap::open(vm, isolate, &venue, is_main, is_first) {
            Ok(heap) => venue.admit(heap),
            Err(why) => {
                venue.turn_away("dart", process, format!("cannot watch a Dart isolate: {why}"))
            }
        });
    }
}

/// Keeps a VM going until it ends. Without a host, nothing is recorded.
pub fn attend(address: &str, host: Option<&Host>) {
    let mut pid = 0;
    while let Err(Failure::Refused(_)) = usher(address, host, &mut pid) {
        thread::sleep(Duration::from_millis(100));
    }
    reopen_service(pid);
}

fn usher(address: &str, host: Option<&Host>, pid: &mut u32) -> Answer {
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
        if let Some(host) = host.filter(|host| is_programs && !host.has_met(&event.isolate)) {
            if event.is_pause() {
                host.greet(&vm, event.isolate, !std::mem::replace(&mut has_main, true));
            } else if kind == "IsolateRunnable" {
                service.send("pause", json!({ "isolateId": isolate }))?;
            }
            continue;
        }
        if !event.is_pause() {
            continue;
        }
        let starts = is_programs && kind == "PauseStart";
        let group = vm.watched().get(&event.isolate.isolate_group_id).cloned();
        if let Some(group) = group {
            if *isolate == group.lead || kind == "PauseBreakpoint" {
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
    let _ = Pid::from_raw(pid as i32).map(|pid| kill_process(pid, Signal::QUIT));
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
