//! How big objects are. The file does not say, but HotSpot's ids are addresses, and the distances
//! between them fit only one layout.

use std::fmt;
use std::str::FromStr;

use itertools::iproduct;

use super::tally::{Gap, PERIOD};
use super::types::Type;

/// How a JVM lays objects out, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub(super) header: u64,
    pub(super) reference: u64,
    pub(super) alignment: u64,
    /// Where an array's elements begin.
    array_header: u64,
    /// Each class's fields begin on a boundary after its superclass's, as they did before JDK 15.
    pads_classes: bool,
}

/// The fields that one class declares: how many references, then how many of 1, 2, 4 and 8 bytes.
#[derive(Clone, Copy, Default)]
pub struct FieldCounts([u64; 5]);

impl FieldCounts {
    pub fn is_empty(self) -> bool {
        self.0 == [0; 5]
    }

    pub fn add(&mut self, kind: Type) {
        self.0[if kind == Type::Reference { 0 } else { 1 + kind.width(0).ilog2() as usize }] += 1;
    }
}

impl FromIterator<Type> for FieldCounts {
    fn from_iter<I: IntoIterator<Item = Type>>(kinds: I) -> Self {
        let mut counts = Self::default();
        kinds.into_iter().for_each(|kind| counts.add(kind));
        counts
    }
}

impl Layout {
    /// Every layout that ids with these bits allow, the likeliest first.
    pub(super) fn candidates(id_width: usize, id_bits: u64) -> impl Iterator<Item = Self> {
        let shapes: &[[u64; 3]] = match id_width {
            4 => &[[8, 4, 12], [12, 4, 16]],
            _ => &[
                [12, 4, 16],
                [12, 8, 16],
                [8, 4, 12],
                [8, 8, 12],
                [16, 8, 24],
                [16, 8, 20],
                [16, 4, 24],
                [16, 4, 20],
                [8, 4, 16],
                [8, 8, 16],
                [4, 4, 8],
            ],
        };
        let alignments =
            (3..=id_bits.trailing_zeros().clamp(3, PERIOD.ilog2())).map(|bits| 1 << bits);
        iproduct!(alignments, shapes, [false, true]).map(|(alignment, shape, pads_classes)| {
            let [header, reference, array_header] = *shape;
            Self { header, reference, alignment, array_header, pads_classes }
        })
    }

    /// Where a class's fields end, given where its superclass's do.
    pub(super) fn after_fields(self, inherited: u64, fields: FieldCounts) -> u64 {
        let [references, bytes, shorts, ints, longs] = fields.0;
        let (references, primitives) = (references * self.reference, bytes + 2 * shorts + 4 * ints);
        if !self.pads_classes {
            // Later fields fill the holes left by earlier ones, all but what alignment takes anyway.
            return inherited + references + primitives + 8 * longs;
        }
        // Longs come first. The hole before them takes small primitives, or else one reference.
        let start = inherited.next_multiple_of(self.reference);
        let hole = if longs > 0 { start % 8 } else { 0 };
        let references = references - if primitives == 0 { references.min(hole) } else { 0 };
        let end = start + hole + 8 * longs + primitives.saturating_sub(hole);
        end.next_multiple_of(self.reference) + references
    }

    /// The same after padding, where fields go in order of size and no hole is filled.
    pub(super) fn after_padding(self, start: u64, fields: FieldCounts) -> u64 {
        let [references, bytes, shorts, ints, longs] = fields.0;
        let groups = [(longs, 8), (ints, 4), (shorts, 2), (bytes, 1), (references, self.reference)];
        let present = groups.into_iter().filter(|&(count, _)| count > 0);
        present.fold(start, |end, (count, width)| end.next_multiple_of(width) + count * width)
    }

    #[inline]
    pub(super) fn align(self, bytes: u64) -> u64 {
        (bytes + self.alignment - 1) & !(self.alignment - 1)
    }

    #[inline]
    pub(super) fn array(self, element: Type, len: u64) -> u64 {
        self.align(self.array_header + len * element.width(self.reference as usize) as u64)
    }
}

/// How well sizes agree with gaps. A larger gap proves nothing, since garbage may lie in it.
#[derive(Clone, Copy, Default)]
pub struct Fit {
    pub exact: i64,
    pub overlapping: i64,
    pub loose: i64,
}

impl Fit {
    pub fn add(&mut self, size: u64, gap: Gap) {
        if gap.times > 0 {
            self.exact += i64::from(size == gap.bytes);
            self.overlapping += i64::from(size > gap.bytes);
            self.loose += i64::from(size < gap.bytes);
        }
    }

    pub fn score(self) -> i64 {
        self.exact - 8 * self.overlapping
    }

    /// Where ids are serial numbers or handles, sizes match only by chance.
    pub fn is_convincing(self) -> bool {
        self.score() > 0 && self.exact * 10 > self.loose
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { header, reference, alignment, .. } = self;
        write!(
            out,
            "{header}-byte headers, {reference}-byte references and {alignment}-byte alignment"
        )
    }
}

impl FromStr for Layout {
    type Err = &'static str;

    /// `HEADER,REFERENCE,ALIGNMENT`, and perhaps `,ARRAY_HEADER`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers: Option<Vec<u64>> =
            text.split(',').map(|part| part.trim().parse().ok()).collect();
        match numbers.as_deref() {
            Some(&[header @ 1..=64, reference @ (4 | 8), alignment @ 1..=256, ref rest @ ..])
                if alignment.is_power_of_two() && matches!(rest, [] | [1..=64]) =>
            {
                let array_header = rest.first().copied().unwrap_or(header + 4);
                Ok(Self { header, reference, alignment, array_header, pads_classes: false })
            }
            _ => Err(
                "give the bytes of a header, a reference (4 or 8) and the alignment, such as 12,4,8",
            ),
        }
    }
}
