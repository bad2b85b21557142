//! The streaming analyses against plain computations that hold every object in memory.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tenure_recording::*;
use tenure_report::Selection;
use tenure_report::growth::Verdict;
use tenure_report::overview::OverviewAnalysis;
use tenure_report::recording::allocs::{AllocsAnalysis, Direction, Node, Order};
use tenure_report::recording::histogram::HistogramAnalysis;
use tenure_report::recording::lifetimes::{LifetimesAnalysis, Moment};
use tenure_report::recording::timeline::TimelineAnalysis;
use tenure_report::recording::{Analysis, Replay, ReplayOptions};

const MAIN: StackId = StackId(1);
const FORMAT_IN_MAKE: StackId = StackId(3);
const MAKE_ALONE: StackId = StackId(4);

/// Stacks: main; main → make; main → make → format; make.
fn replay<A: Analysis>(
    analysis: A,
    coverage: Option<Coverage>,
    timing: Option<Timing>,
) -> Replay<A> {
    let mut replay = Replay::new(analysis);
    replay.event(Event::Start(Header { runtime: "".into(), program: "".into(), coverage, timing }));
    ["Point", "Rare"].into_iter().for_each(|name| replay.event(Event::Class(Class::new(name))));
    let frames = [
        Frame::new("main", Origin::User).at("app", 0, 1),
        Frame::new("make", Origin::Library).at("lib", 5, 6),
        Frame::new("format", Origin::Runtime),
    ];
    (0..).zip(frames).for_each(|(id, frame)| replay.event(Event::Frame(FrameId(id), frame)));
    for (parent, frame) in [(0, 0), (1, 1), (2, 2), (0, 1)] {
        replay.event(Event::Stack { parent: StackId(parent), frame: FrameId(frame) });
    }
    replay
}

fn exact<A: Analysis>(analysis: A) -> Replay<A> {
    replay(analysis, Some(Coverage::All), Some(Timing::Exact))
}

fn birth(id: u64, stack: StackId, bytes: u64) -> ObjectEvent {
    ObjectEvent::Birth { id, class: ClassId(0), stack, bytes, weight: 1 }
}

/// Size, lifetime, and how long it then waits to be freed. The first is born at tick 1.
type Life = (u64, u64, u64);

/// Objects whose freeing would fall after the last birth stay alive.
fn play<A: Analysis>(analysis: A, lives: &[Life]) -> A::Report {
    let mut replay = exact(analysis);
    let mut frees = vec![Vec::new(); lives.len() + 1];
    for (id, &(bytes, lifetime, wait)) in (1..).zip(lives) {
        replay.object(birth(id, MAIN, bytes));
        if let Some(due) = frees.get_mut((id + lifetime + wait) as usize) {
            due.push(ObjectEvent::Free { id, died: Died::At(id + lifetime) });
        }
        frees[id as usize].iter().rev().for_each(|&free| replay.object(free));
    }
    replay.finish(None)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        cases: 40,
        ..ProptestConfig::default()
    })]

    #[test]
    fn lifetimes_and_the_live_curve_match_brute_force(
        lives in prop::collection::vec(
            (1..500u64, prop_oneof![4 => 0..200u64, 1 => 0..9000u64], 0..600u64),
            1..10_000,
        ),
    ) {
        let report = play(LifetimesAnalysis::default(), &lives);
        let end = lives.len() as u64;
        let (mut live, mut lifetimes) = (vec![0; lives.len() + 1], Vec::new());
        for (born, &(bytes, lifetime, wait)) in (1..).zip(&lives) {
            let dies = born + lifetime + wait <= end;
            let last = if dies { born + lifetime } else { end };
            (born..=last).for_each(|tick| live[tick as usize] += bytes);
            lifetimes.extend(dies.then_some(lifetime));
        }

        let (curve, total) = (report.curve.unwrap(), report.total.unwrap());
        let bytes = *live.iter().max().unwrap();
        let time = live.iter().position(|&size| size == bytes).unwrap() as u64;
        prop_assert_eq!(curve.peak_live, Some(Moment { time, bytes }));
        prop_assert!(curve.points.len() <= 1024);
        for point in &curve.points[..curve.points.len() - 1] {
            prop_assert_eq!(point.live_bytes, Some(live[point.time as usize]));
        }

        lifetimes.sort_unstable();
        prop_assert_eq!((total.died, total.died + total.alive), (lifetimes.len() as u64, end));
        prop_assert_eq!(total.max, lifetimes.last().copied());
        for (percent, estimate) in [(50, total.median_high), (90, total.p90), (99, total.p99)] {
            let Some(rank) = (lifetimes.len() * percent).div_ceil(100).checked_sub(1) else { break };
            let tolerance = if lifetimes[rank] < 128 { 0 } else { lifetimes[rank] / 100 };
            prop_assert!(estimate.unwrap().abs_diff(lifetimes[rank]) <= tolerance);
        }
    }
}

#[test]
fn what_follows_a_collection_in_the_same_millisecond_is_not_added_to_its_garbage() {
    let analysis = LifetimesAnalysis::default();
    let mut replay = replay(analysis, Some(Coverage::Sampled), Some(Timing::Bracketed));
    replay.object(birth(1, MAIN, 100));
    replay.object(ObjectEvent::Time { ms: 1 });
    replay.object(ObjectEvent::Free { id: 1, died: Died::NotBefore(0) });
    replay.object(birth(2, MAIN, 30));
    replay.object(ObjectEvent::Time { ms: 2 });
    let curve = replay.finish(None).curve.unwrap();
    let sizes: Vec<_> = curve.points.iter().map(|point| point.heap_bytes).collect();
    assert_eq!((sizes, curve.peak_heap.bytes), (vec![100, 30, 30], 100));
}

#[test]
fn a_bracketed_lifetime_has_two_bounds_and_no_live_curve() {
    let analysis = LifetimesAnalysis::default();
    let mut replay = replay(analysis, Some(Coverage::All), Some(Timing::Bracketed));
    (1..=50).for_each(|id| replay.object(birth(id, MAIN, 8)));
    replay.object(ObjectEvent::Free { id: 10, died: Died::NotBefore(30) });
    let report = replay.finish(None);
    let site = &report.sites.unwrap()[0].figures;
    assert_eq!((site.median_low, site.median_high, site.median_wait), (Some(20), Some(40), None));
    assert_eq!(report.curve.unwrap().peak_live, None);
}

#[test]
fn the_histogram_is_a_mean_over_every_sample_without_overflow_or_truncation() {
    let mut replay = replay(HistogramAnalysis::default(), None, None);
    let row = |class, count, bytes| ClassTotal { class: ClassId(class), count, bytes };
    let censuses = [
        vec![row(0, 10, 3 << 30)],
        vec![row(1, 1, 40)],
        vec![row(1, 0, 0)],
        vec![row(0, 2, 1 << 30)],
    ];
    censuses.into_iter().for_each(|rows| replay.event(Event::Census(rows)));
    let report = replay.finish(None);
    let rows: Vec<_> = (report.classes.iter())
        .map(|c| (&*c.name, c.count, c.bytes, c.first_bytes, c.peak_bytes, c.last_bytes))
        .collect();
    let mean = f64::from(1 << 30) * 2.5;
    assert_eq!(
        rows,
        [("Point", 8.0, mean, 3 << 30, 3 << 30, 1 << 30), ("Rare", 0.25, 10.0, 0, 40, 0)]
    );
    assert_eq!(
        (report.samples, report.total_bytes, report.peak_bytes),
        (4, mean + 10.0, (3 << 30) + 40)
    );
}

fn outline(node: &Node) -> String {
    let children: Vec<_> = node.children.iter().map(outline).collect();
    format!(
        "{} {}/{} [{}]",
        node.position.function,
        node.own.bytes,
        node.total.bytes,
        children.join(", ")
    )
}

#[test]
fn a_deep_stack_keeps_its_site_within_the_depth_that_json_readers_take() {
    let selection = Selection { limit: None, filter: None };
    let mut replay = exact(AllocsAnalysis::new(Order::Bytes, Direction::TopDown))
        .with(ReplayOptions { selection, ..Default::default() });
    for depth in 0..100 {
        let frame = FrameId(3 + depth);
        replay.event(Event::Frame(frame, Frame::new(format!("f{depth}"), Origin::User)));
        replay.event(Event::Stack { parent: StackId(4 + depth), frame });
    }
    replay.object(birth(1, StackId(104), 8));
    let tree = replay.finish(None).tree.unwrap();
    let path: Vec<_> = std::iter::successors(Some(&tree), |node| node.children.first()).collect();
    assert_eq!((path.len(), path.iter().map(|node| node.skipped).sum()), (61, 41));
    assert_eq!((&*path[60].position.function, path[60].own.bytes), ("f99", 8));
}

#[test]
fn a_bottom_up_tree_of_many_deep_stacks_is_grown_only_as_far_as_it_is_shown() {
    let selection = Selection { limit: Some(3), filter: None };
    let mut replay = exact(AllocsAnalysis::new(Order::Bytes, Direction::BottomUp))
        .with(ReplayOptions { selection, ..Default::default() });
    for depth in 0..40_000 {
        let frame = FrameId(3 + depth);
        replay.event(Event::Frame(frame, Frame::new(format!("f{depth}"), Origin::User)));
        replay.event(Event::Stack { parent: StackId(4 + depth), frame });
        replay.object(birth(u64::from(depth) + 1, StackId(5 + depth), depth.into()));
    }
    let tree = replay.finish(None).tree.unwrap();
    let sites = tree.children.iter().map(|node| (&*node.position.function, node.total.bytes));
    assert!(sites.eq([("f39999", 39_999), ("f39998", 39_998), ("f39997", 39_997)]));
    assert_eq!(tree.children[0].children[0].position.function, "f39998");
    assert_eq!(tree.total.count, 40_000);
}

#[test]
fn allocations_go_to_the_innermost_frame_outside_the_runtime() {
    let report = |direction, limit| {
        let selection = Selection { limit, filter: None };
        let mut replay = exact(AllocsAnalysis::new(Order::Bytes, direction))
            .with(ReplayOptions { selection, ..Default::default() });
        let births = [(MAIN, 1), (FORMAT_IN_MAKE, 20), (FORMAT_IN_MAKE, 5), (MAKE_ALONE, 4)];
        (1..).zip(births).for_each(|(id, (stack, bytes))| replay.object(birth(id, stack, bytes)));
        replay.object(ObjectEvent::Resize { id: 3, bytes: 300 });
        replay.object(ObjectEvent::Free { id: 2, died: Died::At(2) });
        replay.finish(None)
    };
    let down = report(Direction::TopDown, None);
    let make = &down.sites.as_ref().unwrap()[0];
    let tally = (make.tally.count, make.tally.bytes, make.tally.live_count, make.tally.live_bytes);
    assert_eq!((&*make.position.function, tally), ("make", (3, 324, 2, 304)));
    assert_eq!(make.user_frame.as_ref().unwrap().function, "main");

    let tree = |direction, limit| outline(&report(direction, limit).tree.unwrap());
    let main = "main 1/321 [make 0/320 [format 320/320 []]]";
    assert_eq!(tree(Direction::TopDown, None), format!("(root) 0/325 [{main}, make 4/4 []]"));
    assert_eq!(tree(Direction::TopDown, Some(1)), format!("(root) 0/325 [{main}]"));
    let up = "(root) 0/325 [make 4/324 [main 320/320 []], main 1/1 []]";
    assert_eq!(tree(Direction::BottomUp, None), up);
}

#[test]
fn a_recording_without_births_gives_null_and_a_reason_not_zeros() {
    let analysis = AllocsAnalysis::new(Order::Live, Direction::TopDown);
    let report = replay(analysis, None, None).finish(None);
    assert!(report.sites.is_none() && report.total.is_none() && report.unavailable.is_some());
}

#[test]
fn a_long_timeline_merges_by_time_and_keeps_its_totals() {
    let mut replay = exact(TimelineAnalysis::default());
    // Each interval has ten objects, of which one outlives the next push.
    for interval in 0..5000 {
        let dwindled = (interval > 0).then(|| IntervalUpdate::new(interval - 1, 1, 8));
        let updates = dwindled.into_iter().chain([IntervalUpdate::new(interval, 10, 80)]).collect();
        replay.event(Event::Push { ms: (interval + 1) * 4, updates });
    }
    let report = replay.finish(None);
    assert!(report.merged);
    let (last, earlier) = report.intervals.split_last().unwrap();
    assert_eq!((earlier.len(), last.end_ms, last.live_count), (624, 20_000, 17));
    assert!(
        earlier.iter().all(|i| (i.end_ms - i.start_ms, i.live_count, i.live_bytes) == (32, 8, 64))
    );
    let first = report.updates.unwrap().into_iter().filter(|update| update.interval == 0);
    assert_eq!(first.map(|u| (u.time_ms, u.count)).collect::<Vec<_>>(), [(32, 17), (64, 8)]);
}

#[test]
fn only_growth_that_lasts_to_the_end_is_a_finding() {
    let has_finding = |lifetime: fn(u64) -> u64| {
        let lives: Vec<_> = (0..9000).map(|n| (100, lifetime(n), 0)).collect();
        play(OverviewAnalysis::default(), &lives).leaks.verdict == Verdict::Growing
    };
    assert!(has_finding(|n| if n % 10 == 0 { 99_999 } else { 3 }), "a leak of one in ten");
    assert!(has_finding(|n| 8995u64.saturating_sub(n)), "a leak that goes just before the end");
    assert!(!has_finding(|n| if n > 8000 { 99_999 } else { 3 }), "a result built at the end");
    assert!(!has_finding(|_| 5000), "a cache that fills and then replaces");
    assert!(!has_finding(|n| if n < 3000 { 99_999 } else { 3 }), "data loaded at the start");
    assert!(!has_finding(|n| 3001 - n % 3001), "batches, the last of them still alive");
}
