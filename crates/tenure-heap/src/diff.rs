//! What changed between two dumps.

use std::cmp::Ordering;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{Census, ClassTotal, Column, Graph, Identity, List, Node, Result, Workspace};

/// Within one process a few objects do change their nature, as when V8 flattens a string.
const MAX_DISAGREEMENT: f64 = 0.02;

/// As much of a dump as a comparison needs, so that two graphs are never in memory together.
pub struct Population {
    pub census: Census,
    /// For objects that have an identity: its key, its checksum with the class, and the size.
    members: Option<Column<[u64; 3]>>,
}

impl From<Census> for Population {
    fn from(census: Census) -> Self {
        Self { census, members: None }
    }
}

impl Population {
    pub fn new(workspace: &Workspace, graph: &Graph, keep: impl Fn(Node) -> bool) -> Result<Self> {
        let mut members = List::new(workspace, graph.node_count())?;
        for node in graph.nodes().filter(|&node| keep(node)) {
            if let Some(identity) = graph.details.identity(graph, node) {
                let class = u64::from(graph.class_of[node.index()]);
                let nature = u64::from(identity.checksum) << 32 | class;
                members.push([identity.key, nature, graph.sizes.get(node)]);
            }
        }
        let mut members = members.into_column();
        members.par_sort_unstable();
        let census = Census::of(graph, graph.nodes().filter(|&node| keep(node)));
        Ok(Self { census, members: Some(members).filter(|members| !members.is_empty()) })
    }

    /// Whether an object with this identity is among the members.
    pub fn contains(&self, identity: Identity) -> bool {
        let members = self.members.as_deref().unwrap_or_default();
        members.binary_search_by_key(&identity.key, |member| member[0]).is_ok()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    /// Object by object.
    ById,
    /// By totals, since the format has no lasting ids.
    NoIds,
    /// By totals, since the ids of one dump mean something else in the other.
    UnstableIds,
}

/// The change in all classes of one name.
#[derive(Clone, Debug, Default)]
pub struct ClassChange {
    pub name: String,
    pub old: ClassTotal,
    pub new: ClassTotal,
    /// The objects only in the new dump and those only in the old, if all could be told apart.
    pub turnover: Option<(ClassTotal, ClassTotal)>,
}

/// Two dumps side by side.
pub struct Comparison {
    pub matching: Matching,
    /// Every name in either dump.
    pub classes: Vec<ClassChange>,
}

impl Comparison {
    /// Classes are matched by name, since nothing else about them lasts from run to run.
    pub fn new(old: &Population, new: &Population) -> Self {
        let mut classes: Vec<ClassChange> = Vec::new();
        let mut by_name = FxHashMap::default();
        let rows = [(old, false), (new, true)].map(|(Population { census, .. }, is_new)| {
            let rows = census.classes.iter().zip(&census.totals).map(|(class, &total)| {
                let row = *by_name.entry(&class.name).or_insert(classes.len());
                if row == classes.len() {
                    classes.push(ClassChange { name: class.name.clone(), ..Default::default() });
                }
                *if is_new { &mut classes[row].new } else { &mut classes[row].old } += total;
                row
            });
            rows.collect::<Vec<_>>()
        });
        let matching = match (&old.members, &new.members) {
            (Some(old), Some(new)) => match_members([old, new], &rows, &mut classes),
            _ => Matching::NoIds,
        };
        Self { matching, classes }
    }
}

fn match_members(
    members: [&[[u64; 3]]; 2],
    rows: &[Vec<usize>; 2],
    classes: &mut [ClassChange],
) -> Matching {
    let row = |side: usize, member: &[u64; 3]| rows[side][member[1] as u32 as usize];
    let mut identified = vec![[ClassTotal::default(); 2]; classes.len()];
    let mut alone = identified.clone();
    let (mut shared, mut disagreeing) = (0.0, 0.0);
    let mut next = [0, 0];
    loop {
        let pair = [0, 1].map(|side| members[side].get(next[side]));
        let (sides, same) = match pair {
            [None, None] => break,
            [Some(_), None] => (0..1, false),
            [None, Some(_)] => (1..2, false),
            [Some(old), Some(new)] => match old[0].cmp(&new[0]) {
                Ordering::Less => (0..1, false),
                Ordering::Greater => (1..2, false),
                Ordering::Equal => {
                    shared += 1.0;
                    disagreeing += f64::from(old[1] >> 32 != new[1] >> 32);
                    // One that changed class leaves one row and joins another, so the rows add up.
                    (0..2, row(0, old) == row(1, new) && (old[2] == 0) == (new[2] == 0))
                }
            },
        };
        for side in sides {
            let member = &members[side][next[side]];
            identified[row(side, member)][side].add(member[2]);
            if !same {
                alone[row(side, member)][side].add(member[2]);
            }
            next[side] += 1;
        }
    }

    // Ids drawn at random never disagree. They show themselves in the classes whose numbers did not
    // change, most of which keep their members within one process.
    let steady = identified.iter().zip(&alone);
    let steady = steady.filter(|([old, new], _)| old.count > 0 && old.count == new.count);
    let replaced = steady.clone().filter(|(all, alone)| all[0].count == alone[0].count);
    if disagreeing > shared * MAX_DISAGREEMENT || 2 * replaced.count() > steady.count() {
        return Matching::UnstableIds;
    }
    for ((class, identified), [removed, added]) in classes.iter_mut().zip(identified).zip(alone) {
        class.turnover = (identified == [class.old, class.new]).then_some((added, removed));
    }
    Matching::ById
}
