//! Chooses the layout, and sizes every class by it.

use super::classes::{Classes, JavaClass};
use super::hidden::{self, Contended, PADDING};
use super::layout::{FieldCounts, Fit, Layout};
use super::scan::HeapScan;
use super::tally::Gap;
use super::types::Type;

/// Two or three objects can each be followed by a class's object that the dump leaves out.
const MIN_WITNESSES: u64 = 8;

/// What sizing needs to know of one class.
#[derive(Clone, Copy, Default)]
struct SizingFacts {
    fields: FieldCounts,
    contended: Option<Contended>,
    /// The size that the file gives, where that is the real one.
    stated: Option<u64>,
    gap: Gap,
    /// Only the JDK's own classes can have fields or padding that we do not know of.
    is_builtin: bool,
}

/// Fills in the layout and the sizes, and says where they come from.
pub fn assign(classes: &mut Classes, scan: &HeapScan, given: Option<Layout>) -> String {
    let facts = facts(classes, scan, given.is_none());
    let fit = |layout| fit(classes, scan, &facts, layout);
    let best = || {
        let fits =
            Layout::candidates(classes.width, scan.id_bits).map(|layout| (layout, fit(layout)));
        fits.min_by_key(|(_, fit)| -fit.score()).filter(|(_, fit)| fit.is_convincing())
    };
    let fitted = if given.is_none() { best() } else { None };
    let (layout, why) = match (given, fitted) {
        (Some(layout), _) => (layout, "as given"),
        (_, Some((layout, _))) => (layout, "which fit the addresses (--layout overrides)"),
        _ => (classes.layout, "a guess, since the ids are not addresses (--layout overrides)"),
    };

    let sizes = sizes(classes, &facts, layout, fitted.map(|(_, fit)| fit));
    let mirror = sizes[classes.class_class];
    for (class, size) in classes.list.iter_mut().zip(sizes) {
        // The JVM makes up statics such as `<resolved_references>`.
        let statics = class.statics.iter().filter(|(name, ..)| !name.starts_with(['<', '$']));
        let statics: usize =
            statics.map(|(_, kind, _)| kind.width(layout.reference as usize)).sum();
        (class.size, class.own_size) = (size, layout.align(mirror + statics as u64));
    }
    classes.layout = layout;
    match facts.iter().any(|class| class.stated.is_some()) {
        true => format!("Instance sizes are as the file states them. Arrays assume {layout}."),
        false => format!("Sizes assume {layout}, {why}."),
    }
}

fn facts(classes: &Classes, scan: &HeapScan, trust_stated: bool) -> Vec<SizingFacts> {
    // HotSpot states the length of the values, which for `Object` is none. Others state real sizes.
    let stated =
        |class: &JavaClass| class.record.as_ref().map(|record| u64::from(record.instance_size));
    let is_real = |class: &JavaClass| class.name == "java.lang.Object" && stated(class) > Some(0);
    let trust_stated = trust_stated && classes.list.iter().any(is_real);

    let word = if classes.width == 8 { Type::Long } else { Type::Int };
    let facts = classes.list.iter().map(|class| {
        let declared = |wanted: &str| class.fields.iter().any(|(name, _)| name == wanted);
        let mut fields = class.fields.iter().map(|&(_, kind)| kind).collect();
        hidden::inject(&class.name, declared, word, &mut fields);
        SizingFacts {
            fields,
            contended: hidden::contended(&class.name, declared),
            stated: stated(class).filter(|&size| trust_stated && size > 0),
            gap: Gap::default(),
            is_builtin: class.record.as_ref().is_none_or(|record| record.related[1] == 0),
        }
    });
    let mut facts: Vec<_> = facts.collect();
    for (class, tally) in classes.with_instances(scan) {
        facts[class].gap = tally.gaps[0];
    }
    // What follows a chunk's fields is its frames, which are sized one by one.
    if let Some(chunks) = classes.stack_chunks {
        facts[chunks.class].gap = Gap::default();
    }
    facts
}

fn fit(classes: &Classes, scan: &HeapScan, facts: &[SizingFacts], layout: Layout) -> Fit {
    let (sizes, mut fit) = (sizes(classes, facts, layout, None), Fit::default());
    for (slot, tally) in scan.tallies.iter().enumerate() {
        let (class, element) = classes.of_tally(scan, slot);
        for (len, &gap) in (0..).zip(&tally.gaps) {
            fit.add(element.map_or(sizes[class], |element| layout.array(element, len)), gap);
        }
    }
    fit
}

/// Each class's instance size. With a `fit`, gaps may correct what the fields suggest.
fn sizes(classes: &Classes, facts: &[SizingFacts], layout: Layout, fit: Option<Fit>) -> Vec<u64> {
    // Where each class's last field ends, and whether padding follows it.
    let mut ends = vec![(0, false); facts.len()];
    let mut sizes = vec![0; facts.len()];
    for &at in &classes.downwards {
        let (class, parent) = (&facts[at], classes.list[at].parent);
        let (inherited, is_padded) = parent.map_or((layout.header, false), |parent| ends[parent]);
        let (mut end, mut trailing) = match (is_padded, class.fields.is_empty()) {
            (false, _) => (layout.after_fields(inherited, class.fields), 0),
            (true, false) => (layout.after_padding(inherited + PADDING, class.fields), 0),
            (true, true) => (inherited, PADDING),
        };
        if let Some(Contended { paddings, last_bytes, boundary }) = class.contended {
            let boundary = boundary.width(layout.reference as usize) as u64;
            end = end.saturating_sub(last_bytes).next_multiple_of(boundary) + last_bytes;
            (end, trailing) = (end + paddings * PADDING, PADDING);
        }
        let size = layout.align(end + trailing);
        let hidden = fit.map_or(0, |fit| hidden_bytes(class, size, fit));
        ends[at] = (end + hidden, is_padded || class.contended.is_some());
        sizes[at] = class.stated.map_or(size + hidden, |stated| layout.align(stated));
    }
    sizes
}

/// What the gaps show beyond `size`, for JVMs that hide more than we know of. Where the collector
/// did not compact, several objects can well be followed by equal garbage, so that is no evidence.
fn hidden_bytes(class: &SizingFacts, size: u64, fit: Fit) -> u64 {
    let is_compacted = fit.loose * 20 < fit.exact;
    let excess = class.gap.bytes.saturating_sub(size);
    let agree = class.is_builtin
        && class.gap.times >= MIN_WITNESSES
        && is_compacted
        && excess <= 4 * PADDING;
    if agree { excess } else { 0 }
}
