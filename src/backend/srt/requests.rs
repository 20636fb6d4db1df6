//! Rules on requests. srt knows no methods, only reads (GET and HEAD) and writes (all others).

use super::settings::{Network, RequestRule};
use crate::backend::lowering::{Form, Lowering};
use crate::backend::requests::{as_written, spell_path};
use crate::backend::{Direction, GapKind, Loss, lists};
use crate::pattern::{Pattern, RequestPattern};
use crate::policy::Rule;
use crate::region::Region;

const READING: [&str; 2] = ["GET", "HEAD"];

const LIMITS: &[&str] = &[
    "with a rule on requests srt ends TLS for every host, and passes WebSockets and headers such as \
     `X-Original-URL` on",
    "srt also refuses a denied path with `.` or `;` after it, and there a `*` spans names",
];

/// One of srt's two lists.
#[derive(Clone, Copy, PartialEq)]
enum List {
    /// Refuses every method.
    DenyRead,
    DenyWrite,
}

pub fn lower(cx: &mut Lowering, network: &mut Network) {
    let all = cx.request_denies().into_iter();
    let (held, others): (Vec<_>, Vec<_>) = all.partition(|deny| {
        let mut patterns = deny.except.iter().chain([&deny.pattern]);
        patterns.all(|pattern| spell_path(pattern).is_some())
    });
    cx.close_hosts_of(&others, "srt cannot spell this path, so the host is closed");
    for deny in held {
        let method = deny.pattern.method.as_deref();
        let is_read = method.map(|method| READING.contains(&method));
        if is_read != Some(false) {
            network.deny_read.extend(entry(cx, deny, List::DenyRead));
        }
        if is_read != Some(true) {
            network.deny_write.extend(entry(cx, deny, List::DenyWrite));
        }
    }
    if !network.deny_read.is_empty() || !network.deny_write.is_empty() {
        cx.limits(LIMITS);
        network.tls_terminate = Some(serde_json::Map::new());
    }
}

/// None if the exceptions leave nothing for this list.
fn entry(cx: &mut Lowering, deny: &Rule<RequestPattern>, list: List) -> Option<RequestRule> {
    let (unless, is_widened) = exceptions(cx, deny, list);
    report_letter_case(cx, deny, &unless);
    let whole = with_method(&deny.pattern, None).in_any_case();
    if unless.iter().any(|own| own.contains(&whole)) {
        return None;
    }
    let mut refused = Region::of(&whole).minus(&Region::any_of(&in_any_case(&unless)));
    if list == List::DenyWrite {
        refused = refused.minus(&reads_of(&whole));
    }
    let detail = "srt tells only reads from writes, so it refuses other methods too";
    let origin = as_written(&deny.origin);
    if !is_widened || deny.pattern.method.is_some() {
        cx.narrower(GapKind::REQUESTS, &origin, detail, Loss::request(refused));
    }
    Some(RequestRule {
        path: spell(&deny.pattern, ""),
        unless: unless.iter().flat_map(|own| spell(own, "/**")).collect(),
    })
}

/// Each for every method, as srt takes them. Also whether one opens more methods than it names.
fn exceptions(
    cx: &mut Lowering,
    deny: &Rule<RequestPattern>,
    list: List,
) -> (Vec<RequestPattern>, bool) {
    let (mut kept, mut doubtful) = (Vec::new(), Vec::new());
    for except in deny.except.iter() {
        let is_excepted_for = |method| deny.except.contains(&with_method(except, Some(method)));
        let is_read = except.method.as_deref().map(|own| READING.contains(&own));
        let spares_all = is_read.is_none()
            || except.method == deny.pattern.method
            || (list == List::DenyRead && READING.into_iter().all(is_excepted_for));
        let pattern = with_method(except, None);
        if spares_all && !kept.contains(&pattern) {
            kept.push(pattern);
        } else if !spares_all && (list == List::DenyRead || is_read == Some(false)) {
            doubtful.push((except, is_read == Some(true)));
        }
    }
    let origin = as_written(&deny.origin);
    let is_widened = !doubtful.is_empty() && cx.may_widen(GapKind::REQUESTS, &origin);
    for (except, is_read) in doubtful {
        let opened = with_method(except, None);
        let narrower = Form {
            detail: "srt tells only reads from writes, so an exception for one method is left out",
            loss: Loss::request(Region::of(except).and(&Region::of(&deny.pattern))),
        };
        let wider = Form {
            detail: "an exception for a write opens every method there, and one for a read both GET \
                     and HEAD",
            loss: Loss::request(opened_by(deny, &opened.in_any_case(), is_read)),
        };
        if cx.widens(GapKind::REQUESTS, &[&origin], narrower, wider) {
            kept.push(opened);
        }
    }
    (kept, is_widened)
}

/// What an exception for every method opens that no other rule keeps closed.
fn opened_by(
    deny: &Rule<RequestPattern>,
    except: &RequestPattern,
    is_read: bool,
) -> Region<RequestPattern> {
    let opened = if is_read {
        reads_of(except)
    } else {
        Region::of(except)
    };
    opened.and(&Region::from(deny))
}

fn report_letter_case(cx: &mut Lowering, deny: &Rule<RequestPattern>, unless: &[RequestPattern]) {
    for own in unless.iter().filter(|own| own.in_any_case() != **own) {
        let others = Region::of(&own.in_any_case()).minus(&Region::of(own));
        let loss = Loss::request(others.and(&Region::from(deny)));
        cx.limit(
            Direction::Wider,
            "srt ignores letter case in an exception's path",
            loss,
        );
    }
}

fn with_method(pattern: &RequestPattern, method: Option<&str>) -> RequestPattern {
    let mut changed = pattern.clone();
    changed.method = method.map(str::to_owned);
    changed
}

fn in_any_case(patterns: &[RequestPattern]) -> Vec<RequestPattern> {
    patterns.iter().map(RequestPattern::in_any_case).collect()
}

fn reads_of(pattern: &RequestPattern) -> Region<RequestPattern> {
    Region::any_of(&READING.map(|method| with_method(pattern, Some(method))))
}

/// In an exception, only a last `/**` makes a wildcard cover what lies beneath it.
fn spell(pattern: &RequestPattern, end: &str) -> Vec<String> {
    let mut path = spell_path(pattern).unwrap_or_default();
    if !path.is_empty() {
        path += end;
    }
    let hosts = lists::hosts(&pattern.hosts).into_iter();
    hosts.map(|host| host + &path).collect()
}
