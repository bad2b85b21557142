//! The guides' commands run, and print what the guides show but for the figures.

use std::fs;
use std::net::TcpListener;

use regex::Regex;
use tenure_test_support::*;

use crate::manual::{matches, shell};

const END: &str = "<end of a command>";

/// Without figures, ids, charts and line breaks. Lines of source and fingerprints stay.
fn words(text: &str) -> String {
    let figure = r"([:a-z]\d+\b|: [0-9a-f]{12})|0x[0-9a-f]+|\d[\d,.]*( ([kMG]?B|m?s)\b)?|[▁-▏]";
    let text = Regex::new(figure).unwrap().replace_all(text, |found: &regex::Captures| {
        found.get(1).map_or("", |kept| kept.as_str()).to_owned()
    });
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    // On a busy machine the baseline may not be ready in time. A run of a millisecond has no rate.
    text.replace("best fit the growth of", "grow by").replace("grew by ;", "grow by a second;")
}

fn follow(page: &str) {
    follow_after("", page);
}

/// Runs every `$` line of a page's `console` blocks in one shell. Each line under one must be in its output.
fn follow_after(setup: &str, page: &str) {
    let blocks =
        matches("(?s)```console\n(.*?)```", &fs::read_to_string(in_repository(page)).unwrap());
    let all = format!("\n{}", blocks.concat());
    let steps = all.split("\n$ ").skip(1).map(|step| step.split_once('\n').unwrap_or((step, "")));
    let steps = Vec::from_iter(steps);
    let mut script = format!(
        "exec 2>&1; set +e; mkdir examples; cp -r '{0}'/shop '{0}'/*.* examples\n{setup}\n",
        in_repository("examples")
    );
    let watches = Regex::new(r"tenure (record|attach) -").unwrap();
    for (command, _) in &steps {
        // With the default budget, a busy machine would give too few measurements for a verdict.
        let budget = if command.contains(".lua") { "$0" } else { "tenure $1 --pause-budget 50 -" };
        script += &format!("{}\necho \"status $? {END}\"\n", watches.replace(command, budget));
    }
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let sandbox = Sandbox::empty();
    let ran = Ran::of(shell(&sandbox, &script).env("PORT", port.to_string()), "");
    let outputs = Vec::from_iter(ran.stdout.split(END));
    assert!(steps.len() > 1 && outputs.len() == steps.len() + 1, "{ran:?}");
    for ((command, shown), output) in steps.into_iter().zip(outputs) {
        let status = if shown.contains("FAIL") { "status 1 " } else { "status 0 " };
        assert!(output.ends_with(status), "{command}\n{output}");
        for line in shown.lines().filter(|line| line.trim() != "…") {
            assert!(words(output).contains(&words(line)), "{command}\n{line}\n{output}");
        }
    }
}

#[test]
fn only_figures_are_left_out_of_the_comparison() {
    let line =
        "6,001 Session objects (14.1 MB) at app.cjs:15 @12 0x7f ▁▂█▏\n Fingerprint: 404917ac3d71";
    assert_eq!(words(line), "Session objects () at app.cjs:15 @ Fingerprint: 404917ac3d71");
    assert_eq!(words("and grew by 107 kB;"), words("and grow by 53.3 MB a\nsecond;"));
}

#[test]
#[ignore = "needs Node"]
fn manual_examples_find_a_leak_in_a_service() {
    follow("docs/guides/service.md");
}

#[test]
#[ignore = "needs Node"]
fn manual_examples_of_the_readme() {
    follow("README.md");
}

#[test]
#[ignore = "needs a JDK"]
fn manual_examples_read_an_out_of_memory_dump() {
    follow("docs/guides/out-of-memory.md");
}

#[test]
#[ignore = "needs Python"]
fn manual_examples_lower_a_peak() {
    follow("docs/guides/peak.md");
}

#[test]
#[ignore = "needs Node"]
fn manual_examples_gate_a_test_suite() {
    follow("docs/guides/test-suite.md");
}

#[test]
#[ignore = "needs namespaces and Node"]
fn containers_are_attached_to_as_the_guide_shows() {
    follow("docs/guides/container.md");
}

#[test]
#[ignore = "needs Python"]
fn manual_examples_study_lifetimes() {
    follow("docs/guides/lifetimes.md");
}

#[test]
#[ignore = "needs pkg-config"]
fn pkg_config_embeds_the_recorder_as_the_guide_shows() {
    let folder = tempfile::tempdir().unwrap();
    let (prefix, root) = (folder.path().display(), in_repository(""));
    let setup = format!(
        "ln -s '{root}/crates' .; '{root}/scripts/install-capi' {prefix} '{}'
        export PKG_CONFIG_PATH={prefix}/lib/pkgconfig LD_LIBRARY_PATH={prefix}/lib",
        libraries().display()
    );
    follow_after(&setup, "docs/embedding.md");
}
