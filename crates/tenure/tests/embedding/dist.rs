//! What `scripts/dist` makes, installed outside the checkout by each ecosystem's own installer.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use tenure_test_support::*;

/// Each keeps a thousand objects of the class `Kept`, from its source.
const PROGRAMS: [(&str, &str); 4] = [
    ("app.lua", "Kept = {__name = 'Kept'} all = {} for n = 1, 1000 do all[n] = setmetatable({}, Kept) end"),
    ("app.cjs", "class Kept {} globalThis.all = Array.from({length: 1000}, () => new Kept());"),
    (
        "App.java",
        "public class App { static Kept[] all = new Kept[1000]; public static void main(String[] args) {
            for (int n = 0; n < 1000; n++) all[n] = new Kept(); } } class Kept {}",
    ),
    ("app.dart", "class Kept {} final all = <Kept>[]; void main() { for (var n = 0; n < 1000; n++) all.add(Kept()); }"),
];

/// With the runtimes and a shell on its path, and so without Rust.
fn without_rust(sandbox: &Sandbox, program: &str) -> Command {
    let shell = sandbox.path("shell");
    let _ = fs::create_dir(&shell).and_then(|()| symlink("/bin/sh", shell.join("sh")));
    let path = ["node24/bin", "jdk17/bin", "dart/bin", "python/bin"].map(tool).join(":");
    let mut command = sandbox.command(program);
    command.env_clear().env("PATH", format!("{path}:{}", shell.display()));
    command.env("HOME", sandbox.path("")).env("LC_ALL", "C.UTF-8");
    command
}

/// `tenure` is the words that start it.
fn assert_records_every_runtime(sandbox: &Sandbox, tenure: &[&str]) {
    for (file, source) in PROGRAMS {
        sandbox.write(file, source);
        let program = match file.strip_suffix(".java") {
            Some(class) if sandbox.path("App.class").exists() => vec!["--", "java", class],
            Some(class) => {
                sandbox.output(without_rust(sandbox, "javac").arg(file));
                vec!["--", "java", class]
            }
            None => vec![file],
        };
        let _ = fs::remove_dir_all(sandbox.path("out"));
        let mut record = without_rust(sandbox, tenure[0]);
        record.args(&tenure[1..]).args(["record", "-o", "out", "--dump-on", "exit"]);
        sandbox.output(record.args(program));
        let histogram = sandbox.json("histogram --retained");
        let kept = rows(&histogram["classes"]).filter(|class| class["name"] == "Kept");
        assert_eq!(sum(kept, "count"), 1000, "{tenure:?} on {file}");
    }
}

/// Returns the wheel's name.
fn install_and_record(sandbox: &Sandbox, built: Option<&str>) -> String {
    let made =
        sandbox.output(sandbox.command(&in_repository("scripts/dist")).arg("dist").args(built));
    let [tarball, package, wheel] = Vec::from_iter(made.lines())[..] else { panic!("{made}") };
    sandbox.output(sandbox.command("tar").args([
        "--extract",
        "--strip-components=1",
        "--file",
        tarball,
    ]));
    sandbox.write("package.json", "{}");
    sandbox.output(without_rust(sandbox, "npm").args([
        "install",
        "--offline",
        "--no-audit",
        package,
    ]));
    let pip = ["install", "--no-index", "--disable-pip-version-check", "--target", "site", wheel];
    sandbox.output(without_rust(sandbox, "pip").args(pip));

    let path = |name| sandbox.path(name).display().to_string();
    assert_records_every_runtime(sandbox, &[&path("bin/tenure")]);
    assert_records_every_runtime(sandbox, &["npx", "--offline", "tenure"]);
    assert_records_every_runtime(sandbox, &[&path("site/bin/tenure")]);
    wheel.into()
}

#[test]
#[ignore = "needs npm, pip and the runtimes"]
fn packages_install_without_rust_and_record_every_runtime() {
    let sandbox = Sandbox::empty();
    symlink(binary(), sandbox.path("tenure")).unwrap();
    for library in ["libtenure.a", "libtenure.so"] {
        symlink(libraries().join(library), sandbox.path(library)).unwrap();
    }
    install_and_record(&sandbox, Some("."));

    for file in ["include/tenure.h", "lib/libtenure.a", "share/zsh/site-functions/_tenure"] {
        assert!(fs::metadata(sandbox.path(file)).unwrap().len() > 1000, "{file}");
    }
    let manual = fs::read_to_string(sandbox.path("share/man/man1/tenure.1")).unwrap();
    assert!(manual.contains(".SH \"TENURE RECORD\"") && manual.contains(r"\-\-pause\-budget"));
    assert!(!manual.contains("GUARD"));
    let complete = "source share/bash-completion/completions/tenure
        COMP_WORDS=(tenure check --no-l) COMP_CWORD=2; _tenure tenure --no-l check; echo $COMPREPLY";
    assert_eq!(sandbox.output(sandbox.command("bash").args(["-c", complete])), "--no-leaks\n");
}

#[test]
#[ignore = "makes a release build"]
fn release_build_runs_on_glibc_2_28() {
    let sandbox = Sandbox::empty();
    assert!(install_and_record(&sandbox, None).contains("-manylinux_2_28_"));
    // Node's package has a libgcc_s that is as old.
    let old = r#"old=$(echo "$TENURE_TOOLS"/glibc/*/sysroot/lib64)
        LD_BIND_NOW=1 "$old"/ld-2.28.so --library-path "$old:$TENURE_TOOLS/node24/lib" bin/tenure record app.lua"#;
    sandbox.output(sandbox.command("bash").args(["-c", old]));
}

#[test]
#[ignore = "builds the last commit"]
fn release_build_from_a_git_url_records_every_runtime() {
    let (sandbox, repository) = (Sandbox::empty(), fs::canonicalize(in_repository("")).unwrap());
    let mut cargo = sandbox.command(env!("CARGO"));
    cargo.args(["install", "--locked", "--debug", "--root", ".", "tenure", "--git"]);
    sandbox.output(cargo.arg(format!("file://{}", repository.display())));
    assert_records_every_runtime(&sandbox, &[sandbox.path("bin/tenure").to_str().unwrap()]);
}
