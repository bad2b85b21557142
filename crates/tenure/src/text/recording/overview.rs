//! `report`, and the closing screen of `record`.

use tenure_report::growth::LiveSite;
use tenure_report::overview::Overview;
use tenure_report::recording::allocs::{Shown, SiteRow};

use super::histogram::class_name;
use super::{amount, code_position, curves, heading, known, memory};
use crate::text::table::Column::{Left, Right};
use crate::text::table::Table;
use crate::text::units::{bytes, count, counted, mean};
use crate::text::{chart, leaks};

const TREND: usize = 8;

pub fn overview(report: &Overview) -> String {
    let (about, total) = (&report.recording, report.total.map(Shown::from));
    let mut text = heading(about, report.coverage);
    if let Some(Shown { count, bytes: Some(size), .. }) = total {
        text += &format!(" · {}", amount(count, size));
    }
    text += "\n";
    text += &leaks::headline(&report.leaks);
    let sizes = report.memory.as_ref().map(|history| memory::sizes(history, about));
    text += &sizes.or_else(|| report.curve.as_ref().map(curves)).unwrap_or_default();
    let sections = [
        report.live_sites.as_deref().filter(|sites| !sites.is_empty()).map(live_sites),
        report.busy_sites.as_deref().map(busy_sites),
        (report.histogram.samples != 0).then(|| classes(report)),
        Some(memory::remarks(about, report.histogram.samples))
            .filter(|remarks| !remarks.is_empty()),
    ];
    sections.into_iter().flatten().fold(text, |text, section| format!("{text}\n{section}"))
}

fn live_sites(sites: &[LiveSite]) -> String {
    let mut table =
        Table::new(&[Right("Live"), Right("Objects"), Left("Trend"), Left("Allocated at")]);
    for LiveSite { row, trend, .. } in sites {
        let trend = chart::resample(trend, TREND);
        let trend = chart::columns(&trend, trend.iter().copied().max().unwrap_or(0));
        table.row([
            bytes(row.tally.live_bytes),
            known(Shown::from(row.tally).live_count, count),
            trend,
            code_position(&row.position),
        ]);
    }
    table.render(0)
}

fn busy_sites(sites: &[SiteRow]) -> String {
    let max = sites.first().map_or(0, |site| site.tally.bytes);
    let mut table = Table::new(&[Right("Total"), Right("Objects"), Left(""), Left("Allocated at")]);
    for SiteRow { position: site, tally, .. } in sites {
        table.row([
            bytes(tally.bytes),
            known(Shown::from(*tally).count, count),
            chart::bar(tally.bytes, max, TREND),
            code_position(site),
        ]);
    }
    table.render(0)
}

fn classes(report: &Overview) -> String {
    let histogram = &report.histogram;
    let max = histogram.classes.first().map_or(0, |class| class.bytes as u64);
    let class = format!("Class, over {}", counted(histogram.samples, "sample"));
    let mut table = Table::new(&[Right("Mean"), Right("Objects"), Left(""), Left(&class)]);
    for class in &histogram.classes {
        let size = class.bytes.round() as u64;
        table.row([
            bytes(size),
            mean(class.count),
            chart::bar(size, max, TREND),
            class_name(class),
        ]);
    }
    table.render(0)
}
