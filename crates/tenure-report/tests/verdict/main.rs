//! The verdict's error rates on simulated heaps, and the things that must not change it.

mod program;
mod steps;
mod watcher;

use std::collections::BTreeMap;

use program::{Program, Random, STEPS};
use tenure_report::growth::Verdict::{self, Growing, Inconclusive, Steady};
use tenure_report::leaks::Leaks;
use watcher::Watcher;

const RUNS: u64 = 5000;
const DAY_MS: f64 = 86_400e3;

/// The percentage of runs that get each verdict. `leak` is a share of the heap.
fn rates(leak: f64, work_ms: [f64; 2]) -> impl Fn(Verdict) -> f64 {
    let mut parts = BTreeMap::<_, BTreeMap<_, u64>>::new();
    let verdicts = (0..RUNS).map(|seed| {
        let random = &mut Random(seed);
        let mut program = Program::healthy(random);
        program = if leak > 0.0 { program.leaking(leak, random) } else { program };
        program = if random.chance(0.2) { program.shutting_down() } else { program };
        let idle_at = if random.chance(0.5) { STEPS - 1 } else { (random.unit() * 400.0) as usize };
        let watcher = Watcher {
            idle: (idle_at, if random.chance(0.5) { random.between(0.1, 3.0) } else { 0.0 }),
            cost_ms: random.between(0.1, 0.6),
            is_sampled: random.chance(0.8),
            ends_by_itself: seed % 2 == 0,
            ..Watcher::new(random.between(work_ms[0], work_ms[1]))
        };
        let verdict = watcher.judge(&program, random).verdict;
        for part in program.parts[2..].iter().chain((!watcher.is_sampled).then_some(&"no samples"))
        {
            *parts.entry(verdict).or_default().entry(*part).or_default() += 1;
        }
        verdict
    });
    let verdicts: Vec<_> = verdicts.collect();
    println!(
        "A leak of {leak} in {work_ms:?} ms. The parts of the programs, by verdict: {parts:?}"
    );
    move |wanted| verdicts.iter().filter(|&&it| it == wanted).count() as f64 * 100.0 / RUNS as f64
}

#[test]
fn at_most_one_healthy_run_in_a_hundred_is_growing() {
    let of = rates(0.0, [2e3, DAY_MS]);
    assert!(of(Growing) <= 1.0, "{}%", of(Growing));
    let short = rates(0.0, [2e3, 10e3]);
    assert!(short(Growing) <= 1.0, "{}%", short(Growing));
}

#[test]
fn at_most_one_leak_of_a_twentieth_in_a_hundred_is_steady() {
    let of = rates(0.05, [2e3, DAY_MS]);
    assert!(of(Steady) <= 1.0, "{}%", of(Steady));
}

#[test]
fn at_most_one_run_of_ten_seconds_in_ten_is_inconclusive() {
    let [healthy, leaking] = [0.0, 0.25].map(|leak| rates(leak, [10e3, 10e3])(Inconclusive));
    assert!(healthy <= 10.0 && leaking <= 10.0, "{healthy}% {leaking}%");
}

/// 20 MB, and one more part.
fn with(part: impl FnMut(usize) -> (f64, usize)) -> Program {
    let mut program = Program::default();
    program.add("data", 0..10, |_| (2e6, usize::MAX));
    program.add("part", 0..STEPS, part);
    program
}

fn verdict(program: &Program, watcher: Watcher) -> Verdict {
    watcher.judge(program, &mut Random(1)).verdict
}

#[test]
fn idle_time_and_a_shutdown_change_no_verdict() {
    let (leak, cache) = (with(|_| (10e3, usize::MAX)), with(|at| (50e3, at + 200)));
    for (program, expected) in [(leak, Growing), (cache, Steady)] {
        for idle in [(0, 0.0), (10, 1.0), (200, 5.0), (STEPS - 1, 0.2), (STEPS - 1, 5.0)] {
            let watcher = Watcher { idle, ..Watcher::new(10e3) };
            assert_eq!(verdict(&program, watcher), expected, "{idle:?}");
            assert_eq!(verdict(&program.clone().shutting_down(), watcher), expected, "{idle:?}");
        }
    }
}

#[test]
fn a_machine_that_gets_busy_changes_no_verdict() {
    let (leak, cache) = (with(|_| (10e3, usize::MAX)), with(|at| (50e3, at + 200)));
    for starved in [(0, 3.0), (STEPS * 3 / 4, 8.0), (STEPS - 8, 60.0)] {
        let watcher = Watcher { starved, ..Watcher::new(10e3) };
        assert_eq!([verdict(&leak, watcher), verdict(&cache, watcher)], [Growing, Steady]);
    }
}

#[test]
fn a_queue_that_falls_behind_grows_though_its_oldest_objects_die() {
    for lag in [10, 50, 100] {
        assert_eq!(verdict(&with(|at| (300e3, at + at * lag / 100)), Watcher::new(10e3)), Growing);
    }
}

#[test]
fn dead_objects_that_a_collector_leaves_in_place_are_no_leak() {
    let cache = with(|at| (2e6, at + 100));
    let unknown = Watcher { dead_space: 0.04, cost_ms: 0.05, ..Watcher::new(60e3) };
    let java = Watcher { runtime: "Java 17", ..unknown };
    assert_eq!([verdict(&cache, unknown), verdict(&cache, java)], [Growing, Steady]);
    assert_eq!(verdict(&cache.leaking(0.05, &mut Random(1)), java), Growing);
}

#[test]
fn only_the_site_that_leaks_is_listed() {
    let mut program = with(|at| (100e3, at + 220));
    program.add("batches", 0..STEPS, |at| (300e3, (at / 30 + 1) * 30));
    program.add("leak", 0..STEPS, |_| (50e3, usize::MAX));
    let sites = Watcher::new(30e3).judge(&program, &mut Random(1)).growing_sites;
    assert_eq!(Vec::from_iter(sites.iter().map(|site| &*site.position.function)), ["leak"]);
}

#[test]
fn the_least_that_a_site_is_said_to_gain_is_seldom_too_much() {
    let (program, third) = (with(|_| (6e3, usize::MAX)), 6000 * STEPS as u64 / 3);
    let sites = (0..300).map(|seed| Watcher::new(10e3).judge(&program, &mut Random(seed)));
    let sites = Vec::from_iter(sites.flat_map(|report| report.growing_sites));
    let too_much = sites.iter().filter(|site| site.least_growth_bytes > third).count();
    let telling = sites.iter().filter(|site| site.least_growth_bytes > third / 5).count();
    assert!(too_much <= 3 && telling >= 100, "{too_much} and {telling} of {}", sites.len());
}

#[test]
fn steady_says_how_small_a_leak_would_have_shown() {
    let watcher = Watcher::new(10e3);
    let shown = watcher.judge(&with(|at| (20e3, at + 3)), &mut Random(1)).detectable_bytes.unwrap();
    assert_eq!(
        verdict(&with(|_| (1.5 * shown as f64 / STEPS as f64, usize::MAX)), watcher),
        Growing
    );
    let seldom = Watcher { cost_ms: 100.0, ..watcher };
    assert_eq!(verdict(&with(|at| (20e3, at + 3)), seldom), Inconclusive);
}

#[test]
fn with_no_forced_collection_a_leak_still_grows_and_nothing_else_does() {
    let light = Watcher { cost_ms: f64::INFINITY, ..Watcher::new(10e3) };
    assert_eq!(verdict(&with(|_| (100e3, usize::MAX)), light), Growing);
    assert_eq!(verdict(&with(|at| (100e3, at + 240)), light), Inconclusive);
    assert_eq!(verdict(&with(|at| (900e3, (at / 67 + 1) * 67)), light), Inconclusive);
}

#[test]
fn a_start_up_that_runs_ever_new_code_is_no_leak() {
    let mut program = Program::default();
    (0..STEPS / 4).for_each(|at| program.add("module", 4 * at..4 * at + 4, |_| (50e3, usize::MAX)));
    assert_eq!(
        verdict(&program, Watcher { idle: (STEPS - 1, 5.0), ..Watcher::new(4e3) }),
        Inconclusive
    );
    // A test file does no more than that, however seldom it is measured.
    for cost_ms in [0.3, f64::INFINITY] {
        let job = Watcher { ends_by_itself: true, cost_ms, ..Watcher::new(2e3) };
        assert_eq!(verdict(&program, job), Steady);
        for leak in [0..STEPS, STEPS * 3 / 4..STEPS] {
            let (mut leaking, each) = (program.clone(), 8e6 / leak.len() as f64);
            leaking.add("leak", leak, |_| (each, usize::MAX));
            assert_ne!(verdict(&leaking, job), Steady);
        }
    }
}

#[test]
fn a_job_s_peak_has_its_size_its_time_and_its_sites() {
    let mut program = with(|at| (1e3, at + 1));
    program.add("load", 100..200, |_| (1e6, 300));
    let job = Watcher { ends_by_itself: true, cost_ms: 0.05, ..Watcher::new(40e3) };
    let peak = job.judge(&program, &mut Random(1)).peak.unwrap().size;
    assert_eq!(peak.bytes / 1_000_000, 120);
    assert!((20_000..30_000).contains(&peak.time_ms), "{peak:?}");
    assert_eq!(
        Vec::from_iter(peak.sites.iter().map(|site| &*site.position.function)),
        ["load", "data"]
    );
    assert!((90e6..110e6).contains(&(peak.sites[0].bytes as f64)), "{peak:?}");
    assert!(
        Watcher { ends_by_itself: false, ..job }.judge(&program, &mut Random(1)).peak.is_none()
    );
}

#[test]
fn memory_that_no_object_owns_must_keep_rising() {
    let with_native =
        |native| verdict(&with(|at| (1e3, at + 1)), Watcher { native, ..Watcher::new(3e3) });
    assert_eq!(with_native(|share| share * 30e6), Growing);
    assert_eq!(with_native(|share| (share * 2.7).floor() * 20e6), Steady);
    let brief = Watcher { native: |share| share * 30e6, ..Watcher::new(1.2e3) };
    assert_ne!(verdict(&with(|at| (1e3, at + 1)), brief), Growing);
}

#[test]
fn a_missed_end_is_known_in_either_spelling() {
    use tenure_recording::{Consumer, Event, Watched};
    for word in ["look", "measurement"] {
        let mut check = tenure_report::EndCheck::default();
        check.event(Event::Watched(Watched {
            process: 7,
            survivors_only: true,
            births_only: false,
        }));
        check.event(Event::Note(format!("The last {word} failed: it hung.")));
        assert_eq!(check.finish("app.tenure".into()).unwrap().cause, "never measured: it hung");
    }
}

/// For a heap with no samples, and these live sizes at these times.
fn judge_sizes(sizes: impl Iterator<Item = (u64, u64)>) -> Leaks {
    judge_with_notes(sizes, &[])
}

fn judge_with_notes(sizes: impl Iterator<Item = (u64, u64)>, notes: &[&str]) -> Leaks {
    use tenure_recording::{Consumer, Event, Header, Memory, Watched};
    use tenure_report::{overview::OverviewAnalysis, recording::Replay};
    let mut replay = Replay::new(OverviewAnalysis::default());
    let (runtime, program) = ("toy".into(), "app".into());
    replay.event(Event::Start(Header { runtime, program, coverage: None, timing: None }));
    let watched = Watched { process: 1, survivors_only: true, births_only: false };
    replay.event(Event::Watched(watched));
    for (ms, heap) in sizes {
        replay.event(Event::Memory(Memory { ms, collected: true, heap, ..Memory::default() }));
    }
    notes.iter().for_each(|&note| replay.event(Event::Note(note.into())));
    replay.finish(None).leaks
}

#[test]
fn a_leak_whose_exit_dump_was_skipped_says_why_and_does_not_ask_for_one() {
    let rising = || (1..=20).map(|at| (1000 * at, 1_000_000 * at));
    let advice = |notes: &[&str]| judge_with_notes(rising(), notes).advice.unwrap();
    assert!(advice(&[]).contains("--dump-on exit"));
    let note = "The exit dump was skipped: it needs more memory.";
    assert_eq!(advice(&[note]), format!("No dump shows what keeps them. {note}"));
}

/// Each size comes with the thousandths of ten seconds at which it was measured.
fn judge_kilobytes(sizes: &[(u64, u64)]) -> Verdict {
    judge_sizes(sizes.iter().map(|(share, kilobytes)| (10 * share, 1000 * kilobytes))).verdict
}

#[test]
fn a_slight_fall_after_a_long_gap_is_no_shutdown() {
    let rise = (1..=8).map(|at| (800 * at, 5_000_000 * at));
    let ending_at = |last: u64| judge_sizes(rise.clone().chain([(10_000, last)])).verdict;
    assert_ne!(ending_at(39_300_000), Growing);
    assert_eq!(ending_at(5_000_000), Growing);
}

#[test]
fn only_a_tool_s_job_may_keep_a_little_that_none_of_the_user_s_code_made() {
    let notes = with(|_| (7e3, usize::MAX));
    let job = Watcher { ends_by_itself: true, libraries: u32::MAX, ..Watcher::new(10e3) };
    assert_eq!(verdict(&notes, Watcher { program: "runner@1.0/main.js", ..job }), Steady);
    assert_eq!(verdict(&notes, job), Growing);
}

#[test]
fn a_leak_that_is_let_go_after_a_long_gap_grows() {
    let leak = with(|_| (100e3, usize::MAX)).shutting_down();
    let verdicts = (0..20).map(|seed| {
        let seldom = Watcher { cost_ms: 1.6, ends_by_itself: true, ..Watcher::new(10e3) };
        seldom.judge(&leak, &mut Random(seed)).verdict
    });
    assert_eq!(verdicts.filter(|&it| it == Growing).count(), 20);
}

#[test]
fn a_full_cache_whose_table_is_copied_late_is_steady() {
    let mut program = Program::default();
    program.add("data", 0..10, |_| (4e5, usize::MAX));
    program.add("cache", 0..STEPS, |at| (29e3, at + 240));
    program.add("table", 370..371, |_| (230e3, usize::MAX));
    let verdicts =
        (0..100).map(|seed| Watcher::new(3e3).judge(&program, &mut Random(seed)).verdict);
    let counts = itertools::Itertools::counts(verdicts.map(|it| it as u8));
    assert!(!counts.contains_key(&(Growing as u8)) && counts[&(Steady as u8)] >= 90, "{counts:?}");
}

#[test]
fn one_low_size_at_the_end_does_not_make_an_even_rise_steady() {
    // An earlier fall keeps the last from being taken for a shutdown.
    let size = |at: u64| if [6, 20].contains(&at) { 65_300_000 } else { 66_000_000 } + at * 60_000;
    assert_ne!(judge_sizes((1..=20).map(|at| (1000 * at, size(at)))).verdict, Steady);
}

#[test]
fn a_burst_just_before_the_end_is_no_shutdown() {
    let size = |at: u64| if at == 19 { 34_000_000 } else { 12_000_000 + at * 200_000 };
    for dip in [0, 550_000] {
        let leaks = judge_sizes((1..=20).map(|at| (1000 * at, size(at) - at / 20 * dip)));
        assert!(leaks.verdict != Steady && !leaks.released, "{dip}");
        assert!(leaks.verdict == Growing || dip > 0);
    }
}

#[test]
fn a_little_that_is_loaded_at_the_end_does_not_leave_a_full_cache_in_doubt() {
    let sizes = [(240, 19_000), (490, 30_350), (510, 31_820), (590, 33_820), (850, 34_740)];
    let ending_at = |last: u64| judge_kilobytes(&[&sizes[..], &[(1000, last)]].concat());
    assert_eq!(ending_at(34_820), Steady);
    assert_ne!(ending_at(35_250), Steady);
}

#[test]
fn nor_does_it_after_two_sizes_that_show_the_cache_to_be_full() {
    let sizes = [(240, 17_660), (480, 28_820), (620, 33_940), (860, 34_856), (960, 34_860)];
    assert_eq!(judge_kilobytes(&[&sizes[..], &[(1000, 34_976)]].concat()), Steady);
}

#[test]
fn a_cache_that_filled_in_a_long_gap_between_sizes_is_not_growing() {
    let filling = [(66, 9900), (379, 27_840), (406, 30_180), (830, 34_815)];
    let ending = |late: [(u64, u64); 2]| judge_kilobytes(&[&filling[..], &late].concat());
    assert_ne!(ending([(900, 34_825), (1000, 34_770)]), Growing);
    assert_eq!(ending([(900, 35_600), (1000, 36_700)]), Growing);
}

#[test]
fn sizes_that_are_close_together_are_no_standstill_of_a_cache_that_fills() {
    let filling = [(60, 9420), (370, 24_970), (395, 26_360), (450, 28_690), (490, 29_890)];
    let full = [(565, 33_820), (670, 34_740), (930, 34_750), (1000, 34_800)];
    assert_eq!(judge_kilobytes(&[&filling[..], &full].concat()), Steady);
}

#[test]
fn dips_while_something_is_loaded_anew_change_no_verdict() {
    let with_dips = |each: u64| {
        let size = |at: u64| 15_000 + at * each - if at % 4 == 2 { 2000 } else { 0 };
        judge_kilobytes(&Vec::from_iter((1..=20).map(|at| (50 * at, size(at)))))
    };
    assert_eq!([with_dips(10), with_dips(60)], [Steady, Growing]);
}

#[test]
fn a_cache_that_filled_late_is_no_leak_beside_a_table_that_is_reloaded() {
    let mut program = with(|at| (if at < 290 { 12e3 } else { 0.0 }, usize::MAX));
    program.add("table", 0..STEPS, |at| (if at % 66 == 20 { 4e6 } else { 0.0 }, at + 90));
    let seldom = Watcher { sample_bytes: 32e3, cost_ms: 1.6, ..Watcher::new(20e3) };
    let verdicts = (0..200).map(|seed| seldom.judge(&program, &mut Random(seed)).verdict);
    let growing = verdicts.filter(|&it| it == Growing).count();
    assert!(growing <= 2, "{growing}");
}

#[test]
fn a_table_that_is_loaded_once_in_mid_run_neither_is_a_leak_nor_hides_one() {
    let seldom = Watcher { sample_bytes: 32e3, cost_ms: 0.8, ..Watcher::new(30e3) };
    let growing = |each: f64| {
        let verdicts = (0..100).map(|seed| {
            let mut program = with(|at| (if at < 10 { 10e6 } else { 0.0 }, usize::MAX));
            let at = 160 + 2 * seed;
            program.add("table", at..at + 2, |_| (15e6, usize::MAX));
            program.add("leak", 0..STEPS, |_| (each, usize::MAX));
            seldom.judge(&program, &mut Random(seed as u64)).verdict
        });
        verdicts.filter(|&it| it == Growing).count()
    };
    let [healthy, leaking] = [0.0, 12e3].map(growing);
    assert!(healthy <= 1 && leaking >= 95, "{healthy} {leaking}");
}

#[test]
fn a_cache_that_filled_between_two_measurements_and_replaces_its_entries_is_no_leak() {
    let seldom = Watcher { sample_bytes: 32e3, last_collection: 170, ..Watcher::new(10e3) };
    let verdicts = (0..100).map(|seed| {
        let program = with(|at| (120e3, at + 200 + seed / 2));
        seldom.judge(&program, &mut Random(seed as u64)).verdict
    });
    assert_eq!(verdicts.filter(|&it| it == Growing).count(), 0);
}

#[test]
fn a_user_s_small_cache_does_not_make_a_library_s_growth_the_user_s() {
    let mut program = with(|_| (1.8e3, usize::MAX));
    program.add("cache", 0..STEPS, |at| (10e3, at + 10));
    let server = Watcher { libraries: 2, sample_bytes: 32e3, ..Watcher::new(20e3) };
    let verdicts = (0..200).map(|seed| server.judge(&program, &mut Random(seed)).verdict);
    let growing = verdicts.filter(|&it| it == Growing).count();
    assert!(growing <= 2, "{growing}");
}

#[test]
fn a_leak_that_is_last_measured_early_and_then_at_the_end_grows() {
    let verdicts = |program: Program| {
        let seldom = Watcher { last_collection: STEPS / 3, ..Watcher::new(3e3) };
        let all = (0..20).map(|seed| seldom.judge(&program, &mut Random(seed)).verdict);
        all.filter(|&it| it == Growing).count()
    };
    assert_eq!(verdicts(with(|_| (20e3, usize::MAX))), 20);
    assert_eq!(verdicts(with(|at| (20e3, at + 240))), 0);
    // This cache drops entries of any age.
    let random = &mut Random(1);
    assert_eq!(verdicts(with(|at| (40e3, at + (-100.0 * random.unit().ln()) as usize))), 0);
}

#[test]
fn a_server_that_ticks_over_long_after_its_load_still_grows() {
    let leak = with(|_| (10e3, usize::MAX));
    let ticking = Watcher { idle: (STEPS - 1, 20.0), paces: [50e3, 15.0], ..Watcher::new(30e3) };
    assert_eq!(verdict(&leak, ticking), Growing);
}

#[test]
fn a_short_run_of_batches_that_ends_with_a_full_one_is_steady() {
    let mut program = Program::default();
    program.add("data", 0..10, |_| (4e5, usize::MAX));
    program.add("batches", 0..STEPS, |at| (110e3, (at / 68 + 1) * 68));
    let verdicts =
        (0..300).map(|seed| Watcher::new(2.4e3).judge(&program, &mut Random(seed)).verdict);
    assert_eq!(verdicts.filter(|&it| it != Steady).count(), 0);
}

#[test]
fn an_early_burst_does_not_hide_a_shutdown() {
    let size = |at: u64| match at {
        7 => 14_000_000,
        20 => 10_000_000,
        _ => 5_000_000 + at * 450_000,
    };
    let leaks = judge_sizes((1..=20).map(|at| (1000 * at, size(at))));
    assert_eq!((leaks.verdict, leaks.released), (Growing, true));
}

#[test]
fn a_leak_that_is_spread_over_many_sites_is_no_start_up() {
    let mut program = with(|at| (1e3, at + 1));
    (0..60).for_each(|_| program.add("field", 0..STEPS, |_| (800.0, usize::MAX)));
    let verdicts =
        (0..20).map(|seed| Watcher::new(10e3).judge(&program, &mut Random(seed)).verdict);
    assert_eq!(verdicts.filter(|&it| it == Growing).count(), 20);
}

#[test]
fn a_shutdown_does_not_take_with_it_a_late_size_that_had_stopped_rising() {
    let sizes =
        [(1000, 9), (2000, 18), (3000, 27), (4000, 36), (5600, 51), (9600, 50), (10_000, 41)];
    let leaks = judge_sizes(sizes.into_iter().map(|(ms, megabytes)| (ms, megabytes * 1_000_000)));
    assert_ne!(leaks.verdict, Growing);
}

#[test]
fn measurements_in_idle_time_do_not_clear_a_leak_that_went_with_the_work() {
    let mut program = with(|_| (30e3, STEPS - 1));
    program.add("requests", 0..STEPS, |at| (10e3, at + 1));
    let seldom = Watcher { last_collection: STEPS / 8, ..Watcher::new(3e3) };
    assert_eq!(verdict(&program, seldom), Inconclusive);
    assert_eq!(verdict(&program, Watcher { idle: (STEPS - 2, 1.0), ..seldom }), Inconclusive);
}

#[test]
fn a_job_that_was_measured_only_as_it_started_and_after_its_shutdown_is_not_steady() {
    let mut program = Program::default();
    program.add("data", 30..45, |_| (5e5, usize::MAX));
    program.add("leak", 0..STEPS, |at| (if at < 45 { 0.0 } else { 60e3 }, STEPS - 1));
    program.add("loading", 0..1, |_| (1e6, STEPS / 2));
    let seldom = Watcher { last_collection: STEPS / 7, ends_by_itself: true, ..Watcher::new(3e3) };
    let mut verdicts = (0..20).map(|seed| seldom.judge(&program, &mut Random(seed)).verdict);
    assert!(verdicts.all(|it| it != Steady));
}
