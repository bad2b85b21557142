//! `runtime`.

use tenure_report::dump::Object;
use tenure_report::dump::runtime::RuntimeReport;

use super::{contents, heading};
use crate::text::printable;
use crate::text::table::Column::{Left, Right};
use crate::text::table::{Table, omitted};
use crate::text::units::{bytes, count, counted};

pub fn runtime(report: &RuntimeReport) -> String {
    let facts = [
        format!("{} classes", count(report.loaded_classes as u64)),
        counted(report.loaders as u64, "loader"),
    ];
    let mut text = heading(&report.dump, &facts) + "\n\n";
    if !report.duplicate_classes.is_empty() {
        let mut table = Table::new(&[Right("Copies"), Left("Loaders"), Left("Duplicate class")]);
        for class in &report.duplicate_classes {
            let id = |loader: &Option<Object>| {
                loader.as_ref().map_or("bootstrap".into(), |it| it.id.to_string())
            };
            let ids: Vec<_> = class.loaders.iter().take(2).map(id).collect();
            let more = if class.copies > ids.len() { ", …" } else { "" };
            table.row([count(class.copies as u64), ids.join(", ") + more, class.name.clone()]);
        }
        text += &(table.render(report.omitted_duplicate_classes) + "\n");
    }

    let finalizers = &report.finalizers;
    text += &format!("Objects with a finalizer to run: {}. ", count(finalizers.registered));
    text += &match finalizers.queued {
        0 => "None is in the queue.\n".to_owned(),
        queued => format!(
            "In the queue: {}, which retain {}.\n{}",
            count(queued as u64),
            bytes(finalizers.queued_retained),
            contents(&finalizers.classes)
        ),
    };

    // Whole, since a class path is only of use so.
    text += if report.properties.is_empty() { "" } else { "\nSystem properties\n" };
    for property in &report.properties {
        text += &format!("  {}={}\n", printable(&property.key), printable(&property.value));
    }
    text + &omitted("  ", report.omitted_properties)
}
