//! Meets each isolate as it starts, and resumes every pause that no probe is there to use.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tenure_system::Process;

use super::guardian::Guardian;
use super::heap::Heap;
use super::protocol::{Description, Event};
use super::service::{Message, Service};
use crate::probe::{Answer, Failure};
use crate::venue::Venue;

/// Each breakpoint throws the group's optimised code away, so few spawned isolates get one.
const WORKERS_WITH_BREAKPOINTS: usize = 8;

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
}

/// An isolate group that has a probe.
#[derive(Default)]
pub struct Group {
    /// Its first isolate, whose pauses are the probe's to end. So are the others' breakpoints.
    pub lead: String,
    /// The id of `dart:io`'s `exit`.
    pub exit: Option<String>,
    workers: usize,
}

impl Group {
    pub fn may_exit_unseen(&self) -> bool {
        self.exit.is_none() || self.workers > WORKERS_WITH_BREAKPOINTS
    }
}

impl Vm {
    pub fn watched(&self) -> MutexGuard<'_, FxHashMap<String, Group>> {
        lock(&self.watched)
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
            self.venue.turn_away("Dart ended before the program had started".into());
        }
    }

    /// Gives the isolate's group a probe, if the group is new.
    fn greet(&self, vm: &Arc<Vm>, start: &Event, is_main: bool) -> bool {
        let (isolate, mut met) = (start.isolate.clone(), lock(&self.met));
        if !met.insert(isolate.isolate_group_id.clone()) {
            return false;
        }
        let group = Group { lead: isolate.id.clone(), ..Group::default() };
        vm.watched().insert(isolate.isolate_group_id.clone(), group);
        let (vm, venue, is_first) = (Arc::clone(vm), self.venue.clone(), met.len() == 1);
        thread::spawn(move || match Heap::open(vm, isolate, &venue, is_main, is_first) {
            Ok(heap) => venue.admit(heap),
            Err(why) => venue.turn_away(format!("cannot watch a Dart isolate: {why}")),
        });
        true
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
        let Some(pause) = event.filter(Event::is_pause) else { continue };
        let starts = pause.kind == "PauseStart" && !pause.isolate.is_system_isolate;
        if starts && host.is_some_and(|host| host.greet(&vm, &pause, !has_main)) {
            has_main = true;
            continue;
        }
        let isolate = &pause.isolate.id;
        if let Some(group) = vm.watched().get_mut(&pause.isolate.isolate_group_id) {
            if *isolate == group.lead || pause.kind == "PauseBreakpoint" {
                continue;
            }
            group.workers += usize::from(starts);
            if starts && !group.may_exit_unseen() {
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
    let catches_quit = || {
        let caught = u64::from_str_radix(&Process::with_id(pid).status("SigCgt:")?, 16).ok()?;
        (caught >> (Signal::QUIT.as_raw() - 1) & 1 == 1).then_some(())
    };
    let is_running = || Process::with_id(pid).resident().and_then(|_| catches_quit()).is_some();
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
