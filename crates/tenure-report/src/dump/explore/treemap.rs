//! The dominator tree as nested tiles, as many as a screen can tell apart.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::Serialize;
use tenure_heap::{NameKind, Node, Result, TreeRow};

use super::{Dominators, Entry, Explorer};
use crate::dump::{About, Id};

/// A real heap spends its first few on objects that say little.
const LEVELS: usize = 9;
/// No tile is smaller than this part of the whole.
const FINEST: u64 = 600;
/// A crowd of one class says more as one tile than as many.
const MAX_ALIKE: usize = 12;

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Treemap {
    pub dump: About,
    /// Null for the root.
    pub object: Option<Entry>,
    pub retained: u64,
    pub tiles: Vec<Tile>,
}

/// One object, or the small ones of a class, or with neither those of all other classes.
#[derive(Debug, Default, Serialize, ts_rs::TS)]
pub struct Tile {
    pub object: Option<Entry>,
    pub class: Option<String>,
    pub count: u64,
    pub retained: u64,
    /// For a class: its objects are those that this one dominates directly, or with null the root
    /// does, but for so many `larger` ones, which have tiles of their own.
    pub under: Option<Id>,
    pub larger: usize,
    /// The dominators between the tile above and this one, which are left out because they hold
    /// little else.
    pub skipped: u64,
    /// Largest first. What they leave of `retained` is the object's own, and that of any skipped.
    pub tiles: Vec<Tile>,
}

impl Explorer<'_> {
    pub fn treemap(self, under: Node) -> Result<Treemap> {
        let (all, top) = (self.dominators()?, self.row_of(under)?);
        let object = (top != TreeRow::ROOT).then(|| all.entries(None, &[top])).transpose()?;
        let object = object.and_then(|mut one| one.pop());
        let retained = match object.as_ref().filter(|_| self.chosen.is_none()) {
            Some(whole) => whole.retained,
            None => all.branches(top).map(|row| all.tree.retained(row)).sum(),
        };
        let tiles = all.tiles(top, (retained / FINEST).max(1), LEVELS)?;
        Ok(Treemap { dump: About::from(&self.graph.about), object, retained, tiles })
    }
}

impl Dominators<'_> {
    fn tiles(self, parent: TreeRow, least: u64, levels: usize) -> Result<Vec<Tile>> {
        let tree = self.tree;
        let (mut large, mut small) = (Vec::new(), FxHashMap::<_, (u64, u64)>::default());
        let name = |row| &*self.graph.classes[self.class_at(row)].name;
        let mut add_to_small = |row| {
            let (count, bytes) = small.entry(name(row)).or_default();
            (*count, *bytes) = (*count + 1, *bytes + tree.retained(row));
        };
        // A chosen object's tile has all that it retains.
        for row in tree.topmost(parent, |row| levels < LEVELS || self.is_chosen(row)) {
            if tree.retained(row) >= least { large.push(row) } else { add_to_small(row) }
        }
        large.sort_by_key(|&row| Reverse(tree.retained(row)));
        let mut alike = FxHashMap::<_, usize>::default();
        large.retain(|&row| {
            let seen = alike.entry(name(row)).or_default();
            *seen += 1;
            let stands_out = *seen <= MAX_ALIKE || tree.retained(row) >= least * 10;
            if !stands_out {
                add_to_small(row);
            }
            stands_out
        });

        let mut tiles = Vec::new();
        for (entry, &row) in self.entries(Some(tree.node(parent)), &large)?.into_iter().zip(&large)
        {
            let (retained, mut inner) = (entry.retained, Vec::new());
            if levels > 1 && retained >= least * 4 {
                let (holder, skipped) = self.last_holder(row);
                inner = self.tiles(holder, least, levels - 1)?;
                inner.iter_mut().for_each(|tile| tile.skipped = skipped);
            }
            let object = Some(entry);
            tiles.push(Tile { object, count: 1, retained, tiles: inner, ..Tile::default() });
        }
        let mut rest = Tile::default();
        let under =
            Id::of(self.graph, &[tree.node(parent)])?.pop().filter(|_| parent != TreeRow::ROOT);
        for (class, (count, retained)) in small {
            if retained >= least {
                let larger = large.iter().filter(|&&row| name(row) == class).count();
                let class = Some(self.graph.shown(NameKind::Class, class).into());
                tiles.push(Tile { class, count, retained, under, larger, ..Tile::default() });
            } else {
                (rest.count, rest.retained) = (rest.count + count, rest.retained + retained);
            }
        }
        tiles.extend((rest.retained > 0).then_some(rest));
        tiles.sort_by_key(|tile| (Reverse(tile.retained), tile.class.clone()));
        Ok(tiles)
    }

    /// Goes down while nearly all is under one child, and stops above the last such, which may
    /// have a telling name. Returns that row, and the number of steps to it.
    fn last_holder(self, top: TreeRow) -> (TreeRow, u64) {
        let tree = self.tree;
        let nearly_all = tree.retained(top) - tree.retained(top) / 20;
        let main_child =
            |&at: &TreeRow| tree.children(at).find(|&c| tree.retained(c) >= nearly_all);
        let chain = std::iter::successors(Some(top), main_child).zip(0..);
        chain.fold([(top, 0); 2], |[_, last], next| [last, next])[0]
    }
}
