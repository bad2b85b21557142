//! Strings with equal text, found by sorting their hashes.

use std::cmp::Reverse;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rayon::prelude::*;

use crate::{ClassTotal, Graph, List, Node, Result, StoredText, StringVisitor, Workspace};

/// What stands for each character in a redacted dump.
pub const MASK: u8 = b'*';
/// Enough to tell who holds most of a group.
const SAMPLES: usize = 32;

/// The strings of a heap that passed a test.
#[derive(Default)]
pub struct Strings {
    pub total: ClassTotal,
    /// The copies beyond the first of each text, and their bytes.
    pub wasted: ClassTotal,
    /// How many of those strings are cut short in the dump.
    pub cut: u64,
    /// Most strings are masks, so there is nothing to compare.
    pub is_redacted: bool,
    /// The groups that were asked for, most wasteful and then largest first.
    pub groups: Vec<Copies>,
    /// How many more there are.
    pub omitted: usize,
}

/// The strings that have one text.
pub struct Copies {
    pub total: ClassTotal,
    /// What would be freed if all gave way to the largest.
    pub wasted: u64,
    /// Some of them, evenly spread.
    pub samples: Vec<Node>,
}

impl Strings {
    /// Groups the `wanted` nodes whose text `admits` passes, and lists the `limit` worst among the
    /// groups of at least `fewest`.
    pub fn new(
        workspace: &Workspace,
        graph: &Graph,
        wanted: &dyn Fn(Node) -> bool,
        admits: &dyn Fn(&str) -> bool,
        fewest: usize,
        limit: Option<usize>,
    ) -> Result<Self> {
        workspace.begin("Reading strings", 0);
        let (mut found, mut seen, mut masked) = (Self::default(), 0, 0);
        // Each is a hash, a node and its bytes.
        let mut rows = List::<[u64; 3]>::new(workspace, graph.node_count())?;
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        let visit = &mut |string: StoredText| {
            masked += u64::from(is_masked(string.text));
            seen += u64::from(!string.text.is_empty());
            if string.bytes > 0 && admits(string.text) {
                found.total.add(string.bytes);
                found.cut += u64::from(string.cut.is_some());
                let hash = hasher.hash_one((string.text, string.cut));
                rows.push([hash, string.node.0.into(), string.bytes]);
            }
        };
        graph.details.strings(workspace, graph, StringVisitor { wanted, visit })?;
        if masked > seen / 2 {
            return Ok(Self { is_redacted: true, ..Self::default() });
        }
        let mut rows = rows.into_column();
        rows.par_sort_unstable();

        let (mut ranked, mut listed, limit) = (Vec::new(), 0, limit.unwrap_or(usize::MAX));
        for same in rows.chunk_by(|a, b| a[0] == b[0]) {
            let bytes: u64 = same.iter().map(|row| row[2]).sum();
            let wasted = bytes - same.iter().map(|row| row[2]).max().unwrap_or(0);
            found.wasted.count += same.len() as u64 - 1;
            found.wasted.bytes += wasted;
            if same.len() >= fewest {
                listed += 1;
                ranked.push((Reverse((wasted, bytes)), same));
            }
            if ranked.len() / 2 > limit {
                ranked.select_nth_unstable(limit);
                ranked.truncate(limit);
            }
        }
        ranked.sort_unstable();
        let groups = ranked.into_iter().take(limit).map(|(Reverse((wasted, bytes)), same)| {
            let samples = same.iter().step_by(same.len().div_ceil(SAMPLES));
            let samples = samples.map(|row| Node(row[1] as u32)).collect();
            Copies { total: ClassTotal { count: same.len() as u64, bytes }, wasted, samples }
        });
        found.groups = groups.collect();
        found.omitted = listed - found.groups.len();
        Ok(found)
    }
}

/// In UTF-16, two masked bytes make one character.
fn is_masked(text: &str) -> bool {
    let mask = u32::from(MASK);
    !text.is_empty() && text.chars().all(|c| c as u32 == mask || c as u32 == mask << 8 | mask)
}
