//! Why a request has no answer.

use std::fmt::Display;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot {action} {}: {cause}", path.display())]
pub struct Error {
    pub kind: ErrorKind,
    action: &'static str,
    path: PathBuf,
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The file cannot be read or written, or does not serve.
    Failed,
    /// The request makes no sense for this source.
    BadRequest,
    /// No object or class has that name.
    NotFound,
    /// Nothing went wrong: this kind of source does not have what was asked for.
    Lacking,
    /// A check would pass only over [several heaps](crate::Engine::unmeasured) that it never saw.
    Unmeasured,
}

impl Error {
    /// For `map_err`: "cannot `action` `path`", and why.
    pub fn on<E: Display>(action: &'static str, path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| ErrorKind::Failed.on(action, path, cause)
    }
}

impl ErrorKind {
    pub(crate) fn on(self, action: &'static str, path: &Path, cause: impl Display) -> Error {
        Error { kind: self, action, path: path.into(), cause: cause.to_string() }
    }
}
