//! The command to run, as each runtime amends it.

use std::ffi::{OsStr, OsString};

use std::path::Path;

use crate::runtimes;

pub struct LaunchPlan {
    /// Never empty.
    pub words: Vec<OsString>,
    pub environment: Vec<(OsString, OsString)>,

    /// Run once the command has ended.
    pub afterwards: Vec<Box<dyn FnOnce()>>,
}

impl LaunchPlan {
    pub fn of(command: &[OsString]) -> Self {
        let first = Path::new(&command[0]);
        let is = |extension: &&str| first.extension() == Some(extension.as_ref());
        let mut scripts = runtimes::ALL.iter().flat_map(|runtime| runtime.about().scripts);
        let runner = scripts.find(|(extensions, _)| extensions.iter().any(is));
        let runner = runner.filter(|_| first.is_file()).map_or(&[][..], |(_, words)| words);
        let words = runner.iter().map(OsString::from).chain(command.iter().cloned()).collect();
        Self { words, environment: Vec::new(), afterwards: Vec::new() }
    }

    /// The command's own name, without its folder.
    pub fn program(&self) -> &OsStr {
        Path::new(&self.words[0]).file_name().unwrap_or_default()
    }

    pub fn set(&mut self, variable: &str, value: impl Into<OsString>) {
        self.environment.push((variable.into(), value.into()));
    }

    /// Puts options in front of those that the user has in a variable.
    pub fn prepend(&mut self, variable: &str, options: &str) {
        let mut value = OsString::from(options);
        if let Some(theirs) = std::env::var_os(variable).filter(|theirs| !theirs.is_empty()) {
            value.extend([" ".as_ref(), theirs.as_os_str()]);
        }
        self.set(variable, value);
    }
}
