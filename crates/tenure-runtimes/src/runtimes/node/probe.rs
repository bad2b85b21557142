//! One thread's heap.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tenure_recorder::{Collection, DumpEvent, Level};
use tenure_recording::{Memory, Pool, Purpose, Watched, files};

use super::frames::Frames;
use super::link::Link;
use super::messages::{Profile, Reply, Request, Thread};
use super::samples::Samples;
use super::sizes::{native_pool, owned_pools, unexplained};
use super::snapshot::is_whole;
use super::source_map::path_of;
use super::tracking;
use crate::fork::Forking;
use crate::host::AgentHost;
use crate::probe::{Answer, DumpNeeds, Dumps, Failure, HeapInfo, Probe, State};
use crate::remote::RemoteRecorder;

const FRESH_MS: u64 = 100;
/// About what a thread allocates to be asked for its sizes.
const ANSWER_BYTES: u64 = 3500;
/// How soon a wait notices that the user wants to stop.
const TICK: Duration = Duration::from_millis(15);
/// The most memory that a snapshot has been seen to take, as a multiple of the heap. That was one
/// long array, for each index of which V8 keeps a name of 1 kB.
pub const WORST_FACTOR: u64 = 50;

#[derive(Default)]
pub struct NodeProbe {
    /// `None` once released.
    link: Option<Link>,
    pub(super) is_tracking: bool,
    /// It has a handler for SIGTERM or SIGINT.
    pub(super) catches: bool,
    /// The time of the latest fork, and the sizes then.
    pub(super) at_fork: Option<(u64, Option<Pool>, Box<Reply>)>,
    /// If the program cannot write in the scratch folder.
    handover: Option<AgentHost>,
    is_worker: bool,
    inlines: bool,
    frames: Frames,
    samples: Samples,
    /// What the live heap had gained since the start, at the last poll.
    added: Option<u64>,
    /// By the last reply.
    allocated: u64,
    polled_ms: Option<u64>,
    /// The time of the last reply, on the recording's clock and on the thread's.
    heard_ms: Option<(u64, f64)>,
    /// What our own dumps have left the process holding.
    left_by_dumps: u64,
    /// When we paused the program, and for how long. Only full tracking needs them.
    pauses: Vec<(u64, u64)>,
    /// Where Node writes a snapshot when it runs out of memory, if it has been asked to.
    diagnostics: Option<PathBuf>,
}

impl NodeProbe {
    pub fn start(link: Link, heap: Thread, host: &AgentHost) {
        let (settings, mut frames) = (&host.settings, Frames::new(host));
        // Anything else is code or an option, such as `[eval]` or a `data:` URL.
        let script = heap.script.map(|script| path_of(&script)).filter(|path| path.is_absolute());
        let program = script.map_or("node".into(), |script| frames.spell(&script).0);
        let (name, worker) = (files::name_for(&program), if heap.worker { " worker" } else { "" });
        let info = HeapInfo {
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
        let probe = Self {
            link: Some(link),
            is_tracking: settings.track,
            handover: (!host.root.is_ours()).then(|| host.clone()),
            is_worker: heap.worker,
            inlines: !heap.limits_inlining,
            frames,
            diagnostics: dumps_at_limit.then(|| host.output().into()),
            ..Self::default()
        };
        host.add_heap(info, probe);
    }

    pub(super) fn link(&mut self) -> Answer<&mut Link> {
        self.link.as_mut().ok_or(Failure::Gone)
    }

    /// Records the pause, and the collections that the program had before it.
    pub(super) fn ask(
        &mut self,
        request: &Request,
        remote: &mut RemoteRecorder,
    ) -> Answer<Box<Reply>> {
        let reply = self.link()?.ask(request, remote)?;
        let before = &reply.before;
        (self.catches, remote.added) = (before.catches, self.left_by_dumps + reply.relay);
        let pause = reply.latest().ms - before.ms;
        remote.paused(Duration::try_from_secs_f64(pause / 1000.0).unwrap_or_default());
        self.stop_clock_if_ended(remote);
        self.heard_ms = Some((remote.now(), reply.latest().ms));
        if self.is_tracking && pause >= 1.0 {
            self.pauses.push((remote.now(), pause as u64));
        }
        // What the thread allocates while it answers is ours.
        let own = before.allocated.saturating_sub(self.allocated).saturating_sub(ANSWER_BYTES);
        *remote.allocated.get_or_insert(0) += own;
        self.allocated = reply.latest().allocated;
        (0..before.minors).for_each(|_| remote.recorder.count_collection(Collection::Minor));
        for &live in &before.majors {
            remote.recorder.count_collection(Collection::Major);
            // The other sizes of that moment are not known.
            remote.measured(true, live, Vec::new());
        }
        self.samples.allocated(remote.now(), reply.latest().allocated);
        Ok(reply)
    }

    /// The thread may have ended long before we hear of it, as while we count a dump.
    fn stop_clock_if_ended(&self, remote: &mut RemoteRecorder) {
        let ended = self.link.as_ref().and_then(|link| link.ended_ms);
        if let Some((ended, (ours, theirs))) = ended.zip(self.heard_ms) {
            remote.stop_clock_by(ours.saturating_add((ended - theirs) as u64));
        }
    }

    fn measure(&self, reply: &Reply, collected: bool, remote: &mut RemoteRecorder) {
        let native = self.native_pool(reply, remote);
        let outside = owned_pools(reply).into_iter().chain(native).collect();
        remote.measured(collected, reply.latest().heap, outside);
    }

    /// Only if all of the process is this heap's to answer for.
    pub(super) fn native_pool(&self, reply: &Reply, remote: &RemoteRecorder) -> Option<Pool> {
        let anonymous =
            remote.process.anonymous().filter(|_| !self.is_worker && !reply.has_workers)?;
        Some(native_pool(reply, anonymous.saturating_sub(remote.added)))
    }

    /// Those whose source maps only the thread knows.
    pub(super) fn unmapped_scripts(&mut self, profile: &Profile) -> Vec<String> {
        if self.is_tracking { Vec::new() } else { self.frames.transformed(&profile.functions) }
    }

    /// Records the births and deaths that a poll shows.
    pub(super) fn polled(
        &mut self,
        reply: &Reply,
        profile: &Profile,
        maps: HashMap<String, String>,
        remote: &mut RemoteRecorder,
    ) {
        maps.iter().for_each(|(script, url)| self.frames.use_map(script, url));
        if !self.is_tracking {
            self.added = reply.after.as_ref().and_then(|now| now.heap.checked_sub(now.baseline?));
            self.samples.poll(profile, &mut self.frames, remote);
        }
        remote.recorder.count_collection(Collection::Major);
        self.polled_ms = Some(remote.now());
    }

    /// Node calls it `Heap.DATE.TIME.PID.THREAD.N.heapsnapshot`.
    fn dump_at_limit(&self, process: &str) -> Option<PathBuf> {
        let is_ours = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            matches!(name.split('.').collect::<Vec<_>>()[..], ["Heap", _, _, id, "0", _, "heapsnapshot"] if id == process)
        };
        let files = fs::read_dir(self.diagnostics.as_ref()?).ok()?.flatten();
        files.map(|entry| entry.path()).filter(is_ours).max()
    }
}

impl Probe for NodeProbe {
    fn begin(&mut self, remote: &mut RemoteRecorder) -> Answer {
        if self.inlines {
            remote.note(
                "V8 was free to inline, so what a hot function allocates may be charged to its \
                 caller.",
            );
        }
        self.link()?.wire.send(&Request::Begin)
    }

    fn listen(&mut self, remote: &mut RemoteRecorder, period: Duration) -> Answer<State> {
        let (since, is_stopping) = (Instant::now(), || remote.control.stopping_since().is_some());
        while since.elapsed() < period && !self.link()?.is_ending() && !is_stopping() {
            self.link()?.idle(TICK.min(period.saturating_sub(since.elapsed())))?;
        }
        if !self.link()?.is_ending() && !is_stopping() {
            match self.ask(&Request::Measure, remote) {
                Ok(reply) => self.measure(&reply, false, remote),
                // As when the interrupt finds the stack nearly full.
                Err(Failure::Refused(_)) => {}
                Err(failure) => return Err(failure),
            }
        }
        self.stop_clock_if_ended(remote);
        Ok(if self.link()?.is_ending() { State::Ending } else { State::Running })
    }

    fn collect(&mut self, remote: &mut RemoteRecorder) -> Answer {
        let reply = self.ask(&Request::Poll, remote)?;
        self.measure(&reply, true, remote);
        let profile = reply.profile.as_ref().ok_or(Failure::refused("the agent is garbled"))?;
        let scripts = self.unmapped_scripts(profile);
        let maps = (!scripts.is_empty()).then(|| self.ask(&Request::Maps { scripts }, remote).ok());
        self.polled(&reply, profile, maps.flatten().map(|it| it.maps).unwrap_or_default(), remote);
        // Handing over the samples allocates too, which would count as an idle program's work.
        let allocated = remote.allocated;
        if !self.link()?.is_ending() && self.ask(&Request::Measure, remote).is_ok() {
            remote.allocated = allocated;
        }
        Ok(())
    }

    /// A poll costs little beside a dump, and the program may not live to the next.
    fn prepare_dump(&mut self, remote: &mut RemoteRecorder) -> Answer {
        let is_stale = self.polled_ms.is_none_or(|ms| remote.now() > ms + FRESH_MS);
        match is_stale.then(|| self.collect(remote)) {
            None | Some(Err(Failure::Refused(_))) => Ok(()),
            Some(answer) => answer,
        }
    }

    fn dump(&mut self, remote: &mut RemoteRecorder, path: &Path, spare: u64) -> Answer {
        let max_heap = remote.latest.heap.saturating_add(spare / WORST_FACTOR);
        let anonymous = remote.process.anonymous();
        let (host, name) = (self.handover.clone(), path.file_name().unwrap_or_default());
        let written = host.as_ref().map_or(path.into(), |host| host.handover(name));
        let reply = self.ask(&Request::Dump { path: &written, max_heap }, remote)?;
        if reply.outgrown {
            self.measure(&reply, false, remote);
            return Err(Failure::refused("the heap has just grown too large for the free memory"));
        }
        let after =
            reply.after.as_ref().map_or(0, |after| unexplained(after, remote.process.anonymous()));
        self.left_by_dumps += after.saturating_sub(unexplained(&reply.before, anonymous));
        remote.added = self.left_by_dumps + reply.relay;
        self.measure(&reply, true, remote);
        host.map_or(Ok(()), |host| host.fetch(&written, path))?;
        is_whole(path).then_some(()).ok_or(Failure::refused("Node could not write all of it"))
    }

    fn estimate(&self, purpose: Purpose, heap: u64) -> Duration {
        let (fixed, per_megabyte) =
            if purpose == Purpose::Collection { (4.0, 0.8) } else { (100.0, 40.0) };
        Duration::from_secs_f64((fixed + per_megabyte * heap as f64 / 1e6) / 1000.0)
    }

    fn dump_needs(&self, memory: &Memory) -> DumpNeeds {
        DumpNeeds { memory: memory.heap * WORST_FACTOR, disk: memory.heap }
    }

    fn forking(&mut self) -> Option<&mut dyn Forking> {
        (cfg!(target_os = "linux")).then_some(self)
    }

    fn max_signal_delay(&self) -> Duration {
        Duration::from_millis(250)
    }

    fn release(&mut self, _: &mut RemoteRecorder) {
        self.link = None;
    }

    fn finish(&mut self, remote: &mut RemoteRecorder, last: Option<&Path>) -> Dumps {
        if let Level::Sampled { interval } = remote.info.level {
            let added = self.added.filter(|_| remote.info.watched.survivors_only);
            self.samples.settle(interval, added, remote);
        }
        let at_limit = self.dump_at_limit(&remote.process.id().to_string());
        let at_limit = at_limit.filter(|dump| is_whole(dump) || fs::remove_file(dump).is_err());
        if self.is_tracking {
            let import = |dump| tracking::import(dump, &self.pauses, &mut self.frames, remote);
            match last.or(at_limit.as_deref()).map(import) {
                Some(Ok(())) => {}
                Some(Err(why)) => remote.warn(format!("The tracked objects are lost: {why}.")),
                None => {
                    remote.warn("--track has its objects from the last dump, and there is none.")
                }
            }
        }
        if self.polled_ms.is_none() && !self.is_tracking {
            remote.note("It ended before any sample was read, so its allocations are unknown.");
        }
        for file in self.frames.unmapped() {
            remote.note(format!(
                "The source map of {file} is missing or broken, so it is shown as it is."
            ));
        }
        at_limit.map(|dump| (DumpEvent::OutOfMemory, dump)).into_iter().collect()
    }
}
