use std::ops::Deref;

use bytemuck::Zeroable;

use super::{Column, Workspace};
use crate::Result;

/// A stack or queue in a column. It grows only when asked, so pushing cannot fail.
pub struct List<T> {
    room: Column<T>,
    len: usize,
}

impl<T: Zeroable + Copy> List<T> {
    /// An empty list with room for `capacity` values.
    pub fn new(workspace: &Workspace, capacity: usize) -> Result<Self> {
        Ok(Self { room: Column::new(workspace, capacity)?, len: 0 })
    }

    /// Makes room for `more` values.
    #[inline]
    pub fn reserve(&mut self, workspace: &Workspace, more: usize) -> Result<()> {
        if self.len + more > self.room.len() {
            let mut room = Column::new(workspace, (self.len + more) * 2)?;
            room[..self.len].copy_from_slice(self);
            self.room = room;
        }
        Ok(())
    }

    /// Adds a value, for which there must be room.
    #[inline]
    pub fn push(&mut self, value: T) {
        self.room[self.len] = value;
        self.len += 1;
    }

    /// Adds values, for which there must be room.
    #[inline]
    pub fn extend(&mut self, values: &[T]) {
        self.room[self.len..][..values.len()].copy_from_slice(values);
        self.len += values.len();
    }

    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        Some(self.room[self.len])
    }

    /// Empties it.
    pub fn drain(&mut self) -> &mut [T] {
        &mut self.room[..std::mem::take(&mut self.len)]
    }

    pub fn into_column(mut self) -> Column<T> {
        self.room.truncate(self.len);
        self.room
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.room[..self.len]
    }
}
