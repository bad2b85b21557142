//! The reports on a recording.

mod allocs;
mod classic;
mod cycles;
mod histogram;
mod lifetimes;
mod memory;
mod overview;
mod simulation;
mod timeline;

pub use allocs::{alloc_sites, alloc_tree};
pub use classic::{classic_allocs, classic_histogram};
pub use cycles::cycles;
pub use histogram::{histogram, profile_total};
pub use lifetimes::lifetimes;
pub use memory::heaps;
pub use overview::overview;
pub use simulation::simulation;
use tenure_formats::rules::short_path;
use tenure_report::recording::lifetimes::{Curve, Moment, Point};
use tenure_report::recording::{About, CodePosition};
use tenure_report::words::Coverage;
pub use timeline::timeline;

use super::table::shorten;
use super::units::{bytes, counted, duration};
use super::{chart, printable};

const BAR: usize = 10;
const CURVE: usize = 40;

/// The program, and how far the recording can be trusted.
fn heading(about: &About, coverage: Option<Coverage>) -> String {
    let mut parts = vec![shorten(&about.program, 40), about.runtime.clone()];
    parts.extend((about.duration_ms != 0).then(|| duration(about.duration_ms)));
    parts.extend((coverage == Some(Coverage::Sampled)).then(|| "estimated from samples".into()));
    parts.extend(about.damage.as_ref().map(|_| "partial".into()));
    parts.extend((about.misuses != 0).then(|| counted(about.misuses, "ignored call")));
    parts.retain(|part| !part.is_empty());
    printable(&parts.join(" · ")).into_owned()
}

/// What "live" means: a recording that stops early never learnt what was garbage.
fn survival(about: &About) -> &'static str {
    if about.damage.is_some() {
        "not yet freed when the recording stops"
    } else if about.capabilities.births_only {
        "allocated, and perhaps dead"
    } else {
        "alive at the end"
    }
}

/// A figure, or a question mark for one that is not known.
fn known(figure: Option<u64>, unit: fn(u64) -> String) -> String {
    figure.map_or_else(|| "?".into(), unit)
}

/// `3 objects (96 B)`, or as much of that as is known.
fn amount(objects: Option<u64>, size: u64) -> String {
    objects.map_or_else(|| bytes(size), |n| format!("{} ({})", counted(n, "object"), bytes(size)))
}

/// `file:line function`.
pub(super) fn code_position(position: &CodePosition) -> String {
    let Some(location) = position.location() else { return position.function_at_line() };
    format!("{} {}", short_path(&location), position.function)
}

/// The live size and the heap's, on one scale.
fn curves(curve: &Curve) -> String {
    let max = curve.peak_heap.bytes;
    let end = curve.points.last().map_or(0, |point| point.time).max(1);
    let line = |name: &str, size: fn(&Point) -> u64, peak: Moment| {
        let mut values = chart::resample(&curve.points.iter().map(size).collect::<Vec<_>>(), CURVE);
        // A brief peak can fall between two points.
        let column = (u128::from(peak.time) * CURVE as u128 / u128::from(end)) as usize;
        values[column.min(CURVE - 1)] = peak.bytes;
        format!("  {name:<9}  {}  peak {}\n", chart::columns(&values, max), bytes(peak.bytes))
    };
    let live = curve.peak_live.map(|peak| line("reachable", |p| p.live_bytes.unwrap_or(0), peak));
    let heap = line("not freed", |point| point.heap_bytes, curve.peak_heap);
    live.unwrap_or_default() + &heap
}
