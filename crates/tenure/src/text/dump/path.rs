//! `path`.

use tenure_report::dump::path::{Paths, Step};

use super::{edge, heading, marked, name, object, root_edge};
use crate::text::table::Column::Left;
use crate::text::table::{Table, omitted};
use crate::text::units::{bytes, count, counted, percent};

pub fn paths(report: &Paths) -> String {
    let ways = (report.paths.len() + report.omitted) as u64;
    let subject = match &report.object {
        Some(one) => format!("{} {}", object(one), one.id),
        None => format!("{} × {}", count(report.count), name(&report.class)),
    };
    let finding = match (ways, report.unreachable) {
        _ if report.count == 0 => "the dump has none".to_owned(),
        (0, 0) => "no path to show".to_owned(),
        (0, _) if report.dump.damage.is_some() => "no path in what is left of the dump".to_owned(),
        (_, lost @ 1..) if report.dump.damage.is_some() => {
            let (ways, lost) = (counted(ways, "way"), count(lost));
            format!("held in {ways}, and {lost} with no path in what is left of the dump")
        }
        (0, garbage) if garbage == report.count => {
            "unreachable, so the next collection frees it".to_owned()
        }
        (_, 0) => format!("held in {}", counted(ways, "way")),
        (_, garbage) => {
            format!("held in {}, and {} unreachable", counted(ways, "way"), count(garbage))
        }
    };
    let mut text = format!("{}\n{subject}: {finding}.\n", heading(&report.dump, &[]));
    for path in &report.paths {
        text += "\n";
        let how = if path.strong { "" } else { " only weakly" };
        if report.object.is_none() {
            let (share, size) = (percent(path.count, report.count), bytes(path.bytes));
            text += &format!("{} ({share}, {size}) held{how} like this one:\n", count(path.count));
        } else if !path.strong {
            text += "It is held only weakly:\n";
        }
        text += &steps(&path.steps, path.count > 1);
    }
    text + &omitted("\n", report.omitted)
}

/// From the root down, without the inner parts of collections. If they stand for `several`
/// objects' paths, what differs is marked.
pub fn steps(steps: &[Step], several: bool) -> String {
    let mut table = Table::new(&[Left("Through"), Left("Id"), Left("Object")]);
    let mut is_weak = false;
    for (at, step) in steps.iter().enumerate() {
        is_weak |= step.weak;
        if step.part {
            continue;
        }
        if step.skipped > 0 {
            table.row([format!("… {} more", count(step.skipped.into()))]);
        }
        let through = match &step.entry {
            _ if at == 0 => root_edge(&step.edge, is_weak),
            Some(entry) => marked(entry, is_weak),
            None if several && step.varies && !step.edge.starts_with('[') => {
                edge(&step.edge, step.kind, is_weak) + ", …"
            }
            None => edge(&step.edge, step.kind, is_weak),
        };
        is_weak = false;
        let mut shown = object(&step.object);
        shown.extend(
            step.linked_by.as_deref().map(|link| format!(" (and more, linked by {})", name(link))),
        );
        shown.extend(step.cut.then_some("  ◀ cut here"));
        table.row([through, step.object.id.to_string(), shown]);
    }
    table.render(0)
}
