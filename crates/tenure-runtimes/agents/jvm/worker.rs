//! The agent's thread: it passes samples on, notices collections, and carries out commands.

use std::collections::HashSet;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use crate::census::Census;
use crate::collections::{self, Collectors, Counts};
use crate::dumps::{Changes, Dumper};
use crate::link::message;
use crate::sizes::Sizes;
use crate::survivors::Survivors;
use crate::sys::tables::{capability::*, event::*};
use crate::sys::{Jni, Jvmti};
use crate::{Agent, exit, methods, own, samples, waits};

const CAPABILITIES: [usize; 7] = [
    can_tag_objects,
    can_get_source_file_name,
    can_get_line_numbers,
    can_generate_native_method_bind_events,
    can_generate_garbage_collection_events,
    can_generate_resource_exhaustion_heap_events,
    can_generate_sampled_object_alloc_events,
];
const EVENTS: [usize; 6] = [
    ClassFileLoadHook,
    NativeMethodBind,
    ResourceExhausted,
    GarbageCollectionStart,
    GarbageCollectionFinish,
    SampledObjectAlloc,
];
/// The JVM's default.
const USUAL_INTERVAL: i32 = 512 << 10;
/// Before Java 22, a collection is skipped while a thread is in a critical section.
const ATTEMPTS: usize = 50;

pub fn start(agent: &'static Agent, jni: Jni) -> Option<()> {
    // In the program's own group it would be counted, and interrupted, with the program's threads.
    let group = agent.jvmti.top_thread_group(jni).and_then(|group| jni.global(&group));
    let work = move |jni: Jni| {
        if let Some(worker) = Worker::new(agent, jni) {
            worker.run();
        }
        leave(agent, jni);
    };
    let spawn = |group| {
        std::thread::Builder::new().name("tenure".into()).spawn(move || {
            samples::as_ours(|| agent.vm.as_daemon(c"Tenure", group, work));
            waits::close();
            agent.link.close();
        })
    };
    group.and_then(|group| spawn(group).ok()).map(drop).or_else(|| {
        agent.link.close();
        None
    })
}

fn leave(agent: &Agent, jni: Jni) {
    exit::remove(jni);
    stop_events(agent.jvmti);
    for capability in CAPABILITIES {
        agent.jvmti.set_capability(capability, false);
    }
}

fn stop_events(jvmti: Jvmti) {
    for event in EVENTS {
        jvmti.set_event(event, false);
    }
}

struct Worker<'a> {
    agent: &'static Agent,
    jni: Jni<'a>,
    collectors: Collectors,
    sizes: Sizes,
    dumper: Option<Dumper>,
    changes: Option<Changes>,
    survivors: Survivors,
    /// As last reported.
    counts: Counts,
    /// The heap's size after the last collection that we forced.
    left: Option<u64>,
    /// The classes of the last census.
    classes: HashSet<Vec<u8>>,
}

impl<'a> Worker<'a> {
    fn new(agent: &'static Agent, jni: Jni<'a>) -> Option<Self> {
        let (jvmti, config) = (agent.jvmti, &agent.config);
        // Only one agent at a time can sample, which is why that comes last.
        let sampling = CAPABILITIES.into_iter().all(|c| jvmti.set_capability(c, true).is_some());
        if !exit::install(jvmti, jni)? {
            agent.link.send("\"busy\"\n");
            return None;
        }
        methods::prepare(jni);
        let (collectors, sizes) = (Collectors::find(jni).unwrap_or_default(), Sizes::find(jni)?);
        let dumper = Dumper::find(jni, &config.dump);
        let changes = config.wants_oom.then(|| Changes::for_oom(jni, &config.dump)).flatten();
        exit::hook(jni).and_then(|hook| own::mark(jvmti, jni, &hook, dumper.as_ref()));
        jvmti.set_event(ResourceExhausted, changes.is_some());
        jvmti.set_event(GarbageCollectionStart, true);
        jvmti.set_event(GarbageCollectionFinish, true);
        if sampling {
            jvmti.set_sampling_interval(config.interval);
            jvmti.set_event(SampledObjectAlloc, true);
        }
        let (name, dumps) = (collectors.name, dumper.is_some());
        agent.link.send(&message(
            "ready",
            format_args!(r#""collector":"{name}","sampling":{sampling},"dumps":{dumps}"#),
        ));
        let (counts, survivors) = (collectors.counts(jni), Survivors::default());
        Some(Self {
            agent,
            jni,
            collectors,
            sizes,
            dumper,
            changes,
            survivors,
            counts,
            left: None,
            classes: HashSet::new(),
        })
    }

    fn run(mut self) {
        self.serve();
        let (jvmti, jni) = (self.agent.jvmti, self.jni);
        stop_events(jvmti);
        // If Tenure died during a dump, nobody else will remove it.
        let _ = self.agent.config.dump.to_str().map(std::fs::remove_file);
        if let Some(changes) = self.changes.filter(|_| !exit::ENDING.load(SeqCst)) {
            changes.undo(jni);
        }
        waits::close();
        jvmti.set_sampling_interval(USUAL_INTERVAL);
        Census::remove_tags(jvmti, jni);
        drop(samples::take_last_batch());
    }

    /// Returns when Tenure hangs up.
    fn serve(&mut self) -> Option<()> {
        let (link, mut ended) = (&self.agent.link, false);
        // Tenure has it measure ten times a second, which is often enough for sparse samples.
        let is_eager = !self.agent.config.is_light;
        while !waits::is_closed() {
            let command = link.receive()?;
            // What other threads make after the last measurement would seem to have survived it.
            if (is_eager && !ended) || !command.is_empty() {
                self.catch_up()?;
            }
            match command.as_str() {
                "" => {}
                "resume" => waits::resume(),
                "measure" => {
                    let sizes = self.sizes(self.sizes.heap(self.jni));
                    link.send(&format!("{{\"sizes\":{sizes}}}\n"))?;
                }
                "collect" | "census" | "dump" | "write" => self.collect_for(&command)?,
                _ => return None,
            }
            if exit::OUT_OF_MEMORY.swap(false, SeqCst) {
                link.send("\"outofmemory\"\n")?;
            }
            if !ended && exit::ENDING.load(SeqCst) {
                ended = true;
                if let Some(deadline) = exit::DEADLINE.get() {
                    link.send(&message("terminated", format_args!(r#""deadline":{deadline}"#)))?;
                }
                link.send("\"ending\"\n")?;
            }
        }
        None
    }

    fn catch_up(&mut self) -> Option<()> {
        let (link, counts) = (&self.agent.link, self.collectors.counts(self.jni));
        let batch = samples::take_batch();
        link.send(&batch.names)?;
        if !batch.objects.is_empty() {
            self.survivors.extend(batch.objects);
            let (numbers, lost) = (batch.births, batch.lost);
            link.send(&message("births", format_args!(r#""numbers":{numbers:?},"lost":{lost}"#)))?;
        }
        if counts == self.counts { Some(()) } else { self.sweep(counts, false) }
    }

    /// Reports the collections since the last time, and the samples that they took.
    fn sweep(&mut self, now: Counts, forced: bool) -> Option<()> {
        let (time, before) = (self.agent.microseconds(), std::mem::replace(&mut self.counts, now));
        let pauses = now.pauses.saturating_sub(before.pauses);
        let minor = now.minor.saturating_sub(before.minor);
        let unseen = forced && pauses > 0 && self.collectors.name.is_empty();
        let major = now.major.saturating_sub(before.major) + u64::from(unseen);
        let live = (major > 0).then(|| self.sizes.live(self.jni));
        let left = live.map_or("null".into(), |live| self.sizes(live));
        let dead = self.survivors.sweep(self.jni, major > 0);
        self.agent.link.send(&message("collected", format_args!(
            r#""time":{time},"pauses":{pauses},"minor":{minor},"major":{major},"left":{left},"dead":{dead:?}"#
        )))
    }

    fn sizes(&mut self, heap: u64) -> String {
        self.sizes.report(self.jni, heap, self.survivors.native_bytes())
    }

    /// Collects, and then counts or dumps if that is the command.
    fn collect_for(&mut self, command: &str) -> Option<()> {
        let (agent, jni) = (self.agent, self.jni);
        // A walk would find, through our own references, the samples made during such a collection.
        let concurrent = self.collectors.is_concurrent() && command == "collect";
        let mut census = (command == "census").then(|| Census::prepare(agent.jvmti, jni)).flatten();
        let unchanged = self.left.is_some_and(|left| self.sizes.heap(jni).abs_diff(left) < 1 << 18);
        let is_last = command == "dump" && unchanged && exit::ENDING.load(SeqCst);
        let collects = !is_last && command != "write";
        let mut located = None;
        let (done, paused, counts) = waits::work(!concurrent, || {
            let (start, paused) = (agent.microseconds(), collections::paused());
            let counts = if collects { self.collect() } else { self.counts };
            let collected = agent.microseconds();
            let paused =
                if concurrent { collections::paused() - paused } else { collected - start };
            let done = match command {
                "census" => census.as_mut().and_then(|census| census.count(agent.jvmti)),
                "dump" | "write" => {
                    located = self.survivors.locate_in(|| self.dumper.as_ref()?.dump(jni));
                    located.as_ref().map(drop)
                }
                _ => Some(()),
            };
            (done.is_some(), paused + agent.microseconds() - collected, counts)
        });
        agent.link.send(&message("paused", format_args!(r#""microseconds":{paused}"#)))?;
        self.sweep(counts, collects)?;
        self.left = Some(self.sizes.heap(jni));
        if let Some(census) = census.filter(|_| done) {
            agent.link.send(&census.message(&mut self.classes))?;
        }
        if let Some(rows) = located {
            agent.link.send(&message("located", format_args!(r#""rows":{rows:?}"#)))?;
        }
        agent.link.send(&message("done", format_args!(r#""ok":{done}"#)))
    }

    fn collect(&self) -> Counts {
        let before = self.collectors.counts(self.jni).major;
        for _ in 0..ATTEMPTS {
            self.agent.jvmti.collect();
            if self.collectors.name.is_empty() || self.collectors.counts(self.jni).major > before {
                break;
            }
            std::thread::sleep(Duration::from_micros(200));
        }
        self.collectors.counts(self.jni)
    }
}
