//! One run of `record` or `attach`: the command, its signals, and a watch for each heap.

mod job;
mod launcher;
mod plan;
mod runtimes;

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use job::Job;
pub use job::die_of;
pub use plan::Plan;
use rustix::process::Signal;
use signal_hook::consts::signal::*;
use tenure_recorder::{DumpEvent, StatsConsumer};
use tenure_recording::files;
use tenure_system::Process;

use crate::error::{Error, Result};
use crate::probe::Probe;
use crate::unrecorded::{Scanner, Unrecorded, UnrecordedList};
use crate::venue::Venue;
use crate::watch::{Signals, Watch};
use crate::{Observer, Settings};

const TICK: Duration = Duration::from_millis(100);
/// How long an agent may take to connect to `attach`.
const ARRIVAL: Duration = Duration::from_secs(15);

pub enum Happening {
    Arrived(Box<dyn Probe>),
    TurnedAway(Unrecorded),
    /// By the scanner, as a process that no agent can get into.
    Found(Unrecorded),
    Dismissed(u32),
    PassedOver(String),
    WatchEnded,
    Signal(i32),
    /// Of the command.
    Stopped(i32),
    Ended(ExitStatus),
}

/// How a session went.
pub struct Outcome {
    /// The command's, if we started it.
    pub status: Option<ExitStatus>,
    /// In the order in which their heaps turned up.
    pub recordings: Vec<PathBuf>,
    /// If there are none: why, and what would work.
    pub lack: Option<String>,
}

/// Fills one folder with recordings.
pub struct Session {
    venue: Venue,
    folder: PathBuf,
    /// For the first heap.
    stats: Option<Box<dyn StatsConsumer>>,
    sender: Sender<Happening>,
    happenings: Receiver<Happening>,
    watches: Vec<Arc<Signals>>,
    recordings: Vec<PathBuf>,
    unrecorded: UnrecordedList,
    dismissed: HashSet<u32>,
    passed_over: Option<String>,
    stopping: bool,
}

impl Session {
    /// `folder` is absolute, and exists.
    pub fn new(
        folder: &Path,
        settings: Settings,
        stats: Option<Box<dyn StatsConsumer>>,
        observer: Arc<dyn Observer>,
    ) -> Result<Self> {
        let (sender, happenings) = mpsc::channel();
        Ok(Self {
            venue: Venue::open(folder, settings, observer, sender.clone())?,
            folder: folder.into(),
            stats,
            sender,
            happenings,
            watches: Vec::new(),
            recordings: Vec::new(),
            unrecorded: UnrecordedList::new(folder),
            dismissed: HashSet::new(),
            passed_over: None,
            stopping: false,
        })
    }

    /// Runs a command, which is not empty, to its end.
    pub fn record(mut self, command: &[OsString]) -> Result<Outcome> {
        let mut plan = Plan::of(command);
        runtimes::prepare(&mut plan, &self.venue)?;
        let afterwards = std::mem::take(&mut plan.afterwards);
        // The command inherits a signal that is ignored, as under `nohup`, unless we catch it first.
        let ours = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH, SIGUSR1, SIGUSR2];
        let (late, early): (Vec<_>, Vec<_>) =
            ours.iter().partition(|&&s| Process::own().ignores(s));
        self.catch(&early)?;
        let sender = self.sender.clone();
        let found = move |found| drop(sender.send(Happening::Found(found)));
        let scanner = Scanner::start(Some(self.venue.agents.clone()), found);
        let mut job = Job::start(plan, self.sender.clone())?;
        self.catch(&late)?;

        let (mut held, mut terminated) = (None, false);
        let status = loop {
            match self.next(!job.has_terminal()) {
                Some(Happening::Ended(status)) => break status,
                Some(Happening::Stopped(signal)) => job.stopped(signal),
                Some(Happening::Signal(signal @ (SIGINT | SIGTERM))) if !self.stopping => {
                    (held, terminated) = (Signal::from_named_raw(signal), signal == SIGTERM);
                    self.stop();
                }
                Some(Happening::Signal(signal)) => {
                    // A second Ctrl-C does not wait for the dumps.
                    held = held.filter(|_| !matches!(signal, SIGINT | SIGTERM));
                    Signal::from_named_raw(signal).into_iter().for_each(|s| job.pass_on(s));
                }
                _ => {}
            }
            held.take_if(|_| self.is_idle()).into_iter().for_each(|s| job.pass_on(s));
        };
        job.take_terminal_back();
        afterwards.into_iter().for_each(|work| work());
        drop(scanner);
        self.wind_down();
        if terminated {
            job.terminate_children();
        }
        Ok(self.outcome(Some(status)))
    }

    /// Watches a running process until it ends, we are interrupted, or `duration` has passed.
    pub fn attach(mut self, pid: u32, duration: Option<Duration>) -> Result<Outcome> {
        self.catch(&[SIGINT, SIGTERM, SIGHUP, SIGUSR2])?;
        runtimes::attach(pid, &self.venue)?;
        let (asked, mut arrived) = (Instant::now(), None);
        loop {
            if let Some(Happening::Signal(SIGINT | SIGTERM | SIGHUP)) = self.next(true) {
                break;
            }
            if self.recordings.is_empty() {
                let why = self.unrecorded.last().map(|last| last.why.as_str());
                if asked.elapsed() > ARRIVAL || why.is_some() {
                    let why = why.unwrap_or("its agent did not connect");
                    return Err(Error::Unsupported(why.into()));
                }
            } else if self.watches.is_empty()
                || duration.is_some_and(|d| arrived.get_or_insert_with(Instant::now).elapsed() >= d)
            {
                break;
            }
        }
        self.wind_down();
        Ok(self.outcome(None))
    }

    fn catch(&self, signals: &[i32]) -> Result<()> {
        let caught = signal_hook::iterator::Signals::new(signals);
        let (mut caught, sender) =
            (caught.map_err(Error::setup("catch signals"))?, self.sender.clone());
        thread::spawn(move || caught.forever().try_for_each(|s| sender.send(Happening::Signal(s))));
        Ok(())
    }

    /// Waits a moment. Deals with what concerns the watches, and returns anything else.
    fn next(&mut self, may_draw: bool) -> Option<Happening> {
        let heaps =
            self.watches.iter().filter(|_| may_draw).map(|signals| signals.status().clone());
        self.venue.observer.status(&heaps.collect::<Vec<_>>());
        let happening = self.happenings.recv_timeout(TICK).ok();
        self.venue.notes().take_declined().into_iter().for_each(|one| self.turn_away(one));
        self.take(happening)
    }

    fn is_idle(&self) -> bool {
        self.watches.is_empty() && !self.venue.notes().is_expecting(None)
    }

    fn take(&mut self, happening: Option<Happening>) -> Option<Happening> {
        // A watch that has let go of its signals has ended, even by a panic.
        self.watches.retain(|signals| Arc::strong_count(signals) > 1);
        match happening? {
            Happening::Arrived(probe) => self.watch(probe),
            Happening::TurnedAway(unrecorded) => self.turn_away(unrecorded),
            Happening::Found(found) => self.note(|list| list.presume(found)),
            Happening::Dismissed(process) => drop(self.dismissed.insert(process)),
            Happening::PassedOver(why) => self.passed_over = Some(why),
            Happening::Signal(SIGUSR2) if self.venue.settings.dump_on.has(DumpEvent::Signal) => {
                self.watches.iter().for_each(|signals| signals.ask_for_dump());
            }
            other => return Some(other),
        }
        None
    }

    fn turn_away(&mut self, unrecorded: Unrecorded) {
        self.note(|list| list.add(unrecorded));
    }

    fn note(&mut self, change: impl FnOnce(&mut UnrecordedList) -> std::io::Result<()>) {
        if let Err(error) = change(&mut self.unrecorded) {
            self.venue.observer.notice(&format!("cannot list an unrecorded process: {error}"));
        }
    }

    fn watch(&mut self, probe: Box<dyn Probe>) {
        let subject = probe.subject();
        let process = subject.watched.process;
        self.venue.notes().stop_expecting(process);
        self.note(|list| list.connected(process));
        let wanted = files::safe_name(&subject.name);
        let numbered = (2..).map(|number| format!("{wanted}.{number}"));
        let mut names = std::iter::once(wanted.clone()).chain(numbered);
        let path = |name: &str| self.folder.join(files::recording_name(name));
        let name = names.find(|name| !path(name).exists()).unwrap_or_default();
        let recording = path(&name);
        match Watch::new(probe, name, &self.folder, &self.venue, self.stats.take()) {
            Ok(watch) => {
                let (signals, sender) = (watch.signals(), self.sender.clone());
                if self.stopping {
                    signals.stop();
                }
                thread::spawn(move || {
                    watch.run();
                    let _ = sender.send(Happening::WatchEnded);
                });
                self.watches.push(signals);
                self.recordings.push(recording);
            }
            Err(error) => {
                let (name, why) = (subject.name, error.to_string());
                self.turn_away(Unrecorded { name, process: Some(process), why });
            }
        }
    }

    fn stop(&mut self) {
        self.stopping = true;
        self.watches.iter().for_each(|signals| signals.stop());
    }

    /// Takes a last look at whatever still runs, and leaves it running.
    fn wind_down(&mut self) {
        self.stop();
        loop {
            let happening = match self.happenings.try_recv() {
                Ok(happening) => self.take(Some(happening)),
                Err(_) if self.is_idle() => break,
                Err(_) => self.next(true),
            };
            if let Some(Happening::Signal(SIGINT | SIGTERM)) = happening {
                break;
            }
        }
        self.venue.observer.status(&[]);
        let notes = self.venue.notes();
        self.dismissed.iter().for_each(|&process| notes.stop_expecting(process));
        let lost = [notes.take_declined(), notes.take_overdue()].concat();
        lost.into_iter().for_each(|one| self.turn_away(one));
    }

    fn outcome(&mut self, status: Option<ExitStatus>) -> Outcome {
        let lack = self.recordings.is_empty().then(|| {
            let nothing =
                || format!("it started no runtime that we can record. {}", runtimes::WHAT_WORKS);
            let why = self.unrecorded.last().map(|last| last.why.clone());
            why.or(self.passed_over.take()).unwrap_or_else(nothing)
        });
        Outcome { status, recordings: self.recordings.clone(), lack }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.venue.close();
        if self.recordings.is_empty() {
            self.unrecorded.discard();
        }
    }
}
