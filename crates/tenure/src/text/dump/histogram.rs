//! `histogram`.

use tenure_report::dump::explore::Grouping;
use tenure_report::dump::histogram::{ClassRow, Histogram};

use super::{BAR, heading, notes};
use crate::text::chart::bar;
use crate::text::table::Column::{Left, Right};
use crate::text::table::{Table, shorten};
use crate::text::units::{bytes, count, counted};

pub fn histogram(report: &Histogram) -> String {
    let table =
        classes(report, |class| class.retained.unwrap_or(class.bytes)).render(report.omitted);
    format!("{}\n{table}{}", totals(report), notes(&report.dump))
}

/// The heading, and how the whole divides.
pub(super) fn totals(report: &Histogram) -> String {
    let facts = [bytes(report.total_bytes), counted(report.total_count, "object")];
    let mut text = heading(&report.dump, &facts) + "\n";
    if let Some(reach) = report.reach.filter(|reach| reach.strong_bytes != report.total_bytes) {
        let [strong, weak, garbage] =
            [reach.strong_bytes, reach.weak_only_bytes, reach.unreachable_bytes].map(bytes);
        let rest = match report.dump.damage {
            Some(_) => "has no path in what is left of the dump",
            None => "is unreachable",
        };
        text += &format!("{strong} is strongly held, {weak} only weakly, and {garbage} {rest}.\n");
    } else if report.reach.is_some() {
        text += "All of it is strongly held.\n";
    }
    if report.unattributed_bytes > 0 {
        text += &format!(
            "The total includes {} that the runtime gives to no object.\n",
            bytes(report.unattributed_bytes)
        );
    }
    text
}

/// `figure` is the one that the rows are ranked by.
pub(super) fn classes(report: &Histogram, figure: fn(&ClassRow) -> u64) -> Table {
    let mut columns = vec![Right("Retained"), Right("Own"), Right("Objects")];
    columns.extend(match report.by {
        None => &[Left(""), Left("Class")][..],
        Some(Grouping::Package) => &[Right("Classes"), Left(""), Left("Package")],
        Some(Grouping::Loader) => &[Right("Classes"), Left(""), Left("Loader")],
    });
    let has_retained =
        report.reach.is_some() || report.classes.iter().any(|row| row.retained.is_some());
    let mut table = Table::new(&columns[usize::from(!has_retained)..]);
    for class in &report.classes {
        let name = match class.library.as_deref().filter(|_| class.has_namesake) {
            Some(library) => format!("{} ({})", class.name, shorten(library, 50)),
            None => class.name.clone(),
        };
        let figures =
            class.retained.map(bytes).into_iter().chain([bytes(class.bytes), count(class.count)]);
        let share = bar(figure(class), report.total_bytes, BAR);
        table.row(figures.chain(class.classes.map(count)).chain([share, name]));
    }
    table
}
