//! Asks the engine for one report, and prints it.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use tenure_engine::{Engine, ErrorKind, Reading, Report, Request};

use crate::cli::options::Common;
use crate::destination::{self, Kind};
use crate::error::{Error, Result};
use crate::progress::Terminal;
use crate::{output, text};

pub fn run(request: &Request, args: &Common) -> Result<ExitCode> {
    let engine = Engine::new(&request.sources(), Reading::from(&args.reading), &Terminal)?;
    print(&engine, request, args, &|| false)
}

pub fn print(
    engine: &Engine,
    request: &Request,
    args: &Common,
    is_cancelled: &dyn Fn() -> bool,
) -> Result<ExitCode> {
    let unmeasured = text::unmeasured(engine.unmeasured());
    let answer = engine.answer_unless(request, is_cancelled).inspect_err(|error| {
        if error.kind == ErrorKind::Unmeasured {
            output::aside(&unmeasured);
        }
    })?;
    let text = || text::report(&answer.report, args.filter.as_ref());
    let printed = match answer.report {
        _ if args.json => output::json(&*answer),
        // Another tool's layout has no room for a word of ours.
        Report::ClassicHistogram(_) | Report::ClassicAllocs(_) => {
            output::aside(&unmeasured);
            output::text(&text())
        }
        _ => output::text(&(unmeasured + &text::scope(request) + &text())),
    };
    match (printed, &answer.report) {
        (Err(error), _) if !error.is_closed_pipe() => Err(error),
        // A reader that has had enough must not turn a failure into success.
        (_, Report::Check { check, .. }) if !check.passed => Ok(ExitCode::FAILURE),
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// Writes the bytes of the request's object.
pub fn save(request: &Request, args: &Common, path: &Path) -> Result<()> {
    if path == Path::new("-") && io::stdout().is_terminal() {
        return Err(Error::on("write", path)("a terminal would obey bytes from the heap"));
    }
    let engine = Engine::new(&request.sources(), Reading::from(&args.reading), &Terminal)?;
    destination::write(Kind::Bytes, path, &request.source, |out| {
        Ok(out.write_all(&engine.bytes(request)?))
    })
}
