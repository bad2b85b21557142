use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tenure_heap::*;

use crate::sketch::*;

type Arrows = Vec<(usize, usize)>;

fn reached(arrows: &Arrows, without: Option<usize>) -> BTreeSet<usize> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![0]);
    while let Some(node) = pending.pop() {
        if Some(node) != without && seen.insert(node) {
            pending.extend(arrows.iter().filter(|arrow| arrow.0 == node).map(|arrow| arrow.1));
        }
    }
    seen
}

fn arrows(sketch: &Sketch, keep: impl Fn(usize, Link, usize) -> bool) -> Arrows {
    let all = sketch
        .edges
        .iter()
        .map(|(source, _, link, target)| (source.index(), *link, target.index()));
    all.filter(|&(source, link, target)| keep(source, link, target))
        .map(|edge| (edge.0, edge.2))
        .collect()
}

fn reach_by_brute_force(sketch: &Sketch) -> Vec<Reach> {
    let strong = reached(&arrows(sketch, |_, link, _| link.is_strong()), None);
    let any = reached(&arrows(sketch, |_, _, _| true), None);
    let reach = |node| match (strong.contains(&node), any.contains(&node)) {
        (true, _) => Reach::Strong,
        (_, true) => Reach::WeakOnly,
        _ => Reach::Unreachable,
    };
    (0..sketch.nodes.len()).map(reach).collect()
}

/// For each node, all that can no longer be reached without it.
fn retained_by_brute_force(sketch: &Sketch) -> Vec<BTreeSet<usize>> {
    let (reach, nodes) = (reach_by_brute_force(sketch), 0..sketch.nodes.len());
    let mut counted = arrows(sketch, |source, link, target| {
        let holds = link.hold() == Hold::Owning
            || link.hold() == Hold::Soft && reach[target] != Reach::Strong;
        holds && source != target && (sketch.garbage_shares || reach[source] <= reach[target])
    });
    let orphans = nodes.clone().filter(|&node| counted.iter().all(|arrow| arrow.1 != node));
    for stray in orphans.collect::<Vec<_>>().into_iter().chain(nodes.clone()) {
        if !reached(&counted, None).contains(&stray) {
            counted.push((0, stray));
        }
    }
    let all: BTreeSet<_> = nodes.clone().collect();
    nodes.map(|node| &all - &reached(&counted, Some(node))).collect()
}

fn sketches() -> impl Strategy<Value = Sketch> {
    let size = prop_oneof![8 => 0..100_u64, 1 => 65_530..65_540_u64, 1 => 0..1_u64 << 34];
    let nodes = prop::collection::vec((prop::sample::select(&["A", "B", "C"][..]), size), 0..40);
    let shared = Link::new(EdgeKind::Field, Hold::Shared);
    let link = prop_oneof![12 => Just(STRONG), 1 => Just(SOFT), 1 => Just(WEAK), 1 => Just(shared)];
    let edges = prop::collection::vec((0..1000_u32, link, 0..1000_u32, any::<bool>()), 0..110);
    (nodes, edges, any::<bool>()).prop_map(|(nodes, edges, garbage_shares)| {
        let mut sketch = Sketch { garbage_shares, ..Sketch::new() };
        nodes.into_iter().for_each(|(class, size)| _ = sketch.node(class, size));
        let count = sketch.nodes.len() as u32;
        for (source, link, target, is_short) in edges {
            // Short edges make deep trees, which edges at random seldom do.
            let target = if is_short { source % count + 1 + target % 2 } else { target };
            sketch.edge(Node(source % count), "edge", link, Node(target % count));
        }
        sketch
    })
}

/// A heap in which references go anywhere. It hangs from a stem, and may have strays and a second way in.
fn tangles() -> impl Strategy<Value = Sketch> {
    let edges = prop::collection::vec((0..1000_u32, 0..1000_u32), 130..200);
    (0..3_u32, 25..40_u32, edges, 0..8_u32, any::<bool>()).prop_map(
        |(stem, count, edges, quirk, garbage_shares)| {
            let mut sketch = Sketch { garbage_shares, ..Sketch::new() };
            let top =
                (0..stem).fold(Node::ROOT, |above, _| sketch.child(above, "stem", STRONG, "A"));
            (0..count).for_each(|size| _ = sketch.node("B", size.into()));
            let within = |n| Node(top.0 + n % (count + 1));
            for &(source, target) in &edges {
                let link = if target % 13 == 0 { WEAK } else { STRONG };
                sketch.edge(within(source), "edge", link, within(target));
            }
            let beside = if quirk == 0 {
                sketch.node("C", 7)
            } else {
                sketch.child(Node::ROOT, "side", STRONG, "C")
            };
            match quirk {
                0 | 1 => sketch.edge(beside, "in", STRONG, within(edges[0].1)),
                _ => sketch.edge(within(edges[0].0), "out", STRONG, beside),
            }
            sketch
        },
    )
}

/// A deep tree with a handful of other references, all near its top so that their paths meet.
fn near_trees() -> impl Strategy<Value = Sketch> {
    let climbs = prop::collection::vec(0..3_u32, 100);
    (climbs, prop::collection::vec((0..20_u32, 0..20_u32), 0..12)).prop_map(|(climbs, others)| {
        let mut sketch = Sketch::new();
        for (last, climb) in (0_u32..).zip(climbs) {
            sketch.child(Node(last.saturating_sub(climb)), "child", STRONG, "A");
        }
        for (source, target) in others {
            sketch.edge(Node(source), "other", STRONG, Node(target));
        }
        sketch
    })
}

/// A bushy tree with a few other references and strays, so that only a small core is searched.
fn bushes() -> impl Strategy<Value = Sketch> {
    let link = prop::sample::select(&[STRONG, STRONG, SOFT, WEAK][..]);
    let others = prop::collection::vec((0..64_u32, link, 0..64_u32), 0..6);
    (prop::collection::vec(0..1000_u32, 60), others, any::<bool>()).prop_map(
        |(parents, others, garbage_shares)| {
            let mut sketch = Sketch { garbage_shares, ..Sketch::new() };
            for (count, parent) in (1..).zip(parents) {
                sketch.child(Node(parent % count), "child", STRONG, "A");
            }
            let ring = [70_000, 2, 3].map(|size| sketch.node("B", size));
            sketch.edge(ring[0], "next", STRONG, ring[1]);
            sketch.edge(ring[1], "next", STRONG, ring[0]);
            sketch.edge(ring[1], "value", STRONG, ring[2]);
            others
                .into_iter()
                .for_each(|(from, link, to)| sketch.edge(Node(from), "other", link, Node(to)));
            sketch
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 2000, ..Default::default() })]

    #[test]
    fn retention_equals_brute_force(sketch in prop_oneof![6 => sketches(), 2 => tangles(), 1 => near_trees(), 2 => bushes()]) {
        let graph = sketch.graph();
        let Retention { tree, reach } = Retention::new(&WORKSPACE, &graph).unwrap();
        let nodes: Vec<_> = graph.nodes().collect();
        let found: Vec<_> = nodes.iter().map(|&node| reach.of(node)).collect();
        prop_assert_eq!(found, reach_by_brute_force(&sketch));

        let expected = retained_by_brute_force(&sketch);
        let bytes = |set: &BTreeSet<usize>| set.iter().map(|&node| sketch.nodes[node].1).sum::<u64>();
        prop_assert_eq!(reach.totals(&graph).iter().map(|part| part.bytes).sum::<u64>(), bytes(&expected[0]));
        let rows = tree.rows(&WORKSPACE, &nodes).unwrap();
        let dominators = tree.dominators(&WORKSPACE, &rows).unwrap();
        for node in 1..nodes.len() {
            prop_assert_eq!(tree.retained(rows[node]), bytes(&expected[node]));
            let above = (0..nodes.len()).filter(|&other| other != node && expected[other].contains(&node));
            let nearest = above.min_by_key(|&other| expected[other].len()).unwrap();
            prop_assert_eq!(dominators[node], rows[nearest]);
            prop_assert!(tree.children(rows[nearest]).any(|child| child == rows[node]));
        }

        for (class, retained) in graph.classes.iter().zip(tree.retained_by_class(&graph)) {
            let members = sketch.nodes.iter().zip(&expected).filter(|(node, _)| node.0 == class.name && node.1 > 0);
            prop_assert_eq!(retained, bytes(&members.flat_map(|(_, set)| set).copied().collect()));
        }
    }
}

#[test]
fn a_soft_reference_owns_only_what_nothing_else_holds() {
    let mut heap = Sketch::new();
    let owner = heap.child(Node::ROOT, "owner", STRONG, "Owner");
    let watched = heap.child(owner, "blob", STRONG, "Blob");
    let watcher = heap.child(Node::ROOT, "watcher", STRONG, "Reference");
    heap.edge(watcher, "referent", SOFT, watched);
    let cache = heap.child(Node::ROOT, "cache", STRONG, "Reference");
    heap.child(cache, "referent", SOFT, "Blob");

    let retained = |graph: &Graph| {
        let tree = Retention::new(&WORKSPACE, graph).unwrap().tree;
        let rows = tree.rows(&WORKSPACE, &[owner, watcher, cache]).unwrap();
        rows.into_iter().map(|row| tree.retained(row)).collect::<Vec<_>>()
    };
    let mut graph = heap.graph();
    assert_eq!(retained(&graph), [20, 10, 20]);
    graph.edges.strengthen();
    assert_eq!(retained(&graph), [10, 10, 20]);
}

/// Dominators by Cooper, Harvey and Kennedy's iteration, where each node's first referrer is an earlier one.
fn dominators_by_iteration(referrers: &[Vec<usize>]) -> Vec<usize> {
    let mut above = Vec::from_iter(referrers.iter().map(|all| all.first().copied().unwrap_or(0)));
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (node, all) in referrers.iter().enumerate().skip(1) {
            for mut other in all.iter().copied() {
                let mut own = above[node];
                while own != other {
                    (own, other) = (own.min(other), above[own.max(other)]);
                }
                has_changed |= std::mem::replace(&mut above[node], own) != own;
            }
        }
    }
    above
}

/// Large enough for threads to share the work, from nearly a tree to a tangle.
#[test]
fn large_heaps_agree_with_iteration() {
    const COUNT: usize = 60_000;
    for (reach, others) in
        [(COUNT, 300), (40, 300), (COUNT, 20_000), (300, 50_000), (COUNT, 130_000)]
    {
        let mut random = fastrand::Rng::with_seed(others as u64);
        let mut referrers = vec![Vec::new(); COUNT];
        for (node, all) in referrers.iter_mut().enumerate().skip(1) {
            all.push(if node % 5 == 0 {
                0
            } else {
                random.usize(node.saturating_sub(reach)..node)
            });
        }
        for _ in 0..others {
            let node = random.usize(1..COUNT);
            referrers[node].push(random.usize(node.saturating_sub(reach)..COUNT.min(node + reach)));
        }
        // The graph has them in another order.
        let mut nodes = Vec::from_iter((0..COUNT as u32).map(Node));
        random.shuffle(&mut nodes[1..]);
        let mut heap = Sketch::new();
        (1..COUNT).for_each(|_| _ = heap.node("A", random.u64(0..3000)));
        for (node, all) in referrers.iter().enumerate() {
            all.iter().for_each(|&from| heap.edge(nodes[from], "edge", STRONG, nodes[node]));
        }

        let Retention { tree, reach } = Retention::new(&WORKSPACE, &heap.graph()).unwrap();
        let (above, rows) =
            (dominators_by_iteration(&referrers), tree.rows(&WORKSPACE, &nodes).unwrap());
        let mut bytes = Vec::from_iter(nodes.iter().map(|node| heap.nodes[node.index()].1));
        (1..COUNT).rev().for_each(|node| bytes[above[node]] += bytes[node]);
        assert!(nodes.iter().all(|&node| reach.of(node) == Reach::Strong));
        assert!(
            tree.dominators(&WORKSPACE, &rows)
                .unwrap()
                .into_iter()
                .eq(above.iter().map(|&at| rows[at]))
        );
        assert!(rows.iter().map(|&row| tree.retained(row)).eq(bytes));
    }
}

/// It crosses between the parts that threads take at every link.
#[test]
fn a_list_that_leaps_about_is_reached_to_its_end() {
    let mut heap = Sketch::new();
    let nodes = Vec::from_iter((0..40_000).map(|_| heap.node("A", 1)));
    let links = (0..500).flat_map(|at| [nodes[at], nodes[39_999 - at]]);
    links.fold(Node::ROOT, |before, link| {
        heap.edge(before, "next", STRONG, link);
        link
    });
    assert_eq!(Retention::new(&WORKSPACE, &heap.graph()).unwrap().reachable_bytes(), 1000);
}

/// This overflows a recursive search, and takes Semi-NCA 10^10 steps.
#[test]
fn a_long_list_that_shares_its_leaves_is_analysed() {
    const LENGTH: u64 = 100_000;
    let mut heap = Sketch::new();
    let holder = heap.child(Node::ROOT, "holder", STRONG, "Holder");
    let end = (0..LENGTH).fold(holder, |before, _| heap.child(before, "next", STRONG, "Link"));
    for _ in 0..LENGTH {
        let leaf = heap.child(end, "leaf", STRONG, "Leaf");
        heap.edge(holder, "leaf", STRONG, leaf);
    }
    let tree = Retention::new(&WORKSPACE, &heap.graph()).unwrap().tree;
    let largest = tree.largest(tree.descendants(TreeRow::ROOT), 3);
    let sizes: Vec<_> = largest.iter().map(|&row| tree.retained(row)).collect();
    assert_eq!(sizes, [20 * LENGTH + 10, 10 * LENGTH, 10 * LENGTH - 10]);
}

#[test]
fn memory_gathers_in_collections_and_not_in_what_holds_them() {
    let mut heap = Sketch::new();
    let global = heap.child(Node::ROOT, "global", STRONG, "Global");
    (0..300).for_each(|_| _ = heap.child(global, "builtin", STRONG, "Small"));
    let service = heap.child(global, "service", STRONG, "Service");
    let cache = heap.child(service, "cache", STRONG, "Cache");
    let slots = heap.child(cache, "slots", STRONG, "Slot[]");
    (0..400).for_each(|_| _ = heap.child(slots, "0", ELEMENT, "Slot"));
    let head = heap.child(global, "queue", STRONG, "Link");
    (0..200).fold(head, |before, _| heap.child(before, "next", STRONG, "Link"));
    let promise = heap.child(global, "pending", STRONG, "Promise");
    (0..90).fold(promise, |before, _| {
        let reaction = heap.child(before, "reaction", STRONG, "Reaction");
        heap.child(reaction, "promise", STRONG, "Promise")
    });

    let graph = heap.graph();
    let retention = Retention::new(&WORKSPACE, &graph).unwrap();
    let rows = retention.accumulation_points(&graph).into_iter();
    let found: Vec<_> = rows.map(|row| retention.tree.node(row)).collect();
    assert_eq!(found, [cache, head, promise]);
}
