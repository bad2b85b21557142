//! The latest answers of a look-up that is made for every object, at one load each.

const BITS: u32 = 10;

pub struct Memo(Box<[Option<(u64, u32)>; 1 << BITS]>);

impl Memo {
    pub fn new() -> Self {
        Self(Box::new([None; 1 << BITS]))
    }

    #[inline(always)]
    pub fn get(&mut self, key: u64, look_up: impl FnOnce() -> Option<u32>) -> Option<u32> {
        let cell = &mut self.0[slot(key, BITS)];
        match *cell {
            Some((known, value)) if known == key => Some(value),
            _ => refill(cell, key, look_up),
        }
    }
}

#[cold]
fn refill(
    cell: &mut Option<(u64, u32)>,
    key: u64,
    look_up: impl FnOnce() -> Option<u32>,
) -> Option<u32> {
    Some(cell.insert((key, look_up()?)).1)
}

/// A hash of so many bits.
#[inline(always)]
pub fn slot(key: u64, bits: u32) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - bits)) as usize
}
