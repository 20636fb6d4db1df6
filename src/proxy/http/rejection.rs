//! The proxy's own answer to a request that it does not pass on.

use std::fmt::Display;

use http_body_util::{Either, Full};
use hyper::body::{Bytes, Incoming};
use hyper::ext::ReasonPhrase;
use hyper::header::{CONTENT_TYPE, HeaderValue, PROXY_AUTHENTICATE};
use hyper::{Response, StatusCode};

use crate::diagnostic::printable;
use crate::journal::Refusal;
use crate::pattern::Endpoint;
use crate::proxy::error::ConnectError;

/// With a server's body, or with the proxy's own.
pub type Answer = Response<Either<Incoming, Full<Bytes>>>;

pub struct Rejection {
    status: StatusCode,
    text: String,
}

impl Rejection {
    pub fn new(status: StatusCode, why: impl Display) -> Self {
        Self {
            status,
            text: format!("fencec: {why}"),
        }
    }

    pub fn bad_request(why: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, why)
    }

    pub fn refused(Refusal { subject, why, .. }: &Refusal) -> Self {
        Self {
            status: StatusCode::FORBIDDEN,
            text: format!("fencec refused {}: {why}", subject.text()),
        }
    }

    pub fn not_connected(to: &Endpoint, error: &ConnectError) -> Self {
        let status = match error {
            ConnectError::Refused(_) => StatusCode::FORBIDDEN,
            ConnectError::Unreachable(_) => StatusCode::BAD_GATEWAY,
        };
        Self {
            status,
            text: error.describe(to),
        }
    }

    /// The text is the status line's too, which is all that most clients show of a failed CONNECT.
    pub fn into_answer(self) -> Answer {
        let text = printable(&self.text);
        let mut answer = Response::new(Either::Right(Full::from(format!("{text}\n"))));
        *answer.status_mut() = self.status;
        if let Ok(phrase) = ReasonPhrase::try_from(text.replace(|c: char| !c.is_ascii(), "?")) {
            answer.extensions_mut().insert(phrase);
        }
        let plain_text = HeaderValue::from_static("text/plain; charset=utf-8");
        answer.headers_mut().insert(CONTENT_TYPE, plain_text);
        if self.status == StatusCode::PROXY_AUTHENTICATION_REQUIRED {
            let challenge = HeaderValue::from_static("Basic realm=\"fencec\"");
            answer.headers_mut().insert(PROXY_AUTHENTICATE, challenge);
        }
        answer
    }
}
