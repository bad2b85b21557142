//! `inspect`.

use tenure_report::dump::inspect::{Inspection, Reference};
use tenure_report::words::Reach;

use super::{contents, edge, heading, name, object, root_edge};
use crate::text::printable;
use crate::text::table::Column::{Left, Right};
use crate::text::table::Table;
use crate::text::units::{bytes, count};

pub fn inspection(report: &Inspection) -> String {
    let subject = &report.object;
    let mut facts = vec![format!("{} {}", name(&subject.class), subject.id)];
    facts.extend(report.library.as_deref().map(name));
    facts.extend(report.length.map(|length| format!("length {}", count(length))));
    let mut text = heading(&report.dump, &facts) + "\n";
    if let Some(value) = &subject.value {
        text += &format!("{}\n", printable(value));
    }
    let held = match (report.reach, &report.dominator) {
        (Reach::Unreachable, _) => "It is unreachable".to_owned(),
        (Reach::WeakOnly, _) => "It is held only weakly".to_owned(),
        (_, Some(owner)) => format!("Every path to it goes through {} {}", object(owner), owner.id),
        (_, None) => "No one object keeps it alive".to_owned(),
    };
    let (own, retained) = (bytes(subject.bytes), bytes(report.retained));
    let colon = if report.retains.is_empty() { "." } else { ", mostly:" };
    text += &format!(
        "{held}.\nIt takes {own} and retains {retained}{colon}\n{}",
        contents(&report.retains)
    );

    if !report.values.is_empty() {
        let mut table = Table::new(&[Left("Field"), Left("Value")]);
        report.values.iter().for_each(|value| table.row([value.name.clone(), value.value.clone()]));
        text += &format!("\n{}", table.render(report.omitted_values));
    }
    text += &references(&report.references, "Refers to", report.omitted_references);
    text + &references(&report.referrers, "Referrer", report.omitted_referrers)
}

fn references(rows: &[Reference], title: &str, omitted: usize) -> String {
    let mut table = Table::new(&[Left("Through"), Right("Retained"), Left("Id"), Left(title)]);
    for row in rows {
        table.row(if row.root {
            [root_edge(&row.edge, row.weak), String::new(), String::new(), "(root)".to_owned()]
        } else {
            [
                edge(&row.edge, row.kind, row.weak),
                bytes(row.retained),
                row.object.id.to_string(),
                object(&row.object),
            ]
        });
    }
    if rows.is_empty() { String::new() } else { format!("\n{}", table.render(omitted)) }
}
