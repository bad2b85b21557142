//! Running programs with and without Tenure, and never waiting for one for ever.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Once};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;
use signal_hook::flag::register_conditional_default;

use crate::sandbox::{Ran, Sandbox, rows};

const DEADLINE: Duration = Duration::from_secs(120);

/// The path of something that `scripts/test` installed.
pub fn tool(path: &str) -> String {
    format!("{}/{path}", std::env::var("TENURE_TOOLS").expect("run by scripts/test"))
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < DEADLINE, "waited in vain until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn assert_within(percent: u64, found: u64, expected: u64) {
    assert!(found.abs_diff(expected) * 100 <= expected * percent, "{found} is not {expected}");
}

/// A command in the background, in a process group of its own, as a shell would run it.
pub struct Running {
    child: Child,
    lines: Receiver<String>,
    stdout: String,
    stderr: Option<JoinHandle<String>>,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        // Children inherit a signal that is ignored, as in a background job, but not a handler.
        static HANDLERS: Once = Once::new();
        HANDLERS.call_once(|| {
            for signal in [Signal::INT, Signal::HUP, Signal::QUIT] {
                register_conditional_default(signal.as_raw(), Arc::new(true.into())).unwrap();
            }
        });
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.process_group(0).spawn().unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        let mut stderr = child.stderr.take().unwrap();
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            let mut line = String::new();
            while stdout.read_line(&mut line).unwrap() > 0 {
                let _ = sender.send(std::mem::take(&mut line));
            }
        });
        let stderr = thread::spawn(move || {
            let mut text = Vec::new();
            stderr.read_to_end(&mut text).unwrap();
            String::from_utf8_lossy(&text).into_owned()
        });
        Self { child, lines, stdout: String::new(), stderr: Some(stderr) }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The next line of its output, without the line's end.
    #[track_caller]
    pub fn line(&mut self) -> String {
        let line = self.lines.recv_timeout(DEADLINE).expect("a line of output");
        self.stdout += &line;
        line.trim_end().into()
    }

    pub fn write(&mut self, input: &str) {
        // A program may end without reading.
        let _ = self.child.stdin.as_mut().unwrap().write_all(input.as_bytes());
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// As Ctrl-C does.
    pub fn interrupt(&self) {
        kill_process_group(Pid::from_child(&self.child), Signal::INT).unwrap();
    }

    /// Waits for it to end, with its input still open.
    #[track_caller]
    pub fn wait(&mut self) {
        eventually("it ends", || self.child.try_wait().unwrap().is_some());
    }

    /// Closes its input, and waits for it and for whatever holds its output open.
    #[track_caller]
    pub fn finish(mut self) -> Ran {
        drop(self.child.stdin.take());
        self.wait();
        let stderr = self.stderr.take().unwrap();
        eventually("nothing is left running", || stderr.is_finished());
        let status = self.child.wait().unwrap();
        Ran {
            status: status.code().unwrap_or_else(|| -status.signal().unwrap()),
            stdout: std::mem::take(&mut self.stdout) + &self.lines.iter().collect::<String>(),
            stderr: stderr.join().unwrap(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            // Tenure passes the second one on at once.
            self.signal(Signal::TERM);
            thread::sleep(Duration::from_millis(200));
            self.signal(Signal::TERM);
        }
    }
}

impl Sandbox {
    /// `tenure record -o out OPTIONS -- COMMAND`, with no earlier `out`.
    pub fn record(&self, options: &str, command: &[&str]) -> Command {
        let _ = fs::remove_dir_all(self.path("out"));
        let mut tenure = self.tenure(&format!("record -o out {options} --"));
        tenure.args(command);
        tenure
    }

    /// Records to the end.
    #[track_caller]
    pub fn watch(&self, options: &str, command: &[&str]) -> Ran {
        Running::start(&mut self.record(options, command)).finish()
    }

    /// Runs a command alone and recorded, each under `drive`. Checks that its output and status are
    /// the same and that our temporary folder is gone, and returns them.
    #[track_caller]
    pub fn unchanged(&self, command: &[&str], drive: impl Fn(&mut Running)) -> Ran {
        let temporary = tempfile::tempdir().unwrap();
        let mut alone = self.command(command[0]);
        alone.args(&command[1..]);
        let [alone, recorded] = [alone, self.record("--quiet", command)].map(|mut command| {
            let mut running = Running::start(command.env("TMPDIR", temporary.path()));
            drive(&mut running);
            running.finish()
        });
        assert_eq!(alone, recorded);
        let left = fs::read_dir(&temporary).unwrap().map(|entry| entry.unwrap().file_name());
        let ours: Vec<_> =
            left.filter(|name| name.to_string_lossy().starts_with("tenure")).collect();
        assert!(ours.is_empty(), "{ours:?} is left");
        recorded
    }

    /// The names in `out`, hidden ones too.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path("out")).into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.map(|e| e.file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The size of a pool outside the heap, after each major collection that measured it.
    pub fn pool(&self, name: &str) -> Vec<u64> {
        let memory = &self.json("report")["memory"];
        let index = rows(&memory["pools"]).position(|pool| pool["name"] == name).unwrap();
        let size = |point: &Value| point["outside_bytes"][index].as_u64();
        rows(&memory["live"]).filter_map(size).collect()
    }
}
