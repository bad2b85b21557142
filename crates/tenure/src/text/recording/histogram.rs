//! `histogram`.

use tenure_formats::rules::short_path;
use tenure_report::recording::histogram::{ClassRow, Histogram};

use super::{BAR, heading};
use crate::text::chart::bar;
use crate::text::table::Column::{Left, Right};
use crate::text::table::Table;
use crate::text::units::{bytes, count, counted, mean};

pub fn histogram(report: &Histogram) -> String {
    let heading = heading(&report.recording, Some(report.coverage));
    if report.samples == 0 {
        let advice = report.advice.map(|advice| format!(" {advice}")).unwrap_or_default();
        return format!(
            "{heading}\nNo samples: the recording has no census of the heap.{advice}\n"
        );
    }
    let mut table = Table::new(&[
        Right("Mean"),
        Right("Objects"),
        Left(""),
        Right("First"),
        Right("Peak"),
        Right("Last"),
        Right("Objects"),
        Left("Class"),
    ]);
    let max = report.classes.first().map_or(0, |class| class.bytes as u64);
    for class in &report.classes {
        let size = class.bytes.round() as u64;
        table.row([
            bytes(size),
            mean(class.count),
            bar(size, max, BAR),
            bytes(class.first_bytes),
            bytes(class.peak_bytes),
            bytes(class.last_bytes),
            count(class.last_count),
            class_name(class),
        ]);
    }
    let (majors, samples) = (report.recording.major_collections, report.samples);
    let when = match (majors, samples > majors) {
        (0, _) => "at the end".into(),
        _ if report.recording.watching.is_some() => {
            format!("in a run of {}", counted(majors, "major collection"))
        }
        (_, true) => format!("after {} and at the end", counted(majors, "major collection")),
        (_, false) => "after major collections".into(),
    };
    format!(
        "{heading}\nThe heap averages {} over {}, taken {when}.\nFirst {}, peak {}, last {}.\n\n{}",
        bytes(report.total_bytes.round() as u64),
        counted(samples, "sample"),
        bytes(report.first_bytes),
        bytes(report.peak_bytes),
        bytes(report.last_bytes),
        table.render(report.omitted),
    )
}

pub fn profile_total(report: &Histogram) -> String {
    let (heading, total) =
        (heading(&report.recording, Some(report.coverage)), bytes(report.last_bytes));
    format!(
        "{heading}\nAbout {total}, of classes that a profile does not record. `tenure allocs` shows it by site.\n"
    )
}

pub fn class_name(class: &ClassRow) -> String {
    if class.internal {
        format!("{} (VM)", class.name)
    } else {
        qualified(&class.name, class.library.as_deref())
    }
}

/// A class and its library, unless its name already says where it comes from.
pub fn qualified(name: &str, library: Option<&str>) -> String {
    match library.filter(|_| !name.contains('@')) {
        Some(library) => format!("{name} ({})", short_path(library)),
        None => name.into(),
    }
}
