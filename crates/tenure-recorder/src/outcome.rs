//! How a recording went.

use std::io;

/// What a finished recording holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// How many objects were given an id.
    pub objects: u64,
    /// How many calls were ignored because they named something that the recorder does not know.
    pub misuses: u64,
}

/// Why there is no whole recording.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The recorder's thread did not start.
    #[error("cannot start the recorder's thread: {0}")]
    Thread(#[source] io::Error),
    /// The sink did not open the recording.
    #[error("cannot create the recording: {0}")]
    Open(#[source] io::Error),
    /// A write failed. What was written before it is a readable, partial recording.
    #[error("the recording stopped early: {0}")]
    Write(#[source] io::Error),
    /// This process is a fork of the one that owns the recording, and has written nothing.
    #[error("the recording belongs to the parent process")]
    Forked,
}
