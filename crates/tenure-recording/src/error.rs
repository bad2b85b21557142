//! Why a file could not be read, or not to its end.

use std::io;

/// Nothing could be read.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("it is not a Tenure recording")]
    NotARecording,
    #[error("it is in format version {0}, which needs a newer Tenure")]
    NewerVersion(u32),
    #[error("it holds no events: {0}")]
    NoEvents(Damage),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Reading stopped early. Every event before the damage has been delivered.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{fault} at byte {offset}")]
pub struct Damage {
    /// Where the first unusable chunk starts.
    pub offset: u64,
    pub fault: Fault,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("the recording is cut off")]
    CutOff,
    #[error("a chunk fails its checksum")]
    Checksum,
    #[error("a chunk claims {0} bytes, more than the format allows")]
    OversizedChunk(u32),
    #[error("a chunk cannot be decompressed")]
    Compression,
    #[error("it declares more classes and stacks than a file of its size can")]
    TooPacked,
    #[error("a record is shorter than its contents")]
    ShortRecord,
    #[error("a record has an impossible {0}")]
    Impossible(&'static str),
    #[error("reading failed ({0})")]
    Io(String),
}
