//! `tenure check`.

mod budgets;

use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

use budgets::budgets;
use tenure_report::check::{Check, Gate};

use super::leaks;
use crate::cli::{self, ROWS};
use crate::error::{Error, Result};
use crate::{output, text};

pub fn run(args: &cli::leaks::Check) -> Result<ExitCode> {
    let report = &args.leaks.report;
    let accepted = args.accept.as_deref().map(fingerprints).transpose()?.unwrap_or_default();
    let (budgets, mut partial) = budgets(args)?;
    let gate =
        args.no_leaks.then(|| leaks::find(&args.leaks, &accepted)).transpose()?.map(|leaks| {
            let gate = Gate::new(leaks);
            partial |= gate.leaks.partial;
            let selection = report.selection(if report.json { ROWS } else { leaks::SHOWN });
            Gate { leaks: gate.leaks.select(&selection), ..gate }
        });
    let check = Check::new(budgets, gate);
    if check
        .no_leaks
        .as_ref()
        .is_some_and(|gate| gate.leaks.partial && gate.leaks.evidence != "recording")
    {
        return Err(Error::on("check", &report.source)(
            "a dump is partial, so its growth is unknown",
        ));
    }
    if check.passed {
        refuse_gaps(&report.source, partial)?;
    }
    let render = |check: &Check| text::leaks::check(check, args.include_data);
    match output::report(&check, report.json, partial, render) {
        // A reader that has had enough must not turn a failure into success.
        Err(error) if !error.is_closed_pipe() => Err(error),
        _ => Ok(if check.passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
    }
}

/// What was not seen may fail a check that the rest passes.
fn refuse_gaps(source: &Path, partial: bool) -> Result<()> {
    let why = match output::unmeasured() {
        [] if partial => "it is cut off before the program's end".into(),
        [] => return Ok(()),
        [only] => only.to_string(),
        all => {
            output::aside(&text::unmeasured(all));
            format!("{} heaps were not measured", all.len())
        }
    };
    Err(Error::on("check", source)(format!("{why}. A check cannot pass over that")))
}

/// The first word of each line. The rest, and a line that begins with `#`, is for people.
fn fingerprints(path: &Path) -> Result<Vec<String>> {
    let file = std::fs::File::open(path).map_err(Error::on("read", path))?;
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    let mut bytes = Vec::new();
    decoder.strip_bom(true).build(file).read_to_end(&mut bytes).map_err(Error::on("read", path))?;
    let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
    let lines = (1..).zip(text.split(['\n', '\r']));
    let words = lines
        .filter_map(|(at, line)| Some((at, line.split('#').next()?.split_whitespace().next()?)));
    words
        .map(|(line, word)| {
            match word.len() == 12 && word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                true => Ok(word.to_ascii_lowercase()),
                false => Err(Error::on("read", path)(format!(
                    "line {line} begins with {word}, and a fingerprint is 12 hexadecimal digits"
                ))),
            }
        })
        .collect()
}
