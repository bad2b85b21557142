//! The probe for one isolate group.

mod breakpoints;
mod ending;
mod hot_main;
mod link;
mod look;
mod opening;
mod snapshot;
mod trace;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use link::{Link, report};
use look::Look;
use tenure_recorder::DumpEvent;
use tenure_recording::{Event, Memory, Pause, Purpose};
use trace::{Tracer, Wanted};

use crate::journal::Journal;
use crate::probe::{Answer, Failure, Needs, Probe, State, Subject};

pub struct Heap {
    link: Link,
    subject: Subject,
    tracer: Tracer,
    /// Its end is the process's.
    is_main: bool,
    /// The start of our own files' names.
    scratch: PathBuf,
    /// Where the VM dumps when memory runs out, if that file is this probe's.
    out_of_memory: Option<PathBuf>,
    /// The breakpoints at which `main` returns.
    returns: Vec<String>,
    /// They are still set.
    awaits_return: bool,
    /// Taken when it returned.
    returned: Option<Look>,
    /// For an end that we do not see coming.
    standby: Option<Look>,
    /// Set at the end: the isolate that waits there, if it is one of ours.
    ended: Option<Option<String>>,
    /// The program has not run on since the last census.
    is_counted: bool,
    /// What stands for the end.
    last: Option<Look>,
    quickest_collection: Option<Duration>,
}

impl Heap {
    /// Reports what has been born, and brings the objects' clock up to date.
    fn catch_up(&mut self, journal: &mut Journal) -> Answer {
        match self.tracer.read(&mut self.link, journal, Wanted::All) {
            Ok(()) | Err(Failure::Refused(_)) => journal.advance(journal.now()),
            failure => return failure,
        }
        Ok(())
    }

    /// Records a pause that the watch has not asked for.
    fn unasked<T>(
        &mut self,
        journal: &mut Journal,
        purpose: Purpose,
        work: impl FnOnce(&mut Self, &mut Journal) -> T,
    ) -> T {
        let before = journal.total_pause();
        let outcome = work(self, journal);
        if let microseconds @ 1.. = (journal.total_pause() - before).as_micros() as u64 {
            let pause = Pause { ms: journal.now(), microseconds, purpose, budgeted: false };
            journal.recorder.event(Event::Pause(pause));
        }
        outcome
    }

    /// Takes a census, and a dump with it if that is wanted and safe.
    fn look(&mut self, journal: &mut Journal, name: &str, with_dump: bool) -> Answer<Look> {
        let mut look = Look::take(&mut self.link, journal)?;
        let needs = self.dump_needs(&Memory { heap: look.sizes.used, ..Memory::default() });
        let fits = |room: Option<u64>, need| room.is_none_or(|room| room >= need);
        if (with_dump || self.tracer.is_on())
            && fits(journal.process.available(), needs.memory)
            && fits(self.scratch.parent().and_then(tenure_system::disk_room), needs.disk)
        {
            let path = self.scratch.with_extension(format!("{name}-{}", look.ms));
            match self.link.snapshot(journal, &path) {
                Ok(()) => look.dump = Some(path),
                Err(Failure::Refused(_)) => drop(fs::remove_file(path)),
                Err(failure) => return Err(failure),
            }
        }
        // Receiving the dump may have taken long, and the program has not run meanwhile.
        look.ms = journal.now();
        Ok(look)
    }

    fn publish(&mut self, journal: &mut Journal, look: &Look) {
        report(journal, true, look.sizes);
        journal.census(look.rows.iter().cloned());
        self.tracer.join(journal, look);
        self.is_counted = true;
    }
}

impl Probe for Heap {
    fn subject(&self) -> Subject {
        self.subject.clone()
    }

    fn begin(&mut self, journal: &mut Journal) -> Answer {
        self.tracer.explain(journal);
        // The clock starts now.
        journal.paused(self.subject.started.elapsed().saturating_sub(journal.total_pause()));
        self.link.measure(journal)?;
        self.link.resume(&self.link.lead.clone())
    }

    fn listen(&mut self, journal: &mut Journal, period: Duration) -> Answer<State> {
        let until = Instant::now() + period;
        self.is_counted = false;
        loop {
            if self.has_ended(journal)? {
                return Ok(State::Ending);
            }
            match until.checked_duration_since(Instant::now()) {
                Some(left) => drop(self.link.next(journal, left)?),
                None => break,
            }
        }
        self.link.measure(journal)?;
        self.spare_hot_main(journal)?;
        self.returned.take_if(|look| journal.now() > look.ms + ending::EPILOGUE_MS);
        if self.tracer.is_due() {
            // Like a dump, reading samples forces no collection.
            self.unasked(journal, Purpose::Dump, Self::catch_up)?;
        }
        Ok(State::Running)
    }

    fn collect(&mut self, journal: &mut Journal) -> Answer {
        let before = journal.total_pause();
        self.link.collect(journal)?;
        let took = journal.total_pause() - before;
        self.quickest_collection = Some(self.quickest_collection.map_or(took, |t| t.min(took)));
        if self.dump_of_exhaustion(ending::UNWINDING).is_none() {
            report(journal, true, self.link.live);
        }
        Ok(())
    }

    fn census(&mut self, journal: &mut Journal) -> Answer {
        if self.ended.is_some() {
            let last = self.last_look(journal)?;
            self.publish(journal, &last);
            self.last = Some(last);
            return Ok(());
        }
        let vm = &self.link.vm;
        let unseen = vm.watched().get(&self.link.group).is_some_and(|g| vm.may_exit_unseen(g));
        let keeps = unseen && journal.recorder.wants_dump(DumpEvent::Exit);
        let look = self.look(journal, "standby", keeps)?;
        if self.dump_of_exhaustion(ending::UNWINDING).is_none() {
            self.publish(journal, &look);
            self.standby = keeps.then_some(look);
        }
        Ok(())
    }

    fn dump(&mut self, journal: &mut Journal, path: &Path, _: u64) -> Answer {
        if let Some(dump) = self.last.as_mut().and_then(|look| look.dump.take()) {
            return Ok(fs::rename(dump, path)?);
        }
        if self.last.is_none() {
            self.collect(journal)?;
            if let Some(full) = self.dump_of_exhaustion(ending::UNWINDING) {
                return Ok(fs::copy(full, path).map(drop)?);
            }
        }
        self.link.snapshot(journal, path)
    }

    fn guess(&self, purpose: Purpose, heap: u64) -> Duration {
        // Between the return of `main` and the end, a look would show a leak as gone.
        if self.returned.is_some() {
            return Duration::from_secs(3600);
        }
        // Listing the classes takes about six times as long as collecting a heap with little else
        // in it. Both follow the size of the program and the speed of the machine.
        let listing = self.quickest_collection.unwrap_or_default().as_millis() as u64 * 6;
        let (listing, megabytes) = (listing.clamp(80, 400), heap / 1_000_000);
        Duration::from_millis(match purpose {
            Purpose::Collection => 5 + megabytes / 2,
            _ if self.tracer.is_on() => listing + 40 + megabytes * 3,
            _ => listing + megabytes,
        })
    }

    /// A small object takes about 10 bytes of the file, which may all wait in the VM to be sent.
    fn dump_needs(&self, memory: &Memory) -> Needs {
        Needs { memory: memory.heap * 3 / 4, disk: memory.heap / 2 }
    }

    fn release(&mut self, journal: &mut Journal) {
        if self.tracer.is_on() {
            let _ = self.unasked(journal, Purpose::Census, Self::close_trace);
        }
        let _ = self.let_go(journal);
    }

    fn finish(&mut self, journal: &mut Journal, exit: Option<&Path>) -> Vec<(DumpEvent, PathBuf)> {
        self.tracer.account(journal);
        let wants = |event| journal.recorder.wants_dump(event);
        // The VM may have been killed while it wrote this.
        let is_whole = |dump: &PathBuf| look::read_live(dump, |_, _| ()).is_ok();
        let oom = self.out_of_memory.take().filter(|_| wants(DumpEvent::OutOfMemory));
        let oom = oom.filter(is_whole);
        let mut dumps = Vec::from_iter(oom.map(|oom| (DumpEvent::OutOfMemory, oom)));
        let recent = self.returned.take().or(self.standby.take());
        if let Some(mut look) = recent.filter(|_| exit.is_none() && wants(DumpEvent::Exit))
            && let Some(dump) = look.dump.take()
        {
            let age = journal.now().saturating_sub(look.ms) as f64 / 1000.0;
            journal.note(format!("The exit dump was taken {age:.1} s before the end."));
            dumps.push((DumpEvent::Exit, dump));
        }
        dumps
    }
}

/// The usher takes over.
impl Drop for Link {
    fn drop(&mut self) {
        if self.vm.watched().remove(&self.group).is_some() && !self.vm.ending.load(Relaxed) {
            let _ = self.resume_all();
        }
    }
}
