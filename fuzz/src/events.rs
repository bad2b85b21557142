use tenure_recording::Consumer;
use tenure_report::check::UsageAnalysis;
use tenure_report::overview::OverviewAnalysis;
use tenure_report::profile::ProfileAnalysis;
use tenure_report::recording::allocs::{AllocsAnalysis, Direction, FunctionTreeAnalysis, Order};
use tenure_report::recording::density::MortalityAnalysis;
use tenure_report::recording::histogram::HistogramAnalysis;
use tenure_report::recording::history::HistoryAnalysis;
use tenure_report::recording::lifetimes::LifetimesAnalysis;
use tenure_report::recording::memory::SummaryAnalysis;
use tenure_report::recording::objects::{ObjectRow, ObjectsAnalysis};
use tenure_report::recording::simulation::{Plan, SimulationAnalysis};
use tenure_report::recording::timeline::TimelineAnalysis;
use tenure_report::recording::{Analysis, Replay};

use crate::show;

/// A source that can be read again and again.
pub trait Events {
    /// `None` if it is refused, and otherwise its damage.
    fn feed(&self, consumer: &mut impl Consumer) -> Option<Option<String>>;
}

/// Makes one of the reports on a heap over time. All of them would be ten times slower to run.
pub fn report(events: &impl Events, choice: usize) -> Option<()> {
    match choice % 13 {
        0 => show(&analyse(events, OverviewAnalysis::default())?),
        1 => show(&analyse(events, HistogramAnalysis::default())?),
        2 => show(&analyse(events, AllocsAnalysis::new(Order::Live, Direction::BottomUp))?),
        3 => show(&analyse(events, TimelineAnalysis::default())?),
        4 => show(&analyse(events, LifetimesAnalysis::default())?),
        5 => show(&analyse(events, SimulationAnalysis::new(Plan::default()))?.ok()),
        6 => _ = analyse(events, FunctionTreeAnalysis::default())?,
        7 => _ = analyse(events, HistoryAnalysis::default())?,
        8 => _ = analyse(events, SummaryAnalysis::default())?,
        9 => _ = analyse(events, MortalityAnalysis::default())?,
        10 => _ = analyse(events, ObjectsAnalysis(|_: ObjectRow| {}))?,
        11 => _ = analyse(events, ProfileAnalysis::default())?,
        _ => _ = analyse(events, UsageAnalysis::default())?,
    }
    Some(())
}

fn analyse<A: Analysis>(events: &impl Events, analysis: A) -> Option<A::Report> {
    let mut replay = Replay::new(analysis);
    let damage = events.feed(&mut replay)?;
    Some(replay.finish(damage))
}
