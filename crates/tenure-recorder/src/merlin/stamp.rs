//! A tick, whether it may be too late, and one fact about its object.

/// Bits: the tick, then `doubtful`, then `found dead`.
///
/// At the same tick a doubtful stamp outranks a certain one. An object that came back through a
/// weak reference may have been stored in something that dies at that tick, and must not inherit
/// that holder's certainty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp(u64);

const FOUND_DEAD: u64 = 1;
const DOUBTFUL: u64 = 2;

impl Stamp {
    #[inline]
    pub fn certain(tick: u64) -> Self {
        Self(tick << 2)
    }

    pub fn doubtful(tick: u64) -> Self {
        Self(tick << 2 | DOUBTFUL)
    }

    #[inline]
    pub fn tick(self) -> u64 {
        self.0 >> 2
    }

    #[inline]
    pub fn is_doubtful(self) -> bool {
        self.0 & DOUBTFUL != 0
    }

    /// The stamp without what belongs to its object.
    #[inline]
    pub fn time(self) -> Self {
        Self(self.0 & !FOUND_DEAD)
    }

    /// Moves the time up to `to`, and returns whether it was lower.
    #[inline]
    pub fn raise(&mut self, to: Self) -> bool {
        let before = self.0;
        self.0 = before.max(to.time().0 | before & FOUND_DEAD);
        self.0 != before
    }

    /// Whether an earlier collection found the object dead, so that its life has a gap.
    pub fn was_found_dead(self) -> bool {
        self.0 & FOUND_DEAD != 0
    }

    #[inline]
    pub fn set_found_dead(&mut self) {
        self.0 |= FOUND_DEAD;
    }
}
