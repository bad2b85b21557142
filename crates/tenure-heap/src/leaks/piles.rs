//! Goes down the dominator tree to the places where like objects pile up.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::{Graph, Node, Place, Reach, Retention};

/// This many objects make a pile. A large object with fewer like it is a holder in its own right.
pub const MIN_MEMBERS: usize = 8;
/// Objects are of a size with one that is at most this many times larger.
const PEER_RATIO: u64 = 8;
/// The most objects that one link of a list is made of.
pub const MAX_LINK_LENGTH: usize = 6;

/// Bytes that belong together. No two piles share an object.
#[derive(Clone, Debug)]
pub struct Pile {
    pub top: Place,
    pub form: Form,
    pub count: u64,
    pub bytes: u64,
    /// What lies under `top` but is looked at by itself, in order.
    apart: Vec<Place>,
    /// For [`Form::Listed`].
    members: Vec<Place>,
}

impl Pile {
    /// Some of the objects under `top`, which retain `bytes`.
    pub fn of(top: Place, members: Vec<Place>, bytes: u64) -> Self {
        Self { count: members.len() as u64, members, ..Self::new(top, Form::Listed, (0, bytes)) }
    }

    fn new(top: Place, form: Form, (count, bytes): (u64, u64)) -> Self {
        Self { top, form, count, bytes, apart: Vec::new(), members: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A container, with all that it alone holds.
    Contents,
    /// The objects of one class that `top` dominates, though it may not refer to them.
    Kin(u32),
    /// A list or tree, from its first link as far as this one.
    Linked(Place),
    /// A part of another pile.
    Listed,
}

#[derive(Clone, Copy)]
pub struct Heap<'a> {
    pub graph: &'a Graph,
    pub retention: &'a Retention,
    pub kinds: &'a [u32],
}

impl Heap<'_> {
    pub fn node(self, place: Place) -> Node {
        self.retention.tree.node(place)
    }

    pub fn class(self, place: Place) -> u32 {
        self.kinds[self.graph.class_of[self.node(place).index()] as usize]
    }

    pub fn retained(self, place: Place) -> u64 {
        self.retention.tree.retained(place)
    }

    pub fn is_held(self, node: Node) -> bool {
        self.retention.reach.of(node) == Reach::Strong
    }

    /// Whether a strong reference between the two counts. What hangs from an omitted edge may well
    /// belong to the target, as a class's values do to its loader.
    pub fn holds(self, source: Node, target: Node) -> bool {
        let reach = &self.retention.reach;
        reach.is_proven(source) || self.is_held(source) && !reach.is_proven(target)
    }

    /// From `place` down, always by the child that retains most. No link of a list has a great
    /// many children, so time is not spent on all of those.
    pub fn spine(self, place: Place) -> impl Iterator<Item = Place> {
        const WIDEST: usize = 1 << 14;
        std::iter::successors(Some(place), move |&place| {
            let children = self.retention.tree.children(place).take(WIDEST);
            children.max_by_key(|&child| self.retained(child))
        })
    }

    /// The piles of `least` bytes or more at or under `top`, largest first.
    pub fn piles(self, top: Place, least: u64) -> Vec<Pile> {
        let (mut piles, mut pending) = (Vec::new(), vec![top]);
        while let Some(place) = pending.pop() {
            match self.linked(place, least) {
                Some(pile) => {
                    pending.extend(&pile.apart);
                    piles.push(pile);
                }
                None => pending.extend(self.among_children(place, least, &mut piles)),
            }
        }
        piles.retain(|pile| pile.bytes >= least);
        piles.sort_by_key(|pile| (Reverse(pile.bytes), pile.top));
        piles
    }

    /// The list or tree that begins at `head`, which shows itself by a class that keeps coming back.
    fn linked(self, head: Place, least: u64) -> Option<Pile> {
        let (mut count, mut last, mut gap) = (0, head, 0);
        for place in self.spine(head) {
            gap += 1;
            if self.class(place) == self.class(head) {
                (count, last, gap) = (count + 1, place, 0);
            } else if gap >= MAX_LINK_LENGTH {
                break;
            }
        }
        if count < MIN_MEMBERS as u64 {
            return None;
        }
        let bytes = self.retained(head);
        let mut pile = Pile::new(head, Form::Linked(last), (count, bytes));
        // A short list of handlers, say, may lead to something far larger than itself.
        let outsize = least.max(bytes / MIN_MEMBERS as u64 * 2);
        let mut apart = Vec::new();
        self.each_piece(&pile, |place, is_whole| {
            if is_whole && self.retained(place) >= outsize && self.class(place) != self.class(head)
            {
                apart.push(place);
            }
        });
        apart.sort_unstable();
        pile.bytes -= apart.iter().map(|&place| self.retained(place)).sum::<u64>();
        Some(Pile { apart, ..pile })
    }

    /// Adds the piles among the children of `top`, and returns the children that are in none.
    fn among_children(self, top: Place, least: u64, piles: &mut Vec<Pile>) -> Vec<Place> {
        let mut kin = FxHashMap::<u32, (u64, u64)>::default();
        let mut large = Vec::new();
        for child in self.held_children(top) {
            let (class, bytes) = (self.class(child), self.retained(child));
            let total = kin.entry(class).or_default();
            *total = (total.0 + 1, total.1 + bytes);
            if bytes >= least / PEER_RATIO {
                large.push((class, bytes, child));
            }
        }
        let node = self.node(top);
        let (count, own) = (kin.values().map(|total| total.0).sum(), self.graph.sizes.get(node));
        // The runtime's lists of roots and classes hold things that have nothing to do with each other.
        let is_object = top != Place::ROOT
            && !self.graph.about.lore.roots.matches(&self.graph.class(node).name);

        large.sort_unstable_by_key(|&(class, bytes, child)| (class, Reverse(bytes), child));
        let mut apart = Vec::new();
        for alike in large.chunk_by(|a, b| a.0 == b.0) {
            for &(class, bytes, child) in alike.iter().take_while(|one| one.1 >= least) {
                let peers = alike.partition_point(|other| other.1 >= bytes / PEER_RATIO)
                    - alike.partition_point(|other| other.1 / PEER_RATIO > bytes);
                if peers < MIN_MEMBERS || !is_object && bytes >= least * PEER_RATIO {
                    apart.push(child);
                    kin.entry(class).and_modify(|total| *total = (total.0 - 1, total.1 - bytes));
                }
            }
        }
        apart.sort_unstable();

        let pile = |form, total| Pile { apart: apart.clone(), ..Pile::new(top, form, total) };
        if is_object && 2 * self.graph.edges.rows(node).len() as u64 >= count {
            let all = kin.values().fold((0, own), |all, one| (all.0 + one.0, all.1 + one.1));
            piles.push(pile(Form::Contents, all));
        } else {
            let large = kin.into_iter().filter(|&(_, (_, bytes))| bytes >= least);
            piles.extend(large.map(|(class, total)| pile(Form::Kin(class), total)));
        }
        apart
    }

    fn held_children(self, place: Place) -> impl Iterator<Item = Place> {
        self.retention.tree.children(place).filter(move |&child| self.is_held(self.node(child)))
    }

    /// Visits each part of the pile, and says whether all that it retains belongs too. A link or
    /// container, of which that is not so, comes before the parts that hang from it.
    pub fn each_piece(self, pile: &Pile, mut visit: impl FnMut(Place, bool)) {
        let is_in = |child: &Place| pile.apart.binary_search(child).is_err();
        match pile.form {
            Form::Contents => {
                visit(pile.top, false);
                self.held_children(pile.top).filter(is_in).for_each(|child| visit(child, true));
            }
            Form::Kin(class) => {
                let kin = self.held_children(pile.top).filter(|&child| self.class(child) == class);
                kin.filter(is_in).for_each(|child| visit(child, true));
            }
            Form::Listed => pile.members.iter().for_each(|&member| visit(member, true)),
            Form::Linked(last) => {
                let mut links = self.spine(pile.top).take_while(|&link| link <= last).peekable();
                while let Some(link) = links.next() {
                    visit(link, false);
                    let sides = self.retention.tree.children(link);
                    let sides = sides.filter(|side| links.peek() != Some(side));
                    sides.filter(is_in).for_each(|side| visit(side, true));
                }
            }
        }
    }
}
