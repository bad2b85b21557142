//! Dumps on events: when one begins, whether it is safe to take in place, and keeping it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use tenure_recorder::DumpEvent;
use tenure_recording::{Purpose, files};

use super::Watch;
use super::costs::MAX_PAUSE;
use crate::parts::{compress_if, publish};
use crate::probe::{Answer, Failure};
use crate::reservations::Reservation;

/// For other heaps' dumps. An agent may hold a program that is ending for as little as 30 seconds.
const MAX_WAIT: Duration = Duration::from_secs(20);
const TICK: Duration = Duration::from_millis(25);

impl Watch {
    pub(super) fn note_due_dumps(&mut self) {
        let asked = self.remote.control.take_dump_request().then_some(DumpEvent::Signal);
        let measured = std::iter::from_fn(|| self.remote.recorder.measured_dump_due());
        for event in asked.into_iter().chain(measured) {
            // These two are raised again and again, until their dump is finished.
            let is_standing = matches!(event, DumpEvent::Every | DumpEvent::Resident);
            let is_in_hand = is_standing && self.background.events().any(|it| it == event);
            if !is_in_hand && !self.due.contains(&event) {
                self.due.push(event);
            }
        }
    }

    /// Events that recur wait for the dumps under way. Any other is forked at its moment.
    pub(super) fn take_due_dump(&mut self) -> Answer {
        let is_busy = self.background.events().any(|event| event != DumpEvent::Baseline);
        let waits =
            |event: &DumpEvent| is_busy && (event.is_periodic() || *event == DumpEvent::Peak);
        let next = self.due.iter().position(|event| !waits(event)).map(|at| self.due.remove(at));
        next.map_or(Ok(()), |event| self.dump(event))
    }

    /// Begins the event's dump in mid-run, if it is wanted. Only the program's end is an error.
    pub(super) fn dump(&mut self, event: DumpEvent) -> Answer {
        if !self.remote.recorder.wants_dump(event) {
            return Ok(());
        }
        let dumped_at = self.dumped_at.replace(self.remote.clock.work());
        if !self.host.settings.needs_ids() && self.can_fork() {
            self.budget.charge(self.now(), self.charge_for_child(Duration::ZERO));
            match self.on_event(|watch| watch.fork_dump(Some(event))) {
                // Its last measurement comes next.
                Err(Failure::Stuck) if self.can_fork() => return Ok(()),
                Err(Failure::Stuck | Failure::Refused(_)) => {}
                outcome => return outcome,
            }
        }
        let is_long = self.expected(Purpose::Dump) > MAX_PAUSE;
        if is_long && event == DumpEvent::Baseline {
            // It stays due, since a machine is often calmer once start-up is over.
            self.dumped_at = dumped_at;
            return Ok(());
        } else if is_long && !self.host.settings.asks_for_dumps() {
            let name = event.name();
            self.remote.note(format!(
                "A {name} dump would have stopped the program for too long, so it was put off to \
                 the end. `--dump-on {name},exit` takes it all the same."
            ));
            return Ok(());
        }
        self.dump_in_place(event)
    }

    pub(super) fn dump_in_place(&mut self, event: DumpEvent) -> Answer {
        let (room, estimate) = (self.room_for(event), self.estimate(Purpose::Dump));
        let before = self.remote.total_pause();
        let written = self.on_event(|watch| watch.write_part(room));
        match written.and_then(|part| self.compress_and_keep(event, &part, self.remote.now())) {
            Err(Failure::Gone) => return Err(Failure::Gone),
            Err(why) => self.skip(event, &why),
            Ok(dump) => {
                self.costs.learn(Purpose::Dump, estimate, self.remote.total_pause() - before);
                self.last_dump = (event == DumpEvent::Exit).then(|| dump.clone());
                self.count(dump, self.moment());
            }
        }
        Ok(())
    }

    /// For the work of a dump that will be kept.
    pub(super) fn on_event<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.remote.dumping_on_event = true;
        let outcome = self.unbudgeted(Purpose::Dump, work);
        self.remote.dumping_on_event = false;
        self.budget.charge(self.now(), Duration::ZERO);
        outcome
    }

    pub(super) fn skip(&mut self, event: DumpEvent, why: &Failure) {
        self.remote.recorder.dumped(event, [self.remote.now(); 2], None);
        match event {
            DumpEvent::Baseline => {
                self.remote.note("A baseline dump did not fit, and was skipped.")
            }
            _ => self.remote.warn(format!("{}: {why}.", event.skipped())),
        }
    }

    /// The most bytes that the event's dump may have, once old periodic ones have given way to it.
    pub(super) fn room_for(&mut self, event: DumpEvent) -> u64 {
        let (expected, others) = (self.expected_bytes(), self.other_bytes());
        self.remote.recorder.make_room(event, expected, others);
        self.remote.recorder.plan_dump(event, "").1.saturating_sub(others)
    }

    /// A census in mid-run may be taken from a dump, which needs room while it lasts.
    pub(super) fn has_room_to_count(&self) -> bool {
        let room = self.remote.recorder.plan_dump(DumpEvent::Request, "").1;
        !self.remote.info.counts_in_dumps || room >= 2 * self.expected_bytes() + self.other_bytes()
    }

    fn expected_bytes(&self) -> u64 {
        self.dump_bytes.max(self.probe.dump_needs(&self.remote.latest).disk)
    }

    /// What is on the disk, or soon will be, besides whole dumps.
    fn other_bytes(&self) -> u64 {
        let recording = self.host.output().join(files::recording_name(&self.remote.name));
        let parts = self.background.parts(&self.host.scratch) * self.expected_bytes();
        recording.metadata().map_or(0, |about| about.len()) + parts
    }

    pub(super) fn new_part(&self) -> PathBuf {
        static PARTS: AtomicU64 = AtomicU64::new(0);
        self.host.scratch.join(files::part_name(&PARTS.fetch_add(1, Relaxed).to_string()))
    }

    /// Has the program itself write a dump in the scratch folder.
    pub(super) fn write_part(&mut self, room: u64) -> Answer<PathBuf> {
        let part = self.new_part();
        self.set_dumping(true);
        let written = self.probe.prepare_dump(&mut self.remote).and_then(|()| {
            let reservation = self.reserve_room(room)?;
            self.probe.dump(&mut self.remote, &part, reservation.spare)
        });
        self.set_dumping(false);
        written.inspect_err(|_| drop(fs::remove_file(&part))).map(|()| part)
    }

    fn set_dumping(&mut self, dumping: bool) {
        self.remote.dumping = dumping;
        self.remote.control.status().dumping = dumping;
    }

    fn reserve_room(&mut self, room: u64) -> Answer<Reservation> {
        let mut needs = self.probe.dump_needs(&self.remote.latest);
        let disk = self.host.disk_for(&mut needs);
        for (there, state) in [(disk, "free"), (room, "left for dumps")] {
            if there < needs.disk {
                return Err(Failure::shortage(needs.disk, "of disk", there, state));
            }
        }
        if self.remote.process.available().is_some_and(|free| free < needs.memory)
            && self.can_fork()
        {
            needs.memory = self.rehearse()?;
        }
        self.reserve_memory(needs.memory)
    }

    /// Where the worst case would not fit, a child shows how much memory this heap's dump takes.
    fn rehearse(&mut self) -> Answer<u64> {
        self.forks.is_rehearsal = true;
        let (child, job) = (self.fork_and_collect(), self.job(None));
        self.forks.is_rehearsal = false;
        let usage = child.and_then(|child| child.write(&job));
        let _ = fs::remove_file(job.part);
        usage.map(|usage| usage.memory + usage.memory / 4)
    }

    /// Waits for as long as other heaps' dumps may be what stands in the way.
    fn reserve_memory(&self, need: u64) -> Answer<Reservation> {
        let asked = Instant::now();
        let (left, state) = loop {
            let free = self.remote.process.available().unwrap_or(u64::MAX);
            let is_late = asked.elapsed() > MAX_WAIT || self.remote.has_timed_out(asked);
            match self.host.reservations.reserve(need, free) {
                Ok(reservation) => return Ok(reservation),
                Err(left) if left == free => break (left, "free"),
                Err(left) if is_late => break (left, "left by other heaps' dumps"),
                Err(_) => thread::sleep(TICK),
            }
        };
        Err(Failure::shortage(need, "more memory", left, state))
    }

    pub(super) fn compress_and_keep(
        &mut self,
        event: DumpEvent,
        part: &Path,
        ms: u64,
    ) -> Answer<PathBuf> {
        self.dump_bytes = part.metadata()?.len();
        if self.host.settings.compresses && self.forks.is_last {
            self.release();
        }
        compress_if(self.host.settings.compresses, part)?;
        self.keep(event, part, ms)
    }

    /// Gives its name to a whole dump of the heap at `ms`.
    pub(super) fn keep(&mut self, event: DumpEvent, part: &Path, ms: u64) -> Answer<PathBuf> {
        let extension = self.host.settings.extension(self.remote.info.dump_extension);
        let (name, room) = self.remote.recorder.plan_dump(event, &extension);
        let (path, bytes) = (self.host.output().join(&name), part.metadata()?.len());
        let exists = path.exists().then(|| format!("{name} exists"));
        let too_large = (bytes > room).then(|| "it is larger than what is left for dumps".into());
        if let Some(problem) = exists.or(too_large) {
            fs::remove_file(part)?;
            return Err(Failure::Refused(problem));
        }
        publish(part, &path)?;
        self.remote.recorder.dumped(event, [ms, self.remote.now()], Some((name, bytes)));
        self.remote.control.status().dumps += 1;
        Ok(path)
    }
}
