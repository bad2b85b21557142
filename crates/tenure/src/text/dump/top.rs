//! `top`, as a list and as a tree.

use tenure_report::dump::explore::Entry;
use tenure_report::dump::top::{Branch, Row, Top};

use super::{edge, heading, notes, object};
use crate::text::table::Column::{Left, Right};
use crate::text::table::{Table, indent};
use crate::text::units::{bytes, count, percent};

pub fn top(report: &Top) -> String {
    let mut table =
        Table::new(&[Right("Retained"), Right(""), Right("Own"), Left("Id"), Left("Object")]);
    let share = |size| [bytes(size), percent(size, report.total_bytes)];
    // The branches above the current row, whose remainders come after their last child.
    let mut open: Vec<(Branch, bool)> = Vec::new();
    for row in report.objects.iter().map(Some).chain([None]) {
        let branch = row.and_then(|row| row.branch.as_deref());
        while let Some((done, has_rows)) =
            open.pop_if(|(above, _)| branch.is_none_or(|b| b.depth <= above.depth))
        {
            if has_rows && done.rest_retained * 100 >= report.total_bytes {
                let rest =
                    format!("{}… and {} more", indent(done.depth + 1), count(done.rest_count));
                table.row(share(done.rest_retained).into_iter().chain([
                    String::new(),
                    String::new(),
                    rest,
                ]));
            }
        }
        let Some(Row { object: shown, retained, .. }) = row else { break };
        let mut name = object(shown);
        if let Some(&branch) = branch {
            let list = branch.links.map(|links| format!(", a linked list of {}", count(links)));
            name = format!("{}{name}{}", indent(branch.depth), list.unwrap_or_default());
            open.last_mut().into_iter().for_each(|(_, has_rows)| *has_rows = true);
            open.push((branch, false));
        }
        table.row(share(*retained).into_iter().chain([
            bytes(shown.bytes),
            shown.id.to_string(),
            name,
        ]));
    }
    let heading = heading(&report.dump, &[bytes(report.total_bytes)]);
    format!("{heading}\n\n{}{}", table.render(report.omitted), notes(&report.dump))
}

pub fn objects(report: &Top<Entry>) -> String {
    let columns = [Right("Retained"), Right("Objects"), Right("Own"), Left("Id"), Left("Object")];
    let mut table = Table::new(&columns);
    for Entry { object: one, retained, retained_count, edge: label, kind, .. } in &report.objects {
        let way = label.as_ref().zip(*kind).map(|(label, kind)| edge(label, kind, false) + " → ");
        let sizes = [bytes(*retained), count(*retained_count), bytes(one.bytes)];
        table.row(
            sizes.into_iter().chain([one.id.to_string(), way.unwrap_or_default() + &object(one)]),
        );
    }
    let heading = heading(&report.dump, &[bytes(report.total_bytes)]);
    format!("{heading}\n\n{}{}", table.render(report.omitted), notes(&report.dump))
}
