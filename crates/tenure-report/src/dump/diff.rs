//! What grew and what shrank between two dumps.

use std::cmp::Reverse;

use serde::Serialize;
use tenure_heap::{Comparison, Matching, Population};

use super::About;
use crate::Selection;
use crate::words::MatchedBy;

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Diff {
    pub old: About,
    pub new: About,
    pub matched_by: MatchedBy,
    /// True if both dumps have ids, and they do not name the same objects.
    pub unstable_ids: bool,
    /// How to get dumps whose objects can be matched, if there is a way.
    pub advice: Option<&'static str>,
    pub old_bytes: u64,
    pub new_bytes: u64,
    /// The classes that changed, by how much, in either direction.
    pub classes: Vec<Row>,
    pub omitted: usize,
}

#[derive(Debug, Serialize, ts_rs::TS)]
#[ts(rename = "DiffRow")]
pub struct Row {
    pub name: String,
    pub count_delta: i64,
    pub bytes_delta: i64,
    /// In the new dump.
    pub count: u64,
    pub bytes: u64,
    /// The objects in only one of the dumps. Null unless every object of the class has an id.
    pub added: Option<u64>,
    pub added_bytes: Option<u64>,
    pub removed: Option<u64>,
    pub removed_bytes: Option<u64>,
}

impl Diff {
    pub fn new(old: &Population, new: &Population, selection: &Selection) -> Self {
        let Comparison { matching, classes } = Comparison::new(old, new);
        let changed = classes.into_iter().filter(|class| {
            let has_turnover = class.turnover.is_some_and(|(added, _)| added.count > 0);
            (class.old != class.new || has_turnover) && selection.admits([&*class.name])
        });
        let rows = changed.map(|class| {
            let (added, removed) = class.turnover.unzip();
            Row {
                name: class.name,
                count_delta: class.new.count as i64 - class.old.count as i64,
                bytes_delta: class.new.bytes as i64 - class.old.bytes as i64,
                count: class.new.count,
                bytes: class.new.bytes,
                added: added.map(|total| total.count),
                added_bytes: added.map(|total| total.bytes),
                removed: removed.map(|total| total.count),
                removed_bytes: removed.map(|total| total.bytes),
            }
        });
        let mut classes: Vec<_> = rows.collect();
        classes.sort_by_cached_key(|row| {
            (Reverse((row.bytes_delta.abs(), row.added_bytes)), row.name.clone())
        });
        Self {
            old: About::from(&old.census.about),
            new: About::from(&new.census.about),
            matched_by: if matching == Matching::ById { MatchedBy::Id } else { MatchedBy::Class },
            unstable_ids: matching == Matching::UnstableIds,
            advice: id_advice([old, new]),
            old_bytes: old.census.total_bytes(),
            new_bytes: new.census.total_bytes(),
            omitted: selection.cut(&mut classes),
            classes,
        }
    }
}

/// What would give these dumps lasting ids.
pub fn id_advice(sides: [&Population; 2]) -> Option<&'static str> {
    let is_forked = sides.iter().any(|side| side.census.about.is_forked);
    is_forked.then_some(
        "To match objects by id, record Node with `--stable-ids`, or Python from 3.13.3 on.",
    )
}
