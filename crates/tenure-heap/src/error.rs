use std::io;
use std::path::PathBuf;

/// What can go wrong once a dump has been understood.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use a temporary file in {} (TMPDIR chooses the folder): {cause}", folder.display())]
    Scratch { folder: PathBuf, cause: io::Error },
    /// Names and values could not be read again from the dump.
    #[error("{0}")]
    Reread(Box<dyn std::error::Error + Send + Sync>),
    /// The sizes cannot be real, and would overflow our sums.
    #[error("the objects' sizes add up to more than 2^62 bytes")]
    TooManyBytes,
}

impl Error {
    /// Blames the folder for temporary files.
    pub fn scratch(cause: io::Error) -> Self {
        Self::Scratch { folder: std::env::temp_dir(), cause }
    }
}

pub type Result<T> = std::result::Result<T, Error>;
