//! `tenure redact`.

use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::path::Path;

use flate2::write::GzEncoder;
use tenure_engine::{Engine, Reading, Wanted};

use crate::cli::Redact;
use crate::error::{Error, Result};
use crate::progress::Terminal;
use crate::text::printable;
use crate::{destination, output};

pub fn run(args: &Redact) -> Result<()> {
    if args.output == Path::new("-") && io::stdout().is_terminal() {
        return Err(Error::on("redact", &args.dump)("a dump is not for a terminal"));
    }
    let max_memory = args.max_memory.map(|size| size.0);
    let reading = Reading { max_memory, heap: args.heap, ..Reading::default() };
    let source =
        Engine::new(&[&args.dump], reading, &Terminal)?.source(&args.dump, Wanted::Dump)?;
    let (from, mut summary) = (source.path.clone(), None);
    let redact = |out: &mut dyn io::Write| {
        Ok(source.redact(args.all_keys, out)?.map(|redacted| summary = Some(redacted)))
    };
    destination::write(destination::Kind::RedactedDump, &args.output, &from, |out| {
        match args.output.extension().and_then(OsStr::to_str) {
            Some("gz") => {
                let mut packed =
                    io::BufWriter::new(GzEncoder::new(out, flate2::Compression::fast()));
                Ok(redact(&mut packed)?.and_then(|()| packed.into_inner()?.try_finish()))
            }
            Some("zst") => {
                let encoder =
                    zstd::Encoder::new(out, 3).map_err(Error::on("write", &args.output))?;
                let mut packed = io::BufWriter::new(encoder);
                Ok(redact(&mut packed)?.and_then(|()| packed.into_inner()?.do_finish()))
            }
            _ => redact(out),
        }
    })?;
    if let Some(summary) = summary {
        let list =
            |phrases: &[&str]| String::from_iter(phrases.iter().map(|one| format!("  {one}\n")));
        output::aside(&format!(
            "Wrote {}, without:\n{}It still has:\n{}",
            printable(&args.output.to_string_lossy()),
            list(&Vec::from_iter(summary.removed.iter().map(String::as_str))),
            list(&summary.kept)
        ));
    }
    Ok(())
}
