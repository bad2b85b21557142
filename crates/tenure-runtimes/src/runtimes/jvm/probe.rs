//! One JVM, through its agent.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use tenure_recorder::{Collection, DumpEvent};
use tenure_recording::{Memory, Purpose};

use super::births::Births;
use super::cleaners::Cleaners;
use super::cost::Cost;
use super::listener::is_stopped;
use super::messages::{Collected, Message, Ready, Text};
use super::names;
use crate::host::AgentHost;
use crate::probe::{Answer, DumpNeeds, Dumps, Failure, Probe, State};
use crate::remote::RemoteRecorder;
use crate::watch::NO_TIME;
use crate::wire::Wire;

const TICK: Duration = Duration::from_millis(100);
const MB: u64 = 1_000_000;

pub struct JvmProbe {
    wire: Wire,

    ready: Ready,
    host: AgentHost,
    /// Where the agent writes each dump.
    dump: PathBuf,
    births: Births,
    /// The births in the latest dump, with their addresses.
    located: Vec<[u64; 2]>,
    cleaners: Cleaners,
    cost: Cost,
    /// The last census has just been taken.
    is_counted: bool,
    /// SIGTERM could not wait for the agent to finish.
    is_released: bool,
    /// The next collection to be reported is ours.
    forced: bool,
    state: State,
    /// A thread that ran out of memory waits for us.
    owes_resume: bool,
    measuring: bool,
    /// G1's pauses that were no collection of their own.
    marking_pauses: u64,
    /// On the recording's clock: the last major collection that is known to have left no garbage.
    last_major: u64,
    /// What it left.
    live: Option<u64>,
}

impl JvmProbe {
    pub fn new(wire: Wire, ready: Ready, host: AgentHost, dump: PathBuf) -> Self {
        Self {
            births: Births::default(),
            located: Vec::new(),
            cleaners: Cleaners::default(),
            cost: Cost::new(ready.is_concurrent()),
            is_counted: false,
            is_released: false,
            forced: false,
            state: State::Running,
            owes_resume: false,
            measuring: false,
            marking_pauses: 0,
            last_major: 0,
            live: None,
            wire,
            ready,
            host,
            dump,
        }
    }

    fn measure(&mut self, remote: &mut RemoteRecorder, purpose: Purpose) -> Answer<bool> {
        let command = if purpose == Purpose::Census { "census" } else { "collect" };
        let asked = Instant::now();
        self.collect_for(remote, command).inspect(|_| self.cost.learn(purpose, asked.elapsed()))
    }

    /// Has the agent collect, and do what else the command says. Returns whether it could.
    fn collect_for(&mut self, remote: &mut RemoteRecorder, command: &str) -> Answer<bool> {
        if self.is_released {
            return Err(Failure::refused(NO_TIME));
        }
        self.wire.send(&command)?;
        match self.await_done(remote) {
            Err(Failure::Gone) if self.is_released => Err(Failure::refused(NO_TIME)),
            answer => answer,
        }
    }

    fn await_done(&mut self, remote: &mut RemoteRecorder) -> Answer<bool> {
        loop {
            let left = remote.control.time_left().filter(|_| !self.is_released);
            // The shutdown hooks then need not wait for work that lets the program run.
            if left == Some(Duration::ZERO) {
                self.is_released = true;
                self.wire.send(&"release")?;
            }
            match self.wire.receive(left.map_or(TICK, |left| left.min(TICK)))? {
                Some(Message::Done { ok }) => return Ok(ok),
                Some(message) => self.take(remote, message)?,
                // Any other JVM answers in the end, however long it takes to collect.
                None if is_stopped(&remote.process)
                    && remote.has_timed_out(remote.info.started) =>
                {
                    return Err(Failure::Blocked);
                }
                None => {}
            }
        }
    }

    fn take(&mut self, remote: &mut RemoteRecorder, message: Message) -> Answer {
        let garbled = || Failure::refused("the agent is garbled");
        match message {
            Message::Class { name } => self.births.class(&mut remote.recorder, &name.0),
            Message::Method(method) => self.births.method(method),
            Message::Births { numbers, lost } => {
                self.births.add(remote, &numbers, &mut self.cost.population).ok_or_else(garbled)?;
                if lost > 0 {
                    remote.warn("Some allocations are missing: Tenure could not keep up.");
                }
            }
            Message::Collected(collected) => self.collected(remote, collected),
            Message::Sizes(sizes) => {
                self.measuring = false;
                self.cost.population.measured(sizes.heap, self.ready.sampling);
                remote.added = sizes.ours;
                self.cleaners.measured(sizes.native.unwrap_or(0));
                remote.measured(false, sizes.heap, sizes.outside(self.cleaners.freed));
            }
            Message::Paused { microseconds } => {
                self.forced = true;
                remote.paused(Duration::from_micros(microseconds));
            }
            Message::Census { rows } => self.counted(remote, rows),
            Message::Located { rows } => self.located = rows,
            Message::OutOfMemory if self.state == State::Running => self.state = State::OutOfMemory,
            Message::OutOfMemory => {}
            Message::Terminated { deadline } => {
                remote
                    .control
                    .stop(remote.info.started.checked_add(Duration::from_micros(deadline)));
            }
            Message::Ending => self.state = State::Ending,
            Message::Hello(_)
            | Message::Ready(_)
            | Message::Busy
            | Message::Archiving
            | Message::Done { .. } => {
                return Err(garbled());
            }
        }
        Ok(())
    }

    fn collected(&mut self, remote: &mut RemoteRecorder, collected: Collected) {
        let Collected { time, pauses, minor, major, left, dead } = collected;
        Births::advance(remote, time);
        self.births.free(remote, &dead, self.last_major, &mut self.cost.population);
        let marked = self.marking_pauses / 2;
        if self.ready.collector.starts_with("G1") {
            // Each concurrent cycle has two, remark and cleanup.
            self.marking_pauses += pauses.saturating_sub(minor + major);
        }
        let major = major + self.marking_pauses / 2 - marked;
        for (count, kind) in [(minor, Collection::Minor), (major, Collection::Major)] {
            (0..count).for_each(|_| remote.recorder.count_collection(kind));
        }
        let forced = std::mem::take(&mut self.forced);
        if let Some(left) = left {
            if forced {
                self.cleaners.forced(left.native.unwrap_or(0));
            }
            (self.last_major, self.live) = (remote.recorder.now(), Some(left.heap));
            self.cost.population.measured(left.heap, self.ready.sampling);
            remote.measured(true, left.heap, left.outside(self.cleaners.freed));
        }
    }

    fn counted(&self, remote: &mut RemoteRecorder, mut rows: Vec<(Text, u64, u64)>) {
        let total: u64 = rows.iter().map(|row| row.2).sum();
        let has_fillers = rows.iter().any(|row| row.1 > 0 && names::is_filler(&row.0.0));
        rows.retain(|row| !names::is_filler(&row.0.0) && row.0.0 != "Ltenure/Hook;");
        // Older JVMs pass off the empty part of a running thread's allocation buffer as an `int[]`.
        if let Some(live) = self.live.filter(|_| !has_fillers && !self.ready.is_concurrent())
            && let Some((_, count, bytes)) = rows.iter_mut().find(|row| row.0.0 == "[I")
        {
            *bytes = bytes.saturating_sub(total.saturating_sub(live)).max(*count * 16);
        }
        remote.census(rows.iter().map(|row| (names::class(&row.0.0), row.1, row.2)));
    }
}

/// Whether it ends in the record that closes a dump.
pub fn is_whole(dump: &Path) -> bool {
    tenure_system::tail(dump, 9).is_some_and(|end| end == b"\x2c\0\0\0\0\0\0\0\0")
}

impl Probe for JvmProbe {
    fn begin(&mut self, remote: &mut RemoteRecorder) -> Answer {
        if !self.ready.sampling {
            remote.warn("There are no allocation sites: another agent is sampling them.");
        }
        self.wire.send(&"resume")
    }

    fn listen(&mut self, remote: &mut RemoteRecorder, period: Duration) -> Answer<State> {
        if std::mem::take(&mut self.owes_resume) {
            self.wire.send(&"resume")?;
        }
        if self.state == State::Running && !std::mem::replace(&mut self.measuring, true) {
            self.wire.send(&"measure")?;
        }
        let end = Instant::now() + period;
        while self.state == State::Running {
            let Some(left) = end.checked_duration_since(Instant::now()) else { break };
            if let Some(message) = self.wire.receive(left)? {
                self.take(remote, message)?;
            }
        }
        let state = self.state;
        if state == State::OutOfMemory {
            (self.state, self.owes_resume) = (State::Running, true);
        }
        Ok(state)
    }

    fn collect(&mut self, remote: &mut RemoteRecorder) -> Answer {
        self.measure(remote, Purpose::Collection).map(drop)
    }

    fn census(&mut self, remote: &mut RemoteRecorder) -> Answer {
        let refused = || Failure::refused("the JVM would not walk its heap");
        self.is_counted = remote.control.time_left().is_some();
        self.measure(remote, Purpose::Census)?.then_some(()).ok_or_else(refused)
    }

    fn dump(&mut self, remote: &mut RemoteRecorder, path: &Path, _: u64) -> Answer {
        if !self.ready.dumps {
            let why =
                "this Java runtime lacks the jdk.management module. Add it with --add-modules";
            return Err(Failure::refused(why));
        }
        // Nothing can end a dump early, and by now this heap's speed is known.
        if remote.control.time_left().is_some_and(|left| left < self.cost.of_writing()) {
            return Err(Failure::refused(NO_TIME));
        }
        if !self.collect_for(remote, if self.is_counted { "write" } else { "dump" })? {
            let _ = self.host.root.remove_file(&self.dump);
            return Err(Failure::refused("the JVM could not write it"));
        }
        Ok(self.host.fetch(&self.dump, path)?)
    }

    fn estimate(&self, purpose: Purpose, _: u64) -> Duration {
        self.cost.estimate(purpose)
    }

    fn dump_needs(&self, memory: &Memory) -> DumpNeeds {
        // A dump has wider references than the heap has, and the JVM only needs buffers for it.
        let live = self.live.map_or(memory.heap / 2, |live| live.min(memory.heap));
        DumpNeeds { memory: 16 * MB, disk: live * 3 / 2 + 4 * MB }
    }

    fn release(&mut self, remote: &mut RemoteRecorder) {
        // The agent hangs up once it has left, after which another may come.
        let asked = Instant::now();
        let _ = self.wire.send(&"release");
        while self.state != State::Ending && !remote.has_timed_out(asked) {
            if let Err(Failure::Gone) = self.wire.receive::<serde::de::IgnoredAny>(TICK) {
                break;
            }
        }
    }

    fn finish(&mut self, remote: &mut RemoteRecorder, last_dump: Option<&Path>) -> Dumps {
        if last_dump.is_some() {
            self.births.locate(&mut remote.recorder, &self.located);
        }
        if let Some(bytes) = self.cleaners.notable() {
            remote.note(format!(
                "The native memory includes {} that only Tenure's forced collections freed. \
                 If it grows with the run, look for a Deflater, Inflater or stream that is dropped \
                 without being closed.",
                ByteSize(bytes).display().si()
            ));
        }
        // The agent gives the JVM this name for a dump of its own.
        let own = PathBuf::from(format!("{}-oom", self.dump.display()));
        let part = self.host.scratch.join(own.file_name().unwrap_or_default());
        let is_written = self.host.fetch(&own, &part).is_ok() && is_whole(&part);
        Vec::from_iter(is_written.then_some((DumpEvent::OutOfMemory, part)))
    }
}
