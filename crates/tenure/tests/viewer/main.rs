//! `view` and `report --html`, over HTTP and in a real browser.
#![cfg(unix)]

mod answers;
mod file;
mod guards;
mod parity;

use std::process::Command;

use tenure_test_support::*;

#[test]
#[ignore = "needs Chromium, Node, a JDK and Python"]
fn real_browser_goes_through_every_view() {
    let mut node = Command::new(tool("node24/bin/node"));
    node.arg(in_repository("crates/tenure/tests/viewer/browser/all.mjs")).env("TENURE", binary());
    let Ran { status, stdout, stderr } = Ran::of(&mut node, "");
    assert_eq!(status, 0, "{stdout}{stderr}");
}
