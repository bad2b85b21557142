//! One thread's heap.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tenure_recorder::{Collection, DumpEvent, Level};
use tenure_recording::{Memory, Purpose, Watched, files};

use super::cost::Cost;
use super::frames::Frames;
use super::link::Link;
use super::messages::{Heap, Reply, Request};
use super::samples::Samples;
use super::sizes::{Outside, unexplained};
use super::snapshot::{is_whole, nodes_and_edges};
use super::source_map::path_of;
use super::tracking;
use crate::journal::Journal;
use crate::probe::{Answer, Failure, Needs, Probe, State, Subject};
use crate::venue::Venue;

const FRESH_MS: u64 = 100;
/// The sampler seldom misses an object of this many intervals.
const SURELY_SAMPLED: u64 = 3;

pub struct NodeProbe {
    /// `None` once released.
    link: Option<Link>,
    subject: Subject,
    is_worker: bool,
    inlines: bool,
    frames: Frames,
    samples: Samples,
    /// What the live heap had gained since the start, at the last poll.
    added: Option<u64>,
    polled_ms: Option<u64>,
    /// The time of the last reply, on the recording's clock and on the thread's.
    heard_ms: Option<(u64, f64)>,
    dump_cost: Cost,
    outside: Outside,
    /// When we paused the program, and for how long. Only full tracking needs them.
    pauses: Vec<(u64, u64)>,
    /// Where Node writes a snapshot when it runs out of memory, if it has been asked to.
    diagnostics: Option<PathBuf>,
}

impl NodeProbe {
    pub fn new(link: Link, heap: Heap, venue: &Venue) -> Self {
        let (settings, mut frames) = (&venue.settings, Frames::new(&venue.agents));
        let script = heap
            .script
            .filter(|script| !script.starts_with(['[', '-']) && !script.starts_with("data:"));
        let script = script.map(|script| path_of(&script)).filter(|script| script.is_absolute());
        let program = script.map_or("node".into(), |script| frames.spell(&script).0);
        let (name, worker) = (files::name_for(&program), if heap.worker { " worker" } else { "" });
        let subject = Subject {
            runtime: format!("Node {}{worker}", heap.node),
            name: if heap.worker { format!("{name}.worker") } else { name },
            program,
            level: match settings.track {
                true => Level::Allocations,
                false => Level::Sampled { interval: super::interval(settings) },
            },
            watched: Watched {
                process: heap.process,
                survivors_only: !settings.totals,
                births_only: settings.totals,
            },
            started: Instant::now() - Duration::try_from_secs_f64(heap.age).unwrap_or_default(),
            dump_extension: files::HEAP_SNAPSHOT,
            counts_in_dumps: true,
        };
        let dumps_at_limit = settings.dump_on.has(DumpEvent::OutOfMemory) && !heap.worker;
        Self {
            link: Some(link),
            subject,
            is_worker: heap.worker,
            inlines: !heap.limits_inlining,
            frames,
            samples: Samples::new(),
            added: None,
            polled_ms: None,
            heard_ms: None,
            dump_cost: Cost::default(),
            outside: Outside::default(),
            pauses: Vec::new(),
            diagnostics: dumps_at_limit.then(|| venue.output().into()),
        }
    }

    fn is_tracking(&self) -> bool {
        self.subject.level == Level::Allocations
    }

    fn link(&mut self) -> Answer<&mut Link> {
        self.link.as_mut().ok_or(Failure::Gone)
    }

    /// Records the pause, and the collections that the program had before it.
    fn ask(&mut self, request: &Request, journal: &mut Journal) -> Answer<Box<Reply>> {
        let reply = self.link()?.ask(request, journal)?;
        let before = &reply.before;
        let pause = reply.latest().ms - before.ms;
        journal.paused(Duration::try_from_secs_f64(pause / 1000.0).unwrap_or_default());
        self.mind_the_end(journal);
        self.heard_ms = Some((journal.now(), reply.latest().ms));
        if self.is_tracking() && pause >= 1.0 {
            self.pauses.push((journal.now(), pause as u64));
        }
        (0..before.minors).for_each(|_| journal.recorder.count_collection(Collection::Minor));
        for &live in &before.majors {
            journal.recorder.count_collection(Collection::Major);
            // The other sizes of that moment are not known.
            journal.measured(true, live, Vec::new());
        }
        self.dump_cost.sensed(reply.latest().large);
        self.samples.allocated(journal.now(), reply.latest().allocated);
        Ok(reply)
    }

    /// The thread may have ended long before we hear of it, as while we count a dump.
    fn mind_the_end(&self, journal: &mut Journal) {
        let ended = self.link.as_ref().and_then(|link| link.ended_ms);
        if let Some((ended, (ours, theirs))) = ended.zip(self.heard_ms) {
            journal.stop_clock_by(ours.saturating_add((ended - theirs) as u64));
        }
    }

    fn measure(&self, reply: &Reply, collected: bool, journal: &mut Journal) {
        let anonymous =
            journal.process.anonymous().filter(|_| !self.is_worker && !reply.has_workers);
        journal.measured(collected, reply.latest().heap, self.outside.pools(reply, anonymous));
    }

    /// Node calls it `Heap.DATE.TIME.PID.THREAD.N.heapsnapshot`.
    fn dump_at_limit(&self) -> Option<PathBuf> {
        let process = self.subject.watched.process.to_string();
        let is_ours = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            matches!(name.split('.').collect::<Vec<_>>()[..], ["Heap", _, _, id, "0", _, "heapsnapshot"] if id == process)
        };
        let files = fs::read_dir(self.diagnostics.as_ref()?).ok()?.flatten();
        files.map(|entry| entry.path()).filter(is_ours).max()
    }
}

impl Probe for NodeProbe {
    fn subject(&self) -> Subject {
        self.subject.clone()
    }

    fn begin(&mut self, journal: &mut Journal) -> Answer {
        if self.inlines {
            journal.note(
                "V8 was free to inline, so what a hot function allocates may be charged to its \
                 caller."
                    .into(),
            );
        }
        self.link()?.tell(&Request::Begin)
    }

    fn listen(&mut self, journal: &mut Journal, period: Duration) -> Answer<State> {
        self.link()?.idle(period)?;
        if !self.link()?.is_ending() {
            match self.ask(&Request::Sense, journal) {
                Ok(reply) => self.measure(&reply, false, journal),
                // As when the interrupt finds the stack nearly full.
                Err(Failure::Refused(_)) => {}
                Err(failure) => return Err(failure),
            }
        }
        self.mind_the_end(journal);
        Ok(if self.link()?.is_ending() { State::Ending } else { State::Running })
    }

    fn collect(&mut self, journal: &mut Journal) -> Answer {
        let reply = self.ask(&Request::Poll, journal)?;
        self.measure(&reply, true, journal);
        if let Some(profile) = reply.profile.as_ref().filter(|_| !self.is_tracking()) {
            let scripts = self.frames.transformed(&profile.functions);
            if !scripts.is_empty()
                && let Ok(reply) = self.ask(&Request::Maps { scripts }, journal)
            {
                reply.maps.iter().for_each(|(script, url)| self.frames.use_map(script, url));
            }
            self.added = reply.after.as_ref().and_then(|now| now.heap.checked_sub(now.baseline?));
            self.samples.poll(profile, &mut self.frames, journal);
            // After attaching, what came before has no samples.
            if let Level::Sampled { interval } = self.subject.level
                && reply.before.baseline.is_some()
            {
                let sizes = profile.samples.iter().map(|&(_, _, bytes)| bytes);
                let largest = sizes.fold(interval.saturating_mul(SURELY_SAMPLED), u64::max);
                self.dump_cost.polled(reply.latest().large, largest);
            }
        }
        journal.recorder.count_collection(Collection::Major);
        self.polled_ms = Some(journal.now());
        Ok(())
    }

    /// A poll costs little beside a dump, and the program may not live to the next.
    fn prepare_dump(&mut self, journal: &mut Journal) -> Answer {
        if self.polled_ms.is_none_or(|ms| journal.now() > ms + FRESH_MS)
            && let Err(failure @ (Failure::Gone | Failure::Blocked)) = self.collect(journal)
        {
            return Err(failure);
        }
        Ok(())
    }

    fn dump(&mut self, journal: &mut Journal, path: &Path, spare: u64) -> Answer {
        let limits = self.dump_cost.limits(journal.latest.heap, spare);
        let anonymous = journal.process.anonymous();
        let reply = self.ask(&Request::Dump { path, limits }, journal)?;
        if reply.outgrown {
            self.measure(&reply, false, journal);
            return Err(Failure::Refused(
                "the heap has just grown too large for the free memory".into(),
            ));
        }
        let after =
            reply.after.as_ref().map_or(0, |after| unexplained(after, journal.process.anonymous()));
        self.outside.dump_left(after.saturating_sub(unexplained(&reply.before, anonymous)));
        self.measure(&reply, true, journal);
        if let Some((nodes, edges)) = nodes_and_edges(path) {
            self.dump_cost.dumped(journal.latest.heap, nodes, edges);
        }
        is_whole(path)
            .then_some(())
            .ok_or(Failure::Refused("Node could not write all of it".into()))
    }

    fn guess(&self, purpose: Purpose, heap: u64) -> Duration {
        let (fixed, per_megabyte) =
            if purpose == Purpose::Collection { (4.0, 0.5) } else { (100.0, 40.0) };
        Duration::from_secs_f64((fixed + per_megabyte * heap as f64 / 1e6) / 1000.0)
    }

    fn dump_needs(&self, memory: &Memory) -> Needs {
        Needs { memory: self.dump_cost.of(memory.heap), disk: memory.heap }
    }

    fn release(&mut self, _: &mut Journal) {
        self.link = None;
    }

    fn finish(&mut self, journal: &mut Journal, last: Option<&Path>) -> Vec<(DumpEvent, PathBuf)> {
        if let Level::Sampled { interval } = self.subject.level {
            let added = self.added.filter(|_| self.subject.watched.survivors_only);
            self.samples.settle(interval, added, journal);
        }
        let at_limit =
            self.dump_at_limit().filter(|dump| is_whole(dump) || fs::remove_file(dump).is_err());
        if self.is_tracking() {
            let import = |dump| tracking::import(dump, &self.pauses, &mut self.frames, journal);
            match last.or(at_limit.as_deref()).map(import) {
                Some(Ok(())) => {}
                Some(Err(why)) => journal.warn(format!("The tracked objects are lost: {why}.")),
                None => journal
                    .warn("--track has its objects from the last dump, and there is none.".into()),
            }
        }
        if self.polled_ms.is_none() && !self.is_tracking() {
            journal.note(
                "It ended before any sample was read, so its allocations are unknown.".into(),
            );
        }
        for file in self.frames.unmapped() {
            journal.note(format!(
                "The source map of {file} is missing or broken, so it is shown as it is."
            ));
        }
        at_limit.map(|dump| (DumpEvent::OutOfMemory, dump)).into_iter().collect()
    }
}
