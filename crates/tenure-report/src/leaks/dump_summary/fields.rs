//! The fields that have grown in entries that did not multiply.

use rustc_hash::FxHashMap;
use tenure_heap::Field;

use super::{MIN_BYTES_PARTS, MIN_GAIN, MIN_GAIN_PARTS};

/// The fields of all of a dump's clusters.
#[derive(Default)]
pub struct FieldSizes(FxHashMap<u64, Vec<Field>>);

impl FieldSizes {
    pub fn add(&mut self, fields: &[Field]) {
        for field in fields {
            let field = Field { marked: Vec::new(), ..field.clone() };
            self.0.entry(field.key).or_default().push(field);
        }
    }

    /// A later dump's field as it was here. Of like collections, it is the nearest in size.
    pub fn earlier(&self, later: &Field) -> Option<&Field> {
        let distance =
            |it: &&Field| (it.owners.abs_diff(later.owners), it.bytes.abs_diff(later.bytes));
        self.0.get(&later.key)?.iter().min_by_key(distance)
    }

    /// The positions of those among a later cluster's `fields` that hold what it has gained.
    pub fn grown(&self, fields: &[Field]) -> Vec<usize> {
        let inside = fields[0].inner.clone().flat_map(|at| self.grown_from(fields, at));
        inside.map(|(at, _)| at).collect()
    }

    /// The innermost ones, with their gains.
    fn grown_from(&self, fields: &[Field], at: usize) -> Vec<(usize, u64)> {
        let now = &fields[at];
        let Some(then) = self.earlier(now) else { return Vec::new() };
        let gain = now.bytes.saturating_sub(then.bytes);
        // What each owner had, for as many as there are now.
        let as_before = |had: u64| (had as f64 * now.owners as f64 / then.owners as f64) as u64;
        let (bytes, objects) = (as_before(then.bytes), as_before(then.objects));
        if gain < MIN_GAIN || now.bytes.saturating_sub(bytes) < gain / 3 * 2 {
            return Vec::new();
        }
        let inside = Vec::from_iter(now.inner.clone().flat_map(|at| self.grown_from(fields, at)));
        if inside.iter().map(|it| it.1).sum::<u64>() >= gain / 2 {
            return inside;
        }
        let has_more = now.objects > objects + objects / MIN_GAIN_PARTS
            || now.bytes > bytes + bytes / MIN_BYTES_PARTS;
        Vec::from_iter(has_more.then_some((at, gain)))
    }
}
