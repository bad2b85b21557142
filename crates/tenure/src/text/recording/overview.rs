//! `report`, and the closing screen of `record`.

use tenure_report::recording::allocs::{Shown, SiteRow};
use tenure_report::recording::overview::{Finding, LiveSite, Overview};

use super::histogram::class_name;
use super::{amount, curves, heading, known, memory, place, survival};
use crate::text::table::Column::{Left, Right};
use crate::text::table::Table;
use crate::text::units::{bytes, count, counted, mean, percent};
use crate::text::{chart, printable};

const TREND: usize = 8;
const CALLERS: usize = 2;

pub fn overview(report: &Overview) -> String {
    let (about, total) = (&report.recording, report.total.map(Shown::from));
    let mut text = heading(about, report.coverage);
    if let Some(Shown { count, bytes: Some(size), .. }) = total {
        text += &format!(" · {}", amount(count, size));
    }
    text += "\n";
    if let Some(total) = total {
        text += &match (&report.finding, report.inconclusive) {
            (Some(finding), _) => describe(finding, about.damage.is_some()),
            (None, why) => {
                let verdict = why.map_or_else(
                    || "No sign of a leak: no line's live memory keeps growing.".into(),
                    |why| format!("Too little to judge a leak by: {why}."),
                );
                let left = |size| format!("  {} is {}.\n", bytes(size), survival(about));
                format!("{verdict}\n{}", total.live_bytes.map(left).unwrap_or_default())
            }
        };
    }
    let sizes = report.memory.as_ref().map(|history| memory::sizes(history, about));
    text += &sizes.or_else(|| report.curve.as_ref().map(curves)).unwrap_or_default();
    let sections = [
        report.live_sites.as_deref().map(live_sites),
        report.busy_sites.as_deref().map(busy_sites),
        (report.histogram.samples != 0).then(|| classes(report)),
        Some(memory::remarks(about, report.histogram.samples))
            .filter(|remarks| !remarks.is_empty()),
    ];
    sections.into_iter().flatten().fold(text, |text, section| format!("{text}\n{section}"))
}

fn describe(finding: &Finding, partial: bool) -> String {
    let LiveSite { row, class, class_count, .. } = &finding.site;
    let location = row.place.location().map(|location| format!("{location} in "));
    let (held, share) =
        (bytes(finding.held_bytes), percent(finding.held_bytes, finding.heap_bytes));
    let others = row.tally.live_count - class_count;
    let mut lines =
        vec![format!("Likely leak: {}{}", location.unwrap_or_default(), row.place.function)];
    lines.extend(if partial {
        [
            format!(
                "  {held} from here ({share} of all) was growing at the last major collection:"
            ),
            format!("  mostly {class}"),
        ]
    } else if finding.released {
        [
            format!("  {held} from here ({share} of all) grew until the last moment, then went:"),
            format!("  mostly {class}"),
        ]
    } else {
        let others = (others != 0).then(|| format!(" and {}", counted(others, "other object")));
        [
            format!("  {held} from here ({share} of all) is alive at the end, and still growing:"),
            format!("  {} × {class}{}", count(*class_count), others.unwrap_or_default()),
        ]
    });
    if !row.tally.is_counted() {
        // Such samples have no class.
        lines.pop();
    }
    let callers: Vec<_> = match &row.user_frame {
        Some(user_frame) => vec![place(user_frame)],
        None => {
            let outer = finding.stack.iter().skip_while(|frame| **frame != row.place).skip(1);
            outer.filter(|frame| frame.file.is_some()).take(CALLERS).map(place).collect()
        }
    };
    if !callers.is_empty() {
        lines.push(format!("  called from {}", callers.join(" ← ")));
    }
    lines.iter().map(|line| format!("{}\n", printable(line))).collect()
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
            place(&row.place),
        ]);
    }
    table.render(0)
}

fn busy_sites(sites: &[SiteRow]) -> String {
    let most = sites.first().map_or(0, |site| site.tally.bytes);
    let mut table = Table::new(&[Right("Total"), Right("Objects"), Left(""), Left("Allocated at")]);
    for SiteRow { place: site, tally, .. } in sites {
        table.row([
            bytes(tally.bytes),
            known(Shown::from(*tally).count, count),
            chart::bar(tally.bytes, most, TREND),
            place(site),
        ]);
    }
    table.render(0)
}

fn classes(report: &Overview) -> String {
    let histogram = &report.histogram;
    let most = histogram.classes.first().map_or(0, |class| class.bytes as u64);
    let class = format!("Class, over {}", counted(histogram.samples, "sample"));
    let mut table = Table::new(&[Right("Mean"), Right("Objects"), Left(""), Left(&class)]);
    for class in &histogram.classes {
        let size = class.bytes.round() as u64;
        table.row([
            bytes(size),
            mean(class.count),
            chart::bar(size, most, TREND),
            class_name(class),
        ]);
    }
    table.render(0)
}
