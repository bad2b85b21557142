//! Keeps the agent out of a JVM that writes an archive of its classes.
//!
//! Such a JVM refuses to start with a native agent, and an agent that got in later would put its own
//! classes in the archive.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use super::Jvm;
use super::options::Options;
use crate::host::AgentHost;
use crate::runtime::Runtime;
use crate::session::SessionEvent;
use crate::unrecorded::{CommandLine, Unrecorded};

const TIMEOUT: Duration = Duration::from_secs(10);
/// How an archive that adds to the JDK's own begins.
const DYNAMIC_MAGIC: [u8; 4] = 0xf00b_aba8_u32.to_ne_bytes();
const HEADER_BYTES: u64 = 4096;

/// A JVM that is about to start.
pub struct Launch<'a> {
    /// Never empty.
    pub words: &'a [String],
    pub options: Options,
    pub folder: &'a Path,
    /// As in `25.0.2+10`, if it is known.
    pub release: Option<&'a str>,
    pub process: Option<u32>,
}

pub fn why_not_recorded(cause: &str) -> String {
    format!(
        "it writes an archive or list of its classes ({cause}), which an agent would spoil. Record \
         a run that uses the archive"
    )
}

impl Launch<'_> {
    /// Whether the agent may be loaded. If not, the host is told why.
    pub fn admits_agent(&self, host: &AgentHost) -> bool {
        let Some(option) = self.writing_option() else { return true };
        let why = why_not_recorded(option);
        let program = Jvm.program(&CommandLine::new(Jvm.about(), self.words, self.folder));
        host.send(match program.filter(|_| !self.only_writes()) {
            Some(name) => SessionEvent::Found(Unrecorded { name, process: self.process, why }),
            None => SessionEvent::NoProgram(why),
        });
        false
    }

    /// It runs no program, even if one is named.
    fn only_writes(&self) -> bool {
        self.options.value("-Xshare:") == Some("dump")
            || self.options.value("-XX:AOTMode=") == Some("create")
    }

    fn writing_option(&self) -> Option<&'static str> {
        let (value, is_on) = (|name| self.options.value(name), |name| self.options.is_on(name));
        // An older JVM may have been told to ignore the options that it does not know.
        let major = self.release.and_then(|text| text.split(['.', '+', '-']).next()?.parse().ok());
        let since = |first: u32| major.is_none_or(|major: u32| major >= first);
        let mode = value("-XX:AOTMode=");
        let causes = [
            ("-Xshare:dump", value("-Xshare:") == Some("dump") || is_on("DumpSharedSpaces")),
            ("-XX:ArchiveClassesAtExit", value("-XX:ArchiveClassesAtExit=").is_some()),
            ("-XX:+RecordDynamicDumpInfo", is_on("RecordDynamicDumpInfo")),
            ("-XX:DumpLoadedClassList", value("-XX:DumpLoadedClassList=").is_some()),
            ("-XX:AOTMode", since(24) && matches!(mode, Some("record" | "create"))),
            (
                "-XX:AOTCacheOutput",
                since(25) && mode != Some("off") && value("-XX:AOTCacheOutput=").is_some(),
            ),
            (
                "-XX:+AutoCreateSharedArchive",
                since(19) && is_on("AutoCreateSharedArchive") && !self.has_own_archive(),
            ),
        ];
        causes.into_iter().find_map(|(option, writes)| writes.then_some(option))
    }

    /// Whether this very JVM wrote the archive. It then starts with an agent. If it later finds the
    /// archive out of date, the agent sees that and stays idle.
    fn has_own_archive(&self) -> bool {
        let check = || {
            let file = self.folder.join(self.options.value("-XX:SharedArchiveFile=")?);
            let mut header = Vec::new();
            File::open(file).ok()?.take(HEADER_BYTES).read_to_end(&mut header).ok()?;
            let names_jvm =
                String::from_utf8_lossy(&header).contains(&format!("({})", self.release?));
            Some(
                header.len() as u64 == HEADER_BYTES
                    && header.starts_with(&DYNAMIC_MAGIC)
                    && names_jvm,
            )
        };
        check().unwrap_or(false)
    }
}

/// Answers `agents/launcher/java.rs`, whose head describes the question.
pub fn answer_launcher(host: &AgentHost, mut stream: UnixStream) {
    let mut question = Vec::new();
    let _ = stream.set_read_timeout(Some(TIMEOUT));
    if stream.read_to_end(&mut question).is_err() {
        return;
    }
    let Some((process, texts)) = question.split_first_chunk() else { return };
    let texts = String::from_utf8_lossy(texts);
    let texts: Vec<_> = texts.split_terminator('\0').map(String::from).collect();
    let Some(([release, folder, early, late], words @ [_, ..])) = texts.split_first_chunk() else {
        return;
    };
    let variable = |name: &str| match name {
        "JAVA_TOOL_OPTIONS" => Some(early.clone()),
        "_JAVA_OPTIONS" => Some(late.clone()),
        _ => None,
    };
    let (folder, process) = (Path::new(folder), Some(u32::from_ne_bytes(*process)));
    let options = Options::of(words, variable, folder);
    let launch = Launch { words, options, folder, release: Some(release), process };
    let _ = stream.write_all(&[launch.admits_agent(host).into()]);
}
