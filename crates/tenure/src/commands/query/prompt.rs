//! Reads statements and commands, and answers them all from one engine.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, IsTerminal, stdin};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use encoding_rs_io::DecodeReaderBytes;
use rustyline::error::ReadlineError;
use rustyline::history::MemHistory;
use rustyline::{CompletionType, Config, Editor};
use tenure_engine::{Engine, Reading, Request, sql};

use super::completion::{Words, commands};
use crate::cli::options::Common;
use crate::cli::query::{Query, parse_report};
use crate::commands::report;
use crate::error::{Error, Result};
use crate::progress::Terminal;
use crate::{output, text};

const HELP: &str = "\
A SELECT ends with `;` or an empty line. `tables` lists what it can ask.
A command is typed without `tenure` and the source, as in `top --limit 5` or `inspect --help`.
Tab completes a word, Ctrl-C interrupts a query, and Ctrl-D or `quit` leaves.
";

struct Prompt<'a> {
    args: &'a Query,
    engine: Engine,
    is_interrupted: Arc<AtomicBool>,
    /// The worst of all the answers, for a script.
    status: u8,
}

pub fn run(args: &Query) -> Result<ExitCode> {
    let source = &args.common.source;
    if source == Path::new("-") || source.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) {
        let why = "the prompt reads its source many times, so that must be a file, not a pipe";
        return Err(Error::on("read", source)(why));
    }
    let reading = Reading { keep: true, ..Reading::from(&args.common.reading) };
    let engine = Engine::new(&[source], reading, &Terminal)?;
    // A source that cannot be read is refused before anything is typed.
    engine.answer(&args.request(None))?;
    let mut prompt = Prompt { args, engine, is_interrupted: Arc::default(), status: 0 };
    if stdin().is_terminal() {
        prompt.converse()?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut lines = BufReader::new(DecodeReaderBytes::new(stdin())).lines();
    let mut next_line = |_| lines.next().map_or(Err(ReadlineError::Eof), |line| Ok(line?));
    while let Some(entry) = read(&mut next_line)? {
        prompt.answer(&entry)?;
    }
    Ok(prompt.status.into())
}

/// One command or statement, or `None` at the end. `next_line` is told whether one is begun.
fn read(mut next_line: impl FnMut(bool) -> rustyline::Result<String>) -> Result<Option<String>> {
    let mut entry = String::new();
    loop {
        let line = match next_line(!entry.is_empty()) {
            Err(ReadlineError::Interrupted) => {
                entry.clear();
                continue;
            }
            Err(ReadlineError::Eof) => return Ok(Some(entry).filter(|entry| !entry.is_empty())),
            line => line?,
        };
        if entry.is_empty() {
            match first_word(&line) {
                "quit" | "exit" => return Ok(None),
                "" => continue,
                word if word.starts_with("--") => continue,
                word if !sql::begins_statement(word) => return Ok(Some(line)),
                _ => {}
            }
        }
        entry += &line;
        if line.trim().is_empty() || sql::is_complete(&entry) {
            return Ok(Some(entry));
        }
        entry.push('\n');
    }
}

fn first_word(line: &str) -> &str {
    line.split_whitespace().next().unwrap_or_default().trim_end_matches(';')
}

impl Prompt<'_> {
    fn converse(&mut self) -> Result<()> {
        // History stays in memory, since what is typed may quote the heap's secrets.
        let config = Config::builder().completion_type(CompletionType::List).build();
        let mut editor = Editor::with_history(config, MemHistory::new())?;
        editor.set_helper(Some(Words::new()));
        #[cfg(unix)]
        {
            use signal_hook::{consts::SIGINT, flag};
            // Loading cannot be interrupted, so a second Ctrl-C ends the process.
            let flag = || Arc::clone(&self.is_interrupted);
            flag::register_conditional_default(SIGINT, flag())
                .and_then(|_| flag::register(SIGINT, flag()))
                .map_err(ReadlineError::from)?;
        }
        output::aside(HELP);
        let sign = |is_begun| if is_begun { "   ...> " } else { "tenure> " };
        while let Some(entry) = read(|is_begun| editor.readline(sign(is_begun)))? {
            editor.add_history_entry(entry.trim_end())?;
            self.answer(&entry)?;
            self.is_interrupted.store(false, Relaxed);
        }
        Ok(())
    }

    /// Fails only if the output does.
    fn answer(&mut self, entry: &str) -> Result<()> {
        let args = self.args;
        match first_word(entry) {
            "help" => output::text(&format!("{HELP}The commands are {}.\n", commands().join(", "))),
            "tables" => self.print(&args.request(None), &args.common),
            word if commands().iter().any(|command| command == word) => self.command(entry),
            _ => self.print(&super::request(args, entry), &args.common),
        }
    }

    fn command(&mut self, line: &str) -> Result<()> {
        let Some(words) = shlex::split(line.trim_end().trim_end_matches(';')) else {
            self.status = 2;
            output::notice("a quote is not closed");
            return Ok(());
        };
        let mut words: Vec<_> = words.into_iter().map(OsString::from).collect();
        // So that it cannot be taken for an option.
        let source = &self.args.common.source;
        let is_odd = source.to_string_lossy().starts_with('-');
        let source = if is_odd { Path::new(".").join(source) } else { source.clone() };
        // What `diff` is given is the earlier dump.
        let place = if words[0] == "diff" { words.len() } else { 1 };
        words.insert(place, source.into());
        words.extend(
            (self.args.common.json && !words.contains(&"--json".into())).then(|| "--json".into()),
        );
        match parse_report(words) {
            Ok((_, common)) if common.reading.is_given() => {
                self.status = 2;
                output::notice("the options for reading a source go with `tenure query` itself");
                Ok(())
            }
            Ok((request, common)) => self.print(&request, &common),
            Err(help) if !help.use_stderr() => output::text(&help.to_string()),
            Err(error) => {
                self.status = 2;
                let lines = error.to_string();
                lines
                    .lines()
                    .for_each(|line| output::aside(&format!("{}\n", text::printable(line))));
                Ok(())
            }
        }
    }

    fn print(&mut self, request: &Request, common: &Common) -> Result<()> {
        match report::print(&self.engine, request, common, &|| self.is_interrupted.load(Relaxed)) {
            Err(error @ Error::Output(_)) => return Err(error),
            Err(error) => {
                self.status = 2;
                output::notice(&error.to_string());
            }
            Ok(_) => {}
        }
        Ok(())
    }
}
