//! `inspect`.

use tenure_report::dump::data::Data;
use tenure_report::dump::entries::{Entries, EntriesKind};
use tenure_report::dump::inspect::{Inspection, Reference};
use tenure_report::words::Reach;

use super::{contents, edge, heading, name, object, root_edge};
use crate::text::printable;
use crate::text::table::Column::{Left, Right};
use crate::text::table::{Table, omitted};
use crate::text::units::{bytes, count};

pub fn inspection(report: &Inspection) -> String {
    let subject = &report.object;
    let mut facts = vec![format!("{} {}", name(&subject.class), subject.id)];
    facts.extend(report.library.as_deref().map(name));
    facts.extend(match &report.entries.collection {
        Some(all) if all.size == 1 => Some("1 entry".to_owned()),
        Some(all) => Some(format!("{} entries", count(all.size))),
        None => report.length.map(|length| format!("length {}", count(length))),
    });
    let mut text = heading(&report.dump, &facts) + "\n";
    if let Some(value) = subject.value.as_ref().filter(|_| report.data.is_none()) {
        text += &format!("{}\n", printable(value));
    }
    if let Some(place) = report.defined_at.as_ref().and_then(|place| place.location()) {
        text += &format!("Defined at {}\n", printable(&place));
    }
    let held = match (report.reach, &report.dominator) {
        (Reach::Unreachable, _) if report.dump.damage.is_some() => {
            "What holds it may be in the part of the dump that is lost".to_owned()
        }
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

    text += &entries(&report.entries);
    text += &report.data.as_ref().map(data).unwrap_or_default();
    // An array's values are its data over again.
    if !report.values.is_empty() && (report.data.is_none() || report.length.is_none()) {
        let mut table = Table::new(&[Left("Field"), Left("Value")]);
        report.values.iter().for_each(|value| table.row([value.name.clone(), value.value.clone()]));
        text += &format!("\n{}", table.render(report.omitted_values));
    }
    text += &references(&report.references, "Refers to", report.omitted_references);
    text += &references(&report.referrers, "Referrer", report.omitted_referrers);
    text + &report.caveat.map(|caveat| format!("{caveat}\n")).unwrap_or_default()
}

fn entries(all: &Entries) -> String {
    let Some(collection) = &all.collection else { return String::new() };
    let key = if collection.kind == EntriesKind::Map { Left("Key") } else { Right("Index") };
    let mut table = Table::new(&[key, Right("Retained"), Left("Id"), Left("Value")]);
    for entry in &all.entries {
        let shown = |text: &Option<String>| text.clone().unwrap_or("(missing)".to_owned());
        let (retained, id, value) = match &entry.value_object {
            Some(held) if held.object.value.is_none() => {
                (bytes(held.retained), held.object.id.to_string(), object(&held.object))
            }
            Some(held) => (bytes(held.retained), held.object.id.to_string(), shown(&entry.value)),
            None => (String::new(), String::new(), shown(&entry.value)),
        };
        table.row([shown(&entry.key), retained, id, value]);
    }
    let rows = (!all.entries.is_empty()).then(|| table.render(all.omitted_entries as usize));
    let lines = rows.into_iter().chain(collection.caveat.map(|caveat| format!("{caveat}\n")));
    let lines: String = lines.collect();
    if lines.is_empty() { lines } else { format!("\n{lines}") }
}

fn data(data: &Data) -> String {
    let width = data.length.to_string().len();
    let lines = data.lines.iter().map(|line| {
        let hex = line.hex.as_ref().map(|hex| format!("{hex:47}  ")).unwrap_or_default();
        format!("  {:width$}  {hex}{}\n", line.offset, printable(&line.text))
    });
    format!("\n{}{}", lines.collect::<String>(), omitted("  ", data.omitted_lines as usize))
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
