//! `--trace`, and the two forms of `.htrace`.

use std::collections::BTreeSet;
use std::fs;

use tenure_test_support::*;

fn traced(arguments: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with("");
    let script = in_repository(&format!("workloads/lua/{}", arguments[0]));
    Ran::of(sandbox.tenure("record -q -o out --trace").arg(script).args(&arguments[1..]), "").ok();
    sandbox.run("export out --to htrace -o extended").ok();
    sandbox.run("export out --to htrace --classic -o classic").ok();
    sandbox
}

fn assert_replays_are_identical(sandbox: &Sandbox) {
    let live = sandbox.run("export out --to csv").ok().stdout;
    assert!(live.lines().count() > 5000);
    for source in ["out --replay", "extended"] {
        assert!(sandbox.run(&format!("export {source} --to csv")).ok().stdout == live, "{source}");
    }
    for report in ["lifetimes", "histogram", "timeline", "allocs"] {
        assert_eq!(sandbox.json_of(&format!("{report} extended")), sandbox.json(report));
    }
}

#[test]
fn an_extended_trace_gives_all_that_its_recording_does() {
    assert_replays_are_identical(&traced(&["coroutines.lua"]));
}

#[test]
#[ignore = "needs luacheck and Penlight; scripts/test runs it"]
fn system_lua_trace_of_luacheck_gives_the_live_deaths() {
    assert_replays_are_identical(&traced(&["lint.lua", "/usr/share/lua/5.4/pl/List.lua"]));
}

#[test]
fn a_classic_trace_follows_the_grammar_of_2012() {
    let sandbox = traced(&["cycles.lua"]);
    let (file, mut at) = (fs::read(sandbox.path("classic")).unwrap(), 0);
    let (mut live, mut births, mut sweeping, mut last) = (BTreeSet::new(), 0, false, 0);
    while let Some(&tag) = file.get(at) {
        let count = [(b'{', 0), (b'}', 0), (b'R', 1), (b'S', 1), (b'A', 2), (b'U', 3)]
            .into_iter()
            .find(|kind| kind.0 == tag)
            .unwrap()
            .1;
        let words: Vec<_> = file[at + 1..][..count * 4]
            .chunks(4)
            .map(|b| u32::from_le_bytes(b.try_into().unwrap()))
            .collect();
        assert!(words.iter().all(|word| word % 8 == 0) || tag == b'U');
        assert_eq!(sweeping, matches!(tag, b'S' | b'}'));
        match tag {
            b'A' => births += u64::from(live.insert(words[0])),
            b'S' => assert!(live.remove(&words[0])),
            b'R' => assert!(live.contains(&words[0]) && matches!(last, b'A' | b'R')),
            b'U' => assert!(live.contains(&words[0]) && live.contains(&words[2])),
            _ => sweeping = !sweeping,
        }
        (at, last) = (at + 1 + count * 4, tag);
    }
    let total = &sandbox.json("allocs")["total"];
    assert_eq!((&total["count"], &total["live_count"]), (&births.into(), &live.len().into()));

    let report = sandbox.json_of("lifetimes classic");
    assert_eq!(
        (&report["timing"], &report["total"]["alive"]),
        (&"estimated".into(), &total["live_count"])
    );
    assert_eq!(report["recording"]["misuses"], 0);
}

fn record(tag: u8, words: &[u32]) -> Vec<u8> {
    [tag].into_iter().chain(words.iter().flat_map(|word| word.to_le_bytes())).collect()
}

#[test]
fn a_classic_trace_from_elsewhere_is_read_with_its_quirks() {
    let trace = [
        record(b'B', &[0x20000, 16]),
        record(b'A', &[0x10004, 16]),
        record(b'U', &[0x20000, 8, 0x10004]),
        record(b'A', &[0x10014, 24]),
        record(b'U', &[0x10004, 8, 0x10014]),
        record(b'A', &[0x1002c, 8]),
        // Allocated inline, so never announced.
        record(b'C', &[0x10034, 0x1802c]),
        record(b'C', &[0x10004, 0x18004]),
        record(b'P', &[0x10014, 0x30000]),
        record(b'L', &[0x10004, 0x1003c]),
        record(b'A', &[0x18034, 8]),
        record(b'R', &[0x18004]),
        record(b's', &[]),
        record(b'A', &[0x1803c, 8]),
        record(b'L', &[0x18004, 0x18014]),
        record(b'{', &[]),
        record(b'S', &[0x30000]),
        record(b'}', &[]),
    ]
    .concat();
    let sandbox = Sandbox::with_file("old", &trace);
    let csv = sandbox.run("export old --to csv").ok().stdout;
    let lives: BTreeSet<_> =
        csv.lines().skip(1).map(|row| row.split_once(",,,").unwrap().1).collect();
    assert_eq!(lives, BTreeSet::from(["1,,", "2,5,6", "3,5,6", "4,4,4", "5,,", "6,,"]));
    let about = &sandbox.json_of("report old")["recording"];
    assert_eq!(
        ["minor_collections", "major_collections", "misuses"].map(|field| number(&about[field])),
        [2, 1, 1]
    );

    assert!(sandbox.run("simulate old").ok().stdout.contains("80 B in 6 objects, with at most"));

    sandbox.write("torn", &trace[..trace.len() - 3]);
    sandbox.run("lifetimes torn").says(0, "the trace is cut off at byte");
    sandbox.write("spoilt", [&trace.repeat(40)[..], b"?"].concat());
    sandbox.run("lifetimes spoilt").says(2, &format!("{}", trace.len() * 40));
}

#[test]
fn a_cut_off_extended_trace_is_partial() {
    let sandbox = traced(&["cycles.lua", "300"]);
    let file = fs::read(sandbox.path("extended")).unwrap();
    sandbox.write("cut", &file[..file.len() / 2]);
    let report = sandbox.json_of("lifetimes cut");
    assert!(report["partial"] == true && rows(&report["sites"]).count() > 2);
}

#[test]
fn a_recording_cut_in_its_first_objects_is_still_known_to_be_traced() {
    let sandbox = Sandbox::with("");
    sandbox.run("record -q -o out --trace --dump-on none app.lua").ok();
    sandbox.write("cut", &fs::read(sandbox.path("out/app.tenure")).unwrap()[..100]);
    assert_eq!(sandbox.json_of("lifetimes cut --replay")["partial"], true);
}

#[test]
fn a_recording_without_a_trace_says_what_would_give_one() {
    let sandbox = Sandbox::recorded("");
    for command in ["export out --to htrace -o trace", "lifetimes out --replay"] {
        sandbox.run(command).says(2, "`tenure record --trace` keeps one");
    }
    assert!(!sandbox.path("trace").exists());
}
