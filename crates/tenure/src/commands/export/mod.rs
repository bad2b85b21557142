//! `tenure export`.

mod csv;
mod parquet;
mod profile;
mod tables;

use std::io::{self, Write};

pub use csv::COLUMNS as CSV_COLUMNS;
pub use profile::{MAPPING as PPROF_MAPPING, pprof_of};
use tenure_engine::{Engine, Source, Wanted};
use tenure_formats::History;
use tenure_formats::htrace::{self, Form, WriteError};
use tenure_report::recording::objects::{ObjectRow, ObjectsAnalysis, Provenance};

use crate::cli::{Export, ExportFormat};
use crate::destination::{self, Kind};
use crate::error::{Error, Result};
use crate::progress::Terminal;
use crate::{output, text};

pub fn run(args: &Export) -> Result<()> {
    let refuse = |why| Err(Error::on("export", &args.source)(why));
    if args.classic && !matches!(args.to, ExportFormat::Htrace) {
        return refuse("--classic goes with --to htrace");
    }
    if args.weight.is_some() && !matches!(args.to, ExportFormat::Folded) {
        return refuse("--weight goes with --to folded");
    }
    if args.include_data && !matches!(args.to, ExportFormat::Parquet) {
        return refuse("--include-data goes with --to parquet");
    }
    let engine = Engine::new(&[&args.source], (&args.reading).into(), &Terminal)?;
    // Another tool's format has no room for a word of ours.
    output::aside(&text::unmeasured(engine.unmeasured()));
    let source = engine.source(&args.source, Wanted::Either)?;
    let (from, to) = (source.path.clone(), &args.output);
    let form = if args.classic { Form::Classic } else { Form::Extended };
    match args.to {
        ExportFormat::Parquet => parquet::write(source, to, args.include_data),
        ExportFormat::Csv => {
            destination::write(Kind::Csv, to, &from, |out| csv::write(source, out))
        }
        ExportFormat::Htrace => {
            destination::write(Kind::Htrace, to, &from, |out| write_trace(source, form, out))
        }
        ExportFormat::Pprof => profile::pprof(source, to),
        ExportFormat::Folded => profile::folded(source, args.weight, to),
    }
}

fn write_trace(source: Source, form: Form, out: impl Write) -> Result<io::Result<()>> {
    let (path, mut writer) = (source.path.clone(), htrace::Writer::new(out, form));
    source.feed(None, &mut writer)?;
    match writer.finish() {
        Ok(()) => Ok(Ok(())),
        Err(WriteError::Io(error)) => Ok(Err(error)),
        Err(error) => Err(Error::on("export", &path)(error)),
    }
}

/// Writes each of a recording's objects, and says what the rows leave out.
fn each_object(
    source: Source,
    mut write: impl FnMut(ObjectRow) -> io::Result<()>,
) -> Result<io::Result<Provenance>> {
    let is_profile = source.kind() == tenure_engine::Kind::Profile;
    let (path, history) = (source.path.clone(), is_profile.then_some(History::Stacks));
    let mut written = Ok(());
    let each_row = ObjectsAnalysis(|row: ObjectRow| {
        if written.is_ok() {
            written = write(row);
        }
    });
    let analysed = source.analyse(history, Default::default(), each_row)?;
    let provenance = analysed.report.map_err(Error::on("export", &path))?;
    provenance.caveats.iter().for_each(|caveat| output::notice(caveat));
    Ok(written.map(|()| provenance))
}
