//! `simulate`.

use tenure_report::recording::simulation::{Cost, Outcome, Simulation, Trial};
use tenure_report::words::Timing;

use super::heading;
use crate::text::table::Column::{Left, Right};
use crate::text::table::Table;
use crate::text::units::{bytes, count, counted};

pub fn simulation(report: &Simulation) -> String {
    // Estimates come from a classic trace, in which no object changes its size.
    let sizes =
        if report.timing == Some(Timing::Estimated) { "" } else { ", each at its last size" };
    let mut text = format!(
        "{}\n{} in {}{sizes}, with at most {} reachable.\n",
        heading(&report.recording, report.coverage),
        bytes(report.allocated_bytes),
        counted(report.objects, "object"),
        bytes(report.peak_live_bytes),
    );
    if let Some(timing) = report.timing.filter(|&timing| timing != Timing::Exact).map(Timing::name)
    {
        text += &format!("Lifetimes are {timing}, and so is all that follows.\n");
    }
    if report.inexact != 0 {
        let deaths = counted(report.inexact, "death");
        text += &format!("Weak references may have made {deaths} late.\n");
    }
    if report.as_recorded {
        text += "Each model collects when the recording's own collector did.\n";
    }
    text += &format!("\n{}", table(report, |trial| figures(&trial.outcome)));
    if let Some(granularity) = report.granularity {
        let changes =
            |trial: &Trial| changes(&trial.outcome, &trial.coarse.unwrap_or(trial.outcome));
        text += &format!(
            "\nIf deaths were noticed only once in {}, the answers would be off by:\n\n{}",
            bytes(granularity),
            table(report, changes)
        );
    }
    text
}

/// The cells from "Minor" to "Smallest heap".
type Cells = [String; 6];

fn table(report: &Simulation, cells: impl Fn(&Trial) -> Cells) -> String {
    let numbers =
        ["Heap", "Nursery", "Minor", "Major", "Copied", "Marked", "Survival", "Smallest heap"];
    let columns: Vec<_> = [Left("Model")].into_iter().chain(numbers.map(Right)).collect();
    let mut table = Table::new(&columns);
    for trial in &report.trials {
        let size = |size: Option<u64>| size.map_or_else(|| "-".into(), bytes);
        let name = [trial.model.name().into(), size(trial.heap_bytes), size(trial.nursery_bytes)];
        table.row(name.into_iter().chain(cells(trial)));
    }
    table.render(report.omitted)
}

fn figures(outcome: &Outcome) -> Cells {
    let smallest = bytes(outcome.min_heap_bytes);
    let Some(cost) = outcome.cost else { return too_small(smallest) };
    [
        count(cost.minor_collections),
        count(cost.major_collections),
        bytes(cost.copied_bytes),
        bytes(cost.marked_bytes),
        cost.survival_rate.map_or_else(|| "-".into(), |rate| format!("{:.1}%", rate * 100.0)),
        smallest,
    ]
}

fn changes(exact: &Outcome, coarse: &Outcome) -> Cells {
    let smallest = change(exact.min_heap_bytes as f64, coarse.min_heap_bytes as f64);
    let (Some(exact), Some(coarse)) = (exact.cost, coarse.cost) else { return too_small(smallest) };
    let of = |figure: fn(Cost) -> f64| change(figure(exact), figure(coarse));
    [
        of(|cost| cost.minor_collections as f64),
        of(|cost| cost.major_collections as f64),
        of(|cost| cost.copied_bytes as f64),
        of(|cost| cost.marked_bytes as f64),
        of(|cost| cost.survival_rate.unwrap_or(0.0)),
        smallest,
    ]
}

fn too_small(smallest: String) -> Cells {
    [String::new(), String::new(), String::new(), String::new(), "no room".into(), smallest]
}

fn change(exact: f64, coarse: f64) -> String {
    match (exact == 0.0, coarse == 0.0) {
        (true, true) => "-".into(),
        (true, false) => "from 0".into(),
        _ => format!("{:+.1}%", (coarse / exact - 1.0) * 100.0),
    }
}
