//! Whether a command line runs Dart in a way that can be recorded.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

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
/// How `dart compile exe` ends its file.
const TRAILER: [u8; 8] = *b"\xdc\xdc\xf6\xf6\0\0\0\0";

pub enum Support {
    NotDart,
    Recordable,
    /// It can run, but not be recorded.
    Unrecordable(String),
    Conflicts(String),
}

pub fn support(plan: &LaunchPlan) -> Support {
    let program = plan.program();
    if program != "dart" && program != "dartvm" {
        let compiled = program == "dartaotruntime" || is_compiled(plan.words[0].as_ref());
        return if compiled { Support::Unrecordable(COMPILED.into()) } else { Support::NotDart };
    }
    let words: Vec<_> = plan.words[1..].iter().map(|word| word.to_string_lossy()).collect();
    let mut operands = words.iter().enumerate().filter(|(_, word)| !word.starts_with('-'));
    let (script, flags) = match operands.next() {
        Some((_, word)) if word == "run" => match operands.next() {
            Some((at, word)) => (word.as_ref(), at),
            None => ("", words.len()),
        },
        Some((at, word)) if word.contains(['.', '/']) || Path::new(word.as_ref()).is_file() => {
            (word.as_ref(), at)
        }
        _ => {
            return Support::Unrecordable(
                "only `dart FILE` and `dart run` can be recorded. For a package's tool, try \
                 `dart run NAME`, as in `dart run test`"
                    .into(),
            );
        }
    };
    if let Some(flag) = words[..flags].iter().find(|word| configures_service(word)) {
        return Support::Conflicts(format!(
            "Tenure sets up the VM service itself. Leave out {flag}"
        ));
    }
    if script.ends_with(".aot") {
        return Support::Unrecordable(COMPILED.into());
    }
    match version(&plan.words[0]) {
        Some((major, version)) if major < OLDEST => {
            Support::Unrecordable(format!("Dart {version} is too old. Use Dart {OLDEST} or later"))
        }
        _ => Support::Recordable,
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
