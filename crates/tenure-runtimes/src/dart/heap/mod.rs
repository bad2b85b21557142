//! The probe for one isolate group.

mod breakpoints;
mod ending;
mod link;
mod look;
mod trace;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use link::{Link, report};
use look::Look;
use serde_json::json;
use tenure_recorder::{DumpEvent, Level};
use tenure_recording::{Memory, Purpose, Watched};
use trace::Tracer;

use super::protocol::{Description, Reference};
use super::usher::Vm;
use crate::journal::Journal;
use crate::probe::{Answer, Failure, Needs, Probe, State, Subject};
use crate::session::name_for;
use crate::venue::Venue;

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
    /// Taken when it did.
    returned: Option<Look>,
    /// For an end that we do not see coming.
    standby: Option<Look>,
    /// Set at the end: the isolate that waits there, if it is one of ours.
    ended: Option<Option<String>>,
    /// What stands for the end.
    last: Option<Look>,
}

impl Heap {
    /// `isolate` waits at its start. `is_first` says that no other heap of the session was earlier.
    pub fn open(
        vm: Arc<Vm>,
        isolate: Reference,
        venue: &Venue,
        is_main: bool,
        is_first: bool,
    ) -> Answer<Self> {
        let (mut link, settings) = (Link::open(vm, isolate)?, &venue.settings);
        let isolate: Description = link.call("getIsolate", json!({}))?;
        let _: Reference =
            link.call("setIsolatePauseMode", json!({ "shouldPauseOnExit": true }))?;
        let counts = settings.pause_budget > 0.0 || settings.dump_on.has(DumpEvent::Exit);
        let tracer = Tracer::start(&mut link, &settings.trace_classes, is_first)?;
        // Without breakpoints the end is seen less well, and that is all.
        let exit = breakpoints::at_exit(&mut link, &isolate).unwrap_or_default();
        link.vm.watched().entry(link.group.clone()).or_default().exit = exit;
        let returns = match counts || tracer.is_on() {
            true => breakpoints::at_returns_of_main(&mut link, &isolate).unwrap_or_default(),
            false => Vec::new(),
        };

        let program = trace::shown(&isolate.root_lib.uri);
        let version = link.vm.version.split_whitespace().next().unwrap_or_default();
        let subject = Subject {
            runtime: format!("Dart {version}"),
            name: name_for(&program),
            program,
            level: if tracer.is_on() { Level::Sampled { interval: 1 } } else { Level::Census },
            watched: Watched {
                process: link.vm.pid,
                survivors_only: false,
                births_only: tracer.misses_deaths(),
            },
            started: Instant::now(),
            dump_extension: "dartheap",
            counts_in_dumps: false,
        };
        Ok(Self {
            scratch: venue.scratch.join(link.group.replace('/', "-")),
            out_of_memory: is_first.then(|| venue.scratch.join(super::OUT_OF_MEMORY)),
            link,
            subject,
            tracer,
            is_main,
            returns,
            returned: None,
            standby: None,
            ended: None,
            last: None,
        })
    }

    /// Reports what has been born, and brings the objects' clock up to date.
    fn catch_up(&mut self, journal: &mut Journal) -> Answer {
        self.tracer.read(&mut self.link, journal)?;
        journal.advance(journal.now());
        Ok(())
    }

    /// Takes a census, and a dump with it if that is wanted and safe.
    fn look(&mut self, journal: &mut Journal, name: &str, with_dump: bool) -> Answer<Look> {
        self.catch_up(journal)?;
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
        Ok(look)
    }

    fn publish(&mut self, journal: &mut Journal, look: &Look) {
        report(journal, true, look.sizes);
        journal.census(look.rows.iter().cloned());
        self.tracer.join(journal, look);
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
        self.returned.take_if(|look| journal.now() > look.ms + ending::EPILOGUE_MS);
        if self.tracer.is_due() {
            match self.catch_up(journal) {
                Err(Failure::Refused(_)) => {}
                other => other?,
            }
        }
        Ok(State::Running)
    }

    fn collect(&mut self, journal: &mut Journal) -> Answer {
        if self.ended.is_some() && self.tracer.is_on() {
            return self.census(journal);
        }
        self.catch_up(journal)?;
        self.link.collect(journal)?;
        report(journal, true, self.link.live);
        Ok(())
    }

    fn census(&mut self, journal: &mut Journal) -> Answer {
        if self.ended.is_some() {
            let last = self.last_look(journal)?;
            self.publish(journal, &last);
            self.last = Some(last);
            return Ok(());
        }
        let unseen =
            self.link.vm.watched().get(&self.link.group).is_some_and(|g| g.may_exit_unseen());
        let keeps = unseen && journal.recorder.wants_dump(DumpEvent::Exit);
        let look = self.look(journal, "standby", keeps)?;
        self.publish(journal, &look);
        self.standby = keeps.then_some(look);
        Ok(())
    }

    fn dump(&mut self, journal: &mut Journal, path: &Path) -> Answer {
        if let Some(dump) = self.last.as_mut().and_then(|look| look.dump.take()) {
            return Ok(fs::rename(dump, path)?);
        }
        if self.last.is_none() {
            self.collect(journal)?;
        }
        self.link.snapshot(journal, path)
    }

    fn guess(&self, purpose: Purpose, heap: u64) -> Duration {
        // Between the return of `main` and the end, a look would show a leak as gone.
        if self.returned.is_some() {
            return Duration::from_secs(3600);
        }
        let megabytes = heap / 1_000_000;
        Duration::from_millis(match purpose {
            Purpose::Collection => 3 + megabytes / 2,
            _ if self.tracer.is_on() => 100 + megabytes * 3,
            _ => 60 + megabytes,
        })
    }

    /// A small object takes about 10 bytes of the file, which may all wait in the VM to be sent.
    fn dump_needs(&self, memory: &Memory) -> Needs {
        Needs { memory: memory.heap * 3 / 4, disk: memory.heap / 2 }
    }

    fn release(&mut self, journal: &mut Journal) {
        let _ = self.let_go(journal);
    }

    fn finish(&mut self, journal: &mut Journal, exit: Option<&Path>) -> Vec<(DumpEvent, PathBuf)> {
        self.tracer.account(journal);
        let wants = |event| journal.recorder.wants_dump(event);
        let oom =
            self.out_of_memory.take().filter(|oom| oom.exists() && wants(DumpEvent::OutOfMemory));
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
