const CAPACITY: usize = 256;

/// Edges set aside to be dealt with together. In a loop of their own their cache misses overlap,
/// where among unpredictable branches each would be waited for in turn.
pub struct Batch {
    edges: [[u32; 2]; CAPACITY],
    len: usize,
}

impl Batch {
    pub fn new() -> Self {
        Self { edges: [[0; 2]; CAPACITY], len: 0 }
    }

    /// Adds `edge` if it is `wanted`, without branching on that. A full batch goes to `settle`.
    #[inline(always)]
    pub fn offer(&mut self, edge: [u32; 2], wanted: bool, settle: impl FnOnce(&mut [[u32; 2]])) {
        self.edges[self.len % CAPACITY] = edge;
        self.len += usize::from(wanted);
        if self.len == CAPACITY {
            settle(self.take());
        }
    }

    /// Empties it.
    pub fn take(&mut self) -> &mut [[u32; 2]] {
        &mut self.edges[..std::mem::take(&mut self.len)]
    }
}
