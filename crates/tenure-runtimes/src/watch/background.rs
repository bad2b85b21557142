//! Dumps that are written or counted on other threads, while the watch goes on measuring.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tenure_formats::{Dump, Options, Stream};
use tenure_heap::{Census, Workspace};
use tenure_recorder::{Class, DumpEvent};
use tenure_recording::{Event, Purpose};
use tenure_system::Idleness;

use super::Watch;
use crate::fork::{Child, Job, MIN_CORES, Usage};
use crate::parts::compress_if;
use crate::probe::{Answer, Failure};
use crate::remote::Row;

/// Of dumps whose child got stuck after its collection, in a row.
const MAX_RETRIES: u32 = 5;

/// Each queue is taken in order, so that the recording has dumps and censuses in that of their times.
#[derive(Default)]
pub struct Background {
    writing: VecDeque<Writing>,
    counting: VecDeque<Counting>,
    counted_ms: u64,
    retries: u32,
    idleness: Idleness,
}

/// The time and live size of the heap that a dump shows.
#[derive(Clone, Copy)]
pub struct Moment {
    ms: u64,
    bytes: u64,
}

struct Writing {
    /// `None` if it is only for a census.
    event: Option<DumpEvent>,
    moment: Moment,
    work: u64,
    is_last: bool,
    estimate: Duration,
    job: Arc<Job>,
    /// It also gives the size before any compression.
    thread: JoinHandle<Answer<(Usage, u64)>>,
}

struct Counting {
    dump: PathBuf,
    moment: Moment,
    thread: JoinHandle<tenure_formats::Result<(Vec<Row>, u64)>>,
}

impl Background {
    pub fn is_idle(&self) -> bool {
        self.writing.is_empty() && self.counting.is_empty()
    }

    /// How many files are in the `scratch` folder, or are about to be.
    pub fn parts(&self, scratch: &Path) -> u64 {
        let wanted = self.writing.iter().filter(|it| !it.job.is_cancelled.load(Relaxed));
        (wanted.count() + self.counting.iter().filter(|it| it.dump.starts_with(scratch)).count())
            as u64
    }

    /// The events whose dumps are being written.
    pub fn events(&self) -> impl Iterator<Item = DumpEvent> {
        self.writing.iter().filter_map(|writing| writing.event)
    }

    /// Such a baseline is too like the `last` dump to show anything, unless much has been let go since.
    fn cancel_baselines_after(&self, work: u64, last: Moment) {
        let is_alike = |it: &Writing| it.work > work && it.moment.bytes / 4 * 3 < last.bytes;
        let late = |it: &&Writing| it.event == Some(DumpEvent::Baseline) && is_alike(it);
        self.writing.iter().filter(late).for_each(|it| it.job.is_cancelled.store(true, Relaxed));
    }

    /// A census is not worth keeping anything else waiting.
    fn cancel_censuses(&self) {
        let censuses = self.writing.iter().filter(|it| it.event.is_none() && !it.is_last);
        censuses.for_each(|census| census.job.is_cancelled.store(true, Relaxed));
    }
}

impl Watch {
    pub(super) fn moment(&self) -> Moment {
        Moment { ms: self.remote.latest.ms, bytes: self.remote.latest.owned() }
    }

    pub(super) fn job(&mut self, event: Option<DumpEvent>) -> Job {
        Job {
            part: self.new_part().into(),
            room: event.map_or(u64::MAX, |event| self.room_for(event)),
            heap: self.remote.latest.heap,
            reservations: self.host.reservations.clone(),
            is_cancelled: false.into(),
        }
    }

    pub(super) fn write_in_background(&mut self, child: Child, event: Option<DumpEvent>) {
        self.background.cancel_censuses();
        let job = Arc::new(self.job(event));
        let shared = Arc::clone(&job);
        let compresses = self.host.settings.compresses && event.is_some();
        let thread = thread::spawn(move || {
            let written = (child.write(&shared)?, shared.part.metadata()?.len());
            Ok(compress_if(compresses, &shared.part).map(|()| written)?)
        });
        let (moment, estimate) = (self.moment(), self.estimate(Purpose::Census));
        let (is_last, work) = (self.forks.is_last, self.remote.clock.work());
        if is_last {
            self.background.cancel_baselines_after(work / 4 * 3, moment);
        }
        self.background.writing.push_back(Writing {
            event,
            moment,
            work,
            is_last,
            estimate,
            job,
            thread,
        });
        self.remote.control.status().dumping = true;
    }

    /// What nobody asked for or waits for must not slow the program, if it can be done at all so.
    pub(super) fn works_when_idle(&self) -> bool {
        let is_wanted =
            self.forks.is_last || self.forks.is_rehearsal || self.host.settings.asks_for_dumps();
        !is_wanted
            && self.background.retries == 0
            && self.background.idleness.spare_cores() >= MIN_CORES
    }

    /// Takes a census from a dump, where that is the only way. One in the scratch folder is then removed.
    pub(super) fn count(&mut self, dump: PathBuf, moment: Moment) {
        if self.remote.info.counts_in_dumps {
            let path = dump.clone();
            let thread = thread::spawn(move || read_census(&path));
            self.background.counting.push_back(Counting { dump, moment, thread });
        } else {
            self.host.observer.dumped(&dump);
        }
    }

    /// Records what has finished.
    pub(super) fn poll_background(&mut self) {
        self.background.idleness.update();
        self.take_background(false);
    }

    pub(super) fn finish_background(&mut self) {
        self.background.cancel_censuses();
        self.take_background(true);
    }

    fn take_background(&mut self, waits: bool) {
        while self.background.writing.front().is_some_and(|it| waits || it.thread.is_finished()) {
            self.background.writing.pop_front().into_iter().for_each(|it| self.written(it));
        }
        self.remote.control.status().dumping = !self.background.writing.is_empty();
        while self.background.counting.front().is_some_and(|it| waits || it.thread.is_finished()) {
            self.background.counting.pop_front().into_iter().for_each(|it| self.counted(it));
        }
    }

    fn written(&mut self, Writing { event, moment, is_last, estimate, job, thread, .. }: Writing) {
        let part = job.part.to_path_buf();
        let written = thread.join().unwrap_or(Err(Failure::Stuck)).and_then(|(usage, bytes)| {
            self.dump_bytes = bytes;
            self.costs.learn(Purpose::Census, estimate, usage.processor_time);
            event.map_or(Ok(part.clone()), |event| self.keep(event, &part, moment.ms))
        });
        let why = match written {
            Ok(dump) => {
                self.background.retries = 0;
                self.last_dump = is_last.then(|| dump.clone()).or(self.last_dump.take());
                return self.count(dump, moment);
            }
            Err(why) => why,
        };
        let _ = fs::remove_file(part);
        match (event, why) {
            (_, Failure::Gone) => {}
            (_, Failure::Stuck | Failure::Starved)
                if !self.is_released && self.background.retries < MAX_RETRIES =>
            {
                self.background.retries += 1;
                self.due.extend(event);
            }
            (Some(DumpEvent::Baseline), Failure::Starved | Failure::Stuck) => {}
            (Some(event), why @ Failure::Starved) => {
                self.remote.note(format!("A {} dump was given up: {why}.", event.name()));
            }
            (Some(event), why) => self.skip(event, &why),
            (None, why) if is_last => self.skip_last_census(&why),
            (None, why) => self.give_up_censuses(&why),
        }
    }

    fn counted(&mut self, Counting { dump, moment: Moment { ms, bytes }, thread }: Counting) {
        match thread.join() {
            // A dump in place can overtake a forked one.
            Ok(Ok(_)) if ms < self.background.counted_ms => {}
            Ok(Ok((rows, agent_bytes))) => {
                self.background.counted_ms = ms;
                self.remote.recorder.event(Event::CensusTaken { ms, bytes });
                self.remote.census(rows);
                self.remote.recorder.event(Event::AgentBytes(agent_bytes));
            }
            Ok(Err(why)) => self.remote.note(format!("A census failed: {why}.")),
            Err(panic) => std::panic::resume_unwind(panic),
        }
        if !dump.starts_with(&self.host.scratch) {
            self.host.observer.dumped(&dump);
        } else if self.last_dump.as_ref() != Some(&dump) {
            let _ = fs::remove_file(dump);
        }
    }
}

/// Also gives the bytes that are our agent's.
fn read_census(dump: &Path) -> tenure_formats::Result<(Vec<Row>, u64)> {
    let workspace = Workspace::new(None);
    let graph =
        Dump::open(&workspace, Stream::open(dump)?)?.graph(&workspace, Options::default())?;
    let Census { classes, totals, .. } = Census::of(&graph, graph.nodes());
    let counted = classes.into_iter().zip(totals).filter(|(_, total)| total.count > 0);
    let counted = counted.map(|(class, total)| (Class::new(class.name), total.count, total.bytes));
    let defined = graph.details.defined_classes(&graph)?.into_iter();
    let rows = counted.chain(defined.map(|name| (Class::new(name), 0, 0)));
    Ok((rows.collect(), graph.about.agent_bytes))
}
