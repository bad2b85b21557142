//! All that the viewer draws against time: the timeline, with sizes, classes, collections and dumps.

mod classes;
mod clock;

use classes::Classes;
pub use classes::{Band, ByClass};
use clock::WallClock;
use serde::Serialize;
use tenure_recording::{Collection, Event, files};

use super::Analysis;
use super::memory::MemoryHistory;
use super::replay::{Death, Object, Run, list_dump};
use super::thinned::Thinned;
use super::timeline::{Timeline, TimelineAnalysis};

const MAX_MARKS: usize = 1024;

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct History {
    /// Without its updates, which may be half a million.
    #[serde(flatten)]
    pub timeline: Timeline,
    /// From those, the most that was seen of each interval's objects.
    pub peak_bytes: Option<Vec<u64>>,
    /// Whether single objects' births are known, so that reports can be kept to a range of them.
    pub has_births: bool,
    /// Whether its dumps can be too, since objects have the same ids there.
    pub lasting_ids: bool,
    /// Null for a heap that was recorded from inside its VM.
    pub memory: Option<MemoryHistory>,
    /// For such a heap instead, if it has allocations.
    pub curve: Option<Vec<Size>>,
    pub by_class: ByClass,
    pub collections: Vec<Marks>,
    pub dumps: Vec<DumpMark>,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Size {
    pub time_ms: f64,
    pub live_bytes: Option<u64>,
    pub heap_bytes: u64,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct DumpMark {
    pub time_ms: u64,
    pub name: String,
    /// What it was written on, such as `exit` or `every-3`, if its name says.
    pub event: Option<String>,
}

/// The collections of one short span, at the time of its first.
#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Marks {
    pub time_ms: f64,
    pub minor: u64,
    pub major: u64,
}

/// The selection applies to the timeline.
#[derive(Default)]
pub struct HistoryAnalysis {
    timeline: TimelineAnalysis,
    classes: Classes,
    clock: WallClock,
    /// Minor and major.
    collections: Thinned<[u64; 2], MAX_MARKS, 1>,
    dumps: Vec<DumpMark>,
}

impl Analysis for HistoryAnalysis {
    type Report = History;
    const NEEDS_CURVE: bool = true;

    fn event(&mut self, run: &Run, event: &Event) {
        self.timeline.event(run, event);
        self.clock.event(run, event);
        match event {
            Event::Census(changes) => self.classes.census(run, changes),
            Event::Dump { ms, name } => {
                let event = files::dump_label(name);
                let mark = DumpMark { time_ms: *ms, name: name.clone(), event };
                list_dump(&mut self.dumps, mark, |it| &it.name);
            }
            _ => {}
        }
    }

    #[inline]
    fn freed(&mut self, _: &Run, object: &Object, death: Death) {
        self.classes.lived(object, Some(death.latest));
    }

    fn collected(&mut self, run: &Run, collection: Collection) {
        let counts = if collection == Collection::Minor { [1, 0] } else { [0, 1] };
        self.collections.add(WallClock::now(run), counts, |(_, sum), (_, more)| {
            *sum = [sum[0] + more[0], sum[1] + more[1]]
        });
    }

    fn finish(self, run: &Run) -> History {
        let Self { timeline, classes, clock, collections, dumps } = self;
        let sizes = run.curve().points.into_iter().map(|point| Size {
            time_ms: clock.ms(run, point.time),
            live_bytes: point.live_bytes,
            heap_bytes: point.heap_bytes,
        });
        let source = run.capabilities();
        let mut timeline = timeline.finish(run);
        let peak_bytes = timeline.updates.take().map(|updates| {
            let mut peaks = vec![0; timeline.intervals.len()];
            updates.iter().for_each(|one| peaks[one.interval] = one.bytes.max(peaks[one.interval]));
            peaks
        });
        let by_class = classes.finish(run, &clock);
        if source.watched && by_class.times_ms.len() < 4 {
            timeline.advice = Some("A larger `--pause-budget` allows more censuses.");
        }
        let mark = |(time, [minor, major]): (_, [_; 2])| Marks {
            time_ms: clock.ms(run, time),
            minor,
            major,
        };
        History {
            timeline,
            peak_bytes,
            has_births: source.births,
            lasting_ids: source.lasting_ids(),
            memory: run.memory(),
            curve: (source.timing.is_some() && !source.watched).then(|| sizes.collect()),
            by_class,
            collections: collections.points.into_iter().map(mark).collect(),
            dumps,
        }
    }
}
