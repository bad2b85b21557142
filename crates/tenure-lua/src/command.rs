//! The command line of the stock `lua`.

use std::ffi::{CString, OsString};
use std::io::{self, IsTerminal};

/// A `lua` command line that has been checked.
#[derive(Debug, Default)]
pub struct Command {
    pub(crate) words: Vec<CString>,
    /// The script's index in `words`, or 0.
    pub(crate) script: usize,
    pub(crate) steps: Vec<Step>,
    pub(crate) from_stdin: bool,
    pub(crate) interactive: bool,
    pub(crate) version: bool,
    pub(crate) ignore_environment: bool,
}

/// An option that takes effect in its turn.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Execute(CString),
    Require { module: CString, global: CString },
    Warn,
}

/// A command line that `lua` would refuse.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum UsageError {
    #[error("unrecognized option '{0}'")]
    UnknownOption(String),
    #[error("'{0}' needs argument")]
    MissingArgument(String),
}

impl Command {
    /// Parses `words`, of which the first is the interpreter's name.
    pub fn parse(words: &[OsString]) -> Result<Self, UsageError> {
        let words: Vec<&[u8]> = words.iter().map(|word| word.as_encoded_bytes()).collect();
        let mut command =
            Self { words: words.iter().map(|w| text(w)).collect(), ..Self::default() };
        let mut rest = words.iter().copied().enumerate().skip(1);
        while let Some((index, word)) = rest.next() {
            let shown = || String::from_utf8_lossy(word).into_owned();
            match word {
                b"--" => {
                    command.script = rest.next().map_or(0, |(index, _)| index);
                    break;
                }
                b"-E" => command.ignore_environment = true,
                b"-W" => command.steps.push(Step::Warn),
                b"-v" => command.version = true,
                b"-i" => (command.interactive, command.version) = (true, true),
                [b'-', letter @ (b'e' | b'l'), joined @ ..] => {
                    let value = if joined.is_empty() {
                        let next = rest.next().filter(|(_, next)| !next.starts_with(b"-"));
                        next.ok_or_else(|| UsageError::MissingArgument(shown()))?.1
                    } else {
                        joined
                    };
                    let execute = || Step::Execute(text(value));
                    command.steps.push(if *letter == b'e' { execute() } else { require(value) });
                }
                [b'-', _, ..] => return Err(UsageError::UnknownOption(shown())),
                _ => {
                    (command.script, command.from_stdin) = (index, word == b"-");
                    break;
                }
            }
        }

        let executes = command.steps.iter().any(|step| matches!(step, Step::Execute(_)));
        if command.script == 0 && !executes && !command.version {
            let terminal = io::stdin().is_terminal();
            (command.interactive, command.version) = (terminal, terminal);
            command.from_stdin = !terminal;
        }
        Ok(command)
    }

    /// The script's path, unless the program comes from elsewhere.
    pub fn script(&self) -> Option<String> {
        (self.script != 0 && !self.from_stdin)
            .then(|| self.words[self.script].to_string_lossy().into_owned())
    }
}

/// `global=module`, or a module whose name up to any hyphen is the global's.
fn require(value: &[u8]) -> Step {
    let find = |mark| value.iter().position(|&byte| byte == mark);
    let (global, module) = match find(b'=') {
        Some(at) => (&value[..at], &value[at + 1..]),
        None => (&value[..find(b'-').unwrap_or(value.len())], value),
    };
    Step::Require { module: text(module), global: text(global) }
}

/// The system's arguments never hold a NUL.
fn text(bytes: &[u8]) -> CString {
    CString::new(bytes).unwrap_or_default()
}
