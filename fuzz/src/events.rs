use tenure_recording::Consumer;
use tenure_report::Selection;
use tenure_report::recording::allocs::{AllocsAnalysis, Direction, Order};
use tenure_report::recording::histogram::HistogramAnalysis;
use tenure_report::recording::lifetimes::LifetimesAnalysis;
use tenure_report::recording::overview::OverviewAnalysis;
use tenure_report::recording::simulation::{Plan, SimulationAnalysis};
use tenure_report::recording::timeline::TimelineAnalysis;
use tenure_report::recording::{Analysis, Replay};

use crate::show;

/// A source that can be read again and again.
pub trait Events {
    /// `None` if it is refused, and otherwise its damage.
    fn feed(&self, consumer: &mut impl Consumer) -> Option<Option<String>>;
}

/// Makes each report on a heap over time.
pub fn every_report(events: &impl Events) -> Option<()> {
    let all = Selection::default;
    show(&analyse(events, OverviewAnalysis::new(all()))?);
    show(&analyse(events, HistogramAnalysis::new(all()))?);
    show(&analyse(events, AllocsAnalysis::new(all(), Order::Live, Direction::BottomUp))?);
    show(&analyse(events, TimelineAnalysis::new(all()))?);
    show(&analyse(events, LifetimesAnalysis::new(all()))?);
    show(&analyse(events, SimulationAnalysis::new(all(), Plan::default()))?.ok());
    Some(())
}

fn analyse<A: Analysis>(events: &impl Events, analysis: A) -> Option<A::Report> {
    let mut replay = Replay::new(analysis);
    let damage = events.feed(&mut replay)?;
    Some(replay.finish(damage))
}
