//! The first pass over the heap: counts, classes and roots, and pieces for later passes.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_heap::Workspace;

use super::index::REGION_BITS;
use super::recent::{Alike, Kind, Recent};
use super::tally::Tally;
use super::top_level::TopLevel;
use super::types::PRIMITIVES;
use super::walker::{ClassRecord, Form, HEAP_INFO, Object, Record, Span, Values, Walker};
use crate::error::unless_cut;
use crate::{Input, Result};

const PIECE: u64 = 64 << 10;

/// A short run of the heap: a unit of parallel work, and what is read again to find one object.
pub struct Piece {
    pub span: Span,
    pub objects: u32,
    pub ids: RangeInclusive<u64>,
}

pub struct Root {
    offset: u64,
    pub tag: u8,
    pub id: u64,
    pub numbers: [u32; 2],
}

/// The lists are in file order.
#[derive(Default)]
pub struct HeapScan {
    pub pieces: Vec<Piece>,
    /// Each class's offset, id and record.
    pub classes: Vec<(u64, u64, ClassRecord)>,
    pub roots: Vec<Root>,
    /// The primitive arrays come first, in the order of [`PRIMITIVES`].
    pub tallies: Vec<Tally>,
    /// Where the tallies of instances, and of object arrays, are by class.
    slots: [FxHashMap<u64, usize>; 2],
    /// Every bit that is set in any id. The lowest is the alignment.
    pub id_bits: u64,
    /// The regions that ids fall in, unless they are more than any real heap has.
    pub regions: Option<FxHashSet<u64>>,
    pub is_cut: bool,
}

impl HeapScan {
    pub fn take(workspace: &Workspace, input: &Input, top_level: &TopLevel) -> Result<Self> {
        workspace.begin("Counting objects", input.len());
        let next = AtomicUsize::new(0);
        let parts = rayon::broadcast(|_| {
            let (mut scan, mut walker) = (Self::new(), Walker::new(input, top_level.id_width));
            let mut recent = Recent::new();
            while let Some(&span) = top_level.spans.get(next.fetch_add(1, Relaxed)) {
                walker.span = span;
                scan.walk(workspace, &mut walker, &mut recent)
                    .map_err(|error| (span.start, error))?;
            }
            recent.all().for_each(|alike| scan.add(alike));
            Ok(scan)
        });
        let (parts, errors): (Vec<_>, Vec<_>) =
            itertools::Itertools::partition_result(parts.into_iter());
        if let Some((_, error)) = errors.into_iter().min_by_key(|&(offset, _)| offset) {
            return Err(error);
        }
        let mut whole = parts.into_iter().fold(Self::new(), Self::merge);
        whole.pieces.sort_unstable_by_key(|piece| piece.span.start);
        whole.classes.sort_unstable_by_key(|class| class.0);
        whole.roots.sort_unstable_by_key(|root| root.offset);
        whole.tallies[PRIMITIVES.len()..].sort_unstable_by_key(|tally| tally.first);
        whole.slots = Default::default();
        Ok(whole)
    }

    fn new() -> Self {
        let tallies = (0..PRIMITIVES.len() as u64).map(|element| Tally::new(element, true));
        Self { tallies: tallies.collect(), regions: Some(FxHashSet::default()), ..Self::default() }
    }

    fn walk(
        &mut self,
        workspace: &Workspace,
        walker: &mut Walker,
        recent: &mut Recent,
    ) -> Result<()> {
        // The id of the object before, and where it was counted.
        let (mut last_id, mut last_slot) = (u64::MAX, 0);
        while walker.span.start < walker.span.end && !self.is_cut {
            let (span, mut objects, mut low, mut high, mut bits) = (walker.span, 0, u64::MAX, 0, 0);
            let walked = walker.each(
                span.start + PIECE,
                #[inline(always)]
                |record, values| {
                    let object @ Object { id, .. } = match (record, values) {
                        (Record::Object(object), Values::InFile(walker))
                            if matches!(object.form, Form::Class) =>
                        {
                            self.classes.push((
                                object.values,
                                object.id,
                                walker.class_record(object.values)?.0,
                            ));
                            object
                        }
                        (Record::Object(object), _) => object,
                        (Record::Root { tag, id, numbers }, Values::InFile(walker))
                            if tag != HEAP_INFO =>
                        {
                            self.roots.push(Root { offset: walker.span.start, tag, id, numbers });
                            return Ok(());
                        }
                        (Record::Root { .. }, _) => return Ok(()),
                    };
                    if id > last_id {
                        recent.add_gap(last_slot, id - last_id);
                    }
                    if objects == 0 || (id ^ last_id) >> REGION_BITS != 0 {
                        self.add_region(id >> REGION_BITS);
                    }
                    (last_id, last_slot) = (id, recent.count(object, |alike| self.add(alike)));
                    (objects, low, high, bits) =
                        (objects + 1, low.min(id), high.max(id), bits | id);
                    Ok(())
                },
            );
            self.is_cut = unless_cut(walked)?.is_none();
            self.id_bits |= bits;
            let span = Span { end: walker.span.start, ..span };
            self.pieces.push(Piece { span, objects, ids: low..=high });
            workspace.advance(span.end - span.start);
        }
        Ok(())
    }

    #[cold]
    fn add_region(&mut self, region: u64) {
        self.regions.take_if(|regions| regions.insert(region) && regions.len() > 1 << 21);
    }

    fn add(&mut self, alike: &Alike) {
        let slot = match alike.kind {
            Kind::Instance => self.slot(alike.class, false),
            Kind::ObjectArray => self.slot(alike.class, true),
            Kind::PrimitiveArray => alike.class as usize,
            Kind::Class => return,
        };
        self.tallies[slot].add(alike);
    }

    fn slot(&mut self, class: u64, is_array: bool) -> usize {
        *self.slots[usize::from(is_array)].entry(class).or_insert_with(|| {
            self.tallies.push(Tally::new(class, is_array));
            self.tallies.len() - 1
        })
    }

    fn merge(mut self, other: Self) -> Self {
        for (at, tally) in other.tallies.iter().enumerate() {
            let slot =
                if at < PRIMITIVES.len() { at } else { self.slot(tally.class, tally.is_array()) };
            self.tallies[slot].merge(tally);
        }
        self.pieces.extend(other.pieces);
        self.classes.extend(other.classes);
        self.roots.extend(other.roots);
        self.id_bits |= other.id_bits;
        match other.regions {
            Some(regions) => regions.into_iter().for_each(|region| self.add_region(region)),
            None => self.regions = None,
        }
        self.is_cut |= other.is_cut;
        self
    }
}
