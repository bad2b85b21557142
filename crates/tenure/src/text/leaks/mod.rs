//! `leaks` and `check`, and the finding with which other reports begin.

mod check;
mod finding;

pub use check::check;
use finding::{callers, words};
pub use finding::{finding, sentence};
use tenure_report::growth::Verdict;
use tenure_report::leaks::Leaks;
use tenure_report::words::VerdictBasis;

use super::printable;
use super::units::{bytes, count, counted};

const WIDTH: usize = 80;

pub fn leaks(report: &Leaks) -> String {
    let mut text = wrap(&verdict(report), "");
    text.extend(report.notes.iter().map(|note| wrap(note, "")));
    let live = report.live_bytes.last().copied().unwrap_or(0);
    for leak in &report.leaks {
        text += &format!("\n{}", finding(leak, live, &report.growing_sites));
    }
    text.extend(
        report.dump.as_deref().map(|dump| format!("\nThe ids are those of {}.\n", printable(dump))),
    );
    if report.omitted != 0 {
        text += &format!("\n… and {} more (--limit 0 shows all)\n", count(report.omitted as u64));
    }
    text
}

/// The verdict and the worst leak in a few lines, for the top of a recording's report.
pub fn lead(report: &Leaks) -> String {
    let mut text = wrap(&verdict(report), "");
    let Some(leak) = report.leaks.first().filter(|_| report.verdict == Verdict::Growing) else {
        return text;
    };
    text += &wrap(&words(leak, 0), "  ");
    text.extend(leak.explanation.map(|line| wrap(line, "  ")));
    text += &callers(leak, &report.growing_sites);
    if report.leaks.len() > 1 {
        text += &format!(
            "  `tenure leaks` shows {}.\n",
            counted(report.leaks.len() as u64 - 1, "more leak")
        );
    }
    text
}

fn verdict(report: &Leaks) -> String {
    let sizes: Vec<_> = report.live_bytes.iter().map(|&size| bytes(size)).collect();
    let sizes = sizes.join(" → ");
    let advice = report.advice.as_deref().unwrap_or_default();
    let when = match (report.evidence, report.released, report.partial) {
        (VerdictBasis::Recording, true, _) if report.verdict == Verdict::Growing => {
            "late in the run, and let go at its very end"
        }
        (VerdictBasis::Recording, _, true) => "in the last third of what was recorded",
        (VerdictBasis::Recording, ..) => "in the last third of the run",
        _ => "from dump to dump",
    };
    let rise = report.live_bytes.last().zip(report.live_bytes.first());
    let rise = rise.map_or(0, |(last, first)| last.saturating_sub(*first));
    let outside = report.growing_pools.iter().max_by_key(|pool| pool.growth_bytes);
    let outside = outside.filter(|pool| pool.growth_bytes >= rise / 2).map(|pool| {
        let [before, after] = [pool.held_bytes.saturating_sub(pool.growth_bytes), pool.held_bytes];
        format!("{} → {} of {} {when}", bytes(before), bytes(after), printable(&pool.name))
    });
    match report.verdict {
        Verdict::Growing if outside.is_some() => {
            format!(
                "Growing outside the heap, a likely leak: {}. {advice}",
                outside.unwrap_or_default()
            )
        }
        Verdict::Growing => format!("Growing, a likely leak: {sizes} live {when}. {advice}"),
        // Where it began is beside the point, and would read as growth after a swing.
        Verdict::Steady if report.evidence == VerdictBasis::Recording => {
            let size = bytes(report.live_bytes.last().copied().unwrap_or(0));
            format!("Steady, no sign of a leak: {size} live, with no lasting rise {when}.")
        }
        Verdict::Steady => format!("Steady, no sign of a leak: {sizes} live {when}."),
        Verdict::Inconclusive if sizes.is_empty() => format!("Inconclusive. {advice}"),
        Verdict::Inconclusive => format!("Inconclusive, with {sizes} live. {advice}"),
    }
}

/// Breaks lines between words, and begins each with `indent`.
fn wrap(text: &str, indent: &str) -> String {
    let mut lines = vec![indent.to_owned()];
    for word in text.split(' ').filter(|word| !word.is_empty()) {
        match lines.last_mut() {
            Some(line) if line.len() == indent.len() => *line += word,
            Some(line) if line.chars().count() + word.chars().count() < WIDTH => {
                *line += &format!(" {word}")
            }
            _ => lines.push(format!("{indent}{word}")),
        }
    }
    lines.join("\n") + "\n"
}
