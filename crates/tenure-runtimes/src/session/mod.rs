//! One run of `record` or `attach`: the command, its signals, and a watch for each heap.

mod attach;
mod job;
mod launcher;
mod own_dumps;
mod plan;
mod watches;

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

pub use attach::{Attachable, attachable, root_of};
use job::Job;
pub use job::die_of;
use own_dumps::OwnDumps;
pub use plan::LaunchPlan;
use rustix::process::Signal;
use signal_hook::{consts::signal::*, iterator::Signals};
use tenure_recorder::DumpEvent;
use tenure_recording::files;
use tenure_system::Process;
use watches::Watches;

use crate::error::{Error, Result};
use crate::host::AgentHost;
use crate::probe::{HeapInfo, Probe};
use crate::remote::{RemoteRecorder, Stats};
use crate::unrecorded::{Scanner, Unrecorded, UnrecordedList};
use crate::watch::{Watch, WatchControl};
use crate::{Observer, Settings, advice, runtimes};

const TICK: Duration = Duration::from_millis(100);
/// How long an agent may take to connect to `attach`.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// A process of this size writes its own dump in about the longest pause.
const MAX_BASELINE_BYTES: u64 = 128_000_000;

pub enum SessionEvent {
    Connected(Box<HeapInfo>, Box<dyn Probe>),
    Unrecorded(Unrecorded),
    /// By the scanner, as a process that no agent can get into.
    Found(Unrecorded),
    /// Its parent is about to end this process, whose program has not begun.
    NeverStarted(u32),
    /// Its parent is about to end this process, and waits for the watches that are the answer.
    Terminating(u32, Sender<Vec<Weak<WatchControl>>>),
    /// A runtime ran no program. The reason is worth saying only if nothing at all is recorded.
    NoProgram(String),
    /// A watch has let go of its program, or ended.
    WatchChanged,
    Signal(i32),
    /// Of the command.
    Stopped(i32),
    Ended(ExitStatus),
}

pub struct Outcome {
    /// The command's, if we started it.
    pub status: Option<ExitStatus>,
    /// In the order in which their heaps turned up.
    pub recordings: Vec<PathBuf>,
    /// Those of a process that has no recording, since no agent could get into it.
    pub dumps: Vec<PathBuf>,
    /// If there are neither: why, and what would work.
    pub why_empty: Option<String>,
}

/// Fills one folder with recordings.
pub struct Session {
    host: AgentHost,
    /// For the first heap.
    stats: Stats,
    events: Receiver<SessionEvent>,
    watches: Watches,
    recordings: Vec<PathBuf>,
    unrecorded: UnrecordedList,
    never_started: HashSet<u32>,
    why_no_program: Option<String>,
    /// How often we have had SIGINT or SIGTERM.
    stop_signals: u32,
}

impl Session {
    /// `folder` is absolute, and exists.
    pub fn new(
        folder: &Path,
        settings: Settings,
        stats: Stats,
        observer: Arc<dyn Observer>,
    ) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        Ok(Self {
            host: AgentHost::open(folder, settings, observer, sender)?,
            stats,
            events,
            watches: Watches::default(),
            recordings: Vec::new(),
            unrecorded: UnrecordedList::new(folder),
            never_started: HashSet::new(),
            why_no_program: None,
            stop_signals: 0,
        })
    }

    /// Runs a command, which is not empty, to its end.
    pub fn record(mut self, command: &[OsString]) -> Result<Outcome> {
        let mut plan = LaunchPlan::of(command);
        launcher::prepare(&mut plan, &self.host)?;
        runtimes::ALL.iter().try_for_each(|runtime| runtime.prepare(&mut plan, &self.host))?;
        let afterwards = std::mem::take(&mut plan.afterwards);
        // The command inherits a signal that is ignored, as under `nohup`, unless we catch it first.
        let ours = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH, SIGUSR1, SIGUSR2];
        let (late, early): (Vec<_>, Vec<_>) =
            ours.iter().partition(|&&s| Process::own().ignores(s));
        self.catch(&early)?;
        let sender = self.host.events.clone();
        let found = move |found| drop(sender.send(SessionEvent::Found(found)));
        let scanner = Scanner::start(Some(self.host.agents.clone()), found);
        let mut job = Job::start(plan, self.host.events.clone())?;
        self.catch(&late)?;

        let (mut held, mut terminated) = (None, false);
        let status = loop {
            match self.next(!job.has_terminal()) {
                Some(SessionEvent::Ended(status)) => break status,
                Some(SessionEvent::Stopped(signal)) => job.stopped(signal),
                Some(SessionEvent::Signal(signal @ (SIGINT | SIGTERM)))
                    if !self.watches.are_stopping() =>
                {
                    (held, terminated) = (Signal::from_named_raw(signal), signal == SIGTERM);
                    self.watches.stop(terminated);
                }
                Some(SessionEvent::Signal(signal)) => {
                    // A second Ctrl-C does not wait for the dumps.
                    held = held.filter(|_| !matches!(signal, SIGINT | SIGTERM));
                    Signal::from_named_raw(signal).into_iter().for_each(|s| job.pass_on(s));
                }
                _ => {}
            }
            if let Some(signal) = held.take_if(|_| self.has_let_go() || self.watches.are_late()) {
                self.watches.forget_deadline();
                job.pass_on(signal);
            }
        };
        job.take_terminal_back();
        afterwards.into_iter().for_each(|work| work());
        drop(scanner);
        self.finish_watches(|| {
            if terminated {
                job.terminate_children()
            }
        });
        Ok(self.outcome(Some(status)))
    }

    /// Watches a running process until it ends, we are interrupted, or `duration` has passed.
    pub fn attach(mut self, pid: u32, duration: Option<Duration>) -> Result<Outcome> {
        self.catch(&[SIGINT, SIGTERM, SIGHUP, SIGUSR2])?;
        let process = Process::with_id(pid);
        match attach::attach(&process, &mut self.host) {
            Err(Error::NoAgent(why)) => return self.take_own_dumps(&process, duration, &why),
            attached => attached?,
        }
        let (asked, mut connected) = (Instant::now(), None);
        loop {
            if let Some(SessionEvent::Signal(SIGINT | SIGTERM | SIGHUP)) = self.next(true) {
                break;
            }
            let is_over = |limit| connected.get_or_insert_with(Instant::now).elapsed() >= limit;
            if self.recordings.is_empty() {
                let why = self.unrecorded.last().map(|last| last.why.as_str());
                if asked.elapsed() > CONNECT_TIMEOUT || why.is_some() {
                    let why = why.unwrap_or("its agent did not connect");
                    return Err(Error::Unsupported(why.into()));
                }
            } else if self.watches.is_empty() || duration.is_some_and(is_over) {
                break;
            }
        }
        self.finish_watches(|| {});
        Ok(self.outcome(None))
    }

    /// One at the end, and one to compare that with if the program would hardly notice.
    fn take_own_dumps(
        &mut self,
        process: &Process,
        duration: Option<Duration>,
        why: &str,
    ) -> Result<Outcome> {
        let (settings, mut dumps) = (Arc::clone(&self.host.settings), OwnDumps::new(process));
        let is_small = process.anonymous().is_some_and(|bytes| bytes < MAX_BASELINE_BYTES);
        let first = match () {
            () if settings.dump_on.has(DumpEvent::Start) => Some(DumpEvent::Start),
            () => (settings.takes_baselines() && is_small).then_some(DumpEvent::Baseline),
        };
        let when = match first {
            _ if duration == Some(Duration::ZERO) => "",
            Some(_) => ", now and at the end",
            None => " at the end. `--dump-on start,exit` adds one to compare that with",
        };
        self.host.observer.notice(&format!("{why}. So it writes a dump of its own{when}"));
        let is_missed = |event: &DumpEvent| {
            settings.asks_for_dumps()
                && settings.dump_on.has(*event)
                && ![DumpEvent::Start, DumpEvent::Exit].contains(event)
        };
        for event in DumpEvent::ALL.into_iter().filter(is_missed) {
            self.host
                .observer
                .notice(&format!("without our agent, `{}` gives no dump", event.name()));
        }
        first.into_iter().try_for_each(|event| dumps.take(event, &self.host))?;
        let since = Instant::now();
        while process.may_be_running()
            && duration.is_none_or(|limit| since.elapsed() < limit)
            && !matches!(self.next(false), Some(SessionEvent::Signal(SIGINT | SIGTERM | SIGHUP)))
        {
        }
        match dumps.take(DumpEvent::Exit, &self.host) {
            Err(error) if dumps.kept.is_empty() => return Err(error),
            Err(error) => self.host.observer.notice(&format!("there is no last dump: {error}")),
            Ok(()) => {}
        }
        Ok(Outcome { status: None, recordings: Vec::new(), dumps: dumps.kept, why_empty: None })
    }

    fn catch(&self, signals: &[i32]) -> Result<()> {
        let mut caught = Signals::new(signals).map_err(Error::setup("catch signals"))?;
        let (sender, event) = (self.host.events.clone(), SessionEvent::Signal);
        thread::spawn(move || caught.forever().try_for_each(|signal| sender.send(event(signal))));
        Ok(())
    }

    /// Waits a moment. Deals with what concerns the watches, and returns anything else.
    fn next(&mut self, may_draw: bool) -> Option<SessionEvent> {
        self.host.observer.status(&if may_draw { self.watches.statuses() } else { Vec::new() });
        let event =
            self.events.recv_timeout(self.watches.time_left().unwrap_or(TICK).min(TICK)).ok();
        self.host.startup.take_declined().into_iter().for_each(|one| self.add_unrecorded(one));
        self.take(event)
    }

    fn is_idle(&self) -> bool {
        self.watches.is_empty() && !self.host.startup.is_expecting(None)
    }

    /// Whether no program waits for us, though dumps may still be under way.
    fn has_let_go(&self) -> bool {
        self.watches.have_let_go() && !self.host.startup.is_expecting(None)
    }

    fn take(&mut self, event: Option<SessionEvent>) -> Option<SessionEvent> {
        self.watches.remove_ended();
        match event? {
            SessionEvent::Connected(info, probe) => self.watch(*info, probe),
            SessionEvent::Unrecorded(unrecorded) => self.add_unrecorded(unrecorded),
            SessionEvent::Found(found) => self.note(|list| list.presume(found)),
            SessionEvent::NeverStarted(process) => drop(self.never_started.insert(process)),
            SessionEvent::Terminating(process, answer) => {
                let _ = answer.send(self.watches.stop_process(process));
            }
            SessionEvent::NoProgram(why) => self.why_no_program = Some(why),
            SessionEvent::Signal(SIGUSR2) if self.host.settings.dump_on.has(DumpEvent::Signal) => {
                self.watches.ask_for_dumps();
            }
            other => {
                self.stop_signals +=
                    u32::from(matches!(other, SessionEvent::Signal(SIGINT | SIGTERM)));
                return Some(other);
            }
        }
        None
    }

    fn add_unrecorded(&mut self, unrecorded: Unrecorded) {
        self.note(|list| list.add(unrecorded));
    }

    fn note(&mut self, change: impl FnOnce(&mut UnrecordedList) -> std::io::Result<()>) {
        if let Err(error) = change(&mut self.unrecorded) {
            self.host.observer.notice(&format!("cannot list an unrecorded process: {error}"));
        }
    }

    fn watch(&mut self, info: HeapInfo, probe: Box<dyn Probe>) {
        let (process, shown) = (info.watched.process, info.name.clone());
        self.host.startup.stop_expecting(process);
        self.note(|list| list.connected(process));
        let wanted = files::safe_name(&info.name);
        let numbered = (2..).map(|number| format!("{wanted}.{number}"));
        let mut names = std::iter::once(wanted.clone()).chain(numbered);
        let path = |name: &str| self.host.output().join(files::recording_name(name));
        let name = names.find(|name| !path(name).exists()).unwrap_or_default();
        let recording = path(&name);
        let remote = match RemoteRecorder::new(info, &name, &self.host, self.stats.take()) {
            Ok(remote) => remote,
            Err(error) => {
                let (name, process, why) = (shown, Some(process), error.to_string());
                return self.add_unrecorded(Unrecorded { name, process, why });
            }
        };
        let is_early = self.watches.add(&remote.control, process, probe.max_signal_delay());
        self.recordings.push(recording);
        let host = self.host.clone();
        thread::spawn(move || {
            Watch::new(probe, remote, host.clone(), is_early).run();
            host.send(SessionEvent::WatchChanged);
        });
    }

    /// Takes a last measurement of whatever still runs, and leaves it running. `free` is called as
    /// soon as none of it waits for us.
    fn finish_watches(&mut self, free: impl FnOnce()) {
        self.watches.forget_deadline();
        self.watches.stop(false);
        let mut free = Some(free);
        loop {
            free.take_if(|_| self.has_let_go()).into_iter().for_each(|free| free());
            let event = match self.events.try_recv() {
                Ok(event) => self.take(Some(event)),
                Err(_) if self.is_idle() => break,
                Err(_) => self.next(true),
            };
            match event {
                Some(SessionEvent::Signal(SIGINT | SIGTERM)) if self.stop_signals > 1 => break,
                // It may have been meant for the program, which has just ended.
                Some(SessionEvent::Signal(SIGINT | SIGTERM)) => self
                    .host
                    .observer
                    .notice("finishing the last dumps. A second signal gives them up"),
                _ => {}
            }
        }
        free.into_iter().for_each(|free| free());
        self.host.observer.status(&[]);
        let startup = self.host.startup.clone();
        self.never_started.iter().for_each(|&process| startup.stop_expecting(process));
        let lost = [startup.take_declined(), startup.take_overdue()].concat();
        lost.into_iter().for_each(|one| self.add_unrecorded(one));
    }

    fn outcome(&mut self, status: Option<ExitStatus>) -> Outcome {
        let why_empty = self.recordings.is_empty().then(|| {
            let nothing =
                || format!("it started no runtime that we can record. {}", advice::what_works());
            let why = self.unrecorded.last().map(|last| last.why.clone());
            why.or(self.why_no_program.take()).unwrap_or_else(nothing)
        });
        Outcome { status, recordings: self.recordings.clone(), dumps: Vec::new(), why_empty }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.host.close();
        if self.recordings.is_empty() {
            self.unrecorded.discard();
        }
    }
}
