//! The answers about a heap over time.

use std::sync::Arc;

use serde::Serialize;
use tenure_formats::History as Past;
use tenure_report::recording::allocs::{AllocsAnalysis, Direction};
use tenure_report::recording::density::MortalityAnalysis;
use tenure_report::recording::histogram::HistogramAnalysis;
use tenure_report::recording::history::{History, HistoryAnalysis};
use tenure_report::recording::{Analysis, Replay};

use super::query::Query;
use super::refusal::{Answer, Refusal};
use super::viewer::Viewer;
use crate::commands::verdict::{Judge, Judged};
use crate::error::Error;
use crate::output;
use crate::source::Analysed;

pub const OVERVIEW_ROWS: usize = 8;
/// The page sorts and searches this many itself. In a flame graph they are leaves, so most are
/// narrower than a pixel.
pub const MANY_ROWS: usize = 5000;

impl Viewer {
    pub(super) fn recording_report(&self, query: &Query) -> Answer<String> {
        let entry = self.entry(query.source)?;
        let selection = query.selection(OVERVIEW_ROWS)?;
        let judge = Judge::new(&self.catalog.reading, selection);
        let all = judge.all(Some(self.catalog.open(entry)?), &entry.path)?;
        let Judged { mut overview, .. } = judge.worst(all);
        overview.leaks.allow_for(output::unmeasured());
        Ok(output::json(&overview, overview.leaks.partial))
    }

    pub(super) fn censuses(&self, query: &Query) -> Answer<String> {
        let analysis = HistogramAnalysis::new(query.selection(MANY_ROWS)?);
        self.analyse(&Query { born: None, ..query.clone() }, Some(Past::Stacks), analysis)
    }

    pub(super) fn timeline(&self, query: &Query) -> Answer<String> {
        let history = self.history(query.source)?;
        Ok(output::json(&history.report, history.partial))
    }

    pub(super) fn history(&self, source: usize) -> Answer<Arc<Analysed<History>>> {
        let query = &Query { source, ..Query::default() };
        self.histories
            .get(source, || self.replay(query, Some(Past::Intervals), HistoryAnalysis::default()))
    }

    pub(super) fn allocs(&self, query: &Query) -> Answer<String> {
        let direction = if query.reverse { Direction::BottomUp } else { Direction::TopDown };
        let analysis = AllocsAnalysis::new(query.selection(MANY_ROWS)?, query.sort()?, direction);
        self.analyse(query, Some(Past::Stacks), analysis)
    }

    pub(super) fn lifetimes(&self, query: &Query) -> Answer<String> {
        self.analyse(query, None, MortalityAnalysis::new(query.selection(MANY_ROWS)?))
    }

    fn analyse<A>(&self, query: &Query, past: Option<Past>, analysis: A) -> Answer<String>
    where
        A: Analysis<Report: Serialize>,
    {
        let Analysed { report, partial } = self.replay(query, past, analysis)?;
        Ok(output::json(&report, partial))
    }

    fn replay<A: Analysis>(
        &self,
        query: &Query,
        past: Option<Past>,
        analysis: A,
    ) -> Answer<Analysed<A::Report>> {
        let mut replay = Replay::new(analysis).born_in(query.born_ms()?);
        let source = self.catalog.open(self.entry(query.source)?)?;
        let is_recording = source.is_recording();
        let damage = source.feed(past, &mut replay).map_err(|error| match error {
            // A dump or profile need not have a past, and its reader says what would.
            Error::Path { cause, .. } if !is_recording => Refusal::lacking(cause),
            error => error.into(),
        })?;
        Ok(Analysed { partial: damage.is_some(), report: replay.finish(damage) })
    }
}
