//! What users know of each runtime, a file for each: its collections, its own objects, its usual
//! suspects, and how its names are normalised.
//!
//! Each file has `RULES`, which a reader puts on its graph, and `RECORDINGS`: the names that the
//! runtime has in a recording's header, each with what such a recording may have made from data.

pub(crate) mod dart;
pub(crate) mod javascript;
pub(crate) mod jvm;
pub(crate) mod lua;
pub(crate) mod packages;
pub mod python;

use tenure_heap::{Pattern, RuntimeRules};

use crate::Unproven;
pub use lua::short_path;

const ALL: &[(&RuntimeRules, Recordings)] = &[
    (&dart::RULES, dart::RECORDINGS),
    (&javascript::RULES, javascript::RECORDINGS),
    (&jvm::RULES, jvm::RECORDINGS),
    (&lua::RULES, lua::RECORDINGS),
    (&python::RULES, python::RECORDINGS),
];

type Recordings = &'static [(Pattern, Unproven)];

/// The label of the reference by which Tenure's agent keeps its own objects in a program's heap.
pub(crate) const OURS: &str = "(tenure)";

pub fn all() -> impl Iterator<Item = &'static RuntimeRules> {
    ALL.iter().map(|runtime| runtime.0)
}

/// Any other VM has our recorder inside, as Lua has, and its recording marks the names that are data.
pub fn of_recording(runtime: &str) -> (&'static RuntimeRules, Unproven) {
    let mut known = ALL.iter().flat_map(|&(rules, all)| all.iter().map(move |one| (rules, one)));
    let found = known.find(|(_, (names, _))| names.matches(runtime));
    found.map_or((&lua::RULES, Unproven::Nothing), |(rules, &(_, unproven))| (rules, unproven))
}

#[test]
fn what_differs_between_runs_is_left_out_of_a_class() {
    let stable = |runtime, class| of_recording(runtime).0.stable_name(class);
    assert_eq!(stable("Node 22", "{user17, user18}"), "Object");
    assert_eq!(stable("Java 17", "App$$Lambda$14/0x0000000800c03000"), "App");
    assert_eq!(stable("Lua 5.4", "table@app.lua:12"), "table@app.lua");
    assert_eq!(stable("Node 22", "blink::Node"), "blink::Node");
}
