//! The tarball that `scripts/dist` makes.

use std::fs;
use std::os::unix::fs::symlink;

use tenure_test_support::*;

#[test]
fn the_tarball_is_a_prefix_whose_command_and_completions_work() {
    let sandbox = Sandbox::with("print('ran')");
    symlink(binary(), sandbox.path("tenure")).unwrap();
    for library in ["libtenure.a", "libtenure.so"] {
        symlink(libraries().join(library), sandbox.path(library)).unwrap();
    }
    let run = |program: &str, words: &[&str]| {
        Ran::of(sandbox.command(program).args(words), "").ok().stdout
    };
    let tarball = run(&in_repository("scripts/dist"), &["dist", "."]);
    run("tar", &["--extract", "--strip-components=1", "--file", tarball.trim_end()]);

    let tenure = sandbox.path("bin/tenure");
    assert_eq!(run(tenure.to_str().unwrap(), &["record", "app.lua"]), "ran\n");
    for file in ["include/tenure.h", "lib/libtenure.a", "share/zsh/site-functions/_tenure"] {
        assert!(fs::metadata(sandbox.path(file)).unwrap().len() > 1000, "{file}");
    }
    let manual = fs::read_to_string(sandbox.path("share/man/man1/tenure.1")).unwrap();
    assert!(manual.contains(".SH \"TENURE RECORD\"") && manual.contains(r"\-\-pause\-budget"));
    assert!(!manual.contains("GUARD"));
    let complete = "source share/bash-completion/completions/tenure
        COMP_WORDS=(tenure check --no-l) COMP_CWORD=2; _tenure tenure --no-l check; echo $COMPREPLY";
    assert_eq!(run("bash", &["-c", complete]), "--no-leaks\n");
}
