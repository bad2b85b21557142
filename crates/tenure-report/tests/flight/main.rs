//! Flight Recorder files that are built here, so that their collections and samples are known. Real
//! ones are compared with the JDK's own tool in the `tenure` crate's tests.

mod writer;

use std::io::Write;
use std::ops::Range;

use tenure_formats::{FlightRecording, Stream};
use tenure_heap::Workspace;
use tenure_report::growth::Verdict::{self, Growing, Inconclusive, Steady};
use tenure_report::leaks::Leaks;
use tenure_report::overview::Overview;
use writer::Chunk;

const MB: u64 = 1_000_000;
const SAMPLE: &str = "jdk.ObjectAllocationSample";
const RUN_MS: u64 = 60_000;

fn accepting(bytes: &[u8], accepted: &[String]) -> Result<Overview, tenure_formats::Error> {
    let (mut file, workspace) = (tempfile::NamedTempFile::new().unwrap(), Workspace::new(None));
    file.write_all(bytes).unwrap();
    let flight = FlightRecording::read(&workspace, Stream::open(file.path())?)?;
    let old = flight.old_samples(&workspace)?;
    Ok(Overview::of_flight(&flight, &old, &Default::default(), accepted)?)
}

fn report(chunk: &Chunk) -> Overview {
    accepting(&chunk.bytes(), &[]).unwrap()
}

/// A collection every three seconds, and the size after each.
fn collected(name: &str, size: impl Fn(u64) -> u64) -> Chunk {
    let mut chunk = Chunk::of_process(7);
    (1..=20).for_each(|n| chunk.collection(n * RUN_MS / 20, name, 1, size(n)));
    chunk
}

fn rising(n: u64) -> u64 {
    20 * MB + n * 4 * MB
}

/// Adds a static list of `Shop`, and six samples in it that were born evenly in these seconds.
fn keep(chunk: &mut Chunk, field: &str, seconds: Range<u64>, has_root: bool) {
    let stack = chunk.stack(&[("java/util/Arrays", "copyOf", 1), ("p/Shop", field, 9)]);
    let class = chunk.object("java/lang/Class", "Class Name: p.Shop", None);
    let list = chunk.object("java/util/ArrayList", "Size: 9000", Some((class, field)));
    let table = chunk.object("[Ljava/lang/Object;", "", Some((list, "elementData")));
    for n in 0..6 {
        let index = n.to_string();
        let order = chunk.object("p/Order", "", has_root.then_some((table, &index)));
        let born = 1000 * seconds.start + 1000 * (seconds.end - seconds.start) * n / 6;
        chunk.old_sample(born, stack, order, has_root);
    }
}

fn holders(leaks: &Leaks) -> Vec<(&str, bool)> {
    let all = leaks.leaks.iter();
    all.map(|it| (it.holding.holder.as_deref().unwrap_or("?"), it.growth_bytes.is_some())).collect()
}

fn sites(report: &Overview) -> Vec<(String, u64)> {
    let rows = report.busy_sites.iter().flatten();
    rows.map(|row| (row.position.function_at_line(), row.tally.bytes)).collect()
}

/// With something of everything.
fn leaking() -> Chunk {
    let mut chunk = collected("G1Full", rising);
    let stack = chunk.stack(&[("p/Shop", "take", 3)]);
    chunk.allocation(SAMPLE, 5, stack, 700);
    keep(&mut chunk, "ORDERS", 15..60, true);
    chunk
}

#[test]
fn each_chunk_has_its_own_constants_and_bytes_count_once() {
    let (mut first, mut second) = (Chunk::of_process(7), Chunk::of_process(7));
    let glue = ("p/Shop$$Lambda$3+0x0000000800c03000.1234", "get", 0);
    let stack = first.stack(&[("java/util/HashMap", "put", 5), glue, ("p/Shop", "take", 3)]);
    first.allocation(SAMPLE, 5, stack, 700);
    first.allocation("jdk.ObjectAllocationInNewTLAB", 5, stack, 9000);
    first.allocation(SAMPLE, 6, 999, 30);
    let other =
        second.stack(&[("p/Till", "ring", 8), ("p/Till", "open", 2), ("p/Till", "main", 1)]);
    assert_eq!(other, stack);
    second.allocation(SAMPLE, 7, other, 200);
    let both = accepting(&[first.bytes(), second.bytes()].concat(), &[]).unwrap();
    let expected = [("p.Shop.take:3", 700), ("p.Till.ring:8", 200), ("(unknown)", 30)];
    assert_eq!(sites(&both), expected.map(|(site, bytes)| (site.to_owned(), bytes)));
    let about = both.recording;
    assert_eq!([about.program, about.runtime], ["shop.jar", "Flight Recorder, Java 21.0.2"]);

    let mut older = Chunk::of_process(7);
    older.allocation("jdk.ObjectAllocationInNewTLAB", 5, 0, 9000);
    assert_eq!(sites(&report(&older)), [("(runtime)".to_owned(), 9000)]);
}

#[test]
fn sizes_alone_show_growth_only_after_collections_of_the_whole_heap() {
    let verdict = |name, size: fn(u64) -> u64| report(&collected(name, size)).leaks.verdict;
    for name in ["G1Full", "SerialOld", "ParallelOld", "Z", "ZGC Major", "Shenandoah"] {
        assert_eq!(
            [verdict(name, rising), verdict(name, |_| 30 * MB)],
            [Growing, Steady],
            "{name}"
        );
    }
    for name in ["G1New", "DefNew", "ParallelScavenge", "ZGC Minor", "Unheard Of"] {
        let verdicts = [verdict(name, rising), verdict(name, |_| 30 * MB)];
        assert_eq!(verdicts, [Inconclusive, Steady], "{name}");
    }
    // A concurrent collector may leave as much as this lying.
    let slowly = |n| 20 * MB + n * MB / 4;
    assert_eq!([verdict("G1Full", slowly), verdict("Z", slowly)], [Growing, Inconclusive]);
}

#[test]
fn g1_s_live_size_is_the_lowest_after_each_marking_that_ran() {
    let verdict = |pauses, floor: fn(u64) -> u64| -> Verdict {
        let mut chunk = Chunk::of_process(7);
        for n in 1..=20 {
            chunk.collection(n * 3000, "G1Old", pauses, 190 * MB);
            for (at, garbage) in (1..).zip([60 * MB + n * MB, 0, 20 * MB]) {
                chunk.collection(n * 3000 + at * 500, "G1New", 1, floor(n) + garbage);
            }
        }
        report(&chunk).leaks.verdict
    };
    assert_eq!([verdict(1, rising), verdict(1, |_| 30 * MB)], [Growing, Steady]);
    assert_eq!(verdict(0, rising), Inconclusive);
}

#[test]
fn full_collections_early_in_a_run_do_not_speak_for_its_end() {
    let mut chunk = collected("G1New", |n| rising(n.min(12)));
    (1..=12).for_each(|n| chunk.collection(n * 3000 + 1, "G1Full", 1, rising(n)));
    assert_eq!(report(&chunk).leaks.verdict, Steady);
}

#[test]
fn live_samples_of_every_age_bear_out_a_rise_and_name_its_holder() {
    let with_leak = |leaked: Option<bool>| {
        let mut chunk = collected("G1New", rising);
        keep(&mut chunk, "CATALOGUE", 0..8, true);
        keep(&mut chunk, "RECENT", 38..60, true);
        leaked.into_iter().for_each(|is_alive| keep(&mut chunk, "ORDERS", 15..60, is_alive));
        report(&chunk).leaks
    };
    let leaks = with_leak(Some(true));
    assert_eq!((leaks.verdict, holders(&leaks)), (Growing, vec![("Shop.ORDERS", true)]));
    let (leak, site) = (&leaks.leaks[0], leaks.leaks[0].allocated_at.as_ref().unwrap());
    assert_eq!(
        (leak.class.as_deref(), leak.samples, leak.by_fit),
        (Some("p.Order"), Some(6), true)
    );
    assert_eq!(site.position.function_at_line(), "p.Shop.ORDERS:9");
    let cuts = leak.holding.steps.iter().filter(|step| step.cut);
    assert_eq!(Vec::from_iter(cuts.map(|step| &step.edge)), ["ORDERS"]);
    assert!(leak.growth_bytes.unwrap().abs_diff(80 * MB / 3) < MB);

    for leaks in [with_leak(None), with_leak(Some(false))] {
        assert_eq!(leaks.verdict, Inconclusive);
        assert_eq!(holders(&leaks), [("Shop.RECENT", false), ("Shop.CATALOGUE", false)]);
    }
}

#[test]
fn without_paths_only_a_collection_of_the_whole_heap_shows_a_sample_to_be_alive() {
    let [young, full] = ["G1New", "G1Full"].map(|name| {
        let mut chunk = collected(name, rising);
        keep(&mut chunk, "ORDERS", 15..60, false);
        report(&chunk).leaks
    });
    assert_eq!((young.verdict, holders(&young)), (Inconclusive, vec![]));
    assert_eq!((full.verdict, holders(&full)), (Growing, vec![("?", true)]));
    assert!(
        [young, full].iter().all(|it| it.advice.as_ref().unwrap().contains("path-to-gc-roots"))
    );
}

#[test]
fn the_holder_is_the_innermost_collection_that_many_samples_share() {
    for (services, expected) in [(1, "Shop.SERVICES[*].items"), (6, "Shop.SERVICES")] {
        let mut chunk = collected("G1Full", rising);
        let list = |chunk: &mut Chunk, holder| {
            let list = chunk.object("java/util/ArrayList", "", Some(holder));
            chunk.object("[Ljava/lang/Object;", "", Some((list, "elementData")))
        };
        let class = chunk.object("java/lang/Class", "Class Name: p.Shop", None);
        let outer = list(&mut chunk, (class, "SERVICES"));
        let inner = Vec::from_iter((0..services).map(|n| {
            let service = chunk.object("p/Service", "", Some((outer, &n.to_string())));
            list(&mut chunk, (service, "items"))
        }));
        for n in 0..6 {
            let item = chunk.object("p/Item", "", Some((inner[n % services], &n.to_string())));
            chunk.old_sample(15_000 + 7500 * n as u64, 0, item, true);
        }
        assert_eq!(holders(&report(&chunk).leaks), [(expected, true)]);
    }
}

#[test]
fn accepting_a_leak_does_not_show_that_the_rest_is_steady() {
    let fingerprint = report(&leaking()).leaks.leaks.remove(0).fingerprint;
    let leaks = accepting(&leaking().bytes(), &[fingerprint]).unwrap().leaks;
    assert_eq!((leaks.remainder(), leaks.leaks.len()), (Inconclusive, 0));
}

#[test]
fn one_jvm_s_sizes_are_not_another_s_growth() {
    let mut other = Chunk::of_process(8);
    other.collection(61_000, "G1Full", 1, rising(21));
    let both = accepting(&[leaking().bytes(), other.bytes()].concat(), &[]).unwrap();
    assert_eq!((both.leaks.verdict, both.total.unwrap().bytes), (Inconclusive, 700));
    assert!(both.recording.notes.iter().any(|note| note.contains("several JVMs")));
}

#[test]
fn a_file_that_is_cut_anywhere_is_partial_or_refused_at_a_byte() {
    let whole = leaking().bytes();
    let outcomes = (4..whole.len()).step_by(7).map(|len| match accepting(&whole[..len], &[]) {
        Ok(report) => {
            report.recording.damage.unwrap().contains(&format!("{len}: the file is cut off"))
        }
        Err(error) => !error.to_string().starts_with(&format!("at byte {len}: ")),
    });
    let outcomes = Vec::from_iter(outcomes);
    assert!(outcomes.is_sorted() && outcomes[outcomes.len() / 2] && !outcomes[0]);

    let twice = [&whole, &whole[..whole.len() - 1]].concat();
    assert_eq!(accepting(&twice, &[]).unwrap().total.unwrap().bytes, 1400);
    let mut unfinished = whole;
    unfinished[64] = 3;
    let report = accepting(&unfinished, &[]).unwrap();
    assert!(report.leaks.partial && report.recording.damage.unwrap().contains("was killed"));
}

#[test]
fn damage_is_named_and_never_a_panic() {
    let whole = leaking().bytes();
    let outcome = |at: usize, byte| {
        let mut bytes = whole.clone();
        bytes[at] = byte;
        accepting(&bytes, &[])
            .map(|it| it.recording.damage)
            .unwrap_or_else(|it| Some(it.to_string()))
    };
    let noticed =
        (0..whole.len()).step_by(3).filter_map(|at| outcome(at, [0, 0x7f, 0xff][at / 3 % 3]));
    let noticed = Vec::from_iter(noticed);
    assert!(
        noticed.len() > whole.len() / 9 && noticed.iter().all(|why| why.starts_with("at byte"))
    );
    assert!(outcome(5, 0).unwrap().contains("format 0.1"));

    let mut endless = leaking();
    endless.constant("Loop", &writer::number(1));
    assert!(report(&endless).recording.damage.unwrap().contains("a table of constants is damaged"));
}
