//! Which classes a user means by a name.
//!
//! One budget may be held against several heaps, so every runtime's way to spell a name counts.

use tenure_formats::rules;

/// Names that are less alike than this, from 0 to 1, are not worth suggesting.
const MIN_LIKENESS: f64 = 0.8;
const MAX_SUGGESTIONS: usize = 4;

/// Whether a user could mean `class` by `wanted`: it is the whole name, or the name without its
/// package or outer class. V8's `(string)` is a recording's `string`.
pub fn is_short_name(wanted: &str, class: &str) -> bool {
    rules::all().any(|rules| class.trim_matches(rules.brackets) == wanted)
        || class
            .strip_suffix(wanted)
            .is_some_and(|outer| outer.is_empty() || outer.ends_with(['.', '$']))
}

/// The few `classes` that may have been meant by `wanted`, the likeliest first.
pub fn nearest<'a>(wanted: &str, classes: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let typed = wanted.trim().to_lowercase();
    let likeness = |class: &str| {
        let whole = class.to_lowercase();
        let tails = whole.match_indices(['.', '$']).map(|(at, _)| &whole[at + 1..]);
        let spellings = tails.chain([whole.as_str()]);
        let best = spellings.map(|name| strsim::jaro(&typed, name)).fold(0.0, f64::max);
        if whole.contains(&typed) { best.max(MIN_LIKENESS) } else { best }
    };
    // A class that is named after its keys has many words to match by chance.
    let is_shape =
        |name: &str| !name.is_empty() && rules::all().any(|rules| rules.shapes.0.matches(name));
    let classes = classes.filter(|class| is_shape(class) == is_shape(&typed));
    let mut near: Vec<_> = classes.map(|class| (likeness(class), class)).collect();
    near.retain(|&(likeness, _)| likeness >= MIN_LIKENESS);
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1.len(), a.1).cmp(&(b.1.len(), b.1))));
    near.dedup();
    near.into_iter().take(MAX_SUGGESTIONS).map(|(_, class)| class).collect()
}

/// Says that no class is called `wanted`, and which are `near`.
pub fn none_named(wanted: &str, near: &[&str]) -> String {
    // Otherwise a stray space could not be seen.
    let wanted = if wanted.trim() == wanted { wanted.into() } else { format!("'{wanted}'") };
    match near.is_empty() {
        true => format!("none is named {wanted}"),
        false => format!("none is named {wanted}; the nearest are {}", near.join(", ")),
    }
}

/// A class without its package, to stand before "objects". `Object` would add nothing there.
pub(crate) fn short_name(class: &str) -> Option<String> {
    let is_path = class.chars().all(|c| c.is_alphanumeric() || "._$[]/".contains(c));
    let last = class.rsplit('.').next().filter(|_| is_path).unwrap_or(class);
    (class != "Object").then(|| last.into())
}
