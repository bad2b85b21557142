//! A recording whose sizes swing too much for a verdict, and what its dumps make of that.

use std::array::from_fn;

use serde_json::Value;
use tenure_recording::{
    Class, ClassId, Coverage, Event, Frame, FrameId, Header, Memory, ObjectEvent, Origin, Pool,
    StackId, Timing, Watched, Writer,
};
use tenure_test_support::*;

use crate::commands::shop;

const DUMPS: [(u64, &str); 3] = [(6000, "baseline-1"), (12_000, "baseline-2"), (20_000, "exit")];
const UNEVEN: [u64; 10] = [0, 9, 1, 7, 0, 8, 2, 9, 6, 3];

/// Ten live sizes, two seconds apart.
#[derive(Default)]
struct Run {
    /// The cart has these many kilobytes in each dump.
    cart: [usize; 3],
    /// The bytes that each size has besides 12 MB.
    extra: [u64; 10],
    /// The megabytes that its objects own outside the heap.
    buffers: [u64; 10],
    /// The samples that stay alive, each with when it was born and whose code made it.
    samples: Vec<(u64, Origin)>,
    /// Those from the user's code are items in the last dump's cart.
    are_located: bool,
}

const SAMPLE_BYTES: u64 = 32_000;

/// So many samples, evenly over the run.
fn samples(count: u64, origin: Origin) -> Vec<(u64, Origin)> {
    (1..=count).map(|at| (20_000 * at / count - 1, origin)).collect()
}

/// It lasts until just after the first dump.
fn start_up() -> impl Iterator<Item = (u64, Origin)> {
    (1..=200).map(|at| (35 * at, Origin::Runtime))
}

fn recorded(cart: [usize; 3]) -> Sandbox {
    with_sizes(cart, UNEVEN)
}

/// `extra` is in fifths of a megabyte.
fn with_sizes(cart: [usize; 3], extra: [u64; 10]) -> Sandbox {
    Run::new(cart, extra).recorded()
}

impl Run {
    fn new(cart: [usize; 3], fifths: [u64; 10]) -> Self {
        Self { cart, extra: fifths.map(|it| 200_000 * it), ..Self::default() }
    }

    fn recorded(mut self) -> Sandbox {
        let (sandbox, mut bytes) = (Sandbox::empty(), Vec::new());
        std::fs::create_dir(sandbox.path("out")).unwrap();
        let mut writer = Writer::new(&mut bytes).unwrap();
        let (runtime, program) = ("Node 24".into(), "app".into());
        let (coverage, timing) =
            (!self.samples.is_empty()).then_some((Coverage::Sampled, Timing::Bracketed)).unzip();
        let start = [
            Event::Start(Header { runtime, program, coverage, timing }),
            Event::Watched(Watched { process: 1, survivors_only: true, births_only: false }),
            Event::Class(Class::new("Item")),
            Event::Frame(FrameId(0), Frame::new("add", Origin::User).at("app.js", 1, 1)),
            Event::Frame(FrameId(1), Frame::new("memo", Origin::Library).at("cache.js", 1, 1)),
            Event::Frame(FrameId(2), Frame::new("boot", Origin::Runtime).at("node:main", 1, 1)),
            Event::Stack { parent: StackId::EMPTY, frame: FrameId(0) },
            Event::Stack { parent: StackId::EMPTY, frame: FrameId(1) },
            Event::Stack { parent: StackId::EMPTY, frame: FrameId(2) },
        ];
        start.iter().for_each(|event| writer.event(event).unwrap());
        self.samples.sort_by_key(|it| it.0);
        let mut births = (1..).zip(&self.samples).peekable();
        for (at, (extra, buffers)) in (1..).zip(self.extra.into_iter().zip(self.buffers)) {
            let (ms, heap) = (2000 * at, 12_000_000 + extra);
            while let Some((id, &(ms, origin))) = births.next_if(|it| it.1.0 < ms) {
                let (class, stack) = (ClassId(0), StackId(1 + origin as u32));
                writer.object(ObjectEvent::Time { ms }).unwrap();
                let birth = ObjectEvent::Birth { id, class, stack, bytes: SAMPLE_BYTES, weight: 0 };
                writer.object(birth).unwrap();
            }
            let buffers = Pool { name: "buffers".into(), bytes: 1_000_000 * buffers, owned: true };
            let size =
                Memory { ms, collected: true, heap, outside: vec![buffers], ..Memory::default() };
            writer.event(&Event::Memory(size)).unwrap();
            for ((_, event), items) in DUMPS.iter().zip(self.cart).filter(|(dump, _)| dump.0 == ms)
            {
                let name = format!("app-{event}.heapsnapshot");
                sandbox.write(&format!("out/{name}"), shop(items));
                writer.event(&Event::Dump { ms, name }).unwrap();
            }
        }
        if self.are_located {
            let users = (1..).zip(&self.samples).filter(|it| it.1.1 == Origin::User);
            let items = users.map(|(id, _)| (id, 2 * (11 + id) + 1));
            writer.event(&Event::Addresses(items.collect())).unwrap();
        }
        writer.event(&Event::End { ms: 20_000, misuses: 0 }).unwrap();
        writer.flush().unwrap();
        drop(writer);
        sandbox.write("out/app.tenure", bytes);
        sandbox
    }
}

fn holders(report: &Value) -> Vec<&str> {
    rows(&report["leaks"]).map(|leak| text(&leak["holder"])).collect()
}

#[test]
fn a_holder_that_keeps_its_pace_over_three_dumps_is_a_leak() {
    let sandbox = recorded([450, 900, 1500]);
    assert_eq!(sandbox.json_of("report out")["verdict"], "growing");
    let report = sandbox.json_of("leaks out");
    assert_eq!((text(&report["verdict"]), holders(&report)), ("growing", vec!["cart"]));
    assert_within(2, number(&report["leaks"][0]["growth_bytes"]), 500_000);

    std::fs::remove_file(sandbox.path("out/app-baseline-1.heapsnapshot")).unwrap();
    let report = sandbox.json_of("leaks out");
    assert_eq!((text(&report["verdict"]), holders(&report)), ("inconclusive", vec!["cart"]));
    assert!(sandbox.run("report out").ok().stdout.contains("are kept by cart"));
}

#[test]
fn a_dump_from_late_in_start_up_shows_that_a_holder_keeps_its_pace() {
    let samples = start_up().chain(samples(20, Origin::User)).collect();
    let report =
        Run { samples, ..Run::new([450, 900, 1500], UNEVEN) }.recorded().json_of("leaks out");
    assert_eq!((text(&report["verdict"]), holders(&report)), ("growing", vec!["cart"]));
}

#[test]
fn dumps_can_prove_a_leak_beside_uneven_buffers_but_not_clear_those() {
    let verdict = |cart| {
        let sandbox = Run { buffers: UNEVEN, ..Run::new(cart, UNEVEN) }.recorded();
        sandbox.json_of("leaks out")["verdict"].take()
    };
    assert_eq!([[450, 900, 1500], [1500; 3]].map(verdict), ["growing", "inconclusive"]);
}

#[test]
fn dumps_can_prove_a_leak_in_sizes_that_stepped_twice_but_not_clear_those() {
    let steps = [0, 0, 0, 0, 10, 10, 10, 20, 20, 20];
    let verdict = |cart| with_sizes(cart, steps).json_of("leaks out")["verdict"].take();
    assert_eq!([[450, 900, 1500], [1500; 3]].map(verdict), ["growing", "inconclusive"]);
}

#[test]
fn a_holder_that_slows_down_or_only_steps_leaves_the_doubt() {
    let verdict = |cart| recorded(cart).json_of("leaks out")["verdict"].take();
    let carts = [[100, 1300, 1800], [450, 1050, 1450], [450, 450, 1200], [450, 945, 1455]];
    assert_eq!(carts.map(verdict), ["inconclusive", "inconclusive", "inconclusive", "growing"]);
}

#[test]
fn a_holder_that_began_late_is_a_leak_only_once_it_holds_more_than_the_tolerance() {
    let verdict = |cart| recorded(cart).json_of("leaks out")["verdict"].take();
    assert_eq!([[20, 170, 370], [20, 200, 440]].map(verdict), ["inconclusive", "growing"]);
}

#[test]
fn a_heap_in_which_no_holder_grew_is_steady() {
    let sandbox = recorded([700, 1500, 1500]);
    assert_eq!(holders(&sandbox.json_of("leaks out")), [""; 0]);
    sandbox.run("check out --no-leaks").ok();

    std::fs::remove_file(sandbox.path("out/app-baseline-2.heapsnapshot")).unwrap();
    let said = sandbox.run("leaks out").ok().stdout;
    assert!(said.starts_with("Inconclusive") && said.contains("kept by cart"), "{said}");

    let sandbox = recorded([1500; 3]);
    std::fs::remove_file(sandbox.path("out/app-baseline-2.heapsnapshot")).unwrap();
    sandbox.run("check out --no-leaks").ok();
}

#[test]
fn sizes_that_rise_are_no_leak_if_nothing_did_between_the_dumps() {
    let rising = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];
    let report = with_sizes([1500; 3], rising).json_of("leaks out");
    assert_eq!((text(&report["verdict"]), holders(&report)), ("steady", vec![]));
    let report = with_sizes([600, 1200, 2000], rising).json_of("leaks out");
    assert_eq!((text(&report["verdict"]), holders(&report)), ("growing", vec!["cart"]));
}

#[test]
fn a_slight_rise_is_a_leak_only_if_one_holder_has_more_than_the_tolerance_of_it() {
    let verdict = |cart| {
        let sandbox =
            Run { cart, extra: from_fn(|at| 60_000 * at as u64), ..Run::default() }.recorded();
        sandbox.json_of("leaks out")["verdict"].take()
    };
    assert_eq!([[20, 170, 370], [180, 360, 600]].map(verdict), ["inconclusive", "growing"]);
}

#[test]
fn a_holder_at_the_user_s_own_site_does_not_get_the_tolerance_of_the_libraries_beside_it() {
    let verdict = |are_located| {
        let samples = [samples(45, Origin::Library), samples(6, Origin::User)].concat();
        let (cart, extra) = ([180, 360, 600], from_fn(|at| 165_000 * at as u64));
        let run = Run { cart, extra, samples, are_located, ..Run::default() };
        run.recorded().json_of("leaks out")["verdict"].take()
    };
    assert_eq!([false, true].map(verdict), ["steady", "growing"]);
}

#[test]
fn what_a_holder_gained_in_start_up_does_not_prove_a_slight_rise_if_samples_date_it() {
    let verdict = |are_located| {
        let mut samples = [samples(45, Origin::Library), samples(4, Origin::User)].concat();
        samples.extend(start_up());
        let (cart, extra) = ([100, 1600, 1600], from_fn(|at| 165_000 * at as u64));
        let sandbox = Run { cart, extra, samples, are_located, ..Run::default() }.recorded();
        std::fs::remove_file(sandbox.path("out/app-baseline-2.heapsnapshot")).unwrap();
        sandbox.json_of("leaks out")["verdict"].take()
    };
    assert_eq!([false, true].map(verdict), ["growing", "inconclusive"]);
}

#[test]
fn what_goes_at_the_end_is_the_leak_only_if_it_is_much_of_it() {
    let ending_at = |last| with_sizes([1800, 3600, 6000], [0, 3, 6, 9, 12, 15, 18, 21, 24, last]);
    assert_eq!(
        [18, 1].map(|last| ending_at(last).json_of("leaks out")["released"].take()),
        [false, true]
    );
}

#[test]
fn sizes_that_only_step_are_not_steady_if_a_holder_kept_its_pace() {
    let step = [0, 1, 2, 3, 4, 5, 6, 6, 7, 7];
    assert_eq!(with_sizes([1500; 3], step).json_of("leaks out")["verdict"], "steady");
    assert_eq!(with_sizes([450, 900, 1500], step).json_of("leaks out")["verdict"], "growing");
}

#[test]
fn a_site_and_a_holder_that_rise_together_are_a_leak_though_the_size_falls_back() {
    let report = |cart, extra| {
        let sandbox =
            Run { samples: samples(100, Origin::User), ..Run::new(cart, extra) }.recorded();
        std::fs::remove_file(sandbox.path("out/app-baseline-2.heapsnapshot")).unwrap();
        sandbox.json_of("leaks out")
    };
    // The runtime drops code as fast as the leak grows.
    let level = [0, 1, 3, 0, 1, 3, 0, 0, 0, 0];
    let leaking = report([960, 1920, 3200], level);
    assert_eq!((text(&leaking["verdict"]), holders(&leaking)), ("growing", vec!["cart"]));
    assert_eq!(leaking["leaks"][0]["allocated_at"]["function"], "add", "{leaking}");
    assert_eq!(report([3200; 3], level)["verdict"], "steady");
    // A size that never falls hides nothing, so this cache is full whatever its samples say.
    let filled = [2, 4, 6, 8, 10, 12, 12, 12, 12, 12];
    assert_eq!(report([1200, 2400, 2400], filled)["verdict"], "steady");
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_leak_that_a_shutdown_lets_go_is_listed_beside_one_that_stays() {
    let sandbox = with_sizes([0; 3], [0, 10, 20, 30, 40, 50, 60, 70, 80, 68]);
    let program = "globalThis.kept = []; globalThis.closed = [];
        class Order { lines = Array(100).fill(0.5); }
        class Timer { args = Array(100).fill(0.5); }
        for (const [event, count] of [['baseline-1', 6000], ['baseline-2', 12000], ['exit', 20000]]) {
          while (kept.length < count) kept.push(new Order());
          while (closed.length < count / 8) closed.push(new Timer());
          if (event === 'exit') closed.length = 0;
          require('v8').writeHeapSnapshot(`out/app-${event}.heapsnapshot`);
        }";
    Ran::of(sandbox.command(&node(24)).args(["-e", program]), "").ok();
    let report = sandbox.json_of("leaks out");
    assert_eq!(holders(&report), ["kept", "closed"]);
    let dumps = [&report["dump"], &report["leaks"][0]["dump"], &report["leaks"][1]["dump"]];
    let [last, earlier] = ["exit", "baseline-2"].map(|it| format!("out/app-{it}.heapsnapshot"));
    assert_eq!(dumps.map(Value::as_str), [Some(&*last), None, Some(&*earlier)]);
}

#[test]
fn a_fall_at_the_end_in_which_no_holder_shrank_does_not_keep_the_dumps_from_ruling() {
    let falling = |cart| with_sizes(cart, [5, 7, 6, 8, 6, 9, 7, 9, 10, 0]);
    let verdict = |sandbox: Sandbox| sandbox.json_of("leaks out")["verdict"].take();
    assert_eq!(verdict(falling([1500; 3])), "steady");
    assert_eq!(verdict(falling([450, 900, 10])), "inconclusive");

    let sandbox = with_sizes([10, 900, 10], [0, 0, 0, 8, 6, 9, 7, 9, 10, 0]);
    std::fs::remove_file(sandbox.path("out/app-baseline-2.heapsnapshot")).unwrap();
    assert_eq!(verdict(sandbox), "inconclusive");
}
