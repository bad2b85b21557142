//! A heap snapshot, from the VM's stream to a file.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::de::IgnoredAny;
use serde_json::json;

use super::link::{Link, TICK};
use crate::probe::{Answer, Failure};
use crate::remote::RemoteRecorder;
use crate::runtimes::dart::protocol::Event;
use crate::runtimes::dart::service::Message;

/// How long the last parts may trail the answer.
const LAST_CHUNK_TIMEOUT: Duration = Duration::from_secs(30);

impl Link {
    /// Garbage is in it, so collect first.
    pub fn snapshot(&mut self, remote: &mut RemoteRecorder, path: &Path) -> Answer {
        let mut file = Snapshot { file: File::create(path), is_whole: false };
        let stream = json!({ "streamId": "HeapSnapshot" });
        self.service.tell("streamListen", stream.clone())?;
        let target = self.target.clone();
        let request = (target.as_str(), "requestHeapSnapshot", json!({}));
        let asked = self.ask::<IgnoredAny>(remote, request, Some(&mut file));
        let answered = Instant::now();
        while asked.is_ok() && !file.is_whole && answered.elapsed() < LAST_CHUNK_TIMEOUT {
            if let Some(Message::Chunk(event, data)) = self.next(remote, TICK)?
                && event.isolate.id == target
            {
                file.add(&event, &data);
            }
        }
        self.service.tell("streamCancel", stream)?;
        asked?;
        file.file?;
        file.is_whole.then_some(()).ok_or_else(|| Failure::refused("the VM sent only a part"))
    }
}

/// After a failure to write, the rest is still read, so that the VM does not hold on to it.
pub struct Snapshot {
    file: std::io::Result<File>,
    is_whole: bool,
}

impl Snapshot {
    pub fn add(&mut self, event: &Event, data: &[u8]) {
        if let Ok(Err(error)) = self.file.as_mut().map(|file| file.write_all(data)) {
            self.file = Err(error);
        }
        self.is_whole = event.last;
    }
}
