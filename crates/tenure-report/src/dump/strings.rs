//! Strings that match, and those that are there many times over.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;
use tenure_heap::{
    Graph, Node, Reach, Reachability, Result, StoredText, StringVisitor, Strings, Workspace, owners,
};

use super::explore::Explorer;
use super::{About, Id};
use crate::Selection;

const MAX_HOLDERS: usize = 3;
/// Each holder is read again from the file, so a longer list has them only this far.
const MAX_ROWS_WITH_HOLDERS: usize = 1000;
const MAX_TEXT_LENGTH: usize = 1024;
/// How much of a long text comes before the match.
const LEAD: usize = 20;

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct StringsReport {
    pub dump: About,
    /// Whether the strings are those that match a filter, garbage too. If not, they are the live ones.
    pub searched: bool,
    pub count: u64,
    pub bytes: u64,
    /// The copies beyond the first of each text.
    pub duplicates: u64,
    pub wasted_bytes: u64,
    /// How many of the strings the dump has only the start of.
    pub cut_short: u64,
    pub strings: Vec<StringRow>,
    pub omitted: usize,
}

#[derive(Debug, Default, Serialize, ts_rs::TS)]
pub struct StringRow {
    /// Of a long one, the start or the part that matches.
    pub text: String,
    /// How many characters come before `text`, and whether more follow.
    pub offset: usize,
    pub truncated: bool,
    /// Whether the dump has all of it. If not, these strings may differ further on.
    pub whole: bool,
    /// One of them.
    pub id: Option<Id>,
    pub count: u64,
    pub bytes: u64,
    pub wasted_bytes: u64,
    pub holders: Vec<Owner>,
}

/// Where some of a group are kept.
#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Owner {
    pub holder: String,
    /// From 0 to 1, estimated from a sample.
    pub share: f64,
}

/// The commonest owners of each group of samples.
pub(super) fn common_owners(
    workspace: &Workspace,
    graph: &Graph,
    groups: &[&[Node]],
) -> Result<Vec<Vec<Owner>>> {
    let mut names = owners(workspace, graph, &groups.concat())?.into_iter();
    let rank = |samples: &&[Node]| {
        let counted = names.by_ref().take(samples.len()).flatten().sorted().dedup_with_count();
        let owner = |(count, holder)| Owner { holder, share: count as f64 / samples.len() as f64 };
        counted.sorted_by_key(|&(count, _)| Reverse(count)).take(MAX_HOLDERS).map(owner).collect()
    };
    Ok(groups.iter().map(rank).collect())
}

impl Explorer<'_> {
    pub fn strings(self, selection: &Selection) -> Result<StringsReport> {
        let Self { workspace, graph, .. } = self;
        let searched = selection.filter.is_some();
        // In a file that is cut off, what seems to be garbage may be alive.
        let is_live_only = !searched && graph.about.damage.is_none();
        let reach = is_live_only.then(|| Reachability::new(workspace, graph)).transpose()?;
        let is_live =
            |node| reach.as_ref().is_none_or(|reach| reach.of(node) != Reach::Unreachable);
        let wanted = |node| self.is_chosen(node) && is_live(node);
        let admits = |text: &str| selection.admits([text]);
        let fewest = if searched { 1 } else { 2 };
        let found = Strings::new(workspace, graph, &wanted, &admits, fewest, selection.limit)?;

        let firsts: Vec<_> = found.groups.iter().map(|group| group.samples[0]).collect();
        let samples = found.groups.iter().take(MAX_ROWS_WITH_HOLDERS).map(|group| &*group.samples);
        let mut holders = common_owners(workspace, graph, &Vec::from_iter(samples))?.into_iter();
        let rows = found.groups.iter().zip(Id::of(graph, &firsts)?).map(|(group, id)| StringRow {
            id: Some(id),
            count: group.total.count,
            bytes: group.total.bytes,
            wasted_bytes: group.wasted,
            holders: holders.next().unwrap_or_default(),
            ..StringRow::default()
        });
        let mut rows: Vec<_> = rows.collect();
        let positions: FxHashMap<_, _> = firsts.into_iter().zip(0..).collect();
        let visit = &mut |string: StoredText| {
            rows[positions[&string.node]].quote(string.text, string.cut.is_none(), selection);
        };
        let wanted = &|node| positions.contains_key(&node);
        graph.details.strings(workspace, graph, StringVisitor { wanted, visit })?;

        let mut dump = About::from(&graph.about);
        dump.notes.extend(graph.about.rules.string_limits.map(str::to_owned));
        if found.is_redacted {
            dump.notes =
                vec!["The dump is redacted, so it has no text to search or compare.".into()];
        }
        Ok(StringsReport {
            dump,
            searched,
            count: found.total.count,
            bytes: found.total.bytes,
            duplicates: found.wasted.count,
            wasted_bytes: found.wasted.bytes,
            cut_short: found.cut,
            strings: rows,
            omitted: found.omitted,
        })
    }
}

impl StringRow {
    fn quote(&mut self, text: &str, whole: bool, selection: &Selection) {
        let found = selection.filter.as_ref().and_then(|filter| filter.find(text));
        let before = found.map_or(0, |found| text[..found.start()].chars().count());
        self.offset = if before > MAX_TEXT_LENGTH / 2 { before - LEAD } else { 0 };
        let mut characters = text.chars().skip(self.offset);
        self.text = characters.by_ref().take(MAX_TEXT_LENGTH).collect();
        (self.truncated, self.whole) = (!whole || characters.next().is_some(), whole);
    }
}
