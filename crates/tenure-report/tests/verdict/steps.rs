//! Sizes that stand still between steps.

use tenure_report::growth::Verdict::{Growing, Inconclusive, Steady};

use crate::program::{Program, Random, STEPS};
use crate::watcher::Watcher;
use crate::{judge_kilobytes, verdict, with};

/// An array that is copied to one `factor` times its size when it is full, for the last time at step `last`.
fn array(factor: f64, last: f64) -> Program {
    let mut copies = [0.0; STEPS];
    (0..8).for_each(|back| copies[(last / factor.powi(back)) as usize] = 24e6 / factor.powi(back));
    let next = |at: usize| (at + 1..STEPS).find(|&it| copies[it] > 0.0).unwrap_or(usize::MAX);
    with(|at| (copies[at], next(at)))
}

#[test]
fn an_array_that_keeps_being_copied_grows_whenever_that_last_happened() {
    for (factor, earliest) in [(2.0, 205), (1.5, 270)] {
        for last in (earliest..STEPS).step_by(12) {
            let verdict = verdict(&array(factor, last as f64), Watcher::new(60e3));
            assert_eq!(verdict, Growing, "by {factor} at {last}");
        }
    }
}

#[test]
fn a_buffer_that_is_copied_often_grows_though_a_burst_comes_now_and_then() {
    let mut program = with(|at| (if at % 10 == 0 { 20e3 * at as f64 } else { 0.0 }, at + 10));
    program.add("burst", 120..121, |_| (6e6, 124));
    let verdicts =
        (0..20).map(|seed| Watcher::new(30e3).judge(&program, &mut Random(seed)).verdict);
    assert_eq!(verdicts.filter(|&it| it == Growing).count(), 20);
}

#[test]
fn an_array_whose_next_copy_is_overdue_is_steady() {
    for last in [60.0, 100.0, 140.0] {
        assert_eq!(verdict(&array(2.0, last), Watcher::new(60e3)), Steady, "{last}");
    }
}

#[test]
fn two_steps_leave_a_doubt_until_a_third_is_overdue() {
    let stepping_at = |steps: [usize; 2]| {
        let program = with(|at| (if steps.contains(&at) { 4e6 } else { 0.0 }, usize::MAX));
        verdict(&program, Watcher::new(60e3))
    };
    assert_eq!([stepping_at([90, 180]), stepping_at([90, 130])], [Inconclusive, Steady]);
}

#[test]
fn a_rise_is_a_step_only_if_it_is_far_steeper_than_those_beside_it() {
    let start_up = [(50, 18_000), (144, 65_300), (284, 66_830), (400, 67_190), (485, 67_300)];
    let ending = |late: &[(u64, u64)]| judge_kilobytes(&[&start_up, late].concat());
    assert_ne!(ending(&[(702, 67_410), (887, 67_650), (1000, 67_690)]), Steady);
    assert_eq!(ending(&[(702, 67_305), (887, 67_650), (1000, 67_655)]), Steady);
}

#[test]
fn a_small_last_step_is_no_trend_though_only_two_sizes_are_late() {
    let filling = [(218, 16_195), (296, 19_926), (442, 27_356), (494, 30_077), (521, 31_077)];
    let full = [(692, 34_794), (882, 34_799), (1000, 34_906)];
    assert_eq!(judge_kilobytes(&[&filling[..], &full].concat()), Steady);
}

#[test]
fn a_pool_that_keeps_taking_chunks_is_never_steady() {
    let requests = with(|at| (1e3, at + 1));
    let judge =
        |buffers| Watcher { buffers, ..Watcher::new(30e3) }.judge(&requests, &mut Random(1));
    assert_eq!(judge(|share| (share * 3.4 + 1.0).floor() * 4e6).verdict, Growing);
    assert_ne!(judge(|share| (share * 2.9 + 1.0).floor() * 4e6).verdict, Steady);
    assert_eq!(judge(|share| (share.min(0.15) * 20.0 + 1.0).floor() * 4e6).verdict, Steady);
}
