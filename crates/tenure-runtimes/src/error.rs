use std::io;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why nothing could be recorded.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run {command}: {}", unstarted(command, cause))]
    Spawn {
        /// Its first word.
        command: String,
        cause: io::Error,
    },
    /// Something of our own failed.
    #[error("cannot {0}: {1}")]
    Setup(String, #[source] io::Error),
    /// The program cannot be recorded like this. The text says what would work.
    #[error("{0}")]
    Unsupported(String),
    /// Why our agent cannot get into a running process, which could still write a dump of its own.
    #[error("{0}")]
    NoAgent(String),
}

fn unstarted(command: &str, cause: &io::Error) -> String {
    let (path, advice) = (Path::new(command), crate::advice::what_to_give());
    match cause.kind() {
        io::ErrorKind::NotFound if path.is_file() => {
            format!("it is not on the PATH, and no script of a known kind. {advice}")
        }
        io::ErrorKind::NotFound if path.extension().is_some() => "there is no such file".into(),
        _ => format!("{cause}. {advice}"),
    }
}

impl Error {
    /// For `map_err`.
    pub(crate) fn setup<E: Into<io::Error>>(action: impl Into<String>) -> impl FnOnce(E) -> Self {
        move |cause| Self::Setup(action.into(), cause.into())
    }
}
