//! `--on-dump`: the user's own command, run on each new file while the recording goes on.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use tenure_runtimes::OUR_COMMAND;

use crate::cli::record::Words;
use crate::output;

/// Takes one file at a time, in order.
pub struct OnDump {
    queue: Queue,
    thread: Option<JoinHandle<()>>,
}

/// `None` ends it.
#[derive(Clone)]
pub struct Queue(Sender<Option<PathBuf>>);

impl Queue {
    pub fn add(&self, file: &Path) {
        let _ = self.0.send(Some(file.into()));
    }
}

impl OnDump {
    pub fn start(command: Option<Words>) -> Self {
        let (sender, files) = mpsc::channel::<Option<PathBuf>>();
        let thread = command.map(|Words(words)| {
            thread::spawn(move || {
                for file in files.iter().map_while(|file| file) {
                    if let Err(why) = run(&words, &file) {
                        let name = file.file_name().unwrap_or_default().display();
                        output::notice(&format!("--on-dump failed for {name}: {why}"));
                    }
                }
            })
        });
        Self { queue: Queue(sender), thread }
    }

    pub fn queue(&self) -> Queue {
        self.queue.clone()
    }

    /// Waits for the files that are queued.
    pub fn finish(self) {
        let _ = self.queue.0.send(None);
        let _ = self.thread.map(JoinHandle::join);
    }
}

fn run(words: &[String], file: &Path) -> Result<(), String> {
    if !file.exists() {
        return Err("a later dump had replaced it before its turn".into());
    }
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).arg(file).env(OUR_COMMAND, "1");
    // Input and output are the program's, and Ctrl-C must not end the last upload.
    command.stdin(Stdio::null()).stdout(std::io::stderr()).process_group(0);
    let status = command.status().map_err(|error| error.to_string())?;
    status.success().then_some(()).ok_or_else(|| status.to_string())
}
