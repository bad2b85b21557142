use super::{List, Workspace};
use crate::Result;

/// A dump's table of strings, end to end, in whatever encoding the reader chose.
pub struct Texts {
    bytes: List<u8>,
    ends: List<u64>,
}

impl Texts {
    pub fn new(workspace: &Workspace) -> Result<Self> {
        Ok(Self { bytes: List::new(workspace, 1 << 16)?, ends: List::new(workspace, 1 << 12)? })
    }

    /// Adds a string, whose index is the count before the call.
    pub fn push(&mut self, workspace: &Workspace, text: &[u8]) -> Result<()> {
        self.bytes.reserve(workspace, text.len())?;
        self.bytes.extend(text);
        self.ends.reserve(workspace, 1)?;
        self.ends.push(self.bytes.len() as u64);
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, index: u32) -> Option<&[u8]> {
        let end = *self.ends.get(index as usize)?;
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        Some(&self.bytes[start as usize..end as usize])
    }
}
