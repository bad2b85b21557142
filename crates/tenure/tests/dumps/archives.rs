//! Dumps as they arrive in tickets, packed by the system's own tools.

use std::fs;

use tenure_test_support::*;

/// With a recording of a leak and its dumps in `out`, and those dumps alone in `dumps`.
fn ticket() -> Sandbox {
    let sandbox = Sandbox::with(
        "sessions = {} for n = 1, 9000 do sessions[n] = {id = n} if n % 3000 == 0 then collectgarbage() end end",
    );
    sandbox.run("record -o out --dump-on start,exit app.lua").ok();
    shell(
        &sandbox,
        "mkdir dumps && cp out/*.heapsnapshot dumps && echo '{\"a\": 1}' > dumps/package.json",
    );
    sandbox
}

#[track_caller]
fn shell(sandbox: &Sandbox, script: &str) -> String {
    sandbox.output(
        sandbox.command("bash").args(["-eo", "pipefail", "-c", script]).env("TENURE", binary()),
    )
}

#[test]
#[ignore = "needs bzip2, xz and zip"]
fn real_archivers_pack_a_dump_that_reads_as_it_did() {
    let sandbox = ticket();
    shell(&sandbox, "cp dumps/app-exit.heapsnapshot heap");
    let expected = sandbox.json_of("histogram heap");
    for pack in [
        "bzip2 -c heap",
        "xz -c heap",
        "xz -c --block-size 64k --check sha256 heap",
        "head -c 9000 heap | bzip2; tail -c +9001 heap | bzip2",
        "head -c 9000 heap | xz; tail -c +9001 heap | xz",
        "zip -q - app.lua heap | cat",
        "zip -q -0 -fz packed.zip heap; cat packed.zip",
        "zip -q -Z bzip2 - heap | gzip",
        "tar -c app.lua heap",
        "tar -cJ --format pax --transform s/^/$(printf %0200d)/ heap",
        "xz -k heap; tar -cz heap.xz",
        "cp heap BZh9; tar -c BZh9",
    ] {
        shell(&sandbox, &format!("({pack}) > packed"));
        assert_eq!(sandbox.json_of("histogram packed"), expected, "{pack}");
        let piped = shell(&sandbox, "cat packed | $TENURE histogram - --json --limit 0");
        assert_eq!(serde_json::from_str::<serde_json::Value>(&piped).unwrap(), expected, "{pack}");
    }
}

#[test]
#[ignore = "needs bzip2, xz and zip"]
fn real_archivers_pack_a_folder_that_answers_as_the_folder_does() {
    let sandbox = ticket();
    shell(&sandbox, "for it in out dumps; do zip -qr $it.zip $it; tar -cjf $it.tar.bz2 $it; done");
    for (folder, archive) in
        [("out", "zip"), ("out", "tar.bz2"), ("dumps", "zip"), ("dumps", "tar.bz2")]
    {
        for command in ["leaks", "top", "histogram"] {
            let packed = sandbox.json_of(&format!("{command} {folder}.{archive}")).to_string();
            let packed = packed.replace(&format!("{folder}.{archive}/"), "");
            assert_eq!(packed, sandbox.json_of(&format!("{command} {folder}")).to_string());
        }
        assert_eq!(
            sandbox.json_of(&format!("leaks {folder}.{archive}"))["leaks"][0]["holder"],
            "sessions"
        );
        sandbox.run(&format!("report {folder}.{archive} --html report.html")).ok();
    }
    let diff = |top: &str| {
        sandbox.json_of(&format!("diff {top}/app-start.heapsnapshot {top}/app-exit.heapsnapshot"))
    };
    assert_eq!(diff("dumps.zip/dumps"), diff("dumps"));
    sandbox.run("top dumps.zip/dumps/package.json").says(2, "has no heap file of that name");
    sandbox.run("redact dumps.zip -o dumps.zip").says(2, "it exists");

    shell(&sandbox, "mkdir each; cd dumps; for it in app-*; do zip -q ../each/$it.zip $it; done");
    assert_eq!(
        sandbox.json_of("leaks each")["live_bytes"],
        sandbox.json_of("leaks dumps")["live_bytes"]
    );
}

#[test]
#[ignore = "needs bzip2, xz and zip"]
fn real_archivers_files_that_are_cut_or_spoilt_are_partial_or_refused_with_the_cause() {
    let sandbox = ticket();
    shell(&sandbox, "cp dumps/app-exit.heapsnapshot heap.heapsnapshot; seq 100000 > log");
    let run = |pack: &str, words: &str| {
        shell(&sandbox, &format!("rm -f it.zip; ({pack}) > packed"));
        sandbox.run(&format!("{words} packed"))
    };
    for pack in [
        "xz -c heap.* | head -c -300",
        "bzip2 -1c heap.* | head -c -300",
        "tar -c heap.* | head -c -30000",
        "tar -cz heap.* log | head -c -30000",
        "zip -q it.zip heap.* log; head -c -30000 it.zip",
    ] {
        assert!(run(pack, "histogram --json").ok().stdout.contains(r#""partial":true"#), "{pack}");
        run(pack, "check --max-heap 1GB").says(2, "cut off");
    }
    let spoil = "printf xxxx | dd of=it.zip bs=1 seek=5000 conv=notrunc status=none; cat it.zip";
    for (pack, cause) in [
        (&*format!("zip -q0 it.zip heap.*; {spoil}"), "its data is corrupt"),
        (&format!("xz -c heap.* > it.zip; {spoil}"), "is corrupt"),
        (&format!("bzip2 -c heap.* > it.zip; {spoil}"), "is corrupt"),
        ("bzip2 -c heap.* | head -c -300", "is cut off or is corrupt"),
        ("zip -q -P word - heap.*", "it has a password"),
        ("tar -c log app.lua", "holds no heap dump, profile or recording"),
        ("zip -q it.zip heap.*; tar -c it.zip", "it.zip: it is an archive itself"),
        ("gzip -c heap.* | xz", "compressed twice"),
    ] {
        run(pack, "histogram").says(2, cause);
    }
}

#[test]
#[ignore = "needs bzip2, xz and zip"]
fn real_archivers_names_and_links_lead_nowhere() {
    let (sandbox, temporary) = (ticket(), tempfile::tempdir().unwrap());
    shell(
        &sandbox,
        r#"mv dumps/app-exit.heapsnapshot heap; mkdir -p in/side; ln -s "$PWD/heap" link.heapsnapshot
        tar -cPf in/side/up.tar --transform 's,^,../../escaped-\x1b[31m,' heap
        tar -cPf in/side/absolute.tar --transform "s,^,$PWD/escaped-," heap
        tar -cf in/side/link.tar link.heapsnapshot"#,
    );
    let before = names_in(sandbox.path(""));
    let run = |name: &str| {
        let mut tenure = sandbox.tenure(&format!("histogram {name}.tar"));
        Ran::of(tenure.current_dir(sandbox.path("in/side")).env("TMPDIR", temporary.path()), "")
    };
    assert!(["up", "absolute"].iter().all(|name| !run(name).ok().stderr.contains('\x1b')));
    run("link").says(2, "holds no heap dump");
    assert_eq!((names_in(sandbox.path("")), names_in(&temporary)), (before, Vec::new()));
}

#[test]
#[ignore = "needs bzip2, xz and zip"]
fn real_archivers_layers_and_holes_do_not_multiply_the_limit() {
    let sandbox = Sandbox::empty();
    let spaces = zstd::encode_all(&vec![b' '; 10_000_000][..], 1).unwrap().repeat(1000);
    sandbox.write("heap.heapsnapshot.zst", spaces);
    sandbox.write("holes.hprof", "JAVA PROFILE 1.0.2\0");
    fs::File::options()
        .write(true)
        .open(sandbox.path("holes.hprof"))
        .unwrap()
        .set_len(1 << 36)
        .unwrap();
    for pack in ["zip -q - heap.*", "tar -cJ heap.*", "tar -cS holes.hprof"] {
        shell(&sandbox, &format!("{pack} > packed"));
        sandbox.run("histogram packed").says(2, "2,000 times the packed size");
    }
}
