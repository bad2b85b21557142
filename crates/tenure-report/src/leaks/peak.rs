//! Why a job's peak is so high.

use serde::Serialize;
use tenure_heap::{Accumulation, Graph, Result, Workspace};

use super::dump_summary::DumpSummary;
use super::{Leak, Leaks, findings};
use crate::growth::Growth;
use crate::recording::peak::PeakSize;

/// Nobody asks about less.
const MIN_BYTES: u64 = 16_000_000;
const MAX_HOLDERS: usize = 3;

#[derive(Clone, Debug, Serialize, ts_rs::TS)]
pub struct Peak {
    #[serde(flatten)]
    pub size: PeakSize,
    /// The largest holders in the dump that comes nearest, that dump, and what is live in it.
    pub holders: Vec<Leak>,
    pub dump: Option<String>,
    pub dump_bytes: u64,
}

impl Peak {
    /// For a program that ended by itself. It may be steady, if it built its data and then worked on them.
    pub(super) fn of(growth: &Growth) -> Option<Self> {
        let size = growth.peak.clone().filter(|peak| peak.bytes >= MIN_BYTES)?;
        growth.ended_by_itself.then(|| Self {
            size,
            holders: Vec::new(),
            dump: None,
            dump_bytes: 0,
        })
    }

    /// Takes a dump's holders if it is the nearest so far. Less than a third of the peak explains little.
    pub(super) fn consider(
        &mut self,
        graph: &Graph,
        found: &[Accumulation],
        live: u64,
    ) -> Result<()> {
        if live > self.dump_bytes.max(self.size.bytes / 3) {
            let largest = &found[..found.len().min(MAX_HOLDERS)];
            (self.holders, self.dump_bytes, self.dump) =
                (findings(graph, largest, live)?, live, None);
        }
        Ok(())
    }

    /// Says which dump the holders that were just taken are from.
    pub fn name_dump(&mut self, name: &str) {
        if self.dump_bytes > 0 {
            self.dump.get_or_insert_with(|| name.into());
        }
    }
}

impl Leaks {
    /// The dump, of those that still `exist`, that would explain the peak much better than any read so far.
    pub fn dump_for_peak<'a>(
        &self,
        growth: &'a Growth,
        exists: impl Fn(&str) -> bool,
    ) -> Option<&'a str> {
        let peak = self.peak.as_ref()?;
        let best =
            growth.dumps.iter().filter(|one| exists(&one.name)).max_by_key(|one| one.live_bytes)?;
        let is_better = best.live_bytes > (peak.dump_bytes / 2 * 3).max(peak.size.bytes / 3);
        is_better.then_some(&best.name)
    }

    pub fn explain_peak(&mut self, workspace: &Workspace, graph: &Graph) -> Result<()> {
        let (summary, found) = DumpSummary::new(workspace, graph, |_| false, None, &[])?;
        self.peak.iter_mut().try_for_each(|peak| peak.consider(graph, &found, summary.live_bytes))
    }
}
