//! `timeline`.

use tenure_report::recording::timeline::Timeline;

use super::{BAR, heading, survival};
use crate::text::chart::bar;
use crate::text::table::Column::{Left, Right};
use crate::text::table::Table;
use crate::text::units::{bytes, count, counted, duration};

pub fn timeline(report: &Timeline) -> String {
    let intervals = &report.intervals;
    // Intervals lengthen as the run goes on, so only a rate compares them fairly.
    let rates: Vec<_> = (intervals.iter())
        .map(|i| i.live_bytes.saturating_mul(1000) / i.end_ms.saturating_sub(i.start_ms).max(1))
        .collect();
    let most = rates.iter().copied().max().unwrap_or(0);
    let mut table = Table::new(&[
        Right("Born from"),
        Right("to"),
        Right("Live"),
        Right(if report.counts == "samples" { "Samples" } else { "Objects" }),
        Left("Relative to the length of the interval"),
    ]);
    for (interval, &rate) in intervals.iter().zip(&rates) {
        table.row([
            duration(interval.start_ms),
            duration(interval.end_ms),
            bytes(interval.live_bytes),
            count(interval.live_count),
            bar(rate, most, BAR * 3),
        ]);
    }
    let sum = |figure: fn(&_) -> u64| intervals.iter().map(figure).fold(0, u64::saturating_add);
    format!(
        "{}\n{} ({}) {}, by time of birth.\n\n{}",
        heading(&report.recording, Some(report.coverage)),
        counted(sum(|interval| interval.live_count), report.counts.trim_end_matches('s')),
        bytes(sum(|interval| interval.live_bytes)),
        survival(&report.recording),
        table.render(0),
    )
}
