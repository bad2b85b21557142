//! What is on the heap, typically: the mean over the censuses, by class.

use serde::Serialize;
use tenure_recording::{ClassTotal, Event};

use super::replay::Run;
use super::{About, Analysis, entry};
use crate::words::Coverage;
use crate::{Column, Ranking, Selection};

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Histogram {
    pub recording: About,
    pub coverage: Coverage,
    /// One for each major collection, or as many as the pause budget allowed, and one for the end.
    pub samples: u64,
    /// Without any, how to get some.
    pub advice: Option<&'static str>,
    /// The mean size of the whole heap, filtered or not.
    pub total_bytes: f64,
    pub first_bytes: u64,
    pub last_bytes: u64,
    pub peak_bytes: u64,
    pub classes: Vec<ClassRow>,
    pub omitted: usize,
}

#[derive(Clone, Debug, Serialize, ts_rs::TS)]
#[ts(rename = "CensusRow")]
pub struct ClassRow {
    pub name: String,
    pub library: Option<String>,
    pub internal: bool,
    /// Means, which are not rounded: a rare class must not show a count of 0.
    pub count: f64,
    pub bytes: f64,
    pub first_count: u64,
    pub first_bytes: u64,
    pub last_count: u64,
    pub last_bytes: u64,
    pub peak_count: u64,
    pub peak_bytes: u64,
}

impl Histogram {
    /// The classes that the last sample had most of.
    pub(crate) fn largest_at_end(&self, selection: &Selection) -> Vec<ClassRow> {
        let mut rows: Vec<_> = self.classes.iter().filter(|row| row.last_count > 0).collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.last_bytes));
        selection.cut(&mut rows);
        rows.into_iter().cloned().collect()
    }

    /// Ranks all the rows anew, and keeps those that were asked for. It has no retained sizes.
    pub fn page(mut self, selection: &Selection, ranking: Ranking) -> Self {
        match ranking.by {
            Column::Name => self.classes.sort_by(|a, b| a.name.cmp(&b.name)),
            Column::Count => self.classes.sort_by(|a, b| b.count.total_cmp(&a.count)),
            Column::Bytes | Column::Retained => {}
        }
        if ranking.reversed {
            self.classes.reverse();
        }
        let skipped = self.classes.drain(..ranking.offset.min(self.classes.len())).len();
        Self { omitted: skipped + selection.cut(&mut self.classes), ..self }
    }
}

/// A figure that holds from one census until a later one changes it.
#[derive(Clone, Copy, Default)]
struct Figure {
    first: u64,
    last: u64,
    peak: u64,
    /// The sum over the samples before `since`.
    sum: u128,
    since: u64,
}

impl Figure {
    fn set(&mut self, sample: u64, value: u64) {
        self.sum = self.sum_before(sample);
        (self.since, self.last, self.peak) = (sample, value, self.peak.max(value));
        if sample == 0 {
            self.first = value;
        }
    }

    fn sum_before(&self, sample: u64) -> u128 {
        self.sum + u128::from(self.last) * u128::from(sample - self.since)
    }

    fn mean(&self, samples: u64) -> f64 {
        self.sum_before(samples) as f64 / samples.max(1) as f64
    }
}

#[derive(Default)]
pub struct HistogramAnalysis {
    samples: u64,
    total: Figure,
    /// Count and bytes.
    classes: Vec<(Figure, Figure)>,
}

impl HistogramAnalysis {
    fn census(&mut self, changes: &[ClassTotal]) {
        let mut total = self.total.last;
        for change in changes {
            let (count, bytes) = entry(&mut self.classes, change.class.index());
            total = total.wrapping_sub(bytes.last).wrapping_add(change.bytes);
            count.set(self.samples, change.count);
            bytes.set(self.samples, change.bytes);
        }
        self.total.set(self.samples, total);
        self.samples += 1;
    }

    /// For a program that was killed before any major collection, this is all there is.
    fn census_of_unfreed(&mut self, run: &Run) {
        let mut totals: Vec<Option<ClassTotal>> = Vec::new();
        for object in run.live() {
            let nothing = ClassTotal { class: object.class, count: 0, bytes: 0 };
            let total = entry(&mut totals, object.class.index()).get_or_insert(nothing);
            total.count += object.count();
            total.bytes = total.bytes.saturating_add(object.total_bytes());
        }
        if !totals.is_empty() {
            self.census(&totals.into_iter().flatten().collect::<Vec<_>>());
        }
    }
}

impl Analysis for HistogramAnalysis {
    type Report = Histogram;

    fn event(&mut self, _: &Run, event: &Event) {
        if let Event::Census(changes) = event {
            self.census(changes);
        }
    }

    fn finish(self, run: &Run) -> Histogram {
        self.every_row(run).page(&run.options.selection, Ranking::default())
    }
}

impl HistogramAnalysis {
    /// With the filter, and without the limit.
    pub(crate) fn every_row(mut self, run: &Run) -> Histogram {
        let (source, selection) = (run.capabilities(), &run.options.selection);
        if self.samples == 0 && !source.watched {
            self.census_of_unfreed(run);
        }
        let mut classes: Vec<_> = (self.classes.iter().zip(&run.catalog.classes))
            .filter(|((count, _), _)| count.peak > 0)
            .filter(|(_, class)| selection.admits_class(class))
            .map(|((count, bytes), class)| ClassRow {
                name: class.name.clone(),
                library: class.library.clone(),
                internal: class.internal,
                count: count.mean(self.samples),
                bytes: bytes.mean(self.samples),
                first_count: count.first,
                first_bytes: bytes.first,
                last_count: count.last,
                last_bytes: bytes.last,
                peak_count: count.peak,
                peak_bytes: bytes.peak,
            })
            .collect();
        classes.sort_by(|a, b| {
            b.bytes
                .total_cmp(&a.bytes)
                .then_with(|| (&a.name, &a.library).cmp(&(&b.name, &b.library)))
        });
        Histogram {
            recording: run.about.clone(),
            coverage: run.reported_coverage().filter(|_| !source.watched).unwrap_or(Coverage::All),
            samples: self.samples,
            advice: (self.samples == 0 && source.watched).then_some(source.runtime.no_censuses),
            total_bytes: self.total.mean(self.samples),
            first_bytes: self.total.first,
            last_bytes: self.total.last,
            peak_bytes: self.total.peak,
            omitted: 0,
            classes,
        }
    }
}
