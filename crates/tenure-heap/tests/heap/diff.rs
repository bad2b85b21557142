use tenure_heap::*;

use crate::sketch::*;

fn heap(objects: &[(&'static str, std::ops::Range<u64>)]) -> Population {
    let mut heap = Sketch::new();
    for (class, ids) in objects {
        heap.nodes.extend(ids.clone().map(|id| (*class, 10, id)));
    }
    Population::new(&WORKSPACE, &heap.graph(), |_| true).unwrap()
}

fn row(comparison: &Comparison, name: &str) -> (u64, u64, Option<(u64, u64)>) {
    let row = comparison.classes.iter().find(|class| class.name == name).unwrap();
    (
        row.old.count,
        row.new.count,
        row.turnover.map(|(added, removed)| (added.count, removed.count)),
    )
}

#[test]
fn ids_show_turnover_that_totals_hide() {
    let old = heap(&[("Base", 1..100), ("Job", 100..110), ("Gone", 110..112)]);
    let new = heap(&[("Base", 1..100), ("Job", 107..110), ("Job", 200..207), ("Fresh", 300..301)]);
    let comparison = Comparison::new(&old, &new);
    assert_eq!(comparison.matching, Matching::ById);
    assert_eq!(row(&comparison, "Job"), (10, 10, Some((7, 7))));
    assert_eq!(row(&comparison, "Gone"), (2, 0, Some((0, 2))));
    assert_eq!(row(&comparison, "Fresh"), (0, 1, Some((1, 0))));
}

#[test]
fn ids_that_were_dealt_again_are_not_believed() {
    let old = heap(&[("Base", 1..100), ("Job", 100..150)]);
    for new in
        [heap(&[("Job", 1..61), ("Base", 61..160)]), heap(&[("Base", 501..600), ("Job", 600..660)])]
    {
        let comparison = Comparison::new(&old, &new);
        assert_eq!(comparison.matching, Matching::UnstableIds);
        assert_eq!(row(&comparison, "Job"), (50, 60, None));
    }
}

#[test]
fn a_class_with_members_that_have_no_id_goes_by_totals() {
    let old = heap(&[("Base", 1..100), ("List", 0..1), ("List", 200..201)]);
    let new = heap(&[("Base", 1..100), ("List", 200..202)]);
    assert_eq!(row(&Comparison::new(&old, &new), "List"), (2, 2, None));
}
