//! Why a route has no answer.

use http::StatusCode;
use serde::Serialize;
use tenure_engine::{ErrorKind, NoSuchEntry};

pub type ApiResult<T> = Result<T, ApiError>;

#[derive(Debug, Serialize, ts_rs::TS, thiserror::Error)]
#[error("{error}")]
pub struct ApiError {
    #[serde(skip)]
    pub status: StatusCode,
    error: String,
    /// Nothing went wrong: this kind of source does not have what was asked for.
    lacking: bool,
}

impl ApiError {
    pub fn new(status: StatusCode, why: impl ToString) -> Self {
        Self { status, error: why.to_string(), lacking: false }
    }

    pub fn bad_request(why: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, why)
    }

    pub fn not_found(why: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, why)
    }

    pub fn no_route() -> Self {
        Self::not_found("there is no such route")
    }
}

impl From<tenure_engine::Error> for ApiError {
    fn from(error: tenure_engine::Error) -> Self {
        let unusable = StatusCode::UNPROCESSABLE_ENTITY;
        match error.kind {
            ErrorKind::BadRequest => Self::bad_request(error.cause),
            ErrorKind::NotFound => Self::not_found(error),
            ErrorKind::Lacking => Self { lacking: true, ..Self::new(unusable, error.cause) },
            ErrorKind::Failed | ErrorKind::Unmeasured => Self::new(unusable, error),
        }
    }
}

impl From<NoSuchEntry> for ApiError {
    fn from(error: NoSuchEntry) -> Self {
        Self::not_found(error)
    }
}
