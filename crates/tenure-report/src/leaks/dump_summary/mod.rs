//! What is remembered of a dump, so that another can be compared with it by its holders' paths.

mod fields;
mod matching;

use fields::FieldSizes;
use matching::Match;
use rustc_hash::FxHashMap;
use tenure_heap::{
    Accumulation, Accumulations, Census, Field, Graph, LeakSearch, Node, PathTree, Provenance,
    Reach, Result, Retention, Workspace, garbage_note,
};

use super::finding::{fingerprint_of, identity, stable_class};

/// Less than this, or than one part in this many of itself, is no growth for a holder.
const MIN_GAIN: u64 = 32_000;
const MIN_GAIN_PARTS: u64 = 25;
/// Fewer objects may be containers that grow inside.
const MIN_ENTRIES: u64 = 64;
/// Entries with no more objects than before may only have been replaced by somewhat larger ones.
const MIN_BYTES_PARTS: u64 = 4;

/// Bytes, by the name that a class has in any dump.
type ClassBytes = FxHashMap<String, u64>;

#[derive(Default)]
pub(super) struct DumpSummary {
    pub live_bytes: u64,
    /// Of the runtime's own classes, such as compiled code.
    pub runtime_bytes: u64,
    least_bytes: u64,
    pub is_partial: bool,
    pub garbage_note: Option<String>,
    pub format: &'static str,
    pub provenance: Provenance,
    classes: ClassBytes,
    sizes: Vec<Size>,
    /// Of the clusters that have no holder. Where many objects share them, that may be chance.
    unheld: Vec<Size>,
    fields: FieldSizes,
}

/// The positions of the fields that have grown, among those of a cluster's members.
pub(super) type ChooseFields<'a> = &'a (dyn Fn(&[Field]) -> Vec<usize> + Sync);

#[derive(Default)]
struct Size {
    holders: Vec<String>,
    class: String,
    count: u64,
    /// How many objects of that very class the whole heap has.
    alike: u64,
    containers: u64,
    bytes: u64,
    classes: ClassBytes,
    /// Its fingerprint, if that is among the accepted.
    accepted: Option<String>,
    /// As in [`Accumulation`].
    field: Option<(Field, usize)>,
}

impl DumpSummary {
    /// With nothing to `choose` them by, fields are not measured.
    pub fn new(
        workspace: &Workspace,
        graph: &Graph,
        is_marked: impl Fn(Node) -> bool + Sync,
        choose: Option<ChooseFields>,
        accepted: &[String],
    ) -> Result<(Self, Vec<Accumulation>)> {
        let retention = Retention::new(workspace, graph)?;
        // What waits for a finalizer is held only weakly, and takes room all the same.
        let is_live = |node: &Node| retention.reach.of(*node) != Reach::Unreachable;
        let (search, (totals, census)) = rayon::join(
            || LeakSearch::new(workspace, graph, &retention, &is_marked, !accepted.is_empty()),
            || (retention.reach.totals(graph), Census::of(graph, graph.nodes().filter(is_live))),
        );
        let (mut search, mut fields) = (search?, FieldSizes::default());
        if let Some(choose) = choose {
            let all = search.look_inside((workspace, graph, &retention), &is_marked, choose)?;
            all.iter().for_each(|one| fields.add(one));
        }
        // The search for paths needs the room.
        drop(retention);
        let Accumulations { held: found, unheld } = search
            .accumulations(graph, &PathTree::as_far_as(workspace, graph, &search.goals())?)?;
        let sizes = found.iter().map(|one| Size {
            holders: one.holders.iter().map(|holder| identity(graph, holder)).collect(),
            class: stable_class(graph, one).to_owned(),
            count: one.count,
            alike: census.totals[one.class as usize].count,
            containers: one.containers.count,
            bytes: one.retained + one.outside_bytes,
            classes: by_name(graph, one.classes.iter().map(|(&at, it)| (at as usize, it.bytes))),
            accepted: Some(fingerprint_of(graph, one)).filter(|own| accepted.contains(own)),
            field: one.field.clone(),
        });
        let unheld = unheld.into_iter().map(|(class, bytes)| {
            let class = graph.about.rules.stable_name(&graph.classes[class as usize].name).into();
            Size { class, bytes, ..Size::default() }
        });
        let outside: u64 =
            found.iter().filter(|one| one.field.is_none()).map(|one| one.outside_bytes).sum();
        let classes = by_name(graph, census.totals.iter().map(|it| it.bytes).enumerate());
        let is_runtimes = |class: &str| graph.about.rules.is_runtime_owned([class, "", ""]);
        let summary = Self {
            runtime_bytes: classes.iter().filter(|it| is_runtimes(it.0)).map(|it| it.1).sum(),
            live_bytes: totals[Reach::Strong as usize].bytes + outside,
            least_bytes: search.least_bytes,
            is_partial: graph.about.damage.is_some() || totals[Reach::Strong as usize].count == 0,
            garbage_note: garbage_note(&totals).filter(|_| graph.about.damage.is_none()),
            format: graph.about.format,
            provenance: graph.about.provenance.clone(),
            classes,
            sizes: sizes.collect(),
            unheld: unheld.collect(),
            fields,
        };
        Ok((summary, found))
    }

    /// The positions of the fields of a later cluster that have grown since.
    pub fn grown_fields(&self, fields: &[Field]) -> Vec<usize> {
        self.fields.grown(fields)
    }

    /// Of its accumulations.
    pub fn count(&self) -> usize {
        self.sizes.len()
    }

    /// The positions and fingerprints of the accumulations that are accepted.
    pub fn accepted(&self) -> impl Iterator<Item = (usize, &String)> {
        self.sizes.iter().enumerate().filter_map(|(at, size)| Some((at, size.accepted.as_ref()?)))
    }

    /// The live size without those.
    pub fn rest_bytes(&self) -> u64 {
        self.live_bytes.saturating_sub(self.accepted().map(|(at, _)| self.sizes[at].bytes).sum())
    }

    /// What each of `later`'s accumulations has gained since, or 0 if that is too little to count.
    pub fn gains(&self, later: &Self) -> Vec<u64> {
        later.noticeable(self.all_gains(later), u64::MAX)
    }

    /// However little that is.
    ///
    /// One that is not found here may only have had another path. So each gain must also show in the
    /// totals of its classes, which depend on no path.
    pub fn all_gains(&self, later: &Self) -> Vec<u64> {
        let pairs = Vec::from_iter(later.sizes.iter().zip(self.matches(later)));
        let claim = |(new, before): &(&Size, Match), class: &str| {
            let had = before.size.map_or(0, |it| of(&it.classes, class));
            let more = of(&new.classes, class).saturating_sub(had);
            if before.is_sure { more.min(new.bytes.saturating_sub(before.bytes)) } else { 0 }
        };
        let mut claimed = ClassBytes::default();
        for pair in &pairs {
            for class in pair.0.classes.keys() {
                *claimed.entry(class.clone()).or_default() += claim(pair, class);
            }
        }
        let gain = |pair: &(&Size, Match)| {
            let &(size, Match { size: before, bytes, is_sure }) = pair;
            // The same entries may only have come to own what they shared.
            let has_no_more =
                before.is_some_and(|it| it.class == size.class && size.count <= it.count);
            let is_slight =
                size.count >= MIN_ENTRIES && size.bytes <= bytes + bytes / MIN_BYTES_PARTS;
            // What the others have surely gained is not also this one's.
            let others = |class: &str| match is_sure && !has_no_more {
                true => 0,
                false => of(&claimed, class).saturating_sub(claim(pair, class)),
            };
            let gained = |class: &str| self.class_gain(later, class).saturating_sub(others(class));
            let outside = size.bytes.saturating_sub(size.classes.values().sum());
            let by_classes: u64 =
                size.classes.iter().map(|(class, &bytes)| bytes.min(gained(class))).sum();
            let new_share =
                gained(&size.class) as f64 / of(&size.classes, &size.class).max(1) as f64;
            // A larger heap has coarser clusters, so a small one may have taken in its neighbours.
            let more = size.bytes.saturating_sub(bytes.max(later.least_bytes));
            let by_path = match before {
                _ if size.field.is_some() => more,
                _ if has_no_more && is_slight => 0,
                Some(it) if it.class == size.class => more,
                // The same objects may only be grouped in another way, so its own class must have gained.
                _ => more.min((size.bytes as f64 * new_share) as u64),
            };
            // Temporary objects in the earlier dump may hide the gain of the common classes.
            let entries = before.filter(|it| it.class == size.class).map_or(0, |it| {
                size.count.saturating_sub(it.count).min(size.alike.saturating_sub(it.alike))
            });
            let by_own_class =
                (size.bytes as f64 * entries as f64 / size.count.max(1) as f64) as u64;
            by_path.min((by_classes + outside).max(by_own_class))
        };
        pairs.iter().map(gain).collect()
    }

    /// The `gains` of its accumulations, each without those of its fields, or 0 if that is too little to
    /// count. With `enough` bytes, a gain counts however large its holder is.
    pub fn noticeable(&self, mut gains: Vec<u64>, enough: u64) -> Vec<u64> {
        for (at, size) in self.sizes.iter().enumerate() {
            if let Some((_, outer)) = size.field {
                gains[outer] = gains[outer].saturating_sub(gains[at]);
            }
        }
        let least = |size: &Size| (size.bytes / MIN_GAIN_PARTS).min(enough).max(MIN_GAIN);
        let count = |(gain, size)| if gain >= least(size) { gain } else { 0 };
        gains.into_iter().zip(&self.sizes).map(count).collect()
    }

    /// Names the holders of `later`'s accumulations anew by how they grew: containers if most of a gain came
    /// with new ones, and a field that grew with the objects that it shares.
    pub fn refine(
        &self,
        later: &mut Self,
        (graph, found): (&Graph, &mut [Accumulation]),
        accepted: &[String],
    ) -> Result<()> {
        for ((size, before), one) in later.sizes.iter().zip(self.matches(later)).zip(&mut *found) {
            let Some(before) = before.size.filter(|it| it.containers > 0) else { continue };
            let added = size.containers.saturating_sub(before.containers);
            let with_them = added * (before.bytes / before.containers);
            // A second container may only be about to replace the first.
            if size.containers > 2 && with_them > size.bytes.saturating_sub(before.bytes) / 3 * 2 {
                one.blame_containers(graph)?;
            }
        }
        let (wholes, fields) = found.split_at_mut(found.partition_point(|it| it.field.is_none()));
        let gains = self.gains(later);
        for (field, size) in fields.iter().zip(&mut later.sizes[wholes.len()..]) {
            for (at, one) in wholes.iter_mut().enumerate() {
                if gains[at] > 0 && one.blame_field(graph, field)? {
                    size.bytes = 0;
                }
            }
        }
        for (size, one) in later.sizes.iter_mut().zip(found) {
            size.accepted = Some(fingerprint_of(graph, one)).filter(|own| accepted.contains(own));
        }
        Ok(())
    }

    /// What the accumulations with no more entries than before have gained, as a table does that is copied.
    pub fn resized(&self, later: &Self) -> u64 {
        let pairs = later.sizes.iter().zip(self.matches(later));
        let same = pairs
            .filter_map(|(size, it)| Some((size, it.size.filter(|it| size.count <= it.count)?)));
        same.map(|(size, before)| size.bytes.saturating_sub(before.bytes)).sum()
    }

    /// What a class has gained outside one of `later`'s accumulations, which has this gain.
    pub fn gain_elsewhere(&self, later: &Self, (at, gain): (usize, u64), class: &str) -> u64 {
        let size = &later.sizes[at];
        let inside = of(&size.classes, class) as f64 * gain as f64 / size.bytes.max(1) as f64;
        self.class_gain(later, class).saturating_sub(inside as u64)
    }

    fn class_gain(&self, later: &Self, class: &str) -> u64 {
        of(&later.classes, class).saturating_sub(of(&self.classes, class))
    }

    /// How large each of `later`'s accumulations was, or 0 if it is not found here.
    pub fn sizes_of(&self, later: &Self) -> Vec<u64> {
        self.matches(later).into_iter().map(|before| before.bytes).collect()
    }
}

fn of(all: &ClassBytes, class: &str) -> u64 {
    all.get(class).copied().unwrap_or(0)
}

fn by_name(graph: &Graph, classes: impl Iterator<Item = (usize, u64)>) -> ClassBytes {
    let mut sums = ClassBytes::default();
    for (class, bytes) in classes.filter(|class| class.1 > 0) {
        *sums
            .entry(graph.about.rules.stable_name(&graph.classes[class].name).into())
            .or_default() += bytes;
    }
    sums
}

#[test]
fn a_holder_s_gain_shows_though_the_earlier_dump_is_full_of_temporary_objects() {
    let dump = |entries: u64, other_strings: u64| {
        let classes = |more| {
            let rows = [("Entry", entries * 10), ("String", entries * 990 + more)];
            ClassBytes::from_iter(rows.map(|(name, bytes)| (name.into(), bytes)))
        };
        let (holders, class, bytes) = (vec!["table".into()], "Entry".into(), entries * 1000);
        let (count, alike) = (entries, entries);
        let size =
            Size { holders, class, count, alike, bytes, classes: classes(0), ..Size::default() };
        DumpSummary { classes: classes(other_strings), sizes: vec![size], ..DumpSummary::default() }
    };
    assert_eq!(dump(4000, 9_000_000).gains(&dump(5000, 0)), [1_000_000]);
    assert_eq!(dump(4000, 9_000_000).gains(&dump(4000, 0)), [0]);
}

#[test]
fn the_same_entries_gain_only_what_is_new_in_the_heap() {
    let dump = |own: u64, shared: u64| {
        let classes = |strings| ClassBytes::from_iter([("String".into(), strings)]);
        let (holders, class) = (vec!["tests".into()], "Test".into());
        let size = Size {
            holders,
            class,
            count: 500,
            bytes: own,
            classes: classes(own),
            ..Size::default()
        };
        DumpSummary { classes: classes(own + shared), sizes: vec![size], ..DumpSummary::default() }
    };
    let before = dump(2_000_000, 3_000_000);
    assert_eq!(before.gains(&dump(4_000_000, 3_000_000)), [2_000_000]);
    assert_eq!(before.gains(&dump(4_000_000, 1_000_000)), [0]);
    assert_eq!(before.gains(&dump(2_200_000, 3_000_000)), [0]);
}

#[test]
fn a_holder_whose_objects_are_only_grouped_anew_does_not_gain_by_another_s_strings() {
    let dump = |class: &str, bytes: u64, all_strings: u64| {
        let classes = |rows: &[(&str, u64)]| rows.iter().map(|it| (it.0.into(), it.1)).collect();
        let size = Size {
            holders: vec!["modules".into()],
            class: class.into(),
            count: 10,
            alike: 10,
            bytes,
            classes: classes(&[(class, 500_000), ("str", bytes - 500_000)]),
            ..Size::default()
        };
        let classes = classes(&[("module", 500_000), ("type", 500_000), ("str", all_strings)]);
        DumpSummary { classes, sizes: vec![size], ..DumpSummary::default() }
    };
    let before = dump("module", 6_000_000, 14_000_000);
    assert_eq!(before.gains(&dump("type", 14_000_000, 19_000_000)), [0]);
    assert_eq!(before.gains(&dump("module", 11_000_000, 19_000_000)), [5_000_000]);
}

#[test]
fn a_cluster_that_only_found_a_holder_does_not_gain_by_a_leak_of_its_class() {
    let functions = |holder: &str, bytes: u64| Size {
        holders: Vec::from_iter([holder.into()].into_iter().filter(|_| !holder.is_empty())),
        class: "Function".into(),
        bytes,
        classes: ClassBytes::from_iter([("Function".into(), bytes)]),
        ..Size::default()
    };
    let dump = |sizes: Vec<Size>, unheld: Vec<Size>| {
        let all = sizes.iter().chain(&unheld).map(|size| size.bytes).sum();
        let classes = ClassBytes::from_iter([("Function".into(), all)]);
        DumpSummary { classes, sizes, unheld, ..DumpSummary::default() }
    };
    let before = dump(vec![functions("exports", 90_000)], vec![functions("", 770_000)]);
    let listeners = || functions("listeners", 630_000);
    let mut shared = functions("URL", 860_000);
    shared.holders.push("exports".into());
    let with_holder = dump(vec![listeners(), shared], vec![]);
    assert_eq!(before.gains(&with_holder), [630_000, 0]);
    let joined = dump(vec![listeners(), functions("exports", 860_000)], vec![]);
    assert_eq!(before.gains(&joined), [630_000, 0]);
    let without = vec![listeners(), functions("exports", 90_000)];
    assert_eq!(before.gains(&dump(without, vec![functions("", 770_000)])), [630_000, 0]);

    // Here its objects were in no cluster at all.
    let classes = ClassBytes::from_iter([("Function".into(), 1_160_000)]);
    let before = DumpSummary { classes, ..dump(vec![functions("listeners", 300_000)], vec![]) };
    assert_eq!(before.gains(&with_holder), [330_000, 0]);
}
