//! `report`.

use std::path::Path;

use tenure_report::dump::overview::Overview;

use super::histogram::{classes, totals};
use super::path::steps;
use super::strings::collections;
use super::threads::out_of_memory;
use super::{contents, notes, object};
use crate::text::leaks::{finding, headline, sentence};
use crate::text::shell_word;
use crate::text::units::{bytes, percent};

pub fn overview(report: &Overview, source: &Path) -> String {
    let histogram = &report.histogram;
    let share = |size| format!("{} ({})", bytes(size), percent(size, histogram.total_bytes));
    let source = shell_word(&source.to_string_lossy());
    let verdict = report.series.as_ref().map(|series| headline(series) + "\n");
    let threw = report.out_of_memory.as_ref().map(|it| out_of_memory(it, histogram.total_bytes));
    let mut text =
        threw.unwrap_or_default() + &verdict.unwrap_or_default() + &totals(histogram) + "\n";
    let next = if let [first, others @ ..] = &report.leaks[..report.large_leaks] {
        text += &finding(first, histogram.total_bytes);
        for other in others {
            text += &sentence(other, histogram.total_bytes);
        }
        let cut = first.holding.steps.iter().find(|step| step.cut);
        cut.map_or(format!("leaks {source}"), |step| format!("inspect {source} {}", step.object.id))
    } else if let Some((first, others)) = report.holders.split_first() {
        let (name, id) = (object(&first.object), first.object.id);
        let colon = if first.retains.is_empty() { "." } else { ", mostly:" };
        text += &format!(
            "{} is kept by {name} {id}{colon}\n{}",
            share(first.retained),
            contents(&first.retains)
        );
        text += &format!("\n{}", steps(&first.steps, false));
        for other in others {
            text += &format!(
                "Another {} is kept by {} {}.\n",
                share(other.retained),
                object(&other.object),
                other.object.id
            );
        }
        format!("inspect {source} {id}")
    } else {
        text += match histogram.dump.damage {
            Some(_) => "No one object keeps a tenth of what the file still has.\n",
            None => {
                "No one object keeps a tenth of the live heap: it is spread out, or has several holders.\n"
            }
        };
        let largest =
            histogram.classes.first().map_or("NAME".to_owned(), |class| shell_word(&class.name));
        format!("path {source} --class {largest}")
    };
    let next =
        if report.out_of_memory.is_some() { format!("threads {source}, {next}") } else { next };
    let table = classes(histogram, |class| class.bytes).render(0)
        + &collections(&report.collections, histogram.total_bytes);
    format!("{text}\n{table}{}Next: tenure {next}, or top --tree\n", notes(&histogram.dump))
}
