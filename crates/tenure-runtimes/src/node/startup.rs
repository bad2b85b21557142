//! What a preload says before it has a connection, in files beside the socket.
//!
//! `coming-PID` holds the script of a process whose agent is about to connect. `declined-PID-THREAD`
//! holds a script, and on the next line why the agent cannot work there.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tenure_system::Process;

use crate::unrecorded::Unrecorded;

/// The agent itself waits this long for its relay.
const RELAY_START: Duration = Duration::from_secs(10);
const COMING: &str = "coming-";
const DECLINED: &str = "declined-";

/// The folder that they are in.
#[derive(Clone)]
pub struct StartupFiles(pub PathBuf);

impl StartupFiles {
    /// Whether an agent may yet connect: that of this process, or of any.
    pub fn is_expecting(&self, process: Option<u32>) -> bool {
        self.with_prefix(COMING).any(|(id, path)| {
            let age = path.metadata().and_then(|about| about.modified()).map(|time| time.elapsed());
            process.is_none_or(|process| process == id)
                && matches!(age, Ok(Ok(age)) if age < RELAY_START)
                && Process::with_id(id).may_be_running()
        })
    }

    /// The process has connected, or need not.
    pub fn stop_expecting(&self, process: u32) {
        let _ = fs::remove_file(self.0.join(format!("{COMING}{process}")));
    }

    /// Each is given once.
    pub fn take_declined(&self) -> Vec<Unrecorded> {
        self.take(DECLINED, None)
    }

    /// The processes that never connected, though their programs had begun.
    pub fn take_overdue(&self) -> Vec<Unrecorded> {
        self.take(COMING, Some("Node was ended, or became another user, before its agent started"))
    }

    fn take(&self, prefix: &'static str, why: Option<&str>) -> Vec<Unrecorded> {
        let take = |(id, path): (u32, PathBuf)| {
            let text = String::from_utf8_lossy(&fs::read(&path).ok()?).into_owned();
            // One that is still being written is read the next time.
            let (script, why) = why.map(|why| (&*text, why)).or_else(|| text.split_once('\n'))?;
            fs::remove_file(path).ok()?;
            Some(Unrecorded { name: name_of(script), process: Some(id), why: why.into() })
        };
        self.with_prefix(prefix).filter_map(take).collect()
    }

    fn with_prefix(&self, prefix: &'static str) -> impl Iterator<Item = (u32, PathBuf)> {
        fs::read_dir(&self.0).into_iter().flatten().flatten().filter_map(move |file| {
            let name = file.file_name();
            let id = name.to_str()?.strip_prefix(prefix)?.split('-').next()?.parse().ok()?;
            Some((id, file.path()))
        })
    }
}

/// Node makes a script's path absolute. Under `-e`, the same word is an argument.
fn name_of(script: &str) -> String {
    let name = Some(Path::new(script)).filter(|path| path.is_absolute()).and_then(Path::file_name);
    name.map_or("node".into(), |name| name.to_string_lossy().into_owned())
}
