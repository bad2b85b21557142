//! One leak: a sentence, then the evidence.

use tenure_report::leaks::{Allocation, Leak};
use tenure_report::recording::Place;

use super::wrap;
use crate::text::dump::{contents, name, steps};
use crate::text::recording::file;
use crate::text::units::{bytes, count, counted, percent};

/// Holders past these are named, but their paths are left to the JSON.
const MOST_PATHS: usize = 3;

/// "41,200 Session objects (43 MB) are kept by bus.listeners and grow by 3 MB a minute; …".
pub fn sentence(leak: &Leak, live_bytes: u64) -> String {
    let is_one = leak.count == 1;
    let class = leak
        .class
        .as_deref()
        .filter(|&class| class != "Object")
        .map(|class| name(unqualified(class)) + " ")
        .unwrap_or_default();
    let (objects, are, grow) =
        if is_one { ("object", "is", "grows") } else { ("objects", "are", "grow") };
    let share = match leak.growth_bytes {
        None => format!(", {}", percent(leak.retained, live_bytes.max(leak.retained))),
        Some(_) => String::new(),
    };
    let mut text =
        format!("{} {class}{objects} ({}{share})", count(leak.count), bytes(leak.retained));

    let holders: Vec<_> =
        leak.holdings().filter_map(|one| one.holder.as_deref()).map(name).collect();
    text += &match &holders[..] {
        [] => format!(" {are} alive"),
        [one] => format!(" {are} kept by {one}"),
        [others @ .., last] => format!(" {are} kept jointly by {} and {last},", others.join(", ")),
    };
    text += &match (leak.bytes_per_minute, leak.growth_bytes) {
        (Some(rate), _) => format!(" and {grow} by {} a minute", bytes(rate)),
        (None, Some(growth)) => format!(" and grew by {}", bytes(growth)),
        (None, None) => String::new(),
    };
    let site = leak.allocated_at.as_ref().map(|site| format!("; {}", allocation(site)));
    wrap(&format!("{}{}.", text.trim_end_matches(','), site.unwrap_or_default()), "")
}

fn allocation(site: &Allocation) -> String {
    let doubt = if site.basis == "exact" { "" } else { "probably " };
    let caller = site.user_frame.as_ref().map(|frame| format!(", called from {}", position(frame)));
    format!("{doubt}allocated at {}{}", position(&site.place), caller.unwrap_or_default())
}

fn position(place: &Place) -> String {
    match place.location() {
        Some(location) => format!("{} in {}", name(file(&location)), name(&place.function)),
        None => name(&place.function),
    }
}

/// A Java class without its package, which the lines below the sentence give.
fn unqualified(class: &str) -> &str {
    let is_java = class.chars().all(|c| c.is_alphanumeric() || "._$[]/".contains(c));
    class.rsplit('.').next().filter(|_| is_java).unwrap_or(class)
}

pub fn finding(leak: &Leak, live_bytes: u64) -> String {
    let mut text = sentence(leak, live_bytes);
    text.extend(leak.explanation.map(|line| wrap(line, "  ")));
    if let Some(survivors) = leak.survivors {
        let (objects, size) = (counted(survivors.count, "object"), bytes(survivors.bytes));
        text +=
            &format!("  Born between the first two dumps and still there: {objects} ({size}).\n");
    }
    if leak.outside_bytes > 0 {
        text += &format!("  {:>7}  outside the heap, estimated\n", bytes(leak.outside_bytes));
    }
    text += &contents(&leak.retains);
    for holding in leak.holdings().take(MOST_PATHS) {
        text += &format!("\n{}", steps(&holding.steps, leak.count > 1));
    }
    text + &format!("  Fingerprint: {}\n", leak.fingerprint)
}
