//! Whatever makes the command exit with status 2.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    Path { action: &'static str, path: PathBuf, cause: String },
    #[error("cannot write the output: {0}")]
    Output(io::Error),
    #[cfg(unix)]
    #[error(transparent)]
    Runtime(tenure_runtimes::Error),
    #[cfg(not(unix))]
    #[error("recording needs a Unix system")]
    CannotRecord,
    #[error("cannot {action} process {pid}: {cause}")]
    Process { action: &'static str, pid: u32, cause: String },
    #[error("cannot listen on port {port}: {cause}")]
    Listen { port: u16, cause: io::Error },
    #[error("cannot get random numbers from the system: {0}")]
    Random(getrandom::Error),
    /// One of the others, as the viewer keeps it.
    #[error("{0}")]
    Refused(String),
}

impl Error {
    /// For `map_err`: "cannot `action` `path`", and why.
    pub fn on<E: Display>(action: &'static str, path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| Self::Path { action, path: path.into(), cause: cause.to_string() }
    }

    /// The reader has had enough, as `head` does. That is no failure.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe)
    }
}
