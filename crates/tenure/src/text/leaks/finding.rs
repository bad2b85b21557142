//! One leak: a sentence, then the evidence.

use tenure_formats::rules::short_path;
use tenure_report::leaks::{Allocation, Leak};
use tenure_report::recording::CodePosition;
use tenure_report::words::SiteBasis;

use super::wrap;
use crate::text::dump::{contents, name, steps};
use crate::text::recording::code_position;
use crate::text::units::{bytes, counted, percent};

/// Holders past these are named, but their paths are left to the JSON.
const MAX_PATHS: usize = 3;

/// "41,200 Session objects (43 MB) are kept by bus.listeners and grow by 3 MB a minute; …".
pub fn sentence(leak: &Leak, live_bytes: u64) -> String {
    wrap(&words(leak, live_bytes), "")
}

pub(super) fn words(leak: &Leak, live_bytes: u64) -> String {
    let is_one = leak.count.is_none_or(|count| count == 1);
    let (are, grow) = if is_one { ("is", "grows") } else { ("are", "grow") };
    let class = leak.short_class.as_deref();
    let noun = class.map_or("object".into(), |class| format!("{} object", name(class)));
    let size = bytes(leak.retained);
    let mut text = match (leak.count, &leak.pool, leak.growth_bytes) {
        (None, Some(pool), _) => format!("{size} of {}", name(pool)),
        (None, None, _) if class.is_some() => format!("{size} of {noun}s"),
        (None, None, _) => size,
        (Some(count), ..) if leak.samples.is_some() => counted(count, &format!("sampled {noun}")),
        (Some(count), _, Some(_)) => format!("{} ({size})", counted(count, &noun)),
        (Some(count), _, None) => {
            let share = percent(leak.retained, live_bytes.max(leak.retained));
            format!("{} ({size}, {share})", counted(count, &noun))
        }
    };

    let holders: Vec<_> =
        leak.holdings().filter_map(|one| one.holder.as_deref()).map(name).collect();
    text += &match &holders[..] {
        [] if leak.pool.is_some() => " is in use".into(),
        [] => format!(" {are} held"),
        [one] => format!(" {are} kept by {one}"),
        [others @ .., last] => format!(" {are} kept jointly by {} and {last},", others.join(", ")),
    };
    text += &match (leak.rate, leak.growth_bytes) {
        (Some(rate), _) if leak.by_fit => {
            let fit = if is_one { "fits" } else { "fit" };
            format!(" and best {fit} the growth of {} {}", bytes(rate.bytes), rate.per)
        }
        (Some(rate), _) => format!(" and {grow} by {} {}", bytes(rate.bytes), rate.per),
        (None, Some(growth)) => format!(" and grew by {}", bytes(growth)),
        (None, None) => String::new(),
    };
    let site = leak.allocated_at.as_ref().map(|site| format!("; {}", allocation(site)));
    let heap = leak.recording.as_deref().map(|file| format!("In {}, ", name(file)));
    format!(
        "{}{}{}.",
        heap.unwrap_or_default(),
        text.trim_end_matches(','),
        site.unwrap_or_default()
    )
}

/// The sentence, what is known of leaks of its kind, and how the program comes to its site.
pub(super) fn explained(leak: &Leak, live_bytes: u64, indent: &str) -> String {
    let mut text = wrap(&words(leak, live_bytes), indent);
    text.extend(leak.explanation.map(|line| wrap(line, "  ")));
    let callers = leak.allocated_at.iter().flat_map(|site| &site.callers);
    let callers: Vec<_> = callers.map(|frame| name(&code_position(frame))).collect();
    if !callers.is_empty() {
        text += &wrap(&format!("Called from {}", callers.join(" ← ")), "  ");
    }
    text
}

fn allocation(site: &Allocation) -> String {
    let doubt = if site.basis == SiteBasis::Exact { "" } else { "probably " };
    let caller = site.user_frame.as_ref().map(|frame| format!(", called from {}", in_words(frame)));
    format!("{doubt}allocated at {}{}", in_words(&site.position), caller.unwrap_or_default())
}

fn in_words(position: &CodePosition) -> String {
    match position.location() {
        Some(location) => {
            format!("{} in {}", name(short_path(&location)), name(&position.function))
        }
        None => name(&position.function_at_line()),
    }
}

pub fn finding(leak: &Leak, live_bytes: u64) -> String {
    let mut text = explained(leak, live_bytes, "");
    if let Some(survivors) = leak.survivors {
        let (objects, size) = (counted(survivors.count, "object"), bytes(survivors.bytes));
        text +=
            &format!("  Born between the first two dumps and still there: {objects} ({size}).\n");
    }
    if let Some(samples) = leak.samples.filter(|_| leak.growth_bytes.is_some()) {
        let samples = counted(samples, "old-object sample");
        text += &format!("  Estimated from {samples}.\n");
    }
    if leak.outside_bytes > 0 && leak.count.is_some() {
        text += &format!("  {:>7}  outside the heap, estimated\n", bytes(leak.outside_bytes));
    }
    text += &contents(&leak.retains);
    for holding in leak.holdings().take(MAX_PATHS) {
        text += &format!("\n{}", steps(&holding.steps, leak.count > Some(1)));
    }
    if let Some(dump) = &leak.dump {
        text += &wrap(&format!("They were let go at the end. This is from {}.", name(dump)), "  ");
    }
    text + &format!("  Fingerprint: {}\n", leak.fingerprint)
}
