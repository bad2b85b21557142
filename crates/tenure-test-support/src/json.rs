//! Reading reports.

use serde_json::Value;

pub fn rows(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

pub fn sum<'a>(rows: impl Iterator<Item = &'a Value>, field: &str) -> u64 {
    rows.map(|row| row[field].as_u64().unwrap()).sum()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

/// The row of a report's `classes` with this name.
pub fn class<'a>(report: &'a Value, name: &str) -> &'a Value {
    rows(&report["classes"]).find(|row| row["name"] == name).unwrap_or_else(|| panic!("no {name}"))
}

/// The labels along a path, with every index as `[]`.
pub fn edges(path: &Value) -> Vec<&str> {
    let labels = rows(&path["steps"]).map(|step| text(&step["edge"]));
    labels.map(|label| if label.starts_with('[') { "[]" } else { label }).collect()
}

#[track_caller]
pub fn assert_within(percent: u64, found: u64, expected: u64) {
    assert!(found.abs_diff(expected) * 100 <= expected * percent, "{found} is not {expected}");
}
