//! Holds each request to the rules on requests, and leaves the server no other way to read it.

use std::sync::Arc;

use hyper::body::Incoming;
use hyper::header::UPGRADE;
use hyper::{Method, Request, Uri};

use crate::bind::Rules;
use crate::journal::{Cause, Refusal, Subject};
use crate::pattern::{self, Endpoint, RequestPattern, UrlPath};
use crate::policy::Origin;

/// Some servers take the method, the path or the host from these.
const OVERRIDING: [&str; 14] = [
    "forwarded",
    "x-envoy-original-path",
    "x-forwarded-host",
    "x-forwarded-method",
    "x-forwarded-prefix",
    "x-forwarded-uri",
    "x-host",
    "x-http-method",
    "x-http-method-override",
    "x-method-override",
    "x-original-method",
    "x-original-uri",
    "x-original-url",
    "x-rewrite-url",
];

/// A request that passes is rewritten to be just what was judged.
pub fn screen(
    request: &mut Request<Incoming>,
    to: &Endpoint,
    rules: &Rules<RequestPattern>,
) -> Result<(), Box<Refusal>> {
    let Some(first_rule) = rules.first_about(to) else {
        return Ok(());
    };
    let path = UrlPath::read(request.uri().path());
    let judged = pattern::Request {
        method: request.method().as_str().to_ascii_uppercase(),
        to: to.clone(),
        path: path.meaning,
    };
    let refusal = |why, cause| {
        Box::new(Refusal {
            subject: Subject::Request(judged.to_string()),
            why,
            cause,
            is_folder: false,
        })
    };
    let unclear = |why: &str, rule: &Origin| {
        let why = format!("{why}, which could get round {}", rule.text);
        refusal(why, Cause::Unclear)
    };
    let rule = rules.decide(&judged);
    if rule.denies() {
        let cause = Cause::Closed(Arc::clone(&rule.origin));
        return Err(refusal(rule.origin.with_reason(), cause));
    }
    if let Some(why) = way_round_in_headers(request) {
        return Err(unclear(&why, first_rule));
    }
    // Where every path is allowed, none can be misread: npm, for one, encodes a slash.
    if let Some(rule) = rules.deny_of_some_path(&judged) {
        if let Some(doubt) = path.doubt {
            let why = format!("servers may read its path in two ways ({doubt})");
            return Err(unclear(&why, rule));
        }
        let target = with_query(path.tidied, request.uri());
        *request.uri_mut() = target.ok_or_else(|| unclear("its path is malformed", rule))?;
    }
    *request.method_mut() = Method::from_bytes(judged.method.as_bytes())
        .ok()
        .filter(|method| ![Method::CONNECT, Method::TRACE].contains(method))
        .ok_or_else(|| unclear("its method is one for proxies", first_rule))?;
    // What is left is an offer of HTTP/2, which a client does without.
    request.headers_mut().remove(UPGRADE);
    Ok(())
}

fn way_round_in_headers(request: &Request<Incoming>) -> Option<String> {
    let headers = request.headers();
    // To CGI, `_` and `-` are alike.
    let mut names = headers.keys().map(|name| name.as_str().replace('_', "-"));
    if let Some(name) = names.find(|name| OVERRIDING.contains(&name.as_str())) {
        return Some(format!("it has the header {name}"));
    }
    let mut protocols = headers.get_all(UPGRADE).iter();
    let leaves_http = protocols.any(|protocol| protocol != "h2c");
    leaves_http.then(|| "it asks for another protocol, such as a WebSocket".to_owned())
}

fn with_query(path: String, original: &Uri) -> Option<Uri> {
    match original.query() {
        Some(query) => format!("{path}?{query}").parse().ok(),
        None => path.parse().ok(),
    }
}
