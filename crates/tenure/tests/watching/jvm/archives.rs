//! JVMs that write or use an archive of their classes.

use std::collections::BTreeSet;

use tenure_test_support::*;

use super::JDKS;

const PROGRAM: &str = "-cp app.jar Leak 700 return";
const CAUSE: &str = "it writes an archive or list of its classes";

/// Only classes in a jar are archived, and only if its real path is plainer than a sandbox's.
fn with_jar() -> (Sandbox, tempfile::TempDir) {
    let (sandbox, plain) = (Sandbox::empty(), tempfile::tempdir().unwrap());
    let mut jar = sandbox.tool("jdk17/bin/jar");
    sandbox.output(jar.current_dir(&plain).args(["cf", "app.jar", "-C", &classes(17), "."]));
    std::os::unix::fs::symlink(plain.path().join("app.jar"), sandbox.path("app.jar")).unwrap();
    (sandbox, plain)
}

/// Runs `java` with the `NAME=VALUE` words that come first, and then the rest as its own.
fn run(sandbox: &Sandbox, jdk: u32, words: &str, recorded: bool) -> Ran {
    let (variables, options): (Vec<_>, Vec<_>) =
        words.split_whitespace().partition(|word| word.contains("_OPTIONS="));
    let java = tool(&format!("jdk{jdk}/bin/java"));
    let mut command =
        if recorded { sandbox.record("--quiet", &[&java]) } else { sandbox.command(&java) };
    command.args(options).env("LC_ALL", "C.UTF-8");
    Ran::of(command.envs(variables.iter().filter_map(|pair| pair.split_once('='))), "").ok()
}

/// The named classes that a run takes from the archive.
fn shared(sandbox: &Sandbox, jdk: u32, options: &str, recorded: bool) -> BTreeSet<String> {
    let log = run(sandbox, jdk, &format!("-Xlog:class+load::none {options} {PROGRAM}"), recorded);
    let lines = log.stdout.lines().filter_map(|line| line.split_once(" source: shared objects"));
    lines.map(|(class, _)| class.to_owned()).filter(|class| !class.contains("/0x")).collect()
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_writes_the_same_archive_wherever_the_option_is() {
    let ((sandbox, _jar), option) = (with_jar(), "-XX:ArchiveClassesAtExit=app.jsa");
    sandbox.write("options", format!("\"{option}\"\n"));
    let variables =
        ["JAVA_TOOL", "JDK_JAVA", "_JAVA"].map(|name| format!("{name}_OPTIONS={option}"));
    let places = [option, "@options", "-XX:VMOptionsFile=options"];
    for jdk in jdks(JDKS) {
        let write = |place: &str, recorded| {
            let _ = std::fs::remove_file(sandbox.path("app.jsa"));
            let ran = run(&sandbox, jdk, &format!("{place} {PROGRAM}"), recorded);
            (ran, shared(&sandbox, jdk, "-XX:SharedArchiveFile=app.jsa", false))
        };
        let (alone, archived) = write(option, false);
        assert!(archived.contains("Leak$Session"));
        for place in places.into_iter().chain(variables.iter().map(String::as_str)) {
            let (ran, classes) = write(place, true);
            ran.says(0, CAUSE);
            assert_eq!((&ran.stdout, &classes), (&alone.stdout, &archived), "{jdk} {place}");
        }
    }
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_that_writes_an_archive_under_a_script_is_named_and_one_that_uses_it_is_recorded() {
    let (sandbox, _jar) = with_jar();
    for jdk in jdks(JDKS) {
        let java = tool(&format!("jdk{jdk}/bin/java"));
        let script = format!(
            "set -e; export LC_ALL=C.UTF-8
            {java} -XX:+RecordDynamicDumpInfo -Xlog:disable {PROGRAM}
            {java} -XX:DumpLoadedClassList=classes {PROGRAM}
            ! grep -e management -e tenure classes || exit 1
            {java} -Xshare:dump -XX:SharedClassListFile=classes -XX:SharedArchiveFile=app.jsa -cp app.jar
            {java} -Xshare:on -XX:SharedArchiveFile=app.jsa {PROGRAM} -XX:ArchiveClassesAtExit=argument"
        );
        sandbox.watch("--quiet", &["sh", "-c", &script]).ok();
        assert_eq!(sandbox.survivors("Leak$Session"), 700);
        let report = sandbox.json("report");
        let missed = Vec::from_iter(rows(&report["unmeasured"]));
        assert!(
            missed.iter().all(|one| one["name"] == "Leak" && text(&one["cause"]).contains(CAUSE))
        );
        assert_eq!(missed.len(), 2);
        assert_uses_archive(&sandbox, jdk, "-Xshare:on -XX:SharedArchiveFile=app.jsa");
    }
}

/// The main class is the exception, since we add calls to it.
fn assert_uses_archive(sandbox: &Sandbox, jdk: u32, options: &str) {
    let [alone, recorded] = [false, true].map(|recorded| shared(sandbox, jdk, options, recorded));
    assert!(alone.contains("Leak$Session"));
    let lost = Vec::from_iter(alone.difference(&recorded).filter(|class| *class != "Leak"));
    assert!(lost.is_empty(), "{lost:?}");
    assert!(sandbox.files().contains(&"Leak.tenure".into()));
}

#[test]
#[ignore = "needs the JDKs"]
fn jdk_versions_25_is_recorded_unless_it_makes_its_archive_anew() {
    let (sandbox, _jar) = with_jar();
    // The second finds the first one's archive, and learns only as it starts that it does not fit.
    for flags in ["", "-XX:-UseCompressedOops"] {
        let options = format!("{flags} -XX:+AutoCreateSharedArchive -XX:SharedArchiveFile=app.jsa");
        run(&sandbox, 25, &format!("{options} {PROGRAM}"), true).says(0, CAUSE);
        let archived = shared(&sandbox, 25, &options, false);
        assert!(archived.contains("Leak"), "{flags}");
        assert_uses_archive(&sandbox, 25, &options);
    }
}

#[test]
#[ignore = "needs the JDKs"]
fn jdk_versions_25_makes_and_uses_an_aot_cache() {
    let (sandbox, _jar) = with_jar();
    let steps = [
        "-XX:AOTMode=record -XX:AOTConfiguration=app.conf",
        "-XX:AOTMode=create -XX:AOTConfiguration=app.conf -XX:AOTCache=two.aot",
        "-XX:AOTCacheOutput=one.aot",
    ];
    for step in steps {
        run(&sandbox, 25, &format!("{step} {PROGRAM}"), true).says(0, CAUSE);
    }
    for cache in ["one", "two"] {
        assert_uses_archive(&sandbox, 25, &format!("-XX:AOTMode=on -XX:AOTCache={cache}.aot"));
    }
}
