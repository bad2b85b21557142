//! The order of dumps, as far as their names and their files' times show it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use tenure_recording::DumpEvent;

/// A name without its extensions, as its words and the numbers between them.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Name {
    words: String,
    numbers: Vec<u128>,
}

impl Name {
    fn of(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut stem = &*name;
        while let Some((rest, extension)) = stem.rsplit_once('.')
            && (extension == "bz2" || !extension.contains(|c: char| c.is_ascii_digit()))
        {
            stem = rest;
        }
        let runs = stem.split(|c: char| !c.is_ascii_digit());
        let words = stem.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        Self {
            words: words.collect::<Vec<_>>().join("-"),
            numbers: runs.filter_map(|digits| digits.parse().ok()).collect(),
        }
    }

    fn is(&self, event: DumpEvent) -> bool {
        self.words.rsplit('-').next().and_then(DumpEvent::named) == Some(event)
    }
}

/// Times are coarse and copying loses them, so names overrule them.
pub fn by_names_and_times(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort_by_cached_key(|path| (super::places::modified(path), Name::of(path), path.clone()));
    by_names(paths)
}

/// `start` is first, `exit` is last, and names that differ only in their numbers go by those.
fn by_names(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort_by_cached_key(|path| {
        let name = Name::of(path);
        (!name.is(DumpEvent::Start), name.is(DumpEvent::Exit))
    });
    let mut alike = HashMap::<_, BTreeSet<_>>::new();
    for (at, path) in paths.iter().enumerate() {
        let Name { words, numbers } = Name::of(path);
        alike.entry(words).or_default().insert((numbers, at));
    }
    let next = |path: &PathBuf| {
        let (_, at) = alike.get_mut(&Name::of(path).words)?.pop_first()?;
        Some(paths[at].clone())
    };
    paths.iter().filter_map(next).collect()
}

/// Whether their names alone put them in this order.
pub fn are_named_in_order(paths: &[PathBuf]) -> bool {
    paths.windows(2).all(|pair| {
        let (first, second) = (Name::of(&pair[0]), Name::of(&pair[1]));
        match first.words == second.words {
            true => first.numbers < second.numbers,
            false => first.is(DumpEvent::Start) || second.is(DumpEvent::Exit),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_overrule_times() {
        let paths =
            |events: [&str; 6]| events.map(|one| format!("app-2-{one}.hprof").into()).to_vec();
        assert_eq!(
            by_names(paths(["exit", "gc-10", "peak-1", "gc-2", "start", "gc-9"])),
            paths(["start", "gc-2", "peak-1", "gc-9", "gc-10", "exit"])
        );
    }

    #[test]
    fn only_numbers_and_events_give_an_order() {
        let are_in_order = |names: [&str; 2]| are_named_in_order(&names.map(PathBuf::from));
        assert!(are_in_order(["Heap.0930.7.002.heapsnapshot", "Heap.1001.7.001.heapsnapshot.gz"]));
        assert!(are_in_order(["app-gc-9.hprof", "app-exit.hprof"]));
        assert!(!are_in_order(["after.dartheap", "before.dartheap"]));
    }
}
