use proptest::prelude::*;
use tenure_heap::*;

use crate::sketch::*;

/// Each accumulation as `count class bytes: holders`.
fn found(heap: &Sketch) -> Vec<String> {
    described(heap, false)
}

fn described(heap: &Sketch, by_class: bool) -> Vec<String> {
    let graph = heap.graph();
    let describe = |one: &Accumulation| {
        let holders: Vec<_> = one.holders.iter().map(|holder| &*holder.name).collect();
        let class = &graph.classes[one.class as usize].name;
        format!("{} {class} {}: {}", one.count, one.retained, holders.join(" "))
    };
    accumulations(&graph, by_class).iter().map(describe).collect()
}

fn accumulations(graph: &Graph, by_class: bool) -> Vec<Accumulation> {
    let retention = Retention::new(&WORKSPACE, graph).unwrap();
    let search = LeakSearch::new(&WORKSPACE, graph, &retention, |_| false, by_class).unwrap();
    let paths = PathTree::as_far_as(&WORKSPACE, graph, &search.goals()).unwrap();
    search.accumulations(graph, &paths).unwrap().held
}

fn program() -> (Sketch, Node) {
    let mut heap = Sketch::new();
    let global = heap.child(Node::ROOT, "global", STRONG, "Global");
    (heap, global)
}

fn objects(heap: &mut Sketch, class: &'static str, count: usize) -> Vec<Node> {
    (0..count).map(|_| heap.node(class, 1000)).collect()
}

fn array(heap: &mut Sketch, owner: Node, name: &str, members: &[Node]) {
    let array = heap.child(owner, name, STRONG, "Array");
    for (at, &member) in members.iter().enumerate() {
        heap.edge(array, &at.to_string(), ELEMENT, member);
    }
}

#[test]
fn collections_of_one_class_are_told_apart_by_their_holders() {
    let (mut heap, global) = program();
    for (name, count) in [("open", 50), ("closed", 200)] {
        let sessions = objects(&mut heap, "Session", count);
        array(&mut heap, global, name, &sessions);
    }
    assert_eq!(found(&heap), ["200 Session 200010: closed", "50 Session 50010: open"]);
}

#[test]
fn leaks_that_share_objects_are_apart_and_those_in_one_collection_are_on_request() {
    let (mut heap, global) = program();
    let [sessions, closures, strays] = [("Session", 200), ("Closure", 100), ("Stray", 20)]
        .map(|one| objects(&mut heap, one.0, one.1));
    for (at, &session) in sessions.iter().enumerate() {
        let id = heap.node("Id", 100);
        heap.edge(session, "id", STRONG, id);
        heap.edge(closures[at / 2], &format!("id{}", "s".repeat(at % 2)), STRONG, id);
    }
    array(&mut heap, global, "open", &[sessions, strays].concat());
    array(&mut heap, global, "listeners", &closures);
    assert_eq!(found(&heap), ["200 Session 240010: open", "100 Closure 100010: listeners"]);
    let parts =
        ["200 Session 220010: open", "100 Closure 100010: listeners", "20 Stray 20000: open"];
    assert_eq!(described(&heap, true), parts);
}

#[test]
fn a_field_of_an_unnamed_local_is_named_with_its_class() {
    let (mut heap, thread) = program();
    let service = heap.child(thread, "local in main", STACK, "shop.App$Prices");
    let quotes = objects(&mut heap, "Quote", 100);
    array(&mut heap, service, "cache", &quotes);
    assert_eq!(found(&heap), ["100 Quote 100010: Prices.cache"]);
}

#[test]
fn every_holder_of_shared_objects_is_named() {
    let (mut heap, global) = program();
    let sessions = objects(&mut heap, "Session", 100);
    let service = heap.child(global, "service", STRONG, "Service");
    array(&mut heap, service, "byId", &sessions);
    array(&mut heap, global, "all", &sessions);
    assert_eq!(found(&heap), ["100 Session 100000: all service.byId"]);
}

#[test]
fn those_who_use_part_of_a_collection_do_not_hold_it() {
    let (mut heap, global) = program();
    let (products, orders) = (objects(&mut heap, "Product", 300), objects(&mut heap, "Order", 100));
    for (&order, &product) in orders.iter().zip(&products) {
        heap.edge(order, "product", STRONG, product);
    }
    array(&mut heap, global, "catalog", &products);
    array(&mut heap, global, "orders", &orders);
    assert_eq!(found(&heap), ["300 Product 300010: catalog", "100 Order 100010: orders"]);
}

#[test]
fn sharing_a_few_names_with_a_table_does_not_join_a_leak_to_it() {
    let (mut heap, global) = program();
    let (places, visits) = (objects(&mut heap, "Place", 300), objects(&mut heap, "Visit", 100));
    for (at, &place) in places.iter().enumerate() {
        let name = heap.node("Name", 100);
        heap.edge(place, "name", STRONG, name);
        visits.get(at).into_iter().for_each(|&visit| heap.edge(visit, "where", STRONG, name));
    }
    array(&mut heap, global, "places", &places);
    array(&mut heap, global, "visits", &visits);
    assert_eq!(found(&heap), ["300 Place 330010: places", "100 Visit 100010: visits"]);
}

#[test]
fn a_class_that_is_loaded_again_and_again_is_one_leak() {
    const COPIES: [&str; 10] = ["P0", "P1", "P2", "P3", "P4", "P5", "P6", "P7", "P8", "P9"];
    let (mut heap, global) = program();
    let plugins = COPIES.map(|class| heap.node(class, 10_000));
    array(&mut heap, global, "plugins", &plugins);
    let mut graph = heap.graph();
    let copies = graph.classes.iter_mut().filter(|class| COPIES.contains(&&*class.name));
    copies.for_each(|class| class.name = "Plugin".into());
    let found = accumulations(&graph, false);
    let found = found.iter().map(|one| (one.count, one.retained, &*one.holders[0].name));
    assert_eq!(found.collect::<Vec<_>>(), [(10, 100_010, "plugins")]);
}

#[test]
fn a_list_is_one_leak_that_is_cut_at_each_of_its_ends() {
    let (mut heap, global) = program();
    let links = objects(&mut heap, "Link", 1000);
    links.windows(2).for_each(|pair| heap.edge(pair[0], "next", STRONG, pair[1]));
    heap.edge(global, "head", STRONG, links[0]);
    assert_eq!(found(&heap), ["1000 Link 1000000: head"]);

    links.windows(2).for_each(|pair| heap.edge(pair[1], "previous", STRONG, pair[0]));
    heap.edge(global, "tail", STRONG, links[999]);
    assert_eq!(found(&heap), ["1000 Link 1000000: head tail"]);

    let graph = heap.graph();
    let tree = PathTree::new(&WORKSPACE, &graph).unwrap();
    let merged = tree.merge(&WORKSPACE, &graph, |node| graph.class(node).name == "Link").unwrap();
    assert_eq!(merged.groups.iter().map(|group| group.total.count).collect::<Vec<_>>(), [1000]);
}

#[test]
fn a_list_holds_the_shared_objects_that_hang_from_all_of_its_links() {
    let (mut heap, global) = program();
    let mut link = global;
    let far =
        (0..40).fold(global, |near, step| heap.child(near, &format!("step{step}"), STRONG, "Step"));
    for at in 0..16 {
        link = heap.child(link, if at == 0 { "head" } else { "next" }, STRONG, "Link");
        let scope = heap.node("Scope", 100_000);
        heap.edge(link, "scope", STRONG, scope);
        for _ in 0..5 {
            let user = heap.child(far, "user", STRONG, "User");
            heap.edge(user, "scope", STRONG, scope);
        }
    }
    assert_eq!(found(&heap), ["16 Scope 1600000: head"]);
}

#[test]
fn the_same_collection_in_each_tenant_is_one_leak() {
    for count in [3, 12] {
        let (mut heap, global) = program();
        let tenants: Vec<_> = (0..count).map(|_| heap.node("Tenant", 0)).collect();
        for &tenant in &tenants {
            let events = objects(&mut heap, "Event", 720 / count);
            array(&mut heap, tenant, "history", &events);
        }
        array(&mut heap, global, "tenants", &tenants);
        let [one] = &found(&heap)[..] else { panic!("{:?}", found(&heap)) };
        assert!(one.starts_with("720 Event 720") && one.ends_with(": tenants[*].history"), "{one}");
    }
}

#[test]
fn garbage_is_no_leak() {
    let (mut heap, _) = program();
    let (lost, samples) = (heap.node("Lost", 10), objects(&mut heap, "Sample", 100));
    array(&mut heap, lost, "samples", &samples);
    assert_eq!(found(&heap), [""; 0]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        ..ProptestConfig::with_cases(200)
    })]

    #[test]
    fn in_any_heap_paths_are_real_and_no_byte_counts_twice(
        edges in prop::collection::vec((0..150_u32, 1..4_u32, 0..150_u32, 0..20_u8), 100..300),
    ) {
        let mut heap = Sketch::new();
        (1..150).for_each(|at| _ = heap.node(["A", "B", "A"][at % 3], 3000));
        heap.edge(Node::ROOT, "root", STRONG, Node(1));
        for (from, near, far, kind) in edges {
            let to = if kind < 12 { (from + near) % 150 } else { far };
            let (name, link) = [("next", STRONG), ("3", ELEMENT), ("soft", SOFT)][usize::from(kind % 7 / 3)];
            heap.edge(Node(from), name, link, Node(to));
        }
        let graph = heap.graph();
        let found = accumulations(&graph, false);
        prop_assert!(found.iter().map(|one| one.retained).sum::<u64>() <= 149 * 3000);
        for one in &found {
            prop_assert_eq!(one.classes.values().map(|total| total.bytes).sum::<u64>(), one.retained);
            for hops in one.holders.iter().map(|holder| &holder.path.hops) {
                prop_assert_eq!(graph.edges.source(hops[0].edge), Node::ROOT);
                for pair in hops.windows(2).filter(|pair| pair[1].skipped == 0) {
                    prop_assert_eq!(graph.edges.source(pair[1].edge), pair[0].node);
                }
            }
        }
    }
}

#[test]
fn detached_trees_are_what_leaks_and_not_the_rows_of_each() {
    let (mut heap, global) = program();
    let tables: Vec<_> = (0..12).map(|_| heap.node("Detached <table>", 0)).collect();
    for &table in &tables {
        for (at, row) in objects(&mut heap, "Detached <tr>", 60).into_iter().enumerate() {
            heap.edge(table, &at.to_string(), ELEMENT, row);
        }
    }
    array(&mut heap, global, "closed", &tables);
    let mut graph = heap.graph();
    let holder = |graph: &Graph| accumulations(graph, false)[0].holders[0].name.clone();
    assert_eq!(holder(&graph), "closed[*]");
    graph.about.rules.suspects =
        &[(Suspect::DetachedDom, ReferencePattern("*", "*", "Detached *"))];
    assert_eq!(holder(&graph), "closed");
}
