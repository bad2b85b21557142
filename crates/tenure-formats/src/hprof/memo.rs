//! The latest answers of a look-up that is made for every object, at one load each.

const BITS: u32 = 10;

pub struct Memo<V>(Box<[Option<(u64, V)>; 1 << BITS]>);

impl<V: Copy> Memo<V> {
    pub fn new() -> Self {
        Self(Box::new([None; 1 << BITS]))
    }

    #[inline(always)]
    pub fn get(&mut self, key: u64, look_up: impl FnOnce() -> Option<V>) -> Option<V> {
        let cell = &mut self.0[slot(key, BITS)];
        match *cell {
            Some((known, value)) if known == key => Some(value),
            _ => refill(cell, key, look_up),
        }
    }
}

#[cold]
fn refill<V: Copy>(
    cell: &mut Option<(u64, V)>,
    key: u64,
    look_up: impl FnOnce() -> Option<V>,
) -> Option<V> {
    Some(cell.insert((key, look_up()?)).1)
}

/// A hash of so many bits.
#[inline(always)]
pub fn slot(key: u64, bits: u32) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - bits)) as usize
}
