//! Running programs, and never waiting for one for ever.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Once};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use signal_hook::flag::register_conditional_default;

const DEADLINE: Duration = Duration::from_secs(120);

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < DEADLINE, "waited in vain until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Ran {
    /// The exit status, or minus the signal.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command, stdin: &str) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code().unwrap_or_else(|| -output.status.signal().unwrap()),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, 0, "{self:?}");
        self
    }

    #[track_caller]
    pub fn says(&self, status: i32, message: &str) {
        assert!(self.status == status && self.stderr.contains(message), "{self:?}");
    }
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
