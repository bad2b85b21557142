use crate::{Column, Result, Workspace};

/// Running totals of 64 bits, stored in 32: the high half seldom changes.
pub struct RunningSums {
    low: Column<u32>,
    /// The rows at which the high half changes, and its value from there on.
    high: Vec<(u32, u32)>,
}

impl RunningSums {
    pub fn new(workspace: &Workspace, values: impl ExactSizeIterator<Item = u64>) -> Result<Self> {
        let mut low = Column::new(workspace, values.len() + 1)?;
        let mut high = Vec::new();
        let mut sum = 0;
        for (row, (cell, value)) in (1..).zip(low[1..].iter_mut().zip(values)) {
            if (sum + value) >> 32 != sum >> 32 {
                high.push((row, ((sum + value) >> 32) as u32));
            }
            sum += value;
            *cell = sum as u32;
        }
        Ok(Self { low, high })
    }

    /// The sum of the values before `row`.
    #[inline]
    pub fn before(&self, row: u32) -> u64 {
        let changes = &self.high[..self.high.partition_point(|&(from, _)| from <= row)];
        let high = changes.last().map_or(0, |&(_, high)| high);
        u64::from(high) << 32 | u64::from(self.low[row as usize])
    }
}
