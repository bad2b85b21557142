//! The list of commands in `--help`, by task. Clap can only give one list.

use std::fmt::Write;

use clap::Command;
use clap::builder::StyledStr;

const GROUPS: [(&str, &[&str]); 6] = [
    ("Watch a program", &["record", "attach", "dump"]),
    ("Find a leak", &["report", "leaks", "check", "view"]),
    (
        "See what fills a heap",
        &["histogram", "top", "path", "inspect", "diff", "strings", "threads", "runtime"],
    ),
    ("Study allocations and lifetimes", &["allocs", "timeline", "lifetimes", "cycles", "simulate"]),
    ("Ask your own questions, and share", &["query", "mcp", "export", "redact"]),
    ("Set up", &["generate", "help"]),
];
const NAME_WIDTH: usize = 11;

pub fn group_commands(grammar: Command) -> Command {
    let (styles, mut template) = (grammar.get_styles(), StyledStr::new());
    let (header, literal) = (styles.get_header(), styles.get_literal());
    template.push_str("{about-with-newline}\n{usage-heading} {usage}\n");
    for (heading, names) in GROUPS {
        let _ = write!(template, "\n{header}{heading}:{header:#}\n");
        for name in names {
            // Clap adds `help` only as it parses.
            let about = grammar.find_subcommand(name).and_then(Command::get_about);
            let about = about.map_or("Show a command's options".into(), StyledStr::to_string);
            let _ = writeln!(template, "  {literal}{name:NAME_WIDTH$}{literal:#}{about}");
        }
    }
    let _ = write!(template, "\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    grammar.help_template(template)
}

#[test]
fn every_command_is_in_one_group_and_fits_a_line() {
    let mut grammar = super::grammar();
    grammar.build();
    let shown = grammar.get_subcommands().filter(|it| !it.is_hide_set()).map(Command::get_name);
    let grouped = GROUPS.iter().flat_map(|group| group.1).copied();
    let mut lists = [Vec::from_iter(shown), Vec::from_iter(grouped)];
    lists.iter_mut().for_each(|list| list.sort_unstable());
    assert_eq!(lists[0], lists[1]);
    assert_eq!(grammar.render_help().to_string().lines().find(|line| line.len() > 100), None);
}
