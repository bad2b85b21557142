//! The most that was live in a recording, which is what budgets are held against.

use tenure_recording::Event;

use super::Usage;
use crate::recording::replay::Run;
use crate::recording::{Analysis, entry};

#[derive(Default)]
pub struct UsageAnalysis {
    /// Each class's count and bytes at the last census, and the most of each since the warm-up.
    classes: Vec<([u64; 2], [u64; 2])>,
    counted: Option<u64>,
    measured: Option<u64>,
    /// The latest live size, and what that was at the last census.
    latest: u64,
    at_census: u64,
}

impl Analysis for UsageAnalysis {
    /// `None` if the live size was never seen after the warm-up.
    type Report = Option<Usage>;

    fn event(&mut self, run: &Run, event: &Event) {
        let is_warm = run.about.duration_ms >= run.options.warm_up_ms;
        match event {
            Event::Memory(memory) if memory.collected => {
                self.latest = memory.owned();
                self.measured = self.measured.max(is_warm.then_some(self.latest));
            }
            Event::Census(changes) => {
                self.at_census = run.census_taken.map_or(self.latest, |(_, bytes)| bytes);
                for change in changes {
                    entry(&mut self.classes, change.class.index()).0 = [change.count, change.bytes];
                }
                if run.census_ms(run.about.duration_ms) >= run.options.warm_up_ms {
                    let mut total = 0u64;
                    for (now, most) in &mut self.classes {
                        *most = [most[0].max(now[0]), most[1].max(now[1])];
                        total = total.saturating_add(now[1]);
                    }
                    self.counted = self.counted.max(Some(total));
                }
            }
            _ => {}
        }
    }

    fn finish(mut self, run: &Run) -> Option<Usage> {
        // A class that never had an object is in the catalog, and in no census.
        self.classes.resize(run.catalog.classes.len(), Default::default());
        let classes = run.catalog.classes.iter().zip(self.classes);
        let classes =
            classes.map(|(class, (_, [count, bytes]))| (class.name.clone(), count, bytes));
        Some(Usage {
            live_bytes: self.measured.map(|bytes| run.without_agent(bytes)).or(self.counted)?,
            classes: self.counted.map(|_| Usage::by_name(classes)),
            // Two measurements of one state differ a little.
            is_census_stale: self.at_census > 0
                && self.latest > self.at_census + self.at_census / 20,
            partial: run.about.damage.is_some(),
        })
    }
}
