//! Which of one dump's accumulations are those of another.

use itertools::Itertools;

use super::{DumpSummary, MIN_GAIN_PARTS, Size};

impl DumpSummary {
    /// Each of `later`'s accumulations as it was here. The likeliest pairs are made first.
    pub(super) fn matches(&self, later: &Self) -> Vec<Match<'_>> {
        let old = Vec::from_iter(self.sizes.iter().chain(&self.unheld));
        let new = Vec::from_iter(later.sizes.iter().chain(&later.unheld));
        let pairs = (0..new.len()).cartesian_product(0..old.len());
        let pairs = pairs.filter(|&(at, was)| new[at].field.is_none() && old[was].field.is_none());
        let pairs = pairs.filter_map(|(at, was)| Some((new[at].likeness(old[was])?, at, was)));
        let (mut all, mut taken) = (vec![Match::default(); new.len()], vec![false; old.len()]);
        for (likeness, at, was) in pairs.sorted() {
            let (one, bytes) = (&mut all[at], old[was].bytes);
            // Several may have been joined. One that had no holder may have found any.
            let may_join = !one.is_sure || old[was].holders.is_empty();
            let room = new[at].bytes + new[at].bytes / MIN_GAIN_PARTS;
            let fits = one.size.is_none() || may_join && one.bytes + bytes <= room;
            if fits && !std::mem::replace(&mut taken[was], true) {
                one.size.get_or_insert(old[was]);
                one.bytes += bytes;
                one.is_sure |= likeness == Likeness::FirstHolderAndClass;
            }
        }
        all.truncate(later.sizes.len());
        for (one, size) in all.iter_mut().zip(&later.sizes) {
            if let Some((field, _)) = &size.field {
                // Its largest contents may have been a cluster of their own, under the same name.
                let [then, now] = [&old, &new].map(|all| {
                    let is_alike = |it: &&&Size| {
                        it.field.is_none() && it.holders.first() == size.holders.first()
                    };
                    all.iter().filter(is_alike).map(|it| it.bytes).sum::<u64>()
                });
                let inside = self.fields.earlier(field).map_or(0, |it| it.bytes);
                (one.bytes, one.is_sure) = (inside + then.saturating_sub(now), true);
            }
        }
        all
    }
}

/// An accumulation as it was in an earlier dump.
#[derive(Clone, Copy, Default)]
pub(super) struct Match<'a> {
    pub size: Option<&'a Size>,
    /// With any others that it has taken in since.
    pub bytes: u64,
    /// It has the same holder and class.
    pub is_sure: bool,
}

/// Why two dumps' accumulations may be the same, the best reason first. Namesakes tie, and so go by size.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    FirstHolderAndClass,
    /// With the difference in bytes.
    ClassAndSize(u64),
    HolderAndClass,
    Holder,
    ClassAndHalfTheSize(u64),
}

impl Size {
    fn likeness(&self, old: &Self) -> Option<Likeness> {
        let shares_holder = old.holders.iter().any(|holder| self.holders.contains(holder));
        let (distance, least) = (self.bytes.abs_diff(old.bytes), self.bytes.min(old.bytes));
        Some(match () {
            () if self.class != old.class => shares_holder.then_some(Likeness::Holder)?,
            () if shares_holder && self.holders[0] == old.holders[0] => {
                Likeness::FirstHolderAndClass
            }
            () if distance < least / MIN_GAIN_PARTS => Likeness::ClassAndSize(distance),
            () if shares_holder => Likeness::HolderAndClass,
            () => (distance < least).then_some(Likeness::ClassAndHalfTheSize(distance))?,
        })
    }
}
