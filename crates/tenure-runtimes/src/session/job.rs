//! The user's command, in a process group of its own.
//!
//! In ours, Ctrl-C would end it before we could take its last dump. But only one group can use the
//! terminal, so when the command is stopped for trying, it gets the terminal, and Ctrl-C with it.

use std::fs::File;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::mpsc::Sender;

use rustix::process::{
    Pid, Signal, WaitOptions, getpgrp, getpid, kill_process, kill_process_group, waitpid,
};
use rustix::termios::{tcgetpgrp, tcsetpgrp};
use tenure_recorder::spawn_without_signals;

use super::SessionEvent;
use super::plan::LaunchPlan;
use crate::error::{Error, Result};

pub struct Job {
    pid: Pid,
    /// The terminal, while the command has it.
    lent: Option<File>,
}

impl Job {
    pub fn start(plan: LaunchPlan, events: Sender<SessionEvent>) -> Result<Self> {
        let mut command = Command::new(&plan.words[0]);
        command.args(&plan.words[1..]).envs(plan.environment).process_group(0);

        let failed = |cause| Error::Spawn { command: plan.words[0].display().to_string(), cause };
        let pid = Pid::from_child(&command.spawn().map_err(failed)?);
        std::thread::spawn(move || {
            loop {
                let status = match waitpid(Some(pid), WaitOptions::UNTRACED) {
                    Ok(Some((_, status))) => ExitStatus::from_raw(status.as_raw()),
                    Err(rustix::io::Errno::INTR) | Ok(None) => continue,
                    // Children are reaped unasked if our parent ignored SIGCHLD.
                    Err(_) => ExitStatus::default(),
                };
                let Some(signal) = status.stopped_signal() else {
                    return events.send(SessionEvent::Ended(status));
                };
                events.send(SessionEvent::Stopped(signal))?;
            }
        });
        Ok(Self { pid, lent: None })
    }

    /// Termination goes to the command alone, which may want to wind its children down itself.
    pub fn pass_on(&self, signal: Signal) {
        let _ = match signal {
            Signal::TERM | Signal::USR1 | Signal::USR2 => kill_process(self.pid, signal),
            _ => kill_process_group(self.pid, signal),
        };
    }

    /// For when the command did not.
    pub fn terminate_children(&self) {
        let _ = kill_process_group(self.pid, Signal::TERM);
    }

    pub fn has_terminal(&self) -> bool {
        self.lent.is_some()
    }

    pub fn stopped(&mut self, signal: i32) {
        let wants_terminal = [Signal::TTIN, Signal::TTOU].iter().any(|s| s.as_raw() == signal);
        if !wants_terminal && signal != Signal::TSTP.as_raw() {
            return;
        }
        if !(wants_terminal && self.lend_terminal()) {
            // The shell watches us, so we stop too, until it says `fg` or `bg`.
            self.take_terminal_back();
            let _ = kill_process(getpid(), Signal::STOP);
        }
        let _ = kill_process_group(self.pid, Signal::CONT);
    }

    fn lend_terminal(&mut self) -> bool {
        let terminal = File::open("/dev/tty").ok();
        let ours = terminal.filter(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()));
        self.lent = ours.filter(|terminal| tcsetpgrp(terminal, self.pid).is_ok());
        self.lent.is_some()
    }

    pub fn take_terminal_back(&mut self) {
        if let Some(terminal) = self.lent.take() {
            // A group in the background is stopped for this, unless it blocks that signal.
            let take = move || _ = tcsetpgrp(terminal, getpgrp());
            let _ = spawn_without_signals("tenure-terminal", take).map(|thread| thread.join());
        }
    }
}

/// Ends this process as the signal would have, had we not caught it.
pub fn die_of(signal: i32) {
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}
