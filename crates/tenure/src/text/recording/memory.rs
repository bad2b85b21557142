//! The sizes of a watched process over time, and what watching it cost.

use tenure_report::recording::About;
use tenure_report::recording::memory::{HeapSummary, MemoryHistory, Sizes};

use super::CURVE;
use crate::text::table::Column::{Left, Right};
use crate::text::table::Table;
use crate::text::units::{bytes, count, counted, duration};
use crate::text::{chart, printable};

const MAX_HEAPS: usize = 10;

/// A line for each size, each on its own scale.
pub fn sizes(history: &MemoryHistory, about: &About) -> String {
    let of = |points: &[Sizes], size: &dyn Fn(&Sizes) -> Option<u64>| -> Vec<_> {
        points.iter().filter_map(|point| Some((point.time_ms, size(point)?))).collect()
    };
    let mut lines = vec![
        ("live heap", of(&history.live, &|point| Some(point.heap_bytes))),
        ("with garbage", of(&history.sizes, &|point| Some(point.heap_bytes))),
    ];
    for (index, pool) in history.pools.iter().enumerate().filter(|(_, pool)| pool.notable) {
        lines.push((&pool.name, of(&history.sizes, &|point| point.outside_bytes[index])));
    }
    lines.push(("process", of(&history.sizes, &|point| point.resident_bytes)));
    lines.retain(|(_, line)| !line.is_empty());

    let width = lines.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let draw = |(name, line): &(&str, Vec<(u64, u64)>)| {
        let peak = line.iter().map(|point| point.1).max().unwrap_or(0);
        let columns = chart::columns(&over_time(line, about.duration_ms), peak);
        format!("  {:<width$}  {columns}  peak {}\n", printable(name), bytes(peak))
    };
    lines.iter().map(draw).collect()
}

/// Each column has its highest point, or else lies on the line between its neighbours. A long gap stays
/// blank, since a line across it would make a step look like a leak.
fn over_time(line: &[(u64, u64)], end: u64) -> Vec<u64> {
    let column = |index: u64| {
        let [from, to] = [index, index + 1].map(|edge| edge * (end + 1) / CURVE as u64);
        let [first, after] = [from, to].map(|edge| line.partition_point(|point| point.0 < edge));
        line[first..after].iter().map(|point| point.1).max().or_else(|| {
            let (before, next) = (line.get(first.checked_sub(1)?)?, line.get(first)?);
            let share = (from - before.0) as f64 / (next.0 - before.0).max(1) as f64;
            let between = before.1 as f64 + (next.1 as f64 - before.1 as f64) * share;
            (next.0 - before.0 <= end / 4).then_some(between as u64)
        })
    };
    (0..CURVE as u64).map(|index| column(index).unwrap_or(0)).collect()
}

/// How much was seen and at what cost, and whatever went wrong.
pub fn remarks(about: &About, samples: u64) -> String {
    let cost = about.watching.as_ref().map(|watching| {
        if about.capabilities.runtime.is_foreign {
            let (young, whole) = (about.minor_collections, count(about.major_collections));
            return format!(
                "{}, and {whole} of the whole heap.",
                counted(young, "young collection")
            );
        }
        let (all, budgeted) = (watching.paused_ms as u64, watching.budgeted_ms as u64);
        format!(
            "{}, {} forced; {} of the classes. Paused for {}, of which {} was budgeted.",
            counted(about.major_collections, "major collection"),
            count(watching.forced_collections.min(about.major_collections)),
            counted(samples, "sample"),
            duration(all),
            duration(budgeted),
        )
    });
    cost.iter().chain(&about.notes).map(|line| format!("{}\n", printable(line))).collect()
}

/// The heaps of one folder, as they are ranked.
pub fn heaps(heaps: &[(String, HeapSummary)]) -> String {
    let mut table = Table::new(&[
        Right("Peak"),
        Right("First"),
        Right("Last"),
        Right("Ran"),
        Right("Process"),
        Left("Recording"),
    ]);
    for (file, heap) in heaps.iter().take(MAX_HEAPS) {
        let process = heap.recording.watching.as_ref().map(|watching| watching.process.to_string());
        table.row([
            bytes(heap.peak_bytes),
            bytes(heap.first_bytes),
            bytes(heap.last_bytes),
            duration(heap.recording.duration_ms),
            process.unwrap_or_default(),
            file.clone(),
        ]);
    }
    let table = table.render(heaps.len().saturating_sub(MAX_HEAPS));
    format!(
        "{}. The report above is of the first, and the others follow by live size.\n{table}",
        counted(heaps.len() as u64, "heap")
    )
}

#[test]
fn only_a_short_gap_is_drawn_as_a_line() {
    let columns = over_time(&[(0, 100), (40, 500), (399, 900)], 399);
    assert_eq!(columns[..6], [100, 200, 300, 400, 500, 0]);
    assert_eq!(columns[CURVE - 2..], [0, 900]);
}
