//! What leaks in a Flight Recorder file, whose JVM collected only when it chose to.
//!
//! The sizes after collections of the whole heap are judged as any recording's are. Many files have
//! too few. A size after any other collection is an upper bound: if those are level, so is the heap.
//! If they rise, that may be dead objects, so the old-object samples must bear it out.

mod samples;

use samples::{Ages, Group, SampleAges};
use tenure_formats::{FlightRecording, LiveSizes, OldSamples};
use tenure_heap::Result;

use super::{Leak, Leaks};
use crate::growth::{Growth, Verdict};
use crate::overview::{Overview, OverviewAnalysis};
use crate::recording::memory::{MemoryHistory, Sizes};
use crate::recording::{Replay, ReplayOptions};

const NO_SIZES: &str = "The file has no sizes after collections. Record for longer, with Flight \
    Recorder's `default` or `profile` settings.";
const UNCLEAR: &str = "There were too few collections for how much the size swings. Record for \
    longer, or run `jcmd PID GC.run` now and then as it records.";
const MAY_BE_DEAD: &str = "The heap rises, but that may be dead objects which the collector has \
    yet to free. Record for longer, or run `jcmd PID GC.run` now and then as it records.";
const FOR_PATHS: &str = "To see what keeps its objects, write the file with `jcmd PID JFR.dump \
    path-to-gc-roots=true`.";
const NO_HOLDER: &str = "The old-object samples are too few, or too early, to show which holder \
    grows. Two heap dumps would.";
const UPPER_BOUNDS: &str = "The whole heap was collected too seldom, so the sizes are those after \
    any collection, and may include dead objects.";

impl Overview {
    /// `accepted` are the fingerprints of the leaks to take out.
    pub fn of_flight(
        flight: &FlightRecording,
        old: &OldSamples,
        options: &ReplayOptions,
        accepted: &[String],
    ) -> Result<Self> {
        let analyse = |sizes| {
            let mut replay = Replay::new(OverviewAnalysis::default()).with(options.clone());
            flight.replay(sizes, &mut replay);
            replay.finish(flight.damage.clone())
        };
        let mut overview = analyse(LiveSizes::AfterWholeHeap);
        let is_exact = overview.growth.verdict != Verdict::Inconclusive
            && overview.memory.as_ref().is_some_and(has_late_live_size);
        if !is_exact {
            overview.growth = analyse(LiveSizes::AfterEveryCollection).growth;
        }
        let sizes = overview.memory.as_ref().map_or(&[][..], |memory| &memory.sizes);
        let ages = SampleAges::new(old, sizes, options.warm_up_ms);
        let (groups, growth) = (ages.groups()?, &mut overview.growth);

        let best_ages = groups.first().map_or(Ages::Uneven, |group| group.ages);
        let is_proven = is_exact
            && (growth.late_bytes.saturating_mul(3) > flight.dead_space()
                || !growth.pools.is_empty());
        growth.pools.retain(|_| is_exact);
        let is_doubtful = growth.verdict == Verdict::Growing
            && !is_proven
            && !(best_ages == Ages::All && growth.late_bytes > 0);
        if is_doubtful {
            (growth.verdict, growth.late_bytes) = (Verdict::Inconclusive, 0);
        }

        let has_fit = growth.late_bytes > 0 && best_ages != Ages::Uneven;
        let mut leaks = Leaks::of_growth(growth, flight.damage.is_some());
        let advice = match growth.verdict {
            Verdict::Inconclusive if sizes.is_empty() => Some(NO_SIZES),
            Verdict::Inconclusive if options.warm_up_ms >= overview.recording.duration_ms => {
                growth.advice
            }
            Verdict::Inconclusive => Some(if is_doubtful { MAY_BE_DEAD } else { UNCLEAR }),
            Verdict::Growing if growth.late_bytes > 0 && old.has_paths && !has_fit => {
                Some(NO_HOLDER)
            }
            _ => None,
        };
        let wants_paths = !old.has_paths && (is_doubtful || growth.late_bytes > 0);
        let advice = Vec::from_iter(advice.into_iter().chain(wants_paths.then_some(FOR_PATHS)));
        leaks.advice = (!advice.is_empty()).then(|| advice.join(" "));
        leaks.notes.extend((!is_exact && !sizes.is_empty()).then(|| UPPER_BOUNDS.into()));
        overview.recording.notes.extend(leaks.notes.clone());
        if has_fit {
            let dead = if is_exact { 0 } else { ages.dead() };
            leaks.leaks.splice(..0, share_out(groups, dead, growth));
        } else if growth.verdict == Verdict::Inconclusive || growth.late_bytes > 0 {
            leaks.leaks.extend(groups.into_iter().map(|group| group.leak));
        }
        // Samples are too few to show that the rest of a growing heap is steady.
        leaks.take_out(accepted, false);
        leaks.remainder = Some(match leaks.remainder() {
            Verdict::Steady if leaks.verdict == Verdict::Growing => Verdict::Inconclusive,
            other => other,
        });
        overview.leaks = leaks;
        Ok(overview)
    }
}

/// Reports speak of the last third of the work.
fn has_late_live_size(memory: &MemoryHistory) -> bool {
    let work = |sizes: &[Sizes]| sizes.last().map(|last| last.work_ms);
    work(&memory.live).zip(work(&memory.sizes)).is_some_and(|(live, all)| live >= all / 3 * 2)
}

/// Gives each group that keeps gaining its part of the growth. `dead` samples have a part too.
fn share_out(mut groups: Vec<Group>, dead: usize, growth: &Growth) -> Vec<Leak> {
    groups.retain(|group| group.ages != Ages::Uneven);
    let all = dead + groups.iter().map(|group| group.late).sum::<usize>();
    let latest = growth.live_bytes.unwrap_or(0);
    let leak = |Group { leak, late, oldest, .. }| {
        let bytes = growth.late_bytes as f64 * late as f64 / all as f64;
        let retained = ((3.0 * bytes * (1.0 - oldest)) as u64).min(latest);
        Leak { count: None, retained, by_fit: true, ..leak.growing(bytes as u64, growth) }
    };
    groups.into_iter().map(leak).collect()
}
