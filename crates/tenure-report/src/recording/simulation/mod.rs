//! What other collectors would have done with the same objects.
//!
//! Unlike the other analyses this one remembers every object, in 20 bytes, since a death is known
//! only long after the collections that it bears on.

mod cost;
mod generational;
mod lives;
mod one_space;
mod plan;

pub use cost::{Cost, Outcome};
use lives::{Lives, NEVER};
pub use plan::{Model, Plan, Trial};
use serde::Serialize;
use tenure_recording::{Collection, Timing};

use super::replay::{Death, Object, Run};
use super::{About, Analysis};
use crate::words;

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Simulation {
    pub recording: About,
    pub coverage: Option<words::Coverage>,
    pub timing: Option<words::Timing>,
    pub objects: u64,
    /// How many of the deaths may be late, because of weak references.
    pub inexact: u64,
    /// Each object counts at its last size, here and in all that follows.
    pub allocated_bytes: u64,
    pub peak_live_bytes: u64,
    pub as_recorded: bool,
    pub granularity: Option<u64>,
    pub trials: Vec<Trial>,
    pub omitted: usize,
}

/// Why a recording cannot be simulated.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SimulationError {
    #[error("it has no births and deaths; that takes a VM that records at the exact level")]
    NoLifetimes,
    #[error(
        "its deaths are only bracketed by collections; that takes a VM that records at the \
         exact level, as Lua does"
    )]
    Bracketed,
    #[error("its objects are not numbered one by one, or there are over 4 billion")]
    Numbering,
}

/// The selection's filter picks models by name.
pub struct SimulationAnalysis {
    plan: Plan,
    /// By id, from an entry 0 that stands for no object.
    sizes: Vec<u64>,
    died: Vec<u32>,
    inexact: u64,
    collections: Vec<(usize, Collection)>,
}

impl SimulationAnalysis {
    pub fn new(plan: Plan) -> Self {
        Self { plan, sizes: vec![0], died: vec![0], inexact: 0, collections: Vec::new() }
    }
}

fn check_recording(run: &Run) -> Result<(), SimulationError> {
    match (run.capabilities().ticks, run.capabilities().timing) {
        (_, Some(Timing::Bracketed)) => Err(SimulationError::Bracketed),
        (true, Some(_)) => Ok(()),
        _ => Err(SimulationError::NoLifetimes),
    }
}

impl Analysis for SimulationAnalysis {
    type Report = Result<Simulation, SimulationError>;

    #[inline]
    fn born(&mut self, run: &Run, object: &Object) {
        if check_recording(run).is_ok()
            && object.id == self.died.len() as u64
            && object.id < NEVER.into()
        {
            self.sizes.push(object.total_bytes());
            self.died.push(NEVER);
        }
    }

    #[inline]
    fn resized(&mut self, _: &Run, object: &Object, _: u64) {
        if let Some(size) = self.sizes.get_mut(object.id as usize) {
            *size = object.total_bytes();
        }
    }

    #[inline]
    fn freed(&mut self, _: &Run, object: &Object, death: Death) {
        if let Some(died) = self.died.get_mut(object.id as usize) {
            *died = death.latest as u32;
            self.inexact += u64::from(death.doubtful);
        }
    }

    fn collected(&mut self, _: &Run, collection: Collection) {
        self.collections.push((self.died.len() - 1, collection));
    }

    fn finish(self, run: &Run) -> Self::Report {
        check_recording(run)?;
        let Self { mut plan, sizes, died, inexact, collections } = self;
        if died.len() as u64 - 1 != run.newest {
            return Err(SimulationError::Numbering);
        }
        let mut lives = Lives::new(sizes, died);
        let peak_live_bytes = lives.peak();
        plan.fill_in(peak_live_bytes);

        let selection = &run.options.selection;
        let run_all = |lives: &Lives| -> Vec<Trial> {
            let models = Model::ALL.into_iter().filter(|model| selection.admits([model.name()]));
            models.flat_map(|model| plan.run(model, lives, &collections)).collect()
        };
        let mut trials = run_all(&lives);
        if let Some(granularity) = plan.granularity {
            lives.coarsen(granularity);
            for (trial, coarse) in trials.iter_mut().zip(run_all(&lives)) {
                trial.coarse = Some(coarse.outcome);
            }
        }
        Ok(Simulation {
            recording: run.about.clone(),
            coverage: run.reported_coverage(),
            timing: run.reported_timing(),
            objects: run.newest,
            inexact,
            allocated_bytes: lives.allocated_between(0, lives.end()),
            peak_live_bytes,
            as_recorded: plan.as_recorded,
            granularity: plan.granularity,
            omitted: selection.cut(&mut trials),
            trials,
        })
    }
}
