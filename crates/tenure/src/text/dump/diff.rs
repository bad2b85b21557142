//! `diff`.

use tenure_report::dump::diff::Diff;
use tenure_report::words::MatchedBy;

use super::heading;
use crate::text::table::Column::{Left, Right};
use crate::text::table::Table;
use crate::text::units::{bytes, count};

pub fn diff(report: &Diff) -> String {
    let (old, new) = (report.old_bytes, report.new_bytes);
    let change = signed(new as i64 - old as i64, bytes);
    let about = if report.old.damage.is_some() { &report.old } else { &report.new };
    let heading = heading(about, &[format!("{} → {} ({change})", bytes(old), bytes(new))]);
    let by_id = report.matched_by == MatchedBy::Id;
    let how = match (by_id, report.unstable_ids) {
        (true, _) => "Objects are matched by id.",
        (_, true) => {
            "Totals are compared: the ids disagree, as they do across processes or debugger sessions."
        }
        _ => "Totals are compared, since the dumps have no ids that last.",
    };
    let how = report.advice.map_or(how.into(), |advice| format!("{how}\n{advice}"));
    if report.classes.is_empty() {
        return format!("{heading}\n{how}\nNo class changed.\n");
    }

    let turnover = [Right("New"), Right("Gone")].into_iter().filter(|_| by_id);
    let columns = [Right("Change"), Right("Objects")]
        .into_iter()
        .chain(turnover)
        .chain([Right("Now"), Left("Class")]);
    let mut table = Table::new(&columns.collect::<Vec<_>>());
    for class in &report.classes {
        let turnover =
            [class.added, class.removed].map(|objects| objects.map_or("?".into(), count));
        let changes = [signed(class.bytes_delta, bytes), signed(class.count_delta, count)];
        let cells = changes.into_iter().chain(turnover.into_iter().filter(|_| by_id));
        table.row(cells.chain([bytes(class.bytes), class.name.clone()]));
    }
    format!("{heading}\n{how}\n\n{}{}", table.render(report.omitted), super::notes(&report.new))
}

fn signed(change: i64, unit: fn(u64) -> String) -> String {
    format!("{}{}", ["-", "", "+"][(change.signum() + 1) as usize], unit(change.unsigned_abs()))
}
