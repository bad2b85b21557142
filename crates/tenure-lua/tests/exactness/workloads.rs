//! The workloads, under the brute-force oracle.

use crate::{MODES, verify, workload};

fn all_exact(workloads: &[&str]) {
    for (name, mode) in workloads.iter().flat_map(|name| MODES.map(|mode| (name, mode))) {
        let verification = verify(mode, &workload(name));
        assert_eq!(verification.inexact, 0, "{name} {mode}");
        assert!(verification.deaths > 2000 && verification.survivors > 200, "{verification:?}");
    }
}

#[test]
fn without_weak_tables_every_death_is_exact() {
    all_exact(&["cycles.lua", "closures.lua", "coroutines.lua", "deep.lua 2000", "trees.lua 8"]);
}

#[test]
fn objects_that_come_back_are_exact_too() {
    all_exact(&["finalizers.lua", "strings.lua"]);
}

#[test]
fn stores_by_the_c_api_are_seen() {
    all_exact(&["api.lua"]);
}

#[test]
#[ignore = "needs luacheck, Penlight and dkjson; scripts/test runs it"]
fn system_lua_libraries_are_exact() {
    all_exact(&["json.lua 50 3", "lint.lua /usr/share/lua/5.4/pl/Set.lua"]);
}

#[test]
fn with_weak_tables_every_late_death_is_labelled_and_most_deaths_are_not() {
    let mut late = 0;
    for name in ["weak.lua", "weak.lua read", "weak.lua keys", "modes.lua"] {
        for mode in MODES {
            let verification = verify(mode, &workload(name));
            assert!(verification.inexact < verification.deaths / 2, "{name} {verification:?}");
            late += verification.late;
        }
    }
    assert!(late > 0, "the workloads no longer provoke a late death");
}
