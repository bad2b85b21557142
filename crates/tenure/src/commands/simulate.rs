//! `simulate`.

use tenure_report::recording::simulation::{Plan, SimulationAnalysis};

use crate::cli::simulate::Simulate;
use crate::error::{Error, Result};
use crate::source::{Source, Wanted};
use crate::{output, text};

pub fn run(args: &Simulate) -> Result<()> {
    let plan = Plan {
        heaps: args.heap_sizes.clone(),
        nurseries: args.nursery_sizes.clone(),
        as_recorded: args.as_recorded,
        granularity: args.granularity,
    };
    let Simulate { report: args, .. } = args;
    let source = Source::open(&args.source, Wanted::Either, &args.reading)?;
    // The user chose how many rows there are, so all of them show.
    let analysed = source.analyse(None, SimulationAnalysis::new(args.selection(0), plan))?;
    let report = analysed.report.map_err(Error::on("simulate", &args.source))?;
    output::report(&report, args.json, analysed.partial, text::recording::simulation)
}
