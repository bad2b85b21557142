use tenure_heap::*;

use crate::sketch::*;

fn spell(graph: &Graph, hops: &[Hop]) -> String {
    let spell = |hop: &Hop| match hop.skipped {
        0 => graph.details.spell(hop.label),
        skipped => format!("({skipped} more) {}", graph.details.spell(hop.label)),
    };
    hops.iter().map(spell).collect::<Vec<_>>().join(" ")
}

fn paths(heap: &Sketch, node: Node) -> Vec<String> {
    let graph = heap.graph();
    let tree = PathTree::new(&WORKSPACE, &graph).unwrap();
    let holders = tree.holders(&WORKSPACE, &graph, node).unwrap().into_iter();
    holders.map(|edge| spell(&graph, &fold(&graph, &tree.path_by(&graph, edge).unwrap()))).collect()
}

fn groups(heap: &Sketch, class: &str) -> (Vec<(u64, String)>, u64) {
    let graph = heap.graph();
    let tree = PathTree::new(&WORKSPACE, &graph).unwrap();
    let merged = tree.merge(&WORKSPACE, &graph, |node| graph.class(node).name == class).unwrap();
    let spell = |group: &PathGroup| spell(&graph, &tree.path(&graph, group.example).unwrap());
    (
        merged.groups.iter().map(|group| (group.total.count, spell(group))).collect(),
        merged.unreachable.count,
    )
}

#[test]
fn a_long_path_from_a_global_beats_a_short_one_from_the_stack() {
    let mut heap = Sketch::new();
    let target = heap.child(Node::ROOT, "local", STACK, "Target");
    heap.edge(Node::ROOT, "weakly", WEAK, target);
    let global = heap.child(Node::ROOT, "global", STRONG, "A");
    let inner = heap.child(global, "inner", STRONG, "B");
    heap.edge(inner, "target", STRONG, target);
    let own = heap.child(target, "own", STRONG, "C");
    heap.edge(own, "back", STRONG, target);
    assert_eq!(paths(&heap, target), ["global inner target", "local"]);
}

#[test]
fn weak_paths_are_a_last_resort_and_garbage_has_none() {
    let mut heap = Sketch::new();
    let cached = heap.child(Node::ROOT, "weakly", WEAK, "Cached");
    let held = heap.child(Node::ROOT, "local", STACK, "Held");
    heap.edge(cached, "also", STRONG, held);
    let garbage = heap.node("Garbage", 10);
    heap.edge(garbage, "also", STRONG, held);
    assert_eq!(paths(&heap, cached), ["weakly"]);
    assert_eq!(paths(&heap, held), ["local"]);
    assert_eq!(paths(&heap, garbage), [""; 0]);
}

#[test]
fn linked_lists_fold_to_their_ends() {
    let mut heap = Sketch::new();
    let head = heap.child(Node::ROOT, "head", STRONG, "Link");
    let end = (0..100).fold(head, |before, _| heap.child(before, "next", STRONG, "Link"));
    let last = (0..10).fold(end, |before, _| {
        let promise = heap.child(before, "promise", STRONG, "Promise");
        heap.child(promise, "reaction", STRONG, "Reaction")
    });
    assert_eq!(paths(&heap, end), ["head next (98 more) next"]);
    assert_eq!(
        paths(&heap, last),
        ["head next (98 more) next promise reaction (16 more) promise reaction"]
    );
}

#[test]
fn members_are_counted_by_the_shape_of_their_paths() {
    let mut heap = Sketch::new();
    let table = heap.child(Node::ROOT, "table", STRONG, "Entry[]");
    for bucket in 0..20 {
        let mut entry = heap.child(table, &bucket.to_string(), ELEMENT, "Entry");
        for _ in 0..3 {
            heap.child(entry, "value", STRONG, "Session");
            entry = heap.child(entry, "next", STRONG, "Entry");
        }
    }
    let dictionary = heap.child(Node::ROOT, "byUser", STRONG, "Dictionary");
    for user in 0..30 {
        heap.child(dictionary, &format!("user{user}"), STRONG, "Session");
    }
    let pair = heap.child(Node::ROOT, "pair", STRONG, "Pair");
    heap.child(pair, "first", STRONG, "Session");
    heap.child(pair, "second", STRONG, "Session");
    heap.node("Session", 10);

    let expected =
        [(60, "table [0] value"), (30, "byUser user0"), (1, "pair first"), (1, "pair second")];
    assert_eq!(
        groups(&heap, "Session"),
        (expected.map(|(count, path)| (count, path.to_owned())).to_vec(), 1)
    );
}
