//! A probe's line to its isolate group: requests that stop the program, and the events that come
//! in the meantime.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tenure_recording::{Collection, Pool};

use super::hot_main::HotMain;
use super::snapshot::Snapshot;
use crate::probe::{Answer, Failure};
use crate::remote::RemoteRecorder;
use crate::runtimes::dart::protocol::{Description, Event, Reference, Space};
use crate::runtimes::dart::service::{Message, Service};
use crate::runtimes::dart::supervisor::Vm;

pub const TICK: Duration = Duration::from_millis(100);
/// How long a blocked isolate may hold up the end of the program.
const BLOCKED_TIMEOUT: Duration = Duration::from_secs(3);
const BLOCKED: &str = "the isolate did not answer";

pub struct Link {
    pub service: Service,
    pub vm: Arc<Vm>,
    pub group: String,
    pub first: String,
    /// The isolate that answers for the group.
    pub target: String,
    /// Those that are ours to end, oldest first.
    pub pauses: Vec<Event>,
    /// What was left by the last collection that we forced.
    pub live: Space,
    /// What the last scavenge left in the new space.
    survivors: Space,
    pub main: HotMain,
}

impl Link {
    pub fn open(vm: Arc<Vm>, isolate: Reference) -> Answer<Self> {
        let group = vm.watched().get(&isolate.isolate_group_id).cloned().unwrap_or_default();
        Ok(Self {
            service: Service::connect(&vm.address, &["Debug", "GC"])?,
            vm,
            group: isolate.isolate_group_id,
            target: isolate.id.clone(),
            first: isolate.id,
            pauses: Vec::new(),
            live: Space::default(),
            survivors: Space::default(),
            main: HotMain::new(group.debugger),
        })
    }

    /// Asks the target, which must be paused.
    pub fn call<T: DeserializeOwned>(&mut self, method: &str, mut params: Value) -> Answer<T> {
        params["isolateId"] = self.target.as_str().into();
        self.service.call(method, params)
    }

    pub fn describe(&mut self, object: &str) -> Answer<Description> {
        self.call("getObject", json!({ "objectId": object }))
    }

    /// Not from `getIsolateGroup`, which walks the VM's list unlocked while a worker may be freed.
    pub fn members(&mut self) -> Answer<Vec<Reference>> {
        let mut isolates = self.service.call::<Description>("getVM", json!({}))?.isolates;
        isolates.retain(|isolate| isolate.isolate_group_id == self.group);
        Ok(isolates)
    }

    pub fn resume(&mut self, isolate: &str) -> Answer {
        self.service.send("resume", json!({ "isolateId": isolate }))?;
        self.service.flush()
    }

    pub fn send_to_each(&mut self, method: &str, is_meant: impl Fn(&Reference) -> bool) -> Answer {
        let vm: Description = self.service.call("getVM", json!({}))?;
        for isolate in vm.isolates.into_iter().filter(is_meant) {
            self.service.send(method, json!({ "isolateId": isolate.id }))?;
        }
        Ok(())
    }

    pub fn resume_each(&mut self, is_meant: impl Fn(&Reference) -> bool) -> Answer {
        self.send_to_each("resume", is_meant)?;
        // The answer shows that the service has read the requests before it.
        self.service.tell("getVersion", json!({}))
    }

    /// For pauses that the supervisor left to us.
    pub fn resume_group(&mut self) -> Answer {
        let group = self.group.clone();
        self.resume_each(|isolate| isolate.isolate_group_id == group)
    }

    /// The VM answers this even while the program is blocked.
    pub fn read_sizes(&mut self, remote: &mut RemoteRecorder) -> Answer {
        let group = json!({ "isolateGroupId": self.group });
        let now: Space = self.service.call("getIsolateGroupMemoryUsage", group)?;
        // The answer for a group that has ended has no sizes.
        (now.used > 0).then(|| report(remote, false, now)).ok_or(Failure::Gone)
    }

    /// Deals with an event, and returns anything else.
    pub fn next(
        &mut self,
        remote: &mut RemoteRecorder,
        timeout: Duration,
    ) -> Answer<Option<Message>> {
        let event = match self.service.receive(timeout)? {
            Some(Message::Event(event)) => *event,
            Some(Message::Reply(id, stack)) if self.main.asked == Some(id) => {
                self.main.saw(stack, &remote.process);
                return self.forget_variables().map(|()| None);
            }
            other => return Ok(other),
        };
        let is_first = event.isolate.id == self.first;
        let is_ours = event.isolate.isolate_group_id == self.group;
        match event.kind.as_str() {
            // Each isolate of the group reports each collection.
            "GC" if is_first => self.collected(remote, &event),
            "PauseStart" => {}
            "Resume" if is_first => self.forget_variables()?,
            "PauseBreakpoint" if is_ours => self.pauses.push(event),
            _ if is_first && event.is_pause() => self.pauses.push(event),
            _ => {}
        }
        Ok(None)
    }

    /// The VM puts the variables of each frame that it shows us in a table that keeps them alive.
    fn forget_variables(&mut self) -> Answer {
        let zone = json!({ "isolateId": self.first, "idZoneId": "zones/0" });
        self.service.send("invalidateIdZone", zone).map(drop)
    }

    fn collected(&mut self, remote: &mut RemoteRecorder, event: &Event) {
        let Event { gc_type, reason, new, old, .. } = event;
        let with =
            |new: Space| Space { used: old.used + new.used, external: old.external + new.external };
        match gc_type.as_str() {
            _ if reason == "debugging" => (self.live, self.survivors) = (with(*new), *new),
            "Scavenge" | "Evacuate" => {
                self.survivors = *new;
                remote.recorder.count_collection(Collection::Minor);
            }
            "MarkSweep" | "MarkCompact" => {
                remote.recorder.count_collection(Collection::Major);
                // It has left the new space's garbage where it was.
                let young = if new.used < self.survivors.used { *new } else { self.survivors };
                report(remote, true, with(young));
            }
            _ => {}
        }
    }

    /// Has an isolate do something, which stops it. Parts of a snapshot go to `file`.
    pub fn ask<T: DeserializeOwned>(
        &mut self,
        remote: &mut RemoteRecorder,
        (isolate, method, mut params): (&str, &str, Value),
        mut file: Option<&mut Snapshot>,
    ) -> Answer<T> {
        // An isolate in `sleep` or a blocking read answers later, and that wait is no pause of
        // ours. So a cheap request goes first, and its answer starts the clock.
        let ping = self.service.send("getMemoryUsage", json!({ "isolateId": isolate }))?;
        params["isolateId"] = isolate.into();
        let request = self.service.send(method, params)?;
        let (asked, mut begun, mut ending) = (Instant::now(), None, None);
        let reply = loop {
            match self.next(remote, TICK)? {
                Some(Message::Reply(id, _)) if id == ping => begun = Some(Instant::now()),
                Some(Message::Reply(id, reply)) if id == request => break reply,
                Some(Message::Chunk(event, data)) if event.isolate.id == isolate => {
                    file.iter_mut().for_each(|file| file.add(&event, &data));
                }
                _ if begun.is_some() => {}
                _ => {
                    ending = ending.or_else(|| self.vm.ending.load(Relaxed).then(Instant::now));
                    let is_late = ending.is_some_and(|since| since.elapsed() > BLOCKED_TIMEOUT);
                    if is_late || remote.has_timed_out(asked) {
                        return Err(Failure::Blocked);
                    }
                    // Another isolate has called `exit`, and waits for us.
                    let is_awaited = self.pauses.iter().any(|pause| pause.isolate.id != isolate);
                    if is_awaited && asked.elapsed() > BLOCKED_TIMEOUT {
                        return Err(Failure::refused(BLOCKED));
                    }
                }
            }
        };
        remote.paused(begun.unwrap_or(asked).elapsed());
        reply.parse()
    }

    /// Passes over an isolate other than the target if it is blocked.
    pub fn ask_if_awake<T: DeserializeOwned>(
        &mut self,
        remote: &mut RemoteRecorder,
        request: (&str, &str, Value),
    ) -> Answer<T> {
        if request.0 != self.target {
            let ping = self.service.send("getMemoryUsage", json!({ "isolateId": request.0 }))?;
            let asked = Instant::now();
            while !matches!(self.next(remote, TICK)?, Some(Message::Reply(id, _)) if id == ping) {
                if asked.elapsed() > TICK * 3 {
                    return Err(Failure::refused(BLOCKED));
                }
            }
        }
        self.ask(remote, request, None)
    }

    /// Asks the target for something that begins with a major collection, and counts that.
    pub fn collect_for<T: DeserializeOwned>(
        &mut self,
        remote: &mut RemoteRecorder,
        method: &str,
        params: Value,
    ) -> Answer<T> {
        let answer = self.ask(remote, (&self.target.clone(), method, params), None)?;
        remote.recorder.count_collection(Collection::Major);
        Ok(answer)
    }

    pub fn collect(&mut self, remote: &mut RemoteRecorder) -> Answer {
        self.collect_for::<IgnoredAny>(remote, "_collectAllGarbage", json!({})).map(drop)
    }
}

pub fn report(remote: &mut RemoteRecorder, collected: bool, sizes: Space) {
    let external = Pool { name: "external memory".into(), bytes: sizes.external, owned: true };
    remote.measured(collected, sizes.used, vec![external]);
}
