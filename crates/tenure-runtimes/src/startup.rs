//! What an agent says before it has a connection, in files beside the sockets.
//!
//! `coming-PID-EXECUTABLE` holds the script of a process whose agent is about to connect.
//! `declined-PID-EXECUTABLE-THREAD` holds a script, and on the next line why it has no agent.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use tenure_system::{Process, RootFs};

use crate::runtime::About;
use crate::runtimes;
use crate::unrecorded::{Unrecorded, file_name};

/// An agent that has not connected by then never will.
const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_BYTES: u64 = 1 << 16;
const COMING: &str = "coming-";
const DECLINED: &str = "declined-";

#[derive(Clone)]
pub struct StartupFiles {
    pub root: RootFs,
    pub folder: PathBuf,
    /// The process that we attach to, which may know itself by another id.
    pub target: Option<u32>,
}

impl StartupFiles {
    /// Whether an agent may yet connect: that of this process, or of any.
    pub fn is_expecting(&self, process: Option<u32>) -> bool {
        self.with_prefix(COMING).any(|(id, _, path)| {
            let age = self
                .root
                .with(&path, |file| file.metadata()?.modified())
                .map(|time| time.elapsed());
            process.is_none_or(|process| process == id)
                && matches!(age, Ok(Ok(age)) if age < TIMEOUT)
                && Process::with_id(id).may_be_running()
        })
    }

    /// The process has connected, or need not.
    pub fn stop_expecting(&self, process: u32) {
        let own = self.with_prefix(COMING).filter(|file| file.0 == process);
        own.for_each(|(_, _, path)| drop(self.root.remove_file(&path)));
    }

    /// Each is given once.
    pub fn take_declined(&self) -> Vec<Unrecorded> {
        self.take(DECLINED, None)
    }

    /// The processes that never connected, though their programs had begun.
    pub fn take_overdue(&self) -> Vec<Unrecorded> {
        self.take(COMING, Some("was ended before its agent started"))
    }

    fn take(&self, prefix: &'static str, why: Option<&str>) -> Vec<Unrecorded> {
        let take = |(id, about, path): (u32, About, PathBuf)| {
            let text = String::from_utf8_lossy(&self.root.read(&path, MAX_BYTES)?).into_owned();
            let (script, why) = match why {
                Some(why) => (&*text, format!("{} {why}", about.name)),
                // One that is still being written is read the next time.
                None => text.split_once('\n').map(|(script, why)| (script, why.into()))?,
            };
            self.root.remove_file(&path).ok()?;
            // A script's path is absolute. Any other word is an argument, and may be a secret.
            let name =
                if script.starts_with('/') { file_name(script) } else { about.executables[0] };
            Some(Unrecorded { name: name.into(), process: Some(id), why })
        };
        self.with_prefix(prefix).filter_map(take).collect()
    }

    fn with_prefix(&self, prefix: &'static str) -> impl Iterator<Item = (u32, About, PathBuf)> {
        let list = |folder: &std::path::Path| {
            Ok(Vec::from_iter(fs::read_dir(folder)?.flatten().map(|it| it.file_name())))
        };
        self.root.with(&self.folder, list).unwrap_or_default().into_iter().filter_map(move |name| {
            let (id, executable) = name.to_str()?.strip_prefix(prefix)?.split_once('-')?;
            Some((
                self.target.or(id.parse().ok())?,
                runtimes::of_executable(executable)?.about(),
                self.folder.join(&name),
            ))
        })
    }
}
