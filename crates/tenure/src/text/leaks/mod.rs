//! `leaks` and `check`, and the finding with which other reports begin.

mod check;
mod finding;

pub use check::check;
pub use finding::{finding, sentence};
use tenure_report::leaks::{Leaks, Verdict};

use super::units::{bytes, count};

const WIDTH: usize = 100;

pub fn leaks(report: &Leaks) -> String {
    let mut text = wrap(&verdict(report), "");
    let live = report.live_bytes.last().copied().unwrap_or(0);
    for leak in &report.leaks {
        text += &format!("\n{}", finding(leak, live));
    }
    if report.omitted != 0 {
        text += &format!("\n… and {} more (--limit 0 shows all)\n", count(report.omitted as u64));
    }
    text
}

fn verdict(report: &Leaks) -> String {
    let sizes: Vec<_> = report.live_bytes.iter().map(|&size| bytes(size)).collect();
    let sizes = sizes.join(" → ");
    let advice = report.advice.as_deref().unwrap_or_default();
    match report.verdict {
        Verdict::Growing => format!("Growing: the live size went {sizes}. {advice}"),
        Verdict::Steady => {
            format!("Steady: the live size went {sizes}, and no holder keeps growing.")
        }
        Verdict::Inconclusive => format!("Inconclusive: {sizes} is live. {advice}"),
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
