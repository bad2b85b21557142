//! Watches one heap from its start to its end, on a thread of its own.

mod budget;
mod control;
mod dumps;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use budget::Budget;
pub use control::WatchControl;
use tenure_recorder::{DumpEvent, Folder, Options, StatsConsumer, WatchedRecorder};
use tenure_recording::{
    Event, LAST_MEASUREMENT_FAILED, NO_LAST_MEASUREMENT, Pause, Purpose, files,
};

use crate::error::{Error, Result};
use crate::host::AgentHost;
use crate::probe::{Answer, Failure, HeapInfo, Probe, State};
use crate::remote::RemoteRecorder;
use crate::reservations::Reservations;

/// Between two measures of the sizes.
const PERIOD_MS: u64 = 100;

pub struct Watch {
    probe: Box<dyn Probe>,
    info: HeapInfo,
    remote: RemoteRecorder,
    control: Arc<WatchControl>,
    budget: Budget,
    reservations: Reservations,
    name: String,
    folder: PathBuf,
    scratch: PathBuf,
    may_pause: bool,
    may_count: bool,
    shortest_period: u64,
}

impl Watch {
    pub fn new(
        probe: Box<dyn Probe>,
        name: String,
        folder: &Path,
        host: &AgentHost,
        stats: Option<Box<dyn StatsConsumer>>,
    ) -> Result<Self> {
        let (info, settings) = (probe.info(), &host.settings);
        let (observer, shown) = (Arc::clone(&host.observer), files::recording_name(&name));
        let options = Options::new(&info.runtime, &info.program, info.level)
            .dump_on(settings.dump_on.clone())
            .on_failure(move |error| {
                observer.notice(&format!(
                    "cannot write {shown}: {error}. What was written is kept, and the \
                     program runs on."
                ));
            });
        let options = settings.dump_limit.into_iter().fold(options, Options::dump_limit);
        let failed = || Error::setup(format!("record {name}"));
        let sink = Folder::new(folder).map_err(failed())?;
        let recorder = WatchedRecorder::new(options, info.watched, stats, &name, sink);
        let recorder = recorder.map_err(std::io::Error::other).map_err(failed())?;

        let control = Arc::<WatchControl>::default();
        control.status().name.clone_from(&name);
        let (process, observer) = (info.watched.process, Arc::clone(&host.observer));
        Ok(Self {
            remote: RemoteRecorder::new(recorder, process, info.started, control.clone(), observer),
            budget: Budget::new(settings.pause_budget),
            reservations: host.reservations.clone(),
            may_pause: settings.pause_budget > 0.0,
            may_count: true,
            // A brief program is measured more often, so that it still has a curve.
            shortest_period: if settings.is_light() { PERIOD_MS } else { PERIOD_MS / 4 },
            folder: folder.into(),
            scratch: host.scratch.clone(),
            probe,
            info,
            control,
            name,
        })
    }

    pub fn control(&self) -> Arc<WatchControl> {
        Arc::clone(&self.control)
    }

    pub fn run(mut self) {
        let ended = self.follow().and_then(|()| self.take_last_measurement());
        // Counting a dump takes a while, and the program need not wait for it.
        let end_ms = self.remote.now();
        self.probe.release(&mut self.remote);
        let (exit, to_count) = ended.unwrap_or_else(|why| {
            self.remote.always_note(format!("{NO_LAST_MEASUREMENT}{why}."));
            (None, None)
        });
        to_count.iter().for_each(|dump| self.count(dump));

        for (event, part) in
            self.probe.finish(&mut self.remote, to_count.as_deref().or(exit.as_deref()))
        {
            match self.keep(event, &part) {
                Ok(dump) => self.count_if_needed(Some(dump)),
                Err(why) => self.remote.warn(format!("The {} dump is lost: {why}.", event.name())),
            }
        }
        to_count.filter(|dump| Some(dump) != exit.as_ref()).map(fs::remove_file);
        self.remote.advance(end_ms);
        self.remote.declare_empty_classes();
        // A failure to write has been reported already.
        let _ = self.remote.recorder.finish();
    }

    /// Returns when the program is ending, or the user has had enough.
    fn follow(&mut self) -> Answer {
        let start = self.dump(DumpEvent::Start)?;
        self.probe.begin(&mut self.remote)?;
        self.count_if_needed(start);
        while self.control.stopping_since().is_none() {
            let period = (self.remote.now() / 32).clamp(self.shortest_period, PERIOD_MS);
            match self.probe.listen(&mut self.remote, Duration::from_millis(period))? {
                State::Running => {}
                State::OutOfMemory => drop(self.dump(DumpEvent::OutOfMemory)?),
                State::Ending => break,
            }
            let asked = self.control.take_dump_request().then_some(DumpEvent::Signal);
            if let Some(event) = asked.or_else(|| self.remote.recorder.measured_dump_due()) {
                let dump = self.dump(event)?;
                self.count_if_needed(dump);
            }
            self.measure_if_affordable()?;
        }
        Ok(())
    }

    fn count_if_needed(&mut self, dump: Option<PathBuf>) {
        dump.filter(|_| self.info.counts_in_dumps).iter().for_each(|dump| self.count(dump));
    }

    fn measure_if_affordable(&mut self) -> Answer {
        let (heap, may_count) = (self.remote.latest.heap, self.may_count);
        let estimate = |purpose| self.probe.estimate(purpose, heap);
        let Some(purpose) = self.budget.next(self.remote.now(), estimate) else { return Ok(()) };
        let purpose = if may_count { purpose } else { Purpose::Collection };
        let estimated = estimate(purpose);
        let (measured, took) = self.pause(purpose, true, |watch| match purpose {
            Purpose::Census if watch.info.counts_in_dumps => watch.write_part(u64::MAX).map(Some),
            Purpose::Census => watch.probe.census(&mut watch.remote).map(|()| None),
            _ => watch.probe.collect(&mut watch.remote).map(|()| None),
        });
        self.budget.charge(self.remote.now(), purpose, estimated, took);
        match measured {
            Ok(Some(part)) => {
                self.count(&part);
                let _ = fs::remove_file(part);
            }
            Ok(None) => {}
            Err(Failure::Refused(why)) if purpose == Purpose::Census => {
                self.may_count = false;
                self.remote.note(format!("Censuses were given up: {why}."));
            }
            Err(Failure::Refused(why)) => self.remote.note(format!("A collection failed: {why}.")),
            Err(failure) => return Err(failure),
        }
        Ok(())
    }

    /// Returns the exit dump, and the dump that the last census is to be taken from.
    fn take_last_measurement(&mut self) -> Answer<(Option<PathBuf>, Option<PathBuf>)> {
        self.remote.stop_clock();
        let dumps = self.remote.recorder.wants_dump(DumpEvent::Exit);
        let (counts, in_dumps) = (self.may_pause || dumps, self.info.counts_in_dumps);
        let measured = match counts && !in_dumps {
            true => self.unbudgeted(Purpose::Census, |w| w.probe.census(&mut w.remote)),
            false => self.unbudgeted(Purpose::Collection, |w| w.probe.collect(&mut w.remote)),
        };
        match measured {
            Err(Failure::Refused(why)) => {
                let text = format!("{LAST_MEASUREMENT_FAILED}{why}.");
                self.remote.always_note(text.clone());
                self.remote.warn(text);
            }
            other => other?,
        }
        let exit = self.dump(DumpEvent::Exit)?;
        if !(counts && in_dumps) || dumps {
            return Ok((exit.clone(), exit.filter(|_| in_dumps)));
        }
        let part = self.unbudgeted(Purpose::Census, |watch| watch.write_part(u64::MAX));
        let skipped = |why: &_| self.remote.warn(format!("The last census was skipped: {why}."));
        Ok((None, part.inspect_err(skipped).ok()))
    }

    fn unbudgeted<T>(&mut self, purpose: Purpose, work: impl FnOnce(&mut Self) -> T) -> T {
        self.pause(purpose, false, work).0
    }

    /// Records how long `work` stopped the program.
    fn pause<T>(
        &mut self,
        purpose: Purpose,
        budgeted: bool,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (T, Duration) {
        let before = self.remote.total_pause();
        let outcome = work(self);
        let took = self.remote.total_pause() - before;
        if !took.is_zero() {
            let (ms, microseconds) = (self.remote.now(), took.as_micros() as u64);
            self.remote.recorder.event(Event::Pause(Pause { ms, microseconds, purpose, budgeted }));
        }
        (outcome, took)
    }
}
