//! `lifetimes`.

use tenure_report::recording::lifetimes::{Figures, Lifetimes};
use tenure_report::words::{Clock, Counted, Timing};

use super::histogram::qualified;
use super::{code_position, curves, heading, survival};
use crate::text::chart::columns;
use crate::text::table::Column::{Left, Right};
use crate::text::table::Table;
use crate::text::units::{bytes, count, counted};

/// Each column of a distribution covers a factor of four.
const DOUBLINGS_PER_COLUMN: usize = 2;

pub fn lifetimes(report: &Lifetimes) -> String {
    let heading = heading(&report.recording, report.coverage);
    let (Some(total), Some(curve), Some(sites), Some(classes)) =
        (&report.total, &report.curve, &report.sites, &report.classes)
    else {
        return format!("{heading}\n{}\n", report.unavailable.unwrap_or_default());
    };

    let unit = if report.clock == Clock::Ticks {
        "ticks, one for each allocation"
    } else {
        "milliseconds"
    };
    let timing = report.timing.map_or("", Timing::name);
    let mut text = format!("{heading}\nLifetimes are {timing}, and in {unit}.\n");
    if report.survivors_only {
        text += "Objects that died before their first collection are missing.\n";
    }
    if total.inexact != 0 {
        let deaths = counted(total.inexact, "death");
        let cause = match report.recording.capabilities.runtime.counts_references {
            true => "Gaps in what the runtime reported",
            false => "Weak references",
        };
        text += &format!("{cause} may have made {deaths} late; rows with any are marked *.\n");
    }
    if total.bracketed != 0 {
        text += &format!(
            "{} in cycles, which only brackets the time; rows with any are marked ~. See `tenure cycles`.\n",
            counted(total.bracketed, "object") + " died"
        );
    }
    text += &format!(
        "{} died, at a median age of {}; {} are {}.\n",
        counted(total.died, report.counts.name().trim_end_matches('s')),
        median(total),
        count(total.alive),
        survival(&report.recording),
    );
    if let (Some(median), Some(max)) = (total.median_wait, total.max_wait) {
        let (median, max) = (count(median), count(max));
        text += &format!("The dead waited a median of {median} to be freed, and at most {max}.\n");
    }
    if let Some(peak) = curve.peak_live {
        let (size, tick) = (bytes(peak.bytes), count(peak.time));
        text += &format!("The most that was ever reachable is {size}, at tick {tick}.\n");
    }

    let by_site =
        table("Site", sites.iter().map(|site| (code_position(&site.position), &site.figures)));
    let by_class = table(
        "Class",
        classes
            .iter()
            .map(|class| (qualified(&class.name, class.library.as_deref()), &class.figures)),
    );
    // Samples without a number of objects have no class either.
    let by_class = (report.counts == Counted::Objects)
        .then(|| format!("\n{}", by_class.render(report.omitted_classes)));
    format!(
        "{text}\n{}\n{}{}",
        curves(curve),
        by_site.render(report.omitted),
        by_class.unwrap_or_default()
    )
}

fn table<'a>(name: &str, rows: impl Iterator<Item = (String, &'a Figures)>) -> Table {
    let mut table = Table::new(&[
        Right("Died"),
        Right("Alive"),
        Right("Median"),
        Right("90%"),
        Right("Wait"),
        Left("0    1k   1M"),
        Left(name),
    ]);
    for (name, figures) in rows {
        // A lifetime of 0 gets a column to itself: nothing else was allocated meanwhile.
        let (instant, longer) = figures.distribution.split_at(figures.distribution.len().min(1));
        let groups = [instant].into_iter().chain(longer.chunks(DOUBLINGS_PER_COLUMN));
        let counts: Vec<u64> = groups.map(|group| group.iter().sum()).collect();
        table.row([
            count(figures.died)
                + if figures.inexact == 0 { "" } else { "*" }
                + if figures.bracketed == 0 { "" } else { "~" },
            count(figures.alive),
            median(figures),
            or_dash(figures.p90),
            or_dash(figures.median_wait),
            columns(&counts, counts.iter().copied().max().unwrap_or(0)),
            name,
        ]);
    }
    table
}

fn median(figures: &Figures) -> String {
    if figures.median_low == figures.median_high {
        or_dash(figures.median_high)
    } else {
        format!("{}–{}", or_dash(figures.median_low), or_dash(figures.median_high))
    }
}

fn or_dash(figure: Option<u64>) -> String {
    figure.map_or_else(|| "-".into(), count)
}
