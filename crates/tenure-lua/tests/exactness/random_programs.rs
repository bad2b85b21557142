//! Seeded random mutators, under the brute-force oracle. `TENURE_SEEDS=N` tries more.

use std::ffi::OsString;

use tenure_lua::Verification;

use crate::generator::{Features, program};
use crate::{MODES, verify};

pub fn programs(
    features: Features,
    seeds: u64,
) -> impl Iterator<Item = (&'static str, [OsString; 2])> {
    let seeds = std::env::var("TENURE_SEEDS").map_or(seeds, |seeds| seeds.parse().unwrap());
    (0..seeds)
        .map(move |seed| (MODES[seed as usize % 3], ["-e".into(), program(seed, features).into()]))
}

fn verified(features: Features) -> Vec<Verification> {
    let all: Vec<_> = programs(features, 150).map(|(mode, words)| verify(mode, &words)).collect();
    let deaths: u64 = all.iter().map(|verification| verification.deaths).sum();
    assert!(deaths > 1000 * all.len() as u64, "the programs do too little: {deaths} deaths");
    all
}

#[test]
fn without_weak_tables_no_death_is_labelled() {
    let all = verified(Features { metamethods: true, finalizers: true, weak_tables: false });
    assert!(all.iter().all(|verification| verification.inexact == 0));
}

#[test]
fn with_weak_tables_no_death_is_early_or_late_without_a_label() {
    let all = verified(Features { metamethods: true, finalizers: true, weak_tables: true });
    assert!(all.iter().any(|verification| verification.late != 0));
}
