//! Whether a command line runs Dart in a way that can be recorded.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::error::{Error, Result};
use crate::host::AgentHost;
use crate::session::LaunchPlan;

const OLDEST: u32 = 3;
/// They configure the service, which we need for ourselves.
const SERVICE_FLAGS: [&str; 6] = [
    "observe",
    "enable-vm-service",
    "write-service-info",
    "disable-service-auth-codes",
    "pause-isolates-on-start",
    "dds",
];
const COMPILED: &str = "it is compiled Dart, which has no VM service to ask about its heap. Record \
    its source: `tenure record -- dart run app.dart`";
const NO_SCRIPT: &str = "only `dart FILE` and `dart run` can be recorded. For a package's tool, \
    try `dart run NAME`, as in `dart run test`";
/// How `dart compile exe` ends its file.
const TRAILER: [u8; 8] = *b"\xdc\xdc\xf6\xf6\0\0\0\0";

/// Dart that can run, but not be recorded, is listed with the reason.
pub fn is_recordable(plan: &LaunchPlan, host: &AgentHost) -> Result<bool> {
    let program = plan.program();
    let unrecorded = |why: &str| {
        host.add_unrecorded(&program.to_string_lossy(), None, why.into());
        Ok(false)
    };
    if program != "dart" && program != "dartvm" {
        let compiled = program == "dartaotruntime" || is_compiled(plan.words[0].as_ref());
        return if compiled { unrecorded(COMPILED) } else { Ok(false) };
    }
    let words: Vec<_> = plan.words[1..].iter().map(|word| word.to_string_lossy()).collect();
    let mut operands = words.iter().enumerate().filter(|(_, word)| !word.starts_with('-'));
    let script = match operands.next() {
        Some((_, word)) if word == "run" => operands.next(),
        Some((at, word)) if word.contains(['.', '/']) || Path::new(word.as_ref()).is_file() => {
            Some((at, word))
        }
        _ => return unrecorded(NO_SCRIPT),
    };
    let flags = &words[..script.map_or(words.len(), |(at, _)| at)];
    if let Some(flag) = flags.iter().find(|word| configures_service(word)) {
        let why = format!("Tenure sets up the VM service itself. Leave out {flag}");
        return Err(Error::Unsupported(why));
    }
    if script.is_some_and(|(_, word)| word.ends_with(".aot")) {
        return unrecorded(COMPILED);
    }
    match version(&plan.words[0]) {
        Some((major, version)) if major < OLDEST => {
            unrecorded(&format!("Dart {version} is too old. Use Dart {OLDEST} or later"))
        }
        _ => Ok(true),
    }
}

fn configures_service(word: &str) -> bool {
    let name = word.split(['=', ':']).next().unwrap_or_default().replace('_', "-");
    name.strip_prefix("--").is_some_and(|name| SERVICE_FLAGS.contains(&name))
}

fn version(dart: &OsStr) -> Option<(u32, String)> {
    let output = Command::new(dart).arg("--version").stdin(Stdio::null()).output().ok()?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let version = text.split_once("version: ")?.1.split_whitespace().next()?;
    Some((version.split('.').next()?.parse().ok()?, version.into()))
}

fn is_compiled(command: &Path) -> bool {
    let file = tenure_system::find_command(command);
    file.and_then(|file| tenure_system::tail(&file, TRAILER.len()))
        .is_some_and(|end| end == TRAILER)
}
