//! The trace is complete: a replay gives the live death times, and the graph of the last dump.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;

use serde_json::Value;
use tenure_lua::Settings;
use tenure_recorder::{Folder, Level, Options, Recorder, Replayer};
use tenure_recording::{Consumer, Died, Event, ObjectEvent};

use crate::generator::Features;
use crate::random_programs::programs;
use crate::{MODES, c_api, run_with, workload};

#[derive(Default)]
struct Deaths(BTreeMap<u64, Died>);

impl Consumer for Deaths {
    fn event(&mut self, _: Event) {}

    fn object(&mut self, event: ObjectEvent) {
        if let ObjectEvent::Free { id, died } = event {
            self.0.insert(id, died);
        }
    }
}

/// The strong references between a snapshot's objects, by our ids.
fn dumped_edges(snapshot: &[u8]) -> BTreeSet<(u64, u64)> {
    const WEAK: u64 = 6;
    let snapshot: Value = serde_json::from_slice(snapshot).unwrap();
    let numbers = |key| serde_json::from_value::<Vec<u64>>(snapshot[key].clone()).unwrap();
    let (nodes, edges) = (numbers("nodes"), numbers("edges"));
    let mut edges = edges.chunks(3);
    let mut pairs = BTreeSet::new();
    for node in nodes.chunks(7) {
        let strong = edges.by_ref().take(node[4] as usize).filter(|edge| edge[0] != WEAK);
        pairs.extend(strong.map(|edge| (node[2], nodes[edge[2] as usize + 2])));
    }
    pairs
        .into_iter()
        .filter(|&(from, _)| from > 3)
        .map(|(from, to)| ((from - 3) / 2, (to - 3) / 2))
        .collect()
}

/// Returns how many deaths either side labelled inexact.
fn check_replay(mode: &str, program: &[OsString]) -> usize {
    let folder = tempfile::tempdir().unwrap();
    let options = Options::new("Lua", "test", Level::Trace);
    let recorder = Recorder::with_sink(options, "run", Folder::new(&folder).unwrap()).unwrap();
    let settings = Settings { trace: true, prepare: Some(c_api::register), ..Settings::default() };
    run_with(mode, program, &settings, recorder);

    let recording = fs::read(folder.path().join("run.tenure")).unwrap();
    let (mut live, mut replayed) = (Deaths::default(), Deaths::default());
    tenure_recording::read(&recording[..], &mut live).unwrap();
    let mut replayer = Replayer::new(&mut replayed);
    tenure_recording::read(&recording[..], &mut replayer).unwrap();

    let rebuilt: BTreeSet<_> = replayer.edges().collect();
    let dumped = dumped_edges(&fs::read(folder.path().join("run-exit.heapsnapshot")).unwrap());
    assert!(dumped.len() > 200 && replayer.finish());
    assert_eq!(rebuilt.symmetric_difference(&dumped).next(), None, "{mode} {program:?}");

    assert!(live.0.len() > 100 && live.0.keys().eq(replayed.0.keys()));
    let mut labelled = 0;
    for ((id, &live), &replayed) in live.0.iter().zip(replayed.0.values()) {
        labelled += usize::from(!matches!((live, replayed), (Died::At(_), Died::At(_))));
        let agree = match (live, replayed) {
            (Died::At(exact), Died::NotAfter(bound)) | (Died::NotAfter(bound), Died::At(exact)) => {
                exact <= bound
            }
            (Died::NotAfter(_), Died::NotAfter(_)) => true,
            _ => live == replayed,
        };
        assert!(agree, "{id}: {live:?} live, {replayed:?} replayed; {mode} {program:?}");
    }
    labelled
}

#[test]
fn a_replay_of_each_workload_is_identical() {
    let names = [
        "cycles.lua",
        "closures.lua",
        "coroutines.lua",
        "finalizers.lua",
        "strings.lua",
        "api.lua",
    ];
    for (name, mode) in names.into_iter().flat_map(|name| MODES.map(|mode| (name, mode))) {
        assert_eq!(check_replay(mode, &workload(name)), 0);
    }
}

#[test]
#[ignore = "needs luacheck and Penlight; scripts/test runs it"]
fn system_lua_replay_of_luacheck_is_identical() {
    assert_eq!(check_replay(MODES[0], &workload("lint.lua /usr/share/lua/5.4/pl/List.lua")), 0);
}

#[test]
fn a_replay_of_a_random_program_is_identical() {
    for (mode, program) in
        programs(Features { metamethods: true, finalizers: true, weak_tables: false }, 60)
    {
        assert_eq!(check_replay(mode, &program), 0);
    }
}

#[test]
fn with_weak_tables_a_replay_differs_only_within_the_labels() {
    for name in ["weak.lua", "weak.lua read", "weak.lua keys", "modes.lua"] {
        MODES.iter().for_each(|mode| _ = check_replay(mode, &workload(name)));
    }
    for (mode, program) in
        programs(Features { metamethods: true, finalizers: true, weak_tables: true }, 60)
    {
        check_replay(mode, &program);
    }
}
