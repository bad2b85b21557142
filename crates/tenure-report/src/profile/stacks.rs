//! A recording's allocation stacks.

use tenure_recording::{FrameId, StackId};

use super::{Profile, Stack};
use crate::recording::allocs::StackTallies;
use crate::recording::replay::{Death, Object, RUNTIME_SITE, Run};
use crate::recording::{Analysis, CodePosition};

#[derive(Default)]
pub struct ProfileAnalysis(StackTallies);

impl Analysis for ProfileAnalysis {
    /// Or why there is none.
    type Report = Result<Profile, &'static str>;

    #[inline]
    fn freed(&mut self, _: &Run, object: &Object, _: Death) {
        self.0.freed(object);
    }

    fn finish(mut self, run: &Run) -> Self::Report {
        run.reported_coverage().ok_or(run.capabilities().runtime.no_births)?;
        self.0.finish(run);
        // A sampling profile's file has one figure, which is what was alive unless it was told otherwise.
        if run.capabilities().is_profile() {
            self.0.0.iter_mut().for_each(|tally| tally.lacks_total = true);
        }
        let catalog = &run.catalog;
        let frames = (0..catalog.frames.len() as u32).map(|frame| catalog.position(FrameId(frame)));
        let stacks =
            catalog.stacks.iter().zip(&self.0.0).enumerate().map(|(at, (stack, &own))| Stack {
                parent: (stack.parent != StackId::EMPTY).then(|| stack.parent.index()),
                frame: if at == 0 { catalog.frames.len() } else { stack.frame.index() },
                own,
            });
        Ok(Profile {
            frames: frames.chain([CodePosition::of_function(RUNTIME_SITE)]).collect(),
            stacks: stacks.collect(),
            total: self.0.total().into(),
            duration_ms: run.about.duration_ms,
        })
    }
}
