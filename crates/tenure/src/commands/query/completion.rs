//! What Tab offers at the prompt.

use std::collections::BTreeSet;

use rustyline::completion::Completer;
use rustyline::{Context, Helper, highlight::Highlighter, hint::Hinter, validate::Validator};
use tenure_engine::sql::schema::{FUNCTIONS, OF_DUMP, OF_RECORDING};

use crate::cli;

const KEYWORDS: &str = "SELECT DISTINCT FROM WHERE JOIN USING GROUP ORDER HAVING LIMIT DESC WITH \
    RECURSIVE UNION LIKE REGEXP BETWEEN NULL";

pub struct Words {
    grammar: clap::Command,
    of_sql: BTreeSet<String>,
}

/// Those that print a report. The gate's answer is its exit status, which a prompt has no use for.
pub fn commands() -> Vec<String> {
    let grammar = cli::grammar();
    let prints = |command: &&clap::Command| command.get_arguments().any(|it| it.get_id() == "json");
    let names =
        grammar.get_subcommands().filter(prints).map(|command| command.get_name().to_owned());
    names.filter(|name| name != "query" && name != "check").collect()
}

impl Words {
    pub fn new() -> Self {
        let schemas = || OF_DUMP.iter().chain(OF_RECORDING);
        let names = schemas().map(|it| it.name).chain(schemas().flat_map(|it| it.column_names()));
        let words = names.chain(KEYWORDS.split_whitespace()).map(Into::into);
        let calls = FUNCTIONS.iter().map(|(name, _)| format!("{name}("));
        Self { grammar: cli::grammar(), of_sql: words.chain(calls).collect() }
    }
}

impl Completer for Words {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        at: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let is_inner = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        let (before, word) = line[..at].split_at(line[..at].trim_end_matches(is_inner).len());
        let command = before.split_whitespace().next();
        let mut words: Vec<_> = match command.map(|name| self.grammar.find_subcommand(name)) {
            Some(Some(command)) => command
                .get_arguments()
                .filter_map(|it| Some(format!("--{}", it.get_long()?)))
                .collect(),
            Some(None) => self.of_sql.iter().cloned().collect(),
            None => {
                let own = ["help", "tables", "quit"].into_iter().chain(KEYWORDS.split_whitespace());
                commands().into_iter().chain(own.map(Into::into)).collect()
            }
        };
        words.retain(|whole| {
            whole.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word))
        });
        Ok((before.len(), words))
    }
}

impl Hinter for Words {
    type Hint = String;
}

impl Highlighter for Words {}
impl Validator for Words {}
impl Helper for Words {}
