//! A small VM on MMTk that reports to Tenure's recorder. `observer.rs` is the part to read.
//!
//!     tenure-mmtk PLAN exact|trace OBJECTS FOLDER
//!
//! It records a random program into FOLDER, writes each object's death by brute force to
//! `deaths.txt` there, one a line, and prints its own counts as JSON.

mod binding;
mod heap;
mod layout;
mod object;
mod observer;
mod oracle;
mod program;
mod threads;

use std::error::Error;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use heap::Heap;
use layout::{MOVED_BYTES, MOVES};
use observer::{OBSERVER, Observer, Spaces};
use tenure_recorder::{Folder, Level, Options, Recorder};

const USAGE: &str = "usage: tenure-mmtk SemiSpace|GenCopy|GenImmix|MarkSweep|MarkCompact exact|trace OBJECTS FOLDER";

fn main() -> Result<(), Box<dyn Error>> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let [plan, level, objects, folder] = &words[..] else { return Err(USAGE.into()) };
    // The heaps are small, so that collections come often.
    let (heap_kib, nursery, copying) = match plan.as_str() {
        "SemiSpace" => (384, false, true),
        "GenCopy" => (2048, true, true),
        "GenImmix" => (2048, true, false),
        "MarkSweep" => (1024, false, false),
        "MarkCompact" => (192, false, false),
        _ => return Err(USAGE.into()),
    };
    let level = match level.as_str() {
        "exact" => Level::Exact,
        "trace" => Level::Trace,
        _ => return Err(USAGE.into()),
    };
    let (objects, folder) = (objects.parse()?, Path::new(folder));

    let options = Options::new(format!("MMTk {plan}"), "random program", level);
    let recorder = Recorder::with_sink(options, "heap", Folder::new(folder)?)?;
    *OBSERVER.lock().unwrap() = Some(Observer::new(recorder, Spaces { nursery, copying }));

    let mut heap = Heap::new(&format!(
        "plan={plan} gc_trigger=FixedHeapSize:{heap_kib}k nursery=Fixed:131072"
    ));
    program::run(&mut heap, objects);
    let oracle = heap.finish();

    let Observer { recorder, ids_checked, wrong_ids, .. } =
        OBSERVER.lock().unwrap().take().expect("it was set above");
    recorder.finish()?;

    let mut deaths = BufWriter::new(File::create(folder.join("deaths.txt"))?);
    for death in oracle.deaths() {
        writeln!(deaths, "{}", death.map(|tick| tick.to_string()).unwrap_or_default())?;
    }
    deaths.flush()?;
    let (moves, bytes) = (MOVES.load(Relaxed), MOVED_BYTES.load(Relaxed));
    println!(
        r#"{{"moves":{moves},"moved_bytes":{bytes},"ids_checked":{ids_checked},"wrong_ids":{wrong_ids}}}"#
    );
    Ok(())
}
