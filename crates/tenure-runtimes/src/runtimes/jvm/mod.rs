//! HotSpot 17 and later, through the JVMTI agent in `agents/jvm`.

mod agent;
mod archives;
mod attach;
mod births;
mod cleaners;
mod cost;
mod listener;
mod messages;
mod names;
mod options;
mod probe;
mod programs;

use std::ffi::OsString;
use std::path::Path;

use agent::{Agent, check_folder};
use archives::Launch;
use options::Options;
use programs::Program;
use tenure_system::Process;

use crate::error::{Error, Result};
use crate::host::AgentHost;
use crate::runtime::{About, Feature::*, Runtime};
use crate::session::{LaunchPlan, SessionEvent};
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

/// These are recorded only if they are the command itself.
const TOOLS: [&str; 6] = ["jar", "javac", "javadoc", "jdeps", "jlink", "jpackage"];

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

    /// Gets the agent into each JVM that a command starts, without a word on its output.
    fn prepare(&self, plan: &mut LaunchPlan, host: &AgentHost) -> Result<()> {
        let prefix = match plan.program().to_str() {
            Some("java") => Some(""),
            Some(tool) if TOOLS.contains(&tool) => Some("-J"),
            _ => None,
        };
        if let Err(why) = check_folder(&host.agents) {
            if prefix.is_some() {
                return Err(Error::Unsupported(why));
            }
            host.send(SessionEvent::NoProgram(why));
            return Ok(());
        }
        let Agent { library, socket } = Agent::unpack(host, false)?;
        let option = format!("-agentpath:{}={}", library.display(), socket.display());
        // The launcher asks for each `java`, and knows more.
        let is_asked_for = cfg!(target_os = "linux") && prefix != Some("-J");
        if !is_asked_for && !admits_agent(plan, prefix, host) {
            return Ok(());
        }
        if let Some(prefix) = prefix.filter(|_| plan.words.len() > 1) {
            plan.words.insert(1, format!("{prefix}{option}").into());
        }
        if cfg!(target_os = "linux") {
            plan.set("TENURE_JVM_SOCKET", host.listen("java", archives::answer_launcher)?);
            plan.set("TENURE_JVM_OPTION", option);
        } else if prefix.is_none() {
            plan.prepend("JAVA_TOOL_OPTIONS", &option);
        }
        Ok(())
    }

    fn attach(&self, process: &Process, host: &AgentHost) -> Option<Result<()>> {
        Some(attach::attach(process, attach::library_in(&process.maps())?, host))
    }

    fn own_dump(
        &self,
        process: &Process,
        host: &AgentHost,
        part: &Path,
    ) -> Option<Result<&'static str>> {
        attach::library_in(&process.maps()).map(|_| attach::own_dump(process, host, part))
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

    fn check_agent_loads(&self, process: &Descendant) -> Result<(), String> {
        if process.environment()?.is_for_launcher("TENURE_JVM_OPTION")
            || process.has_our_option()?
        {
            return Ok(());
        }
        check_folder(process.agents()?).and(Err(NO_ENVIRONMENT.into()))
    }
}

/// `prefix` is what the command's own options for the JVM start with, if it takes any.
fn admits_agent(plan: &LaunchPlan, prefix: Option<&str>, host: &AgentHost) -> bool {
    let for_jvm = |word: &OsString| Some(word.to_str()?.strip_prefix(prefix?)?.to_owned());
    let words = ["java".to_owned()].into_iter().chain(plan.words[1..].iter().filter_map(for_jvm));
    let (words, folder) = (&Vec::from_iter(words), Path::new("."));
    let options = Options::of(words, |name| std::env::var(name).ok(), folder);
    Launch { words, options, folder, release: None, process: None }.admits_agent(host)
}
