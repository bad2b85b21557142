//! Finds the runtime of a running process, and has it attach.

use tenure_system::{Process, RootFs};

use crate::error::{Error, Result};
use crate::host::AgentHost;
use crate::runtime::Feature;
use crate::unrecorded::{CommandLine, file_name};
use crate::{advice, runtimes};

const CANNOT_TRACE: &str =
    "we may not look into it. That needs the capability SYS_PTRACE, or to be its user";

/// A process that `attach` would take.
pub struct Attachable {
    pub id: u32,
    pub user: u32,
    pub runtime: &'static str,
    /// Its script or main class, and never its arguments.
    pub program: String,
    pub is_in_container: bool,
}

pub fn attach(process: &Process, host: &mut AgentHost) -> Result<()> {
    let root = root_of(process).map_err(Error::Unsupported)?;
    host.aim_at(process, root)?;
    let attached = runtimes::ALL.iter().rev().find_map(|runtime| runtime.attach(process, host));
    attached.unwrap_or_else(|| Err(Error::Unsupported(advice::not_attachable())))
}

/// Those that we have the right to, by id.
pub fn attachable() -> Vec<Attachable> {
    let mut all = Vec::from_iter(Process::all().filter_map(|process| describe(&process)));
    all.sort_by_key(|one| one.id);
    all
}

pub(super) fn describe(process: &Process) -> Option<Attachable> {
    let executable = process.file("exe").read_link().ok()?;
    let runtime = runtimes::of_executable(file_name(executable.to_str()?))?;
    let about = Some(runtime.about()).filter(|about| about.features.contains(&Feature::Attach))?;
    let words = process.strings("cmdline");
    let words = words.filter(|words| !words.is_empty() && !process.is_dump_child())?;
    let (root, folder) = (root_of(process).ok()?, process.working_folder());
    Some(Attachable {
        id: process.id(),
        user: process.credentials()?.user,
        runtime: about.name,
        program: runtime.program(&CommandLine::new(about, &words, &folder).within(root))?,
        is_in_container: process.shares("root/") == Some(false)
            || process.shares("ns/pid") == Some(false),
    })
}

/// Ours, if it is our user's and sees our files.
pub fn root_of(process: &Process) -> Result<RootFs, String> {
    #[cfg(target_os = "linux")]
    if let Some(ours) = Process::own().credentials() {
        let user = process.credentials().ok_or("there is no such process")?.user;
        if user != ours.user && ours.user != 0 {
            return Err(format!(
                "it is another user's. Run Tenure as root, or as that user: sudo -u '#{user}'"
            ));
        }
        let is_apart = ["root/", "ns/mnt"].iter().any(|it| process.shares(it) == Some(false));
        if user == ours.user && !is_apart {
            return Ok(RootFs::default());
        }
        return RootFs::of(process).map_err(|error| match error.kind() {
            std::io::ErrorKind::PermissionDenied => CANNOT_TRACE.into(),
            _ => format!("its files cannot be reached: {error}"),
        });
    }
    Err("that needs Linux. Start the program with `tenure record`".into())
}
