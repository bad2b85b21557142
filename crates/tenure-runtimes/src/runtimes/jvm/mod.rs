//! HotSpot 17 and later, through the JVMTI agent in `agents/jvm`.

mod agent;
mod attach;
mod births;
mod cleaners;
mod launch;
mod messages;
mod names;
mod probe;
mod programs;

use programs::Program;
use tenure_system::Process;

use crate::error::Result;
use crate::host::AgentHost;
use crate::runtime::{About, Feature::*, Runtime};
use crate::session::LaunchPlan;
use crate::unrecorded::{CommandLine, Descendant, NO_ENVIRONMENT};

const OPTIONS_WITH_VALUES: &[&str] = &[
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--add-opens",
    "--add-exports",
    "--add-reads",
    "--patch-module",
    "--enable-native-access",
    "--source",
];

pub struct Jvm;

impl Runtime for Jvm {
    fn about(&self) -> About {
        About {
            name: "Java",
            noun: "a JVM",
            versions: Some("17 or later"),
            executables: &["java"],
            scripts: &[(&["jar"], &["java", "-jar"]), (&["java"], &["java"])],
            options_with_values: OPTIONS_WITH_VALUES,
            features: &[Inherited, Attach, Track, SampleInterval],
        }
    }

    fn prepare(&self, plan: &mut LaunchPlan, host: &AgentHost) -> Result<()> {
        launch::prepare(plan, host)
    }

    fn attach(&self, process: &Process, host: &AgentHost) -> Option<Result<()>> {
        Some(attach::attach(process, attach::library_in(&process.maps())?, host))
    }

    fn program(&self, command: &CommandLine) -> Option<String> {
        let module = command.options.iter().find_map(|option| option.strip_prefix("--module="));
        let program = Program::of(&module.map_or_else(|| command.operands.join(" "), Into::into));
        // The main class may be in a file of arguments, and what follows the program's own.
        match command.options.iter().any(|option| option.starts_with('@')) {
            _ if command.has(&["-version", "--version"]) => None,
            true if command.first().is_none() || program.check().is_ok() => Some("java".into()),
            _ => program.check().ok().map(|()| program.file_name().into()),
        }
    }

    fn check_agent_loads(&self, process: &Descendant) -> std::result::Result<(), String> {
        if process.environment()?.is_for_launcher("TENURE_JVM_OPTION")
            || process.has_our_option()?
        {
            return Ok(());
        }
        agent::check_folder(process.agents()?).and(Err(NO_ENVIRONMENT.into()))
    }
}
