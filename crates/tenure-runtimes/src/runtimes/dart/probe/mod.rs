//! The probe for one isolate group.

mod breakpoints;
mod cost;
mod exit;
mod hot_main;
mod link;
mod measurement;
mod pending;
mod setup;
mod snapshot;
mod trace;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use cost::Cost;
use link::{Link, report};
use measurement::Measurement;
use tenure_recorder::DumpEvent;
use tenure_recording::{Memory, Purpose};
use trace::{Tracer, Wanted};

use crate::probe::{Answer, DumpNeeds, Dumps, Failure, Probe, State};
use crate::remote::RemoteRecorder;
use crate::watch::{MAX_PAUSE, NO_TIME, WatchControl};

pub struct DartProbe {
    link: Link,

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
    returned: Option<Measurement>,
    /// For an end that we do not see coming.
    fallback: Option<Measurement>,
    /// Set at the end: the isolate that waits there, if it is one of ours.
    ended: Option<Option<String>>,
    /// The program has not run on since the last census.
    is_counted: bool,
    /// What stands for the end.
    last: Option<Measurement>,
    cost: Cost,
    /// The user asked for dumps, so they may stop the program for as long as they take.
    asks_for_dumps: bool,
    /// When `main` returned, if its measurement was left out or has no dump for lack of time.
    hurried_return: Option<u64>,
    /// Set at the start.
    control: Option<Arc<WatchControl>>,
}

impl DartProbe {
    /// Reports what has been born, and brings the objects' clock up to date.
    fn catch_up(&mut self, remote: &mut RemoteRecorder) -> Answer {
        match self.tracer.read(&mut self.link, remote, Wanted::All) {
            Ok(()) | Err(Failure::Refused(_)) => remote.advance(remote.now()),
            failure => return failure,
        }
        Ok(())
    }

    /// Records a pause that the watch has not asked for.
    fn unscheduled<T>(
        &mut self,
        remote: &mut RemoteRecorder,
        purpose: Purpose,
        work: impl FnOnce(&mut Self, &mut RemoteRecorder) -> T,
    ) -> T {
        let before = remote.total_pause();
        let outcome = work(self, remote);
        remote.record_pause(before, purpose, false);
        outcome
    }

    /// For a pause in mid-run that the watch does not decide on.
    fn pause_limit(&self) -> Duration {
        if self.asks_for_dumps { Duration::MAX } else { MAX_PAUSE }
    }

    /// Takes a census, and a dump with it if that is safe and both fit in `dump_within`.
    fn measure(
        &mut self,
        remote: &mut RemoteRecorder,
        name: &str,
        dump_within: Duration,
    ) -> Answer<Measurement> {
        let before = remote.total_pause();
        let mut measurement = Measurement::take(&mut self.link, remote)?;
        let (took, objects) =
            (remote.total_pause() - before, measurement.rows.iter().map(|row| row.1));
        self.cost.learn(took, measurement.sizes.used, Some(objects.sum()));
        let with_dump = self.tracer.is_on() || took + self.cost.of_writing() <= dump_within;
        let needs = self.dump_needs(&Memory { heap: measurement.sizes.used, ..Memory::default() });
        let fits = |room: Option<u64>, need| room.is_none_or(|room| room >= need);
        if with_dump
            && self.has_time_to_write(remote)
            && fits(remote.process.available(), needs.memory)
            && fits(self.scratch.parent().and_then(tenure_system::disk_room), needs.disk)
        {
            let path = self.scratch.with_extension(format!("{name}-{}", measurement.ms));
            match self.link.snapshot(remote, &path) {
                Ok(()) => measurement.dump = Some(path),
                Err(Failure::Refused(_)) => drop(fs::remove_file(path)),
                Err(failure) => return Err(failure),
            }
        }
        // Receiving the dump may have taken long, and the program has not run meanwhile.
        measurement.ms = remote.now();
        Ok(measurement)
    }

    /// Nothing can end a dump early, and after a collection this heap's speed is known.
    fn has_time_to_write(&self, remote: &RemoteRecorder) -> bool {
        remote.control.time_left().is_none_or(|left| self.cost.of_writing() <= left)
    }

    fn publish(&mut self, remote: &mut RemoteRecorder, measurement: &Measurement) {
        report(remote, true, measurement.sizes);
        remote.census(measurement.rows.iter().cloned());
        self.tracer.join(remote, measurement);
        self.is_counted = true;
    }
}

impl Probe for DartProbe {
    fn begin(&mut self, remote: &mut RemoteRecorder) -> Answer {
        self.tracer.explain(remote);
        self.control = Some(Arc::clone(&remote.control));
        // The clock starts now.
        remote.paused(remote.info.started.elapsed().saturating_sub(remote.total_pause()));
        self.link.read_sizes(remote)?;
        self.link.resume(&self.link.first.clone())
    }

    fn listen(&mut self, remote: &mut RemoteRecorder, period: Duration) -> Answer<State> {
        let until = Instant::now() + period;
        self.is_counted = false;
        loop {
            if self.has_ended(remote)? {
                return Ok(State::Ending);
            }
            match until.checked_duration_since(Instant::now()) {
                Some(left) => drop(self.link.next(remote, left)?),
                None => break,
            }
        }
        self.link.read_sizes(remote)?;
        self.unwatch_hot_main(remote)?;
        self.returned.take_if(|returned| remote.now() > returned.ms + exit::MAX_MS_AFTER_RETURN);
        if self.tracer.is_due() {
            // Like a dump, reading samples forces no collection.
            self.unscheduled(remote, Purpose::Dump, Self::catch_up)?;
        }
        Ok(State::Running)
    }

    fn collect(&mut self, remote: &mut RemoteRecorder) -> Answer {
        let before = remote.total_pause();
        self.link.collect(remote)?;
        self.cost.learn(remote.total_pause() - before, self.link.live.used, None);
        if self.oom_dump(exit::UNWINDING).is_none() {
            report(remote, true, self.link.live);
        }
        Ok(())
    }

    fn census(&mut self, remote: &mut RemoteRecorder) -> Answer {
        if self.ended.is_some() {
            let last = self.last_measurement(remote)?;
            self.publish(remote, &last);
            self.last = Some(last);
            return Ok(());
        }
        let vm = &self.link.vm;
        let unseen = vm.watched().get(&self.link.group).is_some_and(|g| vm.may_exit_unseen(g));
        let keeps = unseen && remote.recorder.wants_dump(DumpEvent::Exit);
        let keeps = keeps && remote.control.stopping_since().is_none();
        let limit = if keeps { self.pause_limit() } else { Duration::ZERO };
        let measurement = self.measure(remote, "fallback", limit)?;
        if self.oom_dump(exit::UNWINDING).is_none() {
            self.publish(remote, &measurement);
            let has_dump = keeps && measurement.dump.is_some();
            self.fallback = has_dump.then_some(measurement).or(self.fallback.take());
        }
        Ok(())
    }

    fn dump(&mut self, remote: &mut RemoteRecorder, path: &Path, _: u64) -> Answer {
        if let Some(dump) = self.last.as_mut().and_then(|measurement| measurement.dump.take()) {
            return Ok(fs::rename(dump, path)?);
        }
        let is_urgent = remote.control.time_left().is_some();
        if self.last.is_none() && !(is_urgent && self.is_counted) {
            self.collect(remote)?;
            if let Some(full) = self.oom_dump(exit::UNWINDING) {
                return Ok(fs::copy(full, path).map(drop)?);
            }
        }
        if !self.has_time_to_write(remote) {
            return Err(Failure::refused(NO_TIME));
        }
        self.link.snapshot(remote, path)
    }

    fn estimate(&self, purpose: Purpose, heap: u64) -> Duration {
        // Between the return of `main` and the end, a measurement would show a leak as gone.
        let is_stopping = self.control.as_ref().is_some_and(|it| it.stopping_since().is_some());
        if self.returned.is_some()
            && self.ended.is_none()
            && !is_stopping
            && purpose != Purpose::Dump
        {
            return Duration::from_secs(3600);
        }
        let estimate = |purpose| self.cost.estimate(purpose, heap);
        match purpose {
            Purpose::Census if self.tracer.is_on() => {
                estimate(purpose) + estimate(Purpose::Dump) - estimate(Purpose::Collection)
            }
            _ => estimate(purpose),
        }
    }

    /// A small object takes about 10 bytes of the file, which may all wait in the VM to be sent.
    fn dump_needs(&self, memory: &Memory) -> DumpNeeds {
        DumpNeeds { memory: memory.heap * 3 / 4, disk: memory.heap / 2 }
    }

    fn release(&mut self, remote: &mut RemoteRecorder) {
        if self.tracer.is_on() {
            let _ = self.unscheduled(remote, Purpose::Census, Self::close_trace);
        }
        let _ = self.detach(remote);
    }

    fn finish(&mut self, remote: &mut RemoteRecorder, exit: Option<&Path>) -> Dumps {
        self.tracer.account(remote);
        let wants = |event| remote.recorder.wants_dump(event);
        // The VM may have been killed while it wrote this.
        let is_whole = |dump: &PathBuf| measurement::read_live(dump, |_, _| ()).is_ok();
        let oom = self.out_of_memory.take().filter(|_| wants(DumpEvent::OutOfMemory));
        let oom = oom.filter(is_whole);
        let mut dumps = Vec::from_iter(oom.map(|oom| (DumpEvent::OutOfMemory, oom)));
        let recent = self.returned.take().or(self.fallback.take());
        if let Some(mut measurement) = recent.filter(|_| exit.is_none() && wants(DumpEvent::Exit))
            && let Some(dump) = measurement.dump.take()
        {
            let age = remote.now().saturating_sub(measurement.ms) as f64 / 1000.0;
            remote.note(format!("The exit dump was taken {age:.1} s before the end."));
            dumps.push((DumpEvent::Exit, dump));
        }
        dumps
    }
}

/// The supervisor takes over.
impl Drop for Link {
    fn drop(&mut self) {
        if self.vm.watched().remove(&self.group).is_some() && !self.vm.ending.load(Relaxed) {
            let _ = self.resume_group();
        }
    }
}
