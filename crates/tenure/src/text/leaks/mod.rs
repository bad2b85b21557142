//! `leaks` and `check`, and the finding with which other reports begin.

mod check;
mod finding;
mod peak;

pub use check::check;
use finding::explained;
pub use finding::{finding, sentence};
use tenure_report::growth::{GrowingSite, Verdict};
use tenure_report::leaks::{Leaks, Summary};
use textwrap::{Options, WordSplitter::NoHyphenation};

use super::printable;
use super::recording::code_position;
use super::table::omitted;
use super::units::{bytes, counted};

const WIDTH: usize = 80;

pub fn leaks(report: &Leaks) -> String {
    let mut text = verdict(report);
    text.extend(report.notes.iter().map(|note| wrap(note, "")));
    let live = report.live_bytes.last().copied().unwrap_or(0);
    let peak = report.peak.as_ref().map(|it| format!("\n{}", peak::peak(it))).unwrap_or_default();
    let (before, after) = if report.summary.leads_with_peak { (&*peak, "") } else { ("", &*peak) };
    text += before;
    if report.leaks.first().is_some_and(|leak| leak.growth_bytes.is_none()) {
        text += "\nThe largest holders, whether or not they grow:\n";
    }
    for leak in &report.leaks {
        text += &format!("\n{}", finding(leak, live));
    }
    text += &other_sites(report);
    text += after;
    let what = if report.released { "sizes and ids" } else { "ids" };
    let dump = report.dump.as_deref().map(printable);
    text.extend(dump.map(|dump| format!("\nThe {what} are those of {dump}.\n")));
    text + &omitted("\n", report.omitted)
}

/// The rising sites, if a finding has none that is known to be its own.
fn other_sites(report: &Leaks) -> String {
    let is_named = |site: &&GrowingSite| {
        report
            .leaks
            .iter()
            .flat_map(|leak| &leak.allocated_at)
            .any(|it| it.position == site.position)
    };
    let lacks_one =
        report.leaks.iter().any(|leak| leak.count.is_some() && leak.allocated_at.is_none());
    let others = report.growing_sites.iter().filter(|site| lacks_one && !is_named(site));
    let rows: String = others
        .map(|site| {
            let frames = [&site.position].into_iter().chain(&site.user_frame);
            let frames = Vec::from_iter(frames.map(code_position)).join(" ← ");
            format!("  {:>7}  {}\n", bytes(site.held_bytes), printable(&frames))
        })
        .collect();
    if rows.is_empty() { rows } else { format!("\nOther sites whose live bytes rise:\n{rows}") }
}

/// The verdict and the worst leak in a few lines, for the top of a recording's report.
pub fn headline(report: &Leaks) -> String {
    let mut text = verdict(report);
    let grown = report.leaks.first().filter(|leak| leak.growth_bytes.is_some());
    if let Some(leak) = grown.filter(|_| !report.summary.leads_with_peak) {
        text += &explained(leak, 0, "  ");
        if report.leaks.len() > 1 {
            let noun = if report.verdict == Verdict::Growing { "more leak" } else { "more holder" };
            let more = counted(report.leaks.len() as u64 - 1, noun);
            text += &format!("  `tenure leaks` shows {more}.\n");
        }
    } else if let Some(peak) = &report.peak {
        text += &peak::peak(peak);
    }
    text
}

fn verdict(report: &Leaks) -> String {
    let Summary { title, meaning, bytes: sizes, caption, .. } = &report.summary;
    let sizes = sizes.iter().map(|&size| bytes(size)).collect::<Vec<_>>().join(" → ");
    let (caption, advice) = (printable(caption), report.advice.as_deref().unwrap_or_default());
    let shown = report.detectable_bytes.filter(|_| report.verdict == Verdict::Steady);
    let shown =
        shown.map(|size| format!("A leak of {} over the run would have shown.", bytes(size)));
    let advice = printable(shown.as_deref().unwrap_or(advice));
    let text = match meaning {
        Some(meaning) => format!("{title}, {meaning}: {sizes} {caption}. {advice}"),
        None if sizes.is_empty() => format!("{title}. {advice}"),
        None => format!("{title}, with {sizes} {caption}. {advice}"),
    };
    wrap(&text, "")
}

/// Breaks lines only between words, so that names and options can be copied.
fn wrap(text: &str, indent: &str) -> String {
    let options = Options::new(WIDTH).initial_indent(indent).subsequent_indent(indent);
    textwrap::fill(text, options.break_words(false).word_splitter(NoHyphenation)) + "\n"
}
