//! Dumps: whether one is safe to take, taking it, and counting its classes.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use tenure_formats::{Dump, Options, Stream};
use tenure_heap::{Census, Workspace};
use tenure_recorder::{Class, DumpEvent};
use tenure_recording::{Event, Purpose, files};

use super::Watch;
use crate::probe::{Answer, Failure};
use crate::remote::Row;
use crate::reservations::Reservation;

/// For other heaps' dumps. An agent may hold a program that is ending for as little as 30 seconds.
const MAX_WAIT: Duration = Duration::from_secs(20);
const TICK: Duration = Duration::from_millis(25);

impl Watch {
    /// Writes the event's dump, if it is wanted and safe. Only the program's end is an error.
    pub(super) fn dump(&mut self, event: DumpEvent) -> Answer<Option<PathBuf>> {
        if !self.remote.recorder.wants_dump(event) {
            return Ok(None);
        }
        let (_, room) = self.remote.recorder.plan_dump(event, self.remote.info.dump_extension);
        self.remote.dumping_on_event = true;
        let written = self.unbudgeted(Purpose::Dump, |watch| watch.write_part(room));
        self.remote.dumping_on_event = false;
        match written.and_then(|part| self.keep(event, &part)) {
            Err(Failure::Gone) => Err(Failure::Gone),
            Err(why) => {
                self.remote.recorder.dumped(event, [self.remote.now(); 2], None);
                self.remote.warn(format!("The {} dump was skipped: {why}.", event.name()));
                Ok(None)
            }
            Ok(path) => Ok(Some(path)),
        }
    }

    /// Writes a dump in the scratch folder.
    pub(super) fn write_part(&mut self, room: u64) -> Answer<PathBuf> {
        let part = self.host.scratch.join(files::part_name(&self.remote.name));
        let _ = fs::remove_file(&part);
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

    fn reserve_room(&self, room: u64) -> Answer<Reservation> {
        let needs = self.probe.dump_needs(&self.remote.latest);
        let reservation = self.reserve_memory(needs.memory)?;
        let disk = tenure_system::disk_room(&self.host.scratch).unwrap_or(u64::MAX);
        for (there, state) in [(disk, "free"), (room, "left for dumps")] {
            if there < needs.disk {
                return Err(shortage(needs.disk, "of disk", there, state));
            }
        }
        Ok(reservation)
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
        Err(shortage(need, "more memory", left, state))
    }

    /// Gives a whole dump its name.
    pub(super) fn keep(&mut self, event: DumpEvent, part: &Path) -> Answer<PathBuf> {
        let (name, room) = self.remote.recorder.plan_dump(event, self.remote.info.dump_extension);
        let (path, bytes) = (self.host.output().join(&name), part.metadata()?.len());
        let exists = path.exists().then(|| format!("{name} exists"));
        let too_large = (bytes > room).then(|| "it is larger than what is left for dumps".into());
        if let Some(problem) = exists.or(too_large) {
            fs::remove_file(part)?;
            return Err(Failure::Refused(problem));
        }
        fs::set_permissions(part, Permissions::from_mode(0o600))?;
        fs::rename(part, &path)?;
        self.remote.recorder.dumped(event, [self.remote.now(); 2], Some((name, bytes)));
        self.remote.control.status().dumps += 1;
        Ok(path)
    }

    /// Takes a census from a dump, while the program runs on.
    pub(super) fn count(&mut self, dump: &Path) {
        match read_census(dump) {
            Ok((rows, agent_bytes)) => {
                self.remote.census(rows);
                self.remote.recorder.event(Event::AgentBytes(agent_bytes));
            }
            Err(why) => self.remote.note(format!("A census failed: {why}.")),
        }
    }
}

fn shortage(need: u64, what: &str, there: u64, state: &str) -> Failure {
    let [need, there] = [need, there].map(|bytes| ByteSize(bytes).display().si());
    Failure::Refused(format!("it needs about {need} {what}, and {there} is {state}"))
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
