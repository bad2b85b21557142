//! Why a question has no answer.

use http::StatusCode;
use serde_json::json;

use crate::error::Error;

pub type Answer<T> = Result<T, Refusal>;

#[derive(Clone, Debug)]
pub struct Refusal {
    pub status: StatusCode,
    pub why: String,
    /// Nothing went wrong: this kind of source does not have what was asked for.
    pub is_lacking: bool,
}

impl Refusal {
    pub fn new(status: StatusCode, why: impl ToString) -> Self {
        Self { status, why: why.to_string(), is_lacking: false }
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

    pub fn lacking(why: impl ToString) -> Self {
        Self { is_lacking: true, ..Self::new(StatusCode::UNPROCESSABLE_ENTITY, why) }
    }

    pub fn json(&self) -> String {
        crate::output::inert(&json!({ "error": self.why, "lacking": self.is_lacking }))
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, error)
    }
}
