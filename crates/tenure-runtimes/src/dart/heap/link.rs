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
use crate::dart::protocol::{Description, Event, Reference, Space};
use crate::dart::service::{Message, Service};
use crate::dart::usher::Vm;
use crate::journal::Journal;
use crate::probe::{Answer, Failure};

pub const TICK: Duration = Duration::from_millis(100);
/// How long a blocked isolate may hold up the end of the program.
const LAST_CALL: Duration = Duration::from_secs(3);
const BLOCKED: &str = "the isolate did not answer";

pub struct Link {
    pub service: Service,
    pub vm: Arc<Vm>,
    pub group: String,
    pub lead: String,
    /// The isolate that answers for the group.
    pub speaker: String,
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
            speaker: isolate.id.clone(),
            lead: isolate.id,
            pauses: Vec::new(),
            live: Space::default(),
            survivors: Space::default(),
            main: HotMain::new(group.debugger),
        })
    }

    /// Asks the speaker, which must be paused.
    pub fn call<T: DeserializeOwned>(&mut self, method: &str, mut params: Value) -> Answer<T> {
        params["isolateId"] = self.speaker.as_str().into();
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

    /// The VM answers this even while the program is blocked.
    pub fn measure(&mut self, journal: &mut Journal) -> Answer {
        let group = json!({ "isolateGroupId": self.group });
        let now: Space = self.service.call("getIsolateGroupMemoryUsage", group)?;
        // The answer for a group that has ended has no sizes.
        (now.used > 0).then(|| report(journal, false, now)).ok_or(Failure::Gone)
    }

    /// Deals with an event, and returns anything else.
    pub fn next(&mut self, journal: &mut Journal, timeout: Duration) -> Answer<Option<Message>> {
        let event = match self.service.receive(timeout)? {
            Some(Message::Event(event)) => *event,
            Some(Message::Reply(id, stack)) if self.main.asked == Some(id) => {
                self.main.saw(stack, &journal.process);
                return self.forget_variables().map(|()| None);
            }
            other => return Ok(other),
        };
        let is_leads = event.isolate.id == self.lead;
        let is_ours = event.isolate.isolate_group_id == self.group;
        match event.kind.as_str() {
            // Each isolate of the group reports each collection.
            "GC" if is_leads => self.collected(journal, &event),
            "PauseStart" => {}
            "Resume" if is_leads => self.forget_variables()?,
            "PauseBreakpoint" if is_ours => self.pauses.push(event),
            _ if is_leads && event.is_pause() => self.pauses.push(event),
            _ => {}
        }
        Ok(None)
    }

    /// The VM puts the variables of each frame that it shows us in a table that keeps them alive.
    fn forget_variables(&mut self) -> Answer {
        let zone = json!({ "isolateId": self.lead, "idZoneId": "zones/0" });
        self.service.send("invalidateIdZone", zone).map(drop)
    }

    fn collected(
        &mut self,
        journal: &mut Journal,
        Event { gc_type, reason, new, old, .. }: &Event,
    ) {
        let with =
            |new: Space| Space { used: old.used + new.used, external: old.external + new.external };
        match gc_type.as_str() {
            _ if reason == "debugging" => (self.live, self.survivors) = (with(*new), *new),
            "Scavenge" | "Evacuate" => {
                self.survivors = *new;
                journal.recorder.count_collection(Collection::Minor);
            }
            "MarkSweep" | "MarkCompact" => {
                journal.recorder.count_collection(Collection::Major);
                // It has left the new space's garbage where it was.
                let young = if new.used < self.survivors.used { *new } else { self.survivors };
                report(journal, true, with(young));
            }
            _ => {}
        }
    }

    /// Has an isolate do something, which stops it. Parts of a snapshot go to `file`.
    pub fn ask<T: DeserializeOwned>(
        &mut self,
        journal: &mut Journal,
        (isolate, method, mut params): (&str, &str, Value),
        mut file: Option<&mut Snapshot>,
    ) -> Answer<T> {
        // An isolate in `sleep` or a blocking read answers later, and that wait is no pause of
        // ours. So a trifle goes first, and its answer starts the clock.
        let knock = self.service.send("getMemoryUsage", json!({ "isolateId": isolate }))?;
        params["isolateId"] = isolate.into();
        let request = self.service.send(method, params)?;
        let (asked, mut begun, mut ending) = (Instant::now(), None, None);
        let reply = loop {
            match self.next(journal, TICK)? {
                Some(Message::Reply(id, _)) if id == knock => begun = Some(Instant::now()),
                Some(Message::Reply(id, reply)) if id == request => break reply,
                Some(Message::Chunk(event, data)) if event.isolate.id == isolate => {
                    file.iter_mut().for_each(|file| file.add(&event, &data));
                }
                _ if begun.is_some() => {}
                _ => {
                    ending = ending.or_else(|| self.vm.ending.load(Relaxed).then(Instant::now));
                    let is_late = ending.is_some_and(|since| since.elapsed() > LAST_CALL);
                    if is_late || journal.patience_is_over(asked) {
                        return Err(Failure::Blocked);
                    }
                    // Another isolate has called `exit`, and waits for us.
                    let is_awaited = self.pauses.iter().any(|pause| pause.isolate.id != isolate);
                    if is_awaited && asked.elapsed() > LAST_CALL {
                        return Err(Failure::Refused(BLOCKED.into()));
                    }
                }
            }
        };
        journal.paused(begun.unwrap_or(asked).elapsed());
        reply.parse()
    }

    /// Passes over an isolate other than the speaker if it is blocked.
    pub fn ask_if_awake<T: DeserializeOwned>(
        &mut self,
        journal: &mut Journal,
        request: (&str, &str, Value),
    ) -> Answer<T> {
        if request.0 != self.speaker {
            let knock = self.service.send("getMemoryUsage", json!({ "isolateId": request.0 }))?;
            let asked = Instant::now();
            while !matches!(self.next(journal, TICK)?, Some(Message::Reply(id, _)) if id == knock) {
                if asked.elapsed() > TICK * 3 {
                    return Err(Failure::Refused(BLOCKED.into()));
                }
            }
        }
        self.ask(journal, request, None)
    }

    /// Asks the speaker for something that begins with a major collection, and counts that.
    pub fn collect_for<T: DeserializeOwned>(
        &mut self,
        journal: &mut Journal,
        method: &str,
        params: Value,
    ) -> Answer<T> {
        let answer = self.ask(journal, (&self.speaker.clone(), method, params), None)?;
        journal.recorder.count_collection(Collection::Major);
        Ok(answer)
    }

    pub fn collect(&mut self, journal: &mut Journal) -> Answer {
        self.collect_for::<IgnoredAny>(journal, "_collectAllGarbage", json!({})).map(drop)
    }
}

pub fn report(journal: &mut Journal, collected: bool, sizes: Space) {
    let external = Pool { name: "external memory".into(), bytes: sizes.external, owned: true };
    journal.measured(collected, sizes.used, vec![external]);
}
