use std::io;

use tenure_heap::{MAX_EDGES, MAX_NODES};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system would not give us its bytes.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// There was no room to work in.
    #[error(transparent)]
    Heap(#[from] tenure_heap::Error),
    #[error("the file is empty")]
    Empty,
    /// `start` is its first bytes, escaped.
    #[error(
        "not a heap dump, profile or recording: at byte 0 it begins \"{start}\", as no V8, HPROF, \
         Dart, JFR or Tenure file does"
    )]
    Unknown { start: String },
    /// It is something that we know and do not read.
    #[error("this is {what}; {advice}")]
    Foreign { what: &'static str, advice: &'static str },
    /// It breaks its format's rules. In a compressed file, offsets count unpacked bytes.
    #[error("at byte {offset}: {problem}")]
    Malformed { offset: u64, problem: String },
    /// It ends before there is anything to report.
    #[error("cut off at byte {offset}, before the first object")]
    CutOff { offset: u64 },
    /// `count` is how many it has, or says that it has.
    #[error("it has {count} {what}, and the limit is {limit}")]
    TooLarge { what: &'static str, count: u64, limit: u64 },
    /// What is wrong with an archive, or with a file in it.
    #[error("{0}")]
    Archive(String),
    /// A copy could not be written.
    #[error(transparent)]
    Write(io::Error),
    /// It is a sound file, without what was asked of it.
    #[error("{0}")]
    Lacks(&'static str),
    /// `wanted` counts from 1.
    #[error("there is no heap {wanted}: the file holds {count}")]
    NoSuchHeap { wanted: usize, count: usize },
}

impl Error {
    #[cold]
    pub(crate) fn at(offset: u64, problem: impl Into<String>) -> Self {
        Self::Malformed { offset, problem: problem.into() }
    }

    /// For a later pass that finds what an earlier one ruled out.
    pub(crate) fn changed(offset: u64) -> Self {
        Self::at(offset, "the file changed as it was read")
    }

    pub(crate) fn check_limits(nodes: u64, edges: u64) -> Result<()> {
        match (nodes > MAX_NODES, edges > MAX_EDGES) {
            (true, _) => Err(Self::TooLarge { what: "objects", count: nodes, limit: MAX_NODES }),
            (_, true) => Err(Self::TooLarge { what: "references", count: edges, limit: MAX_EDGES }),
            _ => Ok(()),
        }
    }
}

impl From<Error> for tenure_heap::Error {
    fn from(error: Error) -> Self {
        Self::Reread(Box::new(error))
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Turns the end of the file into `None`, for readers that carry on with what they have.
pub(crate) fn unless_cut<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::CutOff { .. }) => Ok(None),
        other => other.map(Some),
    }
}

/// Returns [`Error::Malformed`], from an offset and the arguments of `format!`.
macro_rules! bail_at {
    ($offset:expr, $($problem:tt)+) => {
        return Err($crate::Error::at($offset, format!($($problem)+)))
    };
}
