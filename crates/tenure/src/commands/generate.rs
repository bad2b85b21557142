//! `generate`: the manual page and shell completions, from the command line's own grammar.

use std::io::{self, Write};

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::cli::{self, Generated};
use crate::error::Result;
use crate::{output, viewer};

pub fn run(what: Generated) -> Result<()> {
    let mut grammar = cli::grammar();
    let shell = match what {
        Generated::Man => return output::to_stdout(|out| manual(grammar, out)),
        Generated::PageTypes => return output::text(&viewer::page_types()),
        Generated::Bash => Shell::Bash,
        Generated::Fish => Shell::Fish,
        Generated::Zsh => Shell::Zsh,
    };
    // It panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut grammar, "tenure", &mut script);
    output::to_stdout(|out| out.write_all(&script))
}

/// One page, with a section for each command.
fn manual(grammar: Command, out: &mut dyn Write) -> io::Result<()> {
    let mut grammar = grammar.disable_help_subcommand(true);
    grammar.build();
    let page = Man::new(grammar.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_extra_section(out)?;
    for command in grammar.get_subcommands().filter(|command| !command.is_hide_set()) {
        let (page, mut section) = (Man::new(command.clone()), Vec::new());
        page.render_synopsis_section(&mut section)?;
        page.render_description_section(&mut section)?;
        page.render_options_section(&mut section)?;
        writeln!(out, ".SH \"TENURE {}\"", command.get_name().to_uppercase())?;
        out.write_all(String::from_utf8_lossy(&section).replace("\n.SH ", "\n.SS ").as_bytes())?;
    }
    Ok(())
}
