//! Whatever makes the command exit with status 2.

use std::fmt::Display;
use std::io;
use std::path::Path;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Path(#[from] tenure_engine::Error),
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
    #[error("cannot read the prompt's input: {0}")]
    Prompt(#[from] rustyline::error::ReadlineError),
    #[error("cannot serve MCP: {0}")]
    Mcp(String),
    #[error(transparent)]
    Route(#[from] crate::viewer::ApiError),
}

impl Error {
    /// For `map_err`: "cannot `action` `path`", and why.
    pub fn on<E: Display>(action: &'static str, path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| tenure_engine::Error::on(action, path)(cause).into()
    }

    /// The reader has had enough, as `head` does. That is no failure.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe)
    }
}
