//! `leaks` and `check` on dumps that are small enough to write out.

use tenure_test_support::*;

use crate::commands::shop;

fn shops() -> Sandbox {
    let sandbox = Sandbox::empty();
    for items in [100, 300, 500] {
        sandbox.write(&format!("{items}.heap"), shop(items));
    }
    sandbox
}

#[test]
fn one_dump_shows_the_holder_and_gives_no_verdict() {
    let report = shops().json_of("leaks 300.heap");
    let leak = &report["leaks"][0];
    assert_eq!(report["verdict"], "inconclusive");
    assert_eq!((text(&leak["class"]), number(&leak["count"])), ("Item", 300));
    assert_eq!((text(&leak["holder"]), number(&leak["retained"])), ("cart", 300_112));
    let cuts = rows(&leak["steps"]).filter(|step| step["cut"] == true);
    assert_eq!(cuts.map(|step| text(&step["edge"])).collect::<Vec<_>>(), ["cart"]);
    assert!(leak["allocated_at"].is_null() && leak["growth_bytes"].is_null());
}

#[test]
fn several_dumps_show_what_still_grows() {
    let sandbox = shops();
    let report = sandbox.json_of("leaks 100.heap 300.heap 500.heap");
    let leak = &report["leaks"][0];
    assert_eq!((text(&report["verdict"]), number(&leak["growth_bytes"])), ("growing", 400_000));
    assert_eq!(leak["survivors"]["count"], 200);
    assert_eq!(leak["fingerprint"], sandbox.json_of("leaks 100.heap")["leaks"][0]["fingerprint"]);
    for settled in ["500.heap 500.heap", "100.heap 500.heap 500.heap"] {
        let report = sandbox.json_of(&format!("leaks {settled}"));
        assert_eq!((text(&report["verdict"]), rows(&report["leaks"]).count()), ("steady", 0));
    }
}

#[test]
fn a_holder_that_is_larger_only_in_the_last_of_many_dumps_gets_no_verdict() {
    let sandbox = shops();
    let verdict = |sizes: &str| {
        let dumps = Vec::from_iter(sizes.split(' ').map(|size| format!("{size}.heap")));
        sandbox.json_of(&format!("leaks {}", dumps.join(" ")))["verdict"].take()
    };
    assert_eq!(verdict("100 100 100 100 100 500"), "inconclusive");
    assert_eq!(verdict("100 100 100 300 500"), "growing");
}

#[test]
fn dumps_in_the_wrong_order_get_no_verdict() {
    let sandbox = shops();
    for reversed in ["500.heap 100.heap", "100.heap 500.heap 300.heap"] {
        let report = sandbox.json_of(&format!("leaks {reversed}"));
        assert_eq!(report["verdict"], "inconclusive");
        assert!(text(&report["advice"]).contains("oldest first"), "{report}");
    }
}

#[test]
fn budgets_pass_at_their_limit_and_fail_past_it() {
    let sandbox = shops();
    for (passing, failing, evidence) in [
        ("--max-heap 300452", "--max-heap 300451", "300 kB  Item"),
        ("--max-count Item=300", "--max-count Item=299", "300 × Item; the limit is 299"),
        ("--max-bytes Item=300kB", "--max-bytes Item=299kB", "300 kB of Item"),
        ("--baseline 500.heap", "--baseline 100.heap", "+200 kB  Item"),
        ("--baseline 100.heap --max-growth 200kB", "--baseline 100.heap --max-growth 199%", "FAIL"),
    ] {
        sandbox.run(&format!("check 300.heap {passing}")).ok();
        let ran = sandbox.run(&format!("check 300.heap {failing}"));
        assert!(ran.status == 1 && ran.stdout.contains(evidence), "{ran:?}");
    }
    sandbox.run("check 300.heap").says(2, "--no-leaks");
    sandbox.run("check 300.heap --max-count Item").says(2, "as in Session=1000");
    sandbox.write("cut.heap", &shop(300)[..2000]);
    sandbox.run("check cut.heap --max-heap 1GB").says(2, "cut off");
}

#[test]
fn a_budget_on_a_class_that_the_heap_does_not_know_is_refused() {
    let sandbox = shops();
    for typed in ["Itme", "item", "Item ", " Item"] {
        for option in ["--max-count", "--max-bytes"] {
            let mut check = sandbox.tenure("check 300.heap");
            Ran::of(check.args([option, &format!("{typed}=10")]), "").says(2, "nearest are Item");
        }
    }
    // Its only object is garbage.
    sandbox.run("check 300.heap --max-count Lost=0").ok();
    sandbox.run("check 300.heap --max-count Mock=0").says(2, "add --allow-unloaded");
    sandbox.run("check 300.heap --max-count Mock=0 --allow-unloaded Mock").ok();
    sandbox.run("check 300.heap --max-count Moc=0 --allow-unloaded Mock").says(2, "named Moc");
    assert_eq!(sandbox.run("check 300.heap --max-count Item=0 --allow-unloaded Item").status, 1);
}

#[test]
fn a_recording_is_no_baseline_for_a_dump() {
    let sandbox = Sandbox::recorded("kept = {}");
    sandbox.run("check out --baseline out").ok();
    sandbox.run("check out/app-exit.heapsnapshot --baseline out").says(2, "of its own kind");
}

#[test]
fn a_limit_that_cannot_be_read_gets_an_example() {
    let sandbox = shops();
    for (options, example) in [
        ("--max-heap 1,5GB", "1.5GB"),
        ("--max-bytes Item=1,5GB", "1.5GB"),
        ("--max-heap 1GB --max-memory 1,5GB", "1.5GB"),
        ("--max-count Item=1,000", "such as 1000"),
        ("--baseline 100.heap --max-growth 0.1", "such as 10%"),
        ("--baseline 100.heap --max-growth 0,5%", "0.5%"),
    ] {
        sandbox.run(&format!("check 300.heap {options}")).says(2, example);
    }
}

#[test]
fn only_a_steady_verdict_or_an_accepted_leak_passes() {
    let sandbox = shops();
    let status = |words: &str| sandbox.run(&format!("check --no-leaks {words}")).status;
    assert_eq!(["300.heap 300.heap", "300.heap", "100.heap 300.heap"].map(status), [0, 1, 1]);
    assert_eq!(status("100.heap 300.heap --filter nothing"), 1);

    let known = sandbox.json_of("leaks 300.heap")["leaks"][0]["fingerprint"].clone();
    let list = format!("\u{feff}# Known leaks\r\n\r\n{}  the cart\r\n", text(&known));
    sandbox.write("utf8", &list);
    sandbox.write("utf16", list.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    sandbox.write("other", "0123456789ab\n");
    let accepting = |file| status(&format!("100.heap 300.heap --accept {file}"));
    assert_eq!(["utf8", "utf16", "other"].map(accepting), [0, 0, 1]);
    assert_eq!(status("300.heap --accept utf8"), 1);
    sandbox.write("wrong", "\ncart\n");
    sandbox.run("check --no-leaks 300.heap --accept wrong").says(2, "line 2 begins with cart");
}
