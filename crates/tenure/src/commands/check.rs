//! `tenure check`.

use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

use tenure_report::check::{Allowance, Budget, Check, Gate, Usage};
use tenure_report::class_names::none_named;
use tenure_report::recording::usage::UsageAnalysis;

use super::leaks;
use crate::cli::{self, ROWS};
use crate::error::{Error, Result};
use crate::source::{self, Series, Source, Wanted};
use crate::{output, text};

const USUAL_GROWTH: Allowance = Allowance::Share(0.1);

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
    if check.passed {
        refuse_gaps(&report.source, partial)?;
    }
    match output::report(&check, report.json, partial, text::leaks::check) {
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

/// Also says whether a source was damaged.
fn budgets(args: &cli::leaks::Check) -> Result<(Vec<Budget>, bool)> {
    let by_class = !args.max_count.is_empty() || !args.max_bytes.is_empty();
    if args.max_heap.is_none() && args.baseline.is_none() && !by_class {
        return Ok((Vec::new(), false));
    }
    let baseline = args.baseline.as_deref().map(|path| usage(path, args)).transpose()?;
    let path = args.leaks.later.last().unwrap_or(&args.leaks.report.source);
    let usage = usage(path, args)?;
    if by_class && usage.classes.is_none() {
        refuse_gaps(path, usage.partial)?;
        return Err(Error::on("check", path)(
            "its classes were never counted; record it with `--dump-on exit`",
        ));
    }
    let counted = args.max_count.iter().map(|one| &one.class);
    let mut named = counted.chain(args.max_bytes.iter().map(|one| &one.class));
    if let Some(class) =
        named.find(|class| !usage.knows(class) && !args.allow_unloaded.contains(class))
    {
        refuse_gaps(path, usage.partial)?;
        return Err(Error::on("find the class in", path)(format!(
            "{}. If the program need not load it, add --allow-unloaded",
            none_named(class, usage.class_names())
        )));
    }
    let heap = args.max_heap.map(|most| Budget::heap(&usage, most.0));
    let counts = args.max_count.iter().map(|one| Budget::count(&usage, &one.class, one.most));
    let bytes = args.max_bytes.iter().map(|one| Budget::bytes(&usage, &one.class, one.most.0));
    let allowance = args.max_growth.unwrap_or(USUAL_GROWTH);
    let growth = baseline.as_ref().map(|baseline| Budget::growth(&usage, baseline, allowance));
    let budgets: Vec<_> = heap.into_iter().chain(counts).chain(bytes).chain(growth).collect();
    Ok((budgets, usage.partial))
}

fn usage(path: &Path, args: &cli::leaks::Check) -> Result<Usage> {
    let open = |path: &Path| Source::open(path, Wanted::Either, &args.leaks.report.reading);
    let mut sources = source::recordings(path).unwrap_or_default();
    sources.extend(Series::in_folder(path, &args.leaks.report.reading)?.latest);
    if sources.is_empty() {
        sources.push(path.into());
    }
    let mut most: Option<Usage> = None;
    for path in sources {
        let usage = match open(&path)? {
            source if source.is_recording() => {
                source.analyse(None, UsageAnalysis::after(args.leaks.warm_up_ms()))?.report
            }
            source => Some(usage_of_dump(source)?),
        };
        most = most.into_iter().chain(usage).reduce(Usage::most);
    }
    if most.is_none() {
        refuse_gaps(path, false)?;
    }
    most.ok_or_else(|| {
        Error::on("check", path)("its live size was never seen, or only in the warm-up")
    })
}

fn usage_of_dump(source: Source) -> Result<Usage> {
    let path = &source.path.clone();
    let census = source.census(true)?;
    if census.about.damage.is_some() {
        return Err(Error::on("check", path)("it is cut off, so it would pass any budget"));
    }
    let classes = census.classes.iter().zip(&census.totals);
    let classes = classes.map(|(class, total)| (class.name.clone(), total.count, total.bytes));
    Ok(Usage { live_bytes: census.total_bytes(), classes: Some(classes.collect()), partial: false })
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
