//! `threads`, and the stack with which a report on an out-of-memory dump begins.

use tenure_report::dump::Held;
use tenure_report::dump::threads::{FrameRow, ThreadRow, Threads};

use super::{heading, name as class_name};
use crate::text::printable;
use crate::text::table::omitted;
use crate::text::units::{bytes, count, counted, percent};

/// A report shows so many of the innermost frames, and beyond them those that hold much.
const INNER_FRAMES: usize = 20;

pub fn threads(report: &Threads) -> String {
    let states =
        report.states.iter().map(|one| format!("{} {}", count(one.count as u64), one.state));
    let facts: Vec<_> =
        [counted(report.total_count as u64, "thread")].into_iter().chain(states).collect();
    let mut text = heading(&report.dump, &facts) + "\n";
    for thread in &report.threads {
        let mut facts = vec![format!("{} {}", name(thread), thread.id)];
        facts.extend(thread.threw_oom.then(|| "ran out of memory".to_owned()));
        facts.extend(thread.state.map(str::to_owned));
        facts.extend(thread.is_virtual.then(|| "virtual".to_owned()));
        facts.push(format!("retains {}", bytes(thread.retained)));
        text += &format!("\n{}\n", facts.join(" · "));
        for one in &thread.frames {
            text += &(frame(one) + &locals(&one.locals, 0));
        }
        if !thread.other_locals.is_empty() {
            text += &format!("  in no frame\n{}", locals(&thread.other_locals, 0));
        }
    }
    text + &omitted("\n", report.omitted)
}

/// Only the locals that retain a hundredth of the heap are shown.
pub(super) fn out_of_memory(thread: &ThreadRow, heap_bytes: u64) -> String {
    let (size, share) = (bytes(thread.retained), percent(thread.retained, heap_bytes));
    let mut text =
        format!("The thread {} ran out of memory. It retains {size} ({share}).\n", name(thread));
    let skipped = |frames: usize| match frames {
        0 => String::new(),
        _ => format!("  … {}\n", counted(frames as u64, "more frame")),
    };
    let mut next = 0;
    for (depth, one) in thread.frames.iter().enumerate() {
        let large = locals(&one.locals, heap_bytes / 100);
        if depth < INNER_FRAMES || !large.is_empty() {
            text += &(skipped(depth - next) + &frame(one) + &large);
            next = depth + 1;
        }
    }
    text + &skipped(thread.frames.len() - next) + "\n"
}

fn name(thread: &ThreadRow) -> String {
    printable(&thread.name.as_ref().map_or(thread.class.clone(), |name| format!("\"{name}\"")))
        .to_string()
}

/// As in a stack trace, so that an editor can follow it.
fn frame(FrameRow { position, native, .. }: &FrameRow) -> String {
    let place = if *native { Some("Native Method".to_owned()) } else { position.location() };
    let call = format!("{}({})", position.function, place.as_deref().unwrap_or("Unknown Source"));
    format!("  at {}\n", printable(&call))
}

fn locals(locals: &[Held], least: u64) -> String {
    // A value is not cut, since it may be the query or the address that the reader is after.
    let line = |Held { object, retained }: &Held| {
        let value = object.value.as_deref().map(|value| format!(" {}", printable(value)));
        let (class, value) = (class_name(&object.class), value.unwrap_or_default());
        format!("    {:>8}  {} {class}{value}\n", bytes(*retained), object.id)
    };
    locals.iter().filter(|held| held.retained >= least).map(line).collect()
}
