//! The verdict on watched heaps, which are seen only at a few uneven times.

use tenure_recording::{
    Class, ClassId, Consumer, Coverage, Died, Event, Header, Memory, ObjectEvent, Pool, StackId,
    Timing, Watched,
};
use tenure_report::growth::Verdict::{self, Growing, Inconclusive, Steady};
use tenure_report::overview::OverviewAnalysis;
use tenure_report::recording::Replay;

const END: u64 = 3000;
const SAMPLE: u64 = 200_000;

/// A sample is born every 20 ms, and dies at the time that `death` gives for its birth. As on
/// Node, it is seen only if a collection finds it alive. Without `sampled`, there are only sizes.
fn judge(
    schedule: &[u64],
    sampled: bool,
    death: impl Fn(u64) -> u64,
    native: fn(u64) -> u64,
) -> Verdict {
    let mut replay = Replay::new(OverviewAnalysis::default());
    let (coverage, timing) =
        (sampled.then_some(Coverage::Sampled), sampled.then_some(Timing::Bracketed));
    replay.event(Event::Start(Header {
        runtime: "toy".into(),
        program: "app".into(),
        coverage,
        timing,
    }));
    replay.event(Event::Watched(Watched { process: 1, survivors_only: true, births_only: false }));
    replay.event(Event::Class(Class::new("Thing")));
    let (mut seen, mut previous) = (Vec::new(), 0);
    for ms in (50..=END).step_by(50) {
        let alive = || (20..=ms).step_by(20).filter(|&born| death(born) > ms);
        let collected = ms == END || schedule.contains(&ms);
        if collected && sampled {
            for born in alive().filter(|&born| born > previous) {
                replay.object(ObjectEvent::Time { ms: born });
                let (class, stack) = (ClassId(0), StackId::EMPTY);
                replay.object(ObjectEvent::Birth {
                    id: born,
                    class,
                    stack,
                    bytes: SAMPLE,
                    weight: 0,
                });
                seen.push(born);
            }
            replay.object(ObjectEvent::Time { ms });
            for id in seen.extract_if(.., |born| death(*born) <= ms) {
                replay.object(ObjectEvent::Free { id, died: Died::NotBefore(previous) });
            }
            previous = ms;
        }
        let heap = 5_000_000 + SAMPLE * alive().count() as u64;
        let outside = vec![Pool { name: "native".into(), bytes: native(ms), owned: false }];
        replay.event(Event::Memory(Memory { ms, collected, heap, resident: None, outside }));
    }
    replay.finish(None).leaks.verdict
}

const SCHEDULES: [&[u64]; 6] = [
    &[300],
    &[250, 1000],
    &[200, 1500],
    &[300, 2100],
    &[250, 2850],
    &[200, 700, 1300, 1900, 2300, 2700],
];

fn verdicts(death: fn(u64) -> u64) -> [Verdict; 6] {
    SCHEDULES.map(|schedule| judge(schedule, true, death, |_| 0))
}

#[test]
fn a_leak_grows_wherever_the_measurements_fall() {
    assert_eq!(verdicts(|_| u64::MAX), [Growing; 6]);
    assert_eq!(verdicts(|born| if born % 60 == 0 { u64::MAX } else { born + 50 }), [Growing; 6]);
}

#[test]
fn what_is_bounded_is_steady_wherever_the_measurements_fall() {
    assert_eq!(verdicts(|born| born + 1800), [Steady; 6], "a cache that fills");
    assert_eq!(verdicts(|born| if born < 1500 { u64::MAX } else { born }), [Steady; 6], "loading");
    assert_eq!(verdicts(|born| (born / 510 + 1) * 510), [Steady; 6], "batches");
}

#[test]
fn batches_are_not_accused_however_full_the_measurements_happen_to_find_them() {
    let death: fn(u64) -> u64 = |born| (born / 530 + 1) * 530;
    for (middle, late) in
        (1100..1600).step_by(50).flat_map(|m| (1650..2650).step_by(50).map(move |l| (m, l)))
    {
        assert_ne!(judge(&[300, middle, late], true, death, |_| 0), Growing, "{middle} {late}");
    }
}

#[test]
fn an_early_measurement_at_a_full_batch_shows_how_far_the_size_swings() {
    let death = |born| ((born + 20) / 510 + 1) * 510 - 20;
    assert_eq!(judge(&[950, 1800, 2050, 2250, 2700], false, death, |_| 0), Steady);
}

#[test]
fn what_start_up_lets_go_hides_no_leak() {
    let late_leak = |born| match born {
        ..=300 => 500,
        2401.. => u64::MAX,
        _ => born,
    };
    assert_eq!(judge(&[300, 1500, 2000, 2500], true, late_leak, |_| 0), Growing);
    let with_a_dip = |born| match born {
        ..=900 => 950,
        901..=1100 => 1200,
        1300.. => u64::MAX,
        _ => born,
    };
    assert_eq!(judge(&[800, 1100, 1300, 2100, 2600], false, with_a_dip, |_| 0), Growing);
}

#[test]
fn a_queue_that_falls_behind_grows_though_its_oldest_objects_die() {
    for schedule in &SCHEDULES[2..] {
        assert_eq!(judge(schedule, true, |born| born * 2, |_| 0), Growing, "{schedule:?}");
    }
}

#[test]
fn a_small_leak_beside_a_full_cache_grows() {
    let death = |born| if born % 200 == 0 { u64::MAX } else { born + 900 };
    assert_eq!(judge(SCHEDULES[5], true, death, |_| 0), Growing);
}

#[test]
fn what_was_there_before_a_late_first_measurement_is_no_growth() {
    assert_eq!(judge(&[2450], true, |born| born + 30, |_| 0), Steady);
}

#[test]
fn sizes_alone_need_a_late_measurement_or_an_even_pace() {
    let both = |schedule| {
        [|_| u64::MAX, |born| born + 1800].map(|death| judge(schedule, false, death, |_| 0))
    };
    assert_eq!(both(&[300, 2100]), [Growing, Steady]);
    assert_eq!(both(&[300, 1500]), [Growing, Steady]);
    assert_eq!(both(&[300, 2700]), [Growing, Steady]);
    assert_eq!(both(&[300]), [Growing, Inconclusive], "more is live than there was with garbage");
    assert_eq!(both(&[]), [Inconclusive; 2]);
}

#[test]
fn a_moment_of_rest_before_the_exit_clears_no_leak() {
    for rest in [2800, 2850, 2900] {
        let death = |born| if born <= rest { u64::MAX } else { born };
        assert_eq!(judge(&[300, 1200, 1700, rest], false, death, |_| 0), Growing, "{rest}");
    }
}

#[test]
fn memory_that_no_object_owns_must_rise_all_the_time() {
    let with = |native| judge(&[300, 1500], true, |born| born, native);
    assert_eq!(with(|ms| ms * 10_000), Growing);
    assert_eq!(with(|ms| ms / 1100 * 20_000_000), Steady);
}

#[test]
fn pages_that_the_heap_frees_and_the_runtime_keeps_are_no_leak() {
    let with = |native| judge(SCHEDULES[5], true, |born| (born + 100) / 250 * 250 + 150, native);
    assert_eq!(with(|ms| 12_000_000 + (ms + 100) / 250 * 1_400_000), Steady, "as each batch goes");
    assert_eq!(with(|ms| 12_000_000 + ms * 5600), Growing, "as fast, but all the time");

    let native = |ms| 12_000_000 + ms * 5600 + if ms >= 2900 { 10_000_000 } else { 0 };
    let death = |born| if born <= 1000 { 2900 } else { born };
    assert_eq!(judge(&[300, 1500], true, death, native), Growing, "a leak, and then freed pages");
}

#[test]
fn a_leak_that_is_let_go_at_the_end_is_never_steady() {
    let with = |schedule| judge(schedule, true, |_| END, |_| 0);
    assert_eq!(with(&[300, 1500, 2600]), Growing);
    assert_eq!(with(&[300, 1500, 2950]), Growing, "the last measurement comes just before the end");
    assert_eq!(with(&[300, 1500]), Inconclusive);
    let loaded = |born| if born < 1500 { END } else { born };
    assert_eq!(judge(&[300, 1500], true, loaded, |_| 0), Steady);
}

#[test]
fn a_missed_end_is_known_in_either_spelling() {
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
