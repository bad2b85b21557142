//! The gate: the verdict and the budgets.

mod budgets;

use std::path::{Path, PathBuf};

use budgets::budgets;
use tenure_report::check::{Allowance, Check, Gate};
use tenure_report::words::VerdictBasis;

use crate::request::ROWS;
use crate::{Answer, Engine, Error, ErrorKind, Report, Request, Result};

#[derive(Clone, Debug)]
pub struct Checks {
    pub no_leaks: bool,
    /// The fingerprints of the leaks to let pass.
    pub accepted: Vec<String>,
    pub max_heap: Option<u64>,
    /// Each is a class and its limit.
    pub max_count: Vec<(String, u64)>,
    pub max_bytes: Vec<(String, u64)>,
    pub allow_unloaded: Vec<String>,
    pub baseline: Option<PathBuf>,
    pub max_growth: Option<Allowance>,
    /// Whether a budget that passes has its evidence too.
    pub explains_passes: bool,
}

impl Engine {
    pub(super) fn check(&self, request: &Request, checks: &Checks) -> Result<Answer> {
        let (budgets, mut partial) = budgets(self, request, checks)?;
        let first = request.earlier.first().unwrap_or(&request.source);
        let mut gate = None;
        if checks.no_leaks {
            let leaks = self.verdict(request, &checks.accepted)?;
            if leaks.partial && leaks.evidence != VerdictBasis::Recording {
                return Err(Error::on("check", first)(
                    "a dump is partial, so its growth is unknown",
                ));
            }
            partial |= leaks.partial;
            gate = Some(Gate::new(leaks, &request.selection(ROWS)));
        }
        let check = Check::new(budgets, gate);
        if check.passed {
            self.refuse_gaps(first, partial)?;
        }
        let has_data = self.reader.reading.sharing.is_none();
        Ok(Answer::new(partial, Report::Check { check, has_data }))
    }

    /// What was not seen may fail a check that the rest passes.
    fn refuse_gaps(&self, source: &Path, partial: bool) -> Result<()> {
        let (kind, why) = match self.unmeasured() {
            [] if partial => (ErrorKind::Failed, "it is cut off before the program's end".into()),
            [] => return Ok(()),
            [only] => (ErrorKind::Failed, only.to_string()),
            all => (ErrorKind::Unmeasured, format!("{} heaps were not measured", all.len())),
        };
        Err(kind.on("check", source, format!("{why}. A check cannot pass over that")))
    }
}
