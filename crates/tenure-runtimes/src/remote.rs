//! One heap's recording, as its probe writes it.
//!
//! The clock leaves out our own pauses. Births and deaths may be reported late, in the order of
//! their times, so the objects have a clock of their own that may lag behind.

use std::fmt::Display;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;
use tenure_recorder::{Class, Folder, Options, StatsConsumer, WatchedRecorder};
use tenure_recording::{ClassTotal, Event, Memory, Pause, Pool, Purpose, WorkClock, files};
use tenure_system::{Process, Starvation};

use crate::Observer;
use crate::error::{Error, Result};
use crate::host::AgentHost;
use crate::probe::HeapInfo;
use crate::watch::WatchControl;

/// How long a program may keep us waiting once the user has asked to stop.
pub const TIMEOUT: Duration = Duration::from_secs(3);
const MAX_NOTES: usize = 16;

/// A class with its count and bytes.
pub type Row = (Class, u64, u64);
pub type Stats = Option<Box<dyn StatsConsumer>>;

pub struct RemoteRecorder {
    /// For classes, frames, stacks, births, frees and collections. Call `advance` first.
    pub recorder: WatchedRecorder,
    pub info: HeapInfo,
    /// What the recording is called in the end.
    pub name: String,
    pub process: Process,
    pub latest: Memory,
    /// What our agent and our dumps have added to the process. Its recorded size leaves that out.
    pub added: u64,
    /// What the program has allocated since the last sizes, if the probe can tell. Otherwise the heap's rises stand for it.
    pub allocated: Option<u64>,
    pub clock: WorkClock,
    /// Collections now are a dump's own.
    pub dumping: bool,
    /// That dump will be kept. One for a census is not, and so cannot stand for a `peak` one.
    pub dumping_on_event: bool,
    pub control: Arc<WatchControl>,
    observer: Arc<dyn Observer>,
    starvation: Starvation,
    owned_outside: u64,
    paused: Duration,
    end_ms: u64,
    next_push_ms: u64,
    notes: Vec<String>,
    /// Classes that a census found loaded, and without objects.
    empty_classes: FxHashSet<Class>,
}

impl RemoteRecorder {
    pub fn new(info: HeapInfo, name: &str, host: &AgentHost, stats: Stats) -> Result<Self> {
        let (observer, shown) = (Arc::clone(&host.observer), files::recording_name(name));
        let process = Process::with_id(info.watched.process);
        let options = Options::new(&info.runtime, &info.program, info.level)
            .dump_on(host.settings.dump_on.clone().of_process(&process))
            .on_failure(move |error| {
                observer.notice(&format!(
                    "cannot write {shown}: {error}. What was written is kept, and the program runs on."
                ));
            });
        let options = host.settings.dump_limit.into_iter().fold(options, Options::dump_limit);
        let failed = || Error::setup(format!("record {name}"));
        let sink = Folder::new(host.output()).map_err(failed())?;
        let recorder = WatchedRecorder::new(options, info.watched, stats, name, sink);
        let control = Arc::<WatchControl>::default();
        control.status().name = name.into();
        Ok(Self {
            recorder: recorder.map_err(std::io::Error::other).map_err(failed())?,
            starvation: Starvation::new(process.clone()),
            process,
            info,
            name: name.into(),
            latest: Memory::default(),
            added: 0,
            allocated: None,
            clock: WorkClock::default(),
            dumping: false,
            dumping_on_event: false,
            control,
            observer: Arc::clone(&host.observer),
            owned_outside: 0,
            paused: Duration::ZERO,
            end_ms: u64::MAX,
            next_push_ms: interval_ms(0),
            notes: Vec::new(),
            empty_classes: FxHashSet::default(),
        })
    }

    /// In milliseconds.
    pub fn now(&self) -> u64 {
        self.time_of(Instant::now())
    }

    /// For a moment since our last pause.
    pub fn time_of(&self, moment: Instant) -> u64 {
        let elapsed = moment.saturating_duration_since(self.info.started + self.paused);
        self.end_ms.min(elapsed.as_millis() as u64)
    }

    /// The last measurement is of one moment, however long it takes.
    pub fn stop_clock(&mut self) {
        self.end_ms = self.now();
    }

    /// For a program that reached its end at `ms`, and has been waiting for us since.
    pub fn stop_clock_by(&mut self, ms: u64) {
        self.end_ms = self.now().min(ms.max(self.latest.ms));
    }

    pub fn paused(&mut self, pause: Duration) {
        self.paused += pause;
    }

    pub fn total_pause(&self) -> Duration {
        self.paused
    }

    /// Records as one pause all that `total_pause` has gained since it was `before`.
    pub fn record_pause(&mut self, before: Duration, purpose: Purpose, budgeted: bool) -> Duration {
        let (ms, took) = (self.now(), self.paused - before);
        if let microseconds @ 1.. = took.as_micros() as u64 {
            self.recorder.event(Event::Pause(Pause { ms, microseconds, purpose, budgeted }));
        }
        took
    }

    /// Moves the objects' clock on to `ms`, closing intervals on the way.
    pub fn advance(&mut self, ms: u64) {
        while self.next_push_ms <= ms {
            self.recorder.set_clock(self.next_push_ms);
            self.recorder.push_stats();
            let (closed, length) = (self.next_push_ms, interval_ms(self.next_push_ms));
            // One interval spans a time in which nothing happened.
            self.next_push_ms = if ms > closed + 2 * length { ms } else { closed + length };
        }
        self.recorder.set_clock(ms);
    }

    /// For a runtime that has intervals of its own, in place of [`RemoteRecorder::advance`].
    pub fn close_interval(&mut self, ms: u64) {
        self.recorder.set_clock(ms.min(self.end_ms));
        self.recorder.push_stats();
        self.next_push_ms = u64::MAX;
    }

    /// The sizes now. `collected` says that a major collection has just ended.
    pub fn measured(&mut self, collected: bool, heap: u64, outside: Vec<Pool>) {
        self.measured_at(self.now(), collected, heap, outside);
    }

    /// The sizes at a time since the last ones.
    pub fn measured_at(&mut self, ms: u64, collected: bool, heap: u64, outside: Vec<Pool>) {
        // What the process needs for our dump is not the program's doing.
        let whole = self.process.resident();
        let own = whole.map(|bytes| bytes.saturating_sub(self.added));
        let resident = self.latest.resident.filter(|_| self.dumping || own.is_none()).or(own);
        let ms = ms.max(self.latest.ms);
        let owned = |all: &[Pool]| all.iter().filter(|it| it.owned).map(|it| it.bytes).sum::<u64>();
        let rise = |now: u64, before: u64| if collected { 0 } else { now.saturating_sub(before) };
        let in_heap = self.allocated.as_mut().map_or(rise(heap, self.latest.heap), std::mem::take);
        let in_pools = rise(owned(&outside), self.owned_outside);
        // A forked child's collection frees nothing in the program.
        self.owned_outside = if collected { self.owned_outside } else { owned(&outside) };
        let allocated = Some(self.latest.allocated.unwrap_or(0) + in_heap + in_pools);
        let starved_ms = self.starvation.lost_by(ms, self.now()).max(self.latest.starved_ms);
        self.latest = Memory { ms, collected, heap, resident, outside, allocated, starved_ms };
        self.clock.advance(&self.latest);

        self.recorder.measured(
            self.latest.clone(),
            whole.filter(|_| !self.dumping),
            !self.dumping_on_event,
        );
        let mut status = self.control.status();
        (status.heap, status.resident) = (heap, resident);
    }

    /// Every class with its count and bytes. One with neither need not be given again.
    pub fn census(&mut self, rows: impl IntoIterator<Item = Row>) {
        let mut totals = Vec::new();
        for (class, count, bytes) in rows {
            match (count, bytes) {
                (0, 0) => drop(self.empty_classes.insert(class)),
                _ => totals.push(ClassTotal { class: self.recorder.class(class), count, bytes }),
            }
        }
        self.recorder.whole_census(totals);
    }

    /// Adds the classes that never had an object to the catalog. They come last, since reports keep
    /// a figure for every class up to the last that has objects.
    pub fn declare_empty_classes(&mut self) {
        let mut classes = Vec::from_iter(self.empty_classes.drain());
        classes.sort_unstable_by(|a, b| (&a.name, &a.library).cmp(&(&b.name, &b.library)));
        classes.into_iter().for_each(|class| _ = self.recorder.class(class));
    }

    /// A sentence that reports will show.
    pub fn note(&mut self, text: impl Into<String>) {
        let text = text.into();
        if self.notes.len() < MAX_NOTES && !self.notes.contains(&text) {
            self.always_note(text);
        }
    }

    /// A note that reports depend on, however many came before it.
    pub fn always_note(&mut self, text: String) {
        self.notes.push(text.clone());
        self.recorder.event(Event::Note(text));
    }

    /// A note that the user also sees at once.
    pub fn warn(&mut self, text: impl Display) {
        self.observer.notice(&format!("{}: {text}", self.name));
        self.note(text.to_string());
    }

    /// Whether to stop waiting for something that was asked for at `asked`, and has not begun.
    pub fn has_timed_out(&self, asked: Instant) -> bool {
        self.control.stopping_since().is_some_and(|since| since.max(asked).elapsed() > TIMEOUT)
    }
}

/// Short at first, so that a brief program still has a timeline.
fn interval_ms(elapsed_ms: u64) -> u64 {
    (elapsed_ms / 32).clamp(20, 1000)
}
