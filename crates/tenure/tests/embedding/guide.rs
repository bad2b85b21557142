//! The porting guide quotes only code that the tests run.

use std::fs;

use tenure_test_support::*;

use crate::support::example_sources;

fn without_indents(code: &str) -> String {
    code.lines().map(|line| format!("\n{}", line.trim())).collect()
}

#[test]
fn every_snippet_comes_from_an_example() {
    let others = [
        "crates/tenure-recorder/examples/tiny_vm.rs",
        "crates/tenure/tests/embedding/c/levels.c",
        "examples/mmtk/src/observer.rs",
    ];
    let paths = example_sources().into_iter().chain(others.map(in_repository));
    let code =
        without_indents(&paths.map(|path| fs::read_to_string(path).unwrap()).collect::<String>());

    let guide = fs::read_to_string(in_repository("docs/embedding.md")).unwrap();
    let blocks = guide.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    let snippets: Vec<_> =
        blocks.filter(|&(language, _)| matches!(language, "c" | "rust")).collect();
    assert!(!snippets.is_empty());
    for (_, snippet) in snippets {
        assert!(code.contains(&without_indents(snippet)), "not in any example:\n{snippet}");
    }
}
