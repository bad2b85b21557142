//! The reports on a heap over time.

use std::path::Path;

use serde::{Deserialize, Deserializer};
use tenure_formats::History;
use tenure_report::Column;
use tenure_report::recording::allocs::{AllocsAnalysis, Direction, FunctionTreeAnalysis};
use tenure_report::recording::cycles::CyclesAnalysis;
use tenure_report::recording::density::MortalityAnalysis;
use tenure_report::recording::histogram::HistogramAnalysis;
use tenure_report::recording::history::HistoryAnalysis;
use tenure_report::recording::lifetimes::LifetimesAnalysis;
use tenure_report::recording::simulation::{Plan, SimulationAnalysis};
use tenure_report::recording::timeline::TimelineAnalysis;
use tenure_report::recording::{Analysis, ReplayOptions};

use crate::request::ROWS;
use crate::{Answer, Engine, Error, Kind, Report, Request, Result, Wanted, parse_nonzero_size};

impl Engine {
    /// The histogram of a recording or a profile.
    pub(super) fn censuses(&self, request: &Request, file: &Path, classic: bool) -> Result<Answer> {
        let source = self.open(file)?;
        let (rows, report): (_, fn(_) -> _) = match (source.kind(), classic) {
            (Kind::Profile, _) => (ROWS, Report::ProfileTotal),
            (_, true) => (0, Report::ClassicHistogram),
            (_, false) => (ROWS, Report::Histogram),
        };
        let (selection, ranking) = (request.selection(rows), request.ranking(Column::Bytes)?);
        let mut every_row = request.replay_options(rows);
        every_row.selection.limit = None;
        let all = source.analyse(Some(History::Stacks), every_row, HistogramAnalysis::default())?;
        Ok(all.map(|all| report(all.page(&selection, ranking))))
    }

    pub(super) fn allocs(&self, request: &Request, as_tree: bool, classic: bool) -> Result<Answer> {
        let stacks = Some(History::Stacks);
        if classic {
            let tree = self.replay(request, stacks, FunctionTreeAnalysis::default())?;
            return Ok(tree.map(Report::ClassicAllocs));
        }
        let direction =
            if request.filters.reverse { Direction::BottomUp } else { Direction::TopDown };
        let allocs =
            self.replay(request, stacks, AllocsAnalysis::new(request.order()?, direction))?;
        Ok(allocs.map(if as_tree { Report::AllocTree } else { Report::AllocSites }))
    }

    pub(super) fn timeline(&self, request: &Request, charts: bool) -> Result<Answer> {
        let source = self.source(&request.source, Wanted::Past)?;
        // The limit merges intervals, which a program that reads JSON would rather do itself.
        let (part, all) = (Some(History::Intervals), request.replay_options(0));
        Ok(match charts {
            true => {
                source.analyse(part, all, HistoryAnalysis::default())?.map(Report::TimelineCharts)
            }
            false => source.analyse(part, all, TimelineAnalysis::default())?.map(Report::Timeline),
        })
    }

    pub(super) fn lifetimes(&self, request: &Request, charts: bool) -> Result<Answer> {
        Ok(match charts {
            true => self
                .replay(request, None, MortalityAnalysis::default())?
                .map(Report::LifetimeCharts),
            false => {
                self.replay(request, None, LifetimesAnalysis::default())?.map(Report::Lifetimes)
            }
        })
    }

    pub(super) fn cycles(&self, request: &Request) -> Result<Answer> {
        Ok(self.replay(request, None, CyclesAnalysis::default())?.map(Report::Cycles))
    }

    pub(super) fn simulate(&self, request: &Request, plan: &Plan) -> Result<Answer> {
        // The user chose how many rows there are, so all of them show.
        let (options, analysis) =
            (request.replay_options(0), SimulationAnalysis::new(plan.clone()));
        let Answer { report, partial, .. } =
            self.source(&request.source, Wanted::Past)?.analyse(None, options, analysis)?;
        let report = report.map_err(Error::on("simulate", &request.source))?;
        Ok(Answer::new(partial, Report::Simulation(report)))
    }

    /// Over the objects that `born` keeps.
    fn replay<A: Analysis>(
        &self,
        request: &Request,
        history: Option<History>,
        analysis: A,
    ) -> Result<Answer<A::Report>> {
        let born_ms = request.filters.born.clone();
        let options = ReplayOptions { born_ms, ..request.replay_options(ROWS) };
        self.source(&request.source, Wanted::Past)?.analyse(history, options, analysis)
    }
}

/// Sizes are spelt as on the command line.
pub fn plan<'de, D: Deserializer<'de>>(from: D) -> std::result::Result<Plan, D::Error> {
    #[derive(Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Spelt {
        heap_sizes: String,
        nursery_sizes: String,
        as_recorded: bool,
        granularity: Option<String>,
    }
    let Spelt { heap_sizes, nursery_sizes, as_recorded, granularity } = Spelt::deserialize(from)?;
    let size = |text: &str| parse_nonzero_size(text).map_err(serde::de::Error::custom);
    let sizes =
        |list: &str| list.split_terminator(',').map(size).collect::<std::result::Result<_, _>>();
    let granularity = granularity.as_deref().map(size).transpose()?;
    Ok(Plan {
        heaps: sizes(&heap_sizes)?,
        nurseries: sizes(&nursery_sizes)?,
        as_recorded,
        granularity,
    })
}
