//! Which models to run, at which sizes.

use serde::Serialize;
use tenure_recording::Collection;

use super::cost::Outcome;
use super::lives::Lives;
use super::{generational, one_space};
use crate::words::words;

/// The default sizes, in sixteenths of the peak live size.
const HEAPS: [u64; 4] = [24, 40, 64, 128];
const NURSERIES: [u64; 3] = [1, 4, 16];

words! {
    Model { Semispace = "semispace", MarkSweep = "mark-sweep", Generational = "generational" }
}

impl Model {
    pub const ALL: [Self; 3] = [Self::Semispace, Self::MarkSweep, Self::Generational];
}

/// An empty list of sizes stands for defaults that follow the peak live size.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub heaps: Vec<u64>,
    pub nurseries: Vec<u64>,
    /// Collect when the recording's own collector did, whatever the sizes.
    pub as_recorded: bool,
    /// Run everything again with deaths that are noticed only once in this many bytes.
    pub granularity: Option<u64>,
}

/// One model at one size.
#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Trial {
    pub model: Model,
    /// Null where the collections are those of the recording.
    pub heap_bytes: Option<u64>,
    pub nursery_bytes: Option<u64>,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// The same with coarser deaths, if those were asked for.
    pub coarse: Option<Outcome>,
}

impl Plan {
    pub(super) fn fill_in(&mut self, peak: u64) {
        for (sizes, defaults) in [(&mut self.heaps, &HEAPS[..]), (&mut self.nurseries, &NURSERIES)]
        {
            if sizes.is_empty() {
                sizes.extend(defaults.iter().map(|&n| round_up(peak.saturating_mul(n) / 16)));
            }
            sizes.sort_unstable();
            sizes.dedup();
        }
    }

    pub(super) fn run(
        &self,
        model: Model,
        lives: &Lives,
        recorded: &[(usize, Collection)],
    ) -> Vec<Trial> {
        let trial = |heap_bytes, nursery_bytes, outcome| Trial {
            model,
            heap_bytes,
            nursery_bytes,
            outcome,
            coarse: None,
        };
        let copying = model == Model::Semispace;
        match (model, self.as_recorded) {
            (Model::Generational, true) => {
                vec![trial(None, None, generational::on_schedule(lives, recorded))]
            }
            (_, true) => {
                let clocks = recorded.iter().map(|&(clock, _)| clock);
                vec![trial(None, None, one_space::on_schedule(lives, copying, clocks))]
            }
            (Model::Generational, false) => {
                let trials = self.nurseries.iter().flat_map(|&nursery| {
                    let outcomes = generational::on_demand(lives, nursery, &self.heaps);
                    let sized = self.heaps.iter().zip(outcomes);
                    sized.map(move |(&heap, outcome)| trial(Some(heap), Some(nursery), outcome))
                });
                trials.collect()
            }
            (_, false) => {
                let peak = lives.peak();
                let outcome = |heap| one_space::on_demand(lives, peak, copying, heap);
                self.heaps.iter().map(|&heap| trial(Some(heap), None, outcome(heap))).collect()
            }
        }
    }
}

/// To two significant digits, so that the size in a table can be typed back in.
fn round_up(bytes: u64) -> u64 {
    let unit = 10u64.pow(bytes.max(10).ilog10() - 1);
    bytes.max(1).div_ceil(unit) * unit
}
