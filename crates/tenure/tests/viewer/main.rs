//! `view` and `report --html`, over HTTP and in a real browser.
#![cfg(unix)]

mod answers;
mod file;
mod guards;
#[allow(dead_code)]
#[path = "../lua/sandbox.rs"]
mod sandbox;
mod served;

use std::process::Command;

use sandbox::{Ran, TENURE, in_repository};

#[test]
#[ignore = "needs Chromium, Node and a JDK"]
fn real_browser_goes_through_every_view() {
    let tools = std::env::var("TENURE_TOOLS").expect("run by scripts/test");
    let mut node = Command::new(format!("{tools}/node24/bin/node"));
    node.arg(in_repository("crates/tenure/tests/viewer/browser/all.mjs")).env("TENURE", TENURE);
    let Ran { status, stdout, stderr } = Ran::of(&mut node, "");
    assert_eq!(status, 0, "{stdout}{stderr}");
}
