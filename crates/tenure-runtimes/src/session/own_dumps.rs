//! For a process that our agent cannot get into: only the dumps that its runtime writes by itself.

use std::fs;
use std::path::PathBuf;

use tenure_recorder::DumpEvent;
use tenure_recording::files;
use tenure_system::Process;

use super::attach::describe;
use crate::error::{Error, Result};
use crate::host::AgentHost;
use crate::parts::{compress_if, publish};
use crate::runtimes;

pub struct OwnDumps {
    process: Process,
    name: String,
    pub kept: Vec<PathBuf>,
}

impl OwnDumps {
    pub fn new(process: &Process) -> Self {
        let program = describe(process).map(|it| it.program).unwrap_or_default();
        Self { process: process.clone(), name: files::name_for(&program), kept: Vec::new() }
    }

    /// The program stands still meanwhile.
    pub fn take(&mut self, event: DumpEvent, host: &AgentHost) -> Result<()> {
        let part = host.scratch.join(files::part_name(event.name()));
        let mut all = runtimes::ALL.iter().rev();
        let written = all.find_map(|runtime| runtime.own_dump(&self.process, host, &part));
        let extension =
            written.unwrap_or(Err(Error::Unsupported("it has no dump of its own".into())))?;
        compress_if(host.settings.compresses, &part).map_err(Error::setup("pack its dump"))?;
        let used: u64 =
            self.kept.iter().chain([&part]).flat_map(fs::metadata).map(|it| it.len()).sum();
        if host.settings.dump_limit.is_some_and(|limit| used > limit) {
            return Err(Error::Unsupported("its dump is larger than --dump-limit allows".into()));
        }
        let extension = host.settings.extension(extension);
        let path = host.output().join(files::dump_name(&self.name, event, 1, &extension));
        publish(&part, &path).map_err(Error::setup("keep its dump"))?;
        host.observer.dumped(&path);
        self.kept.push(path);
        Ok(())
    }
}
