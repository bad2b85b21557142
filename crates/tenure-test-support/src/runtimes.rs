//! Which versions of the runtimes a run uses. Only `scripts/test --full` has more than one Node or JDK.

use crate::tool;

const NODE: u32 = 24;
const JDK: u32 = 17;

pub fn is_full_run() -> bool {
    std::env::var_os("TENURE_FULL").is_some()
}

/// Each case with its version, or the different cases with the one version that is installed.
fn matrix<T: PartialEq>(only: u32, cases: impl IntoIterator<Item = (u32, T)>) -> Vec<(u32, T)> {
    let mut chosen = Vec::new();
    for (version, rest) in cases {
        let case = (if is_full_run() { version } else { only }, rest);
        if !chosen.contains(&case) {
            chosen.push(case);
        }
    }
    chosen
}

/// The path of exactly this version.
pub fn node(version: u32) -> String {
    tool(&format!("node{version}/bin/node"))
}

pub fn nodes_with<T: PartialEq>(cases: impl IntoIterator<Item = (u32, T)>) -> Vec<(String, T)> {
    matrix(NODE, cases).into_iter().map(|(version, rest)| (node(version), rest)).collect()
}

pub fn nodes<const N: usize>(versions: [u32; N]) -> impl Iterator<Item = String> {
    nodes_with(versions.map(|version| (version, ()))).into_iter().map(|case| case.0)
}

pub fn newest_node() -> String {
    node(if is_full_run() { 26 } else { NODE })
}

pub fn jdks_with<T: PartialEq>(cases: impl IntoIterator<Item = (u32, T)>) -> Vec<(u32, T)> {
    matrix(JDK, cases)
}

pub fn jdks<const N: usize>(versions: [u32; N]) -> impl Iterator<Item = u32> {
    jdks_with(versions.map(|version| (version, ()))).into_iter().map(|case| case.0)
}

pub fn newest_jdk() -> u32 {
    if is_full_run() { 25 } else { JDK }
}

/// The path of Python 3.`minor`.
pub fn python(minor: u32) -> String {
    tool(&format!("python3{minor}/bin/python3"))
}

/// One whose births are sampled, and the two that have a tracer. A full run has all.
pub fn pythons() -> impl Iterator<Item = String> + Clone {
    let minors: &[u32] = if is_full_run() { &[10, 11, 12, 13, 14] } else { &[11, 13, 14] };
    minors.iter().copied().map(python)
}
