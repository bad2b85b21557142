//! Who allocated it: by site, and as a tree of call stacks.

mod functions;
mod tally;
mod tree;

pub use functions::{FunctionNode, FunctionTreeAnalysis};
use serde::Serialize;
pub use tally::{Order, Shown, Tally};
pub(crate) use tally::{SiteTally, StackTallies};
pub use tree::{Direction, Node};

use super::replay::{Death, Object, Run};
use super::{About, Analysis, CodePosition};
use crate::words::Coverage;

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Allocs {
    pub recording: About,
    pub coverage: Option<Coverage>,
    /// Why the fields below are null, and what would supply them.
    pub unavailable: Option<&'static str>,
    /// Over every site, filtered or not.
    pub total: Option<Tally>,
    /// What would supply the figures that it lacks.
    pub advice: Option<&'static str>,
    pub order: Order,
    pub sites: Option<Vec<SiteRow>>,
    pub omitted: usize,
    pub direction: Direction,
    pub tree: Option<Node>,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct SiteRow {
    #[serde(flatten)]
    pub position: CodePosition,
    #[serde(flatten)]
    pub tally: Tally,
    /// For a site in a library, where the user's code called it on the heaviest stack.
    pub user_frame: Option<CodePosition>,
}

impl SiteRow {
    pub(crate) fn new(run: &Run, site: &SiteTally) -> Self {
        let (position, user_frame) =
            (run.catalog.site_position(site.site), run.catalog.user_frame(site.heaviest));
        Self { position, tally: site.tally, user_frame }
    }
}

pub struct AllocsAnalysis {
    order: Order,
    direction: Direction,
    tallies: StackTallies,
}

impl AllocsAnalysis {
    pub fn new(order: Order, direction: Direction) -> Self {
        Self { order, direction, tallies: StackTallies::default() }
    }
}

impl Analysis for AllocsAnalysis {
    type Report = Allocs;

    #[inline]
    fn freed(&mut self, _: &Run, object: &Object, _: Death) {
        self.tallies.freed(object);
    }

    fn finish(self, run: &Run) -> Allocs {
        let Self { order, direction, mut tallies } = self;
        let selection = &run.options.selection;
        tallies.finish(run);
        let order = match order {
            _ if run.lacks_totals() => Order::Live,
            Order::Live if run.capabilities().births_only => Order::Bytes,
            Order::Count if !tallies.total().is_counted() => Order::Bytes,
            order => order,
        };
        if run.lacks_totals() {
            let all_dead = tallies.0.iter_mut().filter(|tally| tally.live_bytes == 0);
            all_dead.for_each(|tally| (tally.count, tally.bytes) = (0, 0));
        }
        let mut sites: Vec<_> = (tallies.by_site(run, order).iter())
            .map(|site| SiteRow::new(run, site))
            .filter(|row| row.position.is_in(selection))
            .collect();
        let known = run.capabilities().births;
        let (total, runtime) = (known.then(|| tallies.total()), run.capabilities().runtime);
        let advice = total.and_then(|total| match total.lacks_total {
            true => Some(runtime.no_totals),
            false => (!total.lacks_live && !total.is_counted()).then_some(runtime.no_counts),
        });
        Allocs {
            recording: run.about.clone(),
            coverage: run.reported_coverage(),
            unavailable: (!known).then_some(runtime.no_births),
            total,
            advice,
            order,
            omitted: selection.cut(&mut sites),
            sites: known.then_some(sites),
            direction,
            tree: known.then(|| tree::build(&run.catalog, &tallies, direction, order, selection)),
        }
    }
}
