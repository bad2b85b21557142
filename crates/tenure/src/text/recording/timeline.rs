//! `timeline`.

use tenure_report::recording::timeline::{ClassHistory, Timeline};
use tenure_report::words::Counted;

use super::{BAR, CURVE, heading, survival};
use crate::text::chart::{bar, columns, resample};
use crate::text::table::Column::{Left, Right};
use crate::text::table::Table;
use crate::text::units::{bytes, count, counted, duration};

pub fn timeline(report: &Timeline) -> String {
    if let Some(classes) = &report.classes {
        return class_totals(report, classes);
    }
    let intervals = &report.intervals;
    // Intervals lengthen as the run goes on, so only a rate compares them fairly.
    let rates: Vec<_> = (intervals.iter())
        .map(|i| i.live_bytes.saturating_mul(1000) / i.end_ms.saturating_sub(i.start_ms).max(1))
        .collect();
    let max = rates.iter().copied().max().unwrap_or(0);
    let mut table = Table::new(&[
        Right("Born from"),
        Right("to"),
        Right("Live"),
        Right(if report.counts == Counted::Samples { "Samples" } else { "Objects" }),
        Left("Relative to the length of the interval"),
    ]);
    for (interval, &rate) in intervals.iter().zip(&rates) {
        table.row([
            duration(interval.start_ms),
            duration(interval.end_ms),
            bytes(interval.live_bytes),
            count(interval.live_count),
            bar(rate, max, BAR * 3),
        ]);
    }
    let sum = |figure: fn(&_) -> u64| intervals.iter().map(figure).fold(0, u64::saturating_add);
    format!(
        "{}\n{} ({}) {}, by time of birth.\n\n{}",
        heading(&report.recording, Some(report.coverage)),
        counted(sum(|interval| interval.live_count), report.counts.name().trim_end_matches('s')),
        bytes(sum(|interval| interval.live_bytes)),
        survival(&report.recording),
        table.render(0),
    )
}

fn class_totals(report: &Timeline, classes: &[ClassHistory]) -> String {
    let heading = heading(&report.recording, None);
    let advice = report.advice.unwrap_or_default();
    let summary = match report.intervals.as_slice() {
        [] => return format!("{heading}\nNo census was taken. {advice}\n"),
        [only] => {
            format!("Totals by class at the only census, at {}. {advice}", duration(only.end_ms))
        }
        all @ [first, .., last] => format!(
            "Totals by class at {} censuses from {} to {}, by growth.",
            all.len(),
            duration(first.end_ms),
            duration(last.end_ms),
        ),
    };
    let mut table = Table::new(&[
        Right("First"),
        Right("Last"),
        Right("Objects"),
        Left("Each census"),
        Left("Class"),
    ]);
    for ClassHistory { name, counts, bytes: sizes, .. } in classes {
        let (last, max) = (sizes.len() - 1, sizes.iter().copied().max().unwrap_or(0));
        table.row([
            bytes(sizes[0]),
            bytes(sizes[last]),
            count(counts[last]),
            columns(&resample(sizes, sizes.len().min(CURVE)), max),
            name.clone(),
        ]);
    }
    format!("{heading}\n{summary}\n\n{}", table.render(0))
}
