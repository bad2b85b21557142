//! The architecture page's table of crates is true.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use serde_json::Value;
use tenure_test_support::*;

#[test]
fn each_crate_depends_on_what_the_table_says() {
    let page = std::fs::read_to_string(in_repository("docs/architecture.md")).unwrap();
    let table = page.split("| Crate |").nth(1).unwrap().lines().skip(2);
    let documented = table.take_while(|line| !line.is_empty()).map(|line| {
        let cells: Vec<_> = line.split('|').map(|cell| cell.trim_matches([' ', '`'])).collect();
        (cells[1], BTreeSet::from_iter(cells[3].split_terminator(", ")))
    });

    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--format-version", "1"]);
    let metadata: Value = serde_json::from_str(&Ran::of(&mut cargo, "").ok().stdout).unwrap();
    let found = rows(&metadata["packages"]).map(|package| {
        let normal = rows(&package["dependencies"]).filter(|one| one["kind"].is_null());
        let ours = normal.filter_map(|one| text(&one["name"]).strip_prefix("tenure-"));
        (text(&package["name"]), BTreeSet::from_iter(ours))
    });
    assert_eq!(BTreeMap::from_iter(documented), BTreeMap::from_iter(found));
}
