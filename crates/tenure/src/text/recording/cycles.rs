//! `cycles`.

use tenure_report::recording::cycles::{CycleReference, Cycles};

use super::{amount, code_position, heading};
use crate::text::table::Column::{Left, Right};
use crate::text::table::Table;
use crate::text::units::{bytes, count, duration};

pub fn cycles(report: &Cycles) -> String {
    let heading = heading(&report.recording, report.coverage);
    let (Some(total), Some(sites)) = (&report.total, &report.sites) else {
        return format!("{heading}\n{}\n", report.unavailable.unwrap_or_default());
    };
    if total.count == 0 && total.peak_bytes == 0 {
        return format!("{heading}\nNothing had to wait for the cycle collector.\n");
    }
    let mut table = Table::new(&[
        Right("Waited"),
        Right("Objects"),
        Right("At once"),
        Right("Median"),
        Right("Longest"),
        Left("Site"),
        Left("Mostly"),
        Left("Closed by"),
    ]);
    for site in sites {
        let figures = &site.figures;
        table.row([
            bytes(figures.bytes),
            count(figures.count),
            if figures.peak_bytes == 0 { "?".into() } else { bytes(figures.peak_bytes) },
            wait(figures.median_wait_ms),
            wait(figures.max_wait_ms),
            code_position(&site.position),
            site.class.clone().unwrap_or_default(),
            site.closed_by.first().map_or("?".into(), reference),
        ]);
    }
    format!(
        "{heading}\n{} waited for the cycle collector, of {} that died. Up to {} was seen waiting at once.\n\n{}\n\
         Waits are upper bounds. To have a structure freed at once, clear the reference that closes its\n\
         cycle when you are done with it, or make that one weak.\n",
        amount(Some(total.count), total.bytes),
        bytes(report.freed_bytes.unwrap_or(0)),
        bytes(total.peak_bytes),
        table.render(report.omitted),
    )
}

fn wait(ms: Option<f64>) -> String {
    ms.map_or("-".into(), |ms| duration((ms.ceil() as u64).max(1)))
}

fn reference(CycleReference { from, edge, to }: &CycleReference) -> String {
    let joint = match edge.chars().next() {
        Some('[') => "",
        Some('(') => " ",
        _ => ".",
    };
    format!("{from}{joint}{edge} → {to}")
}
