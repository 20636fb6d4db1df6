//! Rules on requests, as hooks. They are an allow-list for one host, so they can hold only what is
//! allowed in so many words: whole methods, the exceptions, and git's fetches.

use std::collections::{BTreeMap, BTreeSet};

use super::config::{Hook, Interception};
use crate::backend::lowering::Lowering;
use crate::backend::requests::{as_written, spell_path};
use crate::backend::{Direction, GapKind, Loss, Scope, beneath};
use crate::bind::Rules;
use crate::pattern::{Host, HostPattern, Hosts, Pattern, RequestPattern};
use crate::policy::Rule;
use crate::region::Region;

type Deny<'a> = &'a Rule<RequestPattern>;
type Requests = Region<RequestPattern>;

const METHODS: [&str; 7] = ["DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT"];
const PUSH: &str = "/**/git-receive-pack";
/// How many names a repository's path may have.
const DEEPEST_REPOSITORY: usize = 4;

const OTHER_METHODS: &str = "on a host with a rule on requests Codex passes only the usual methods, \
    and no path with an encoded slash; headers such as `X-Original-URL` go through";
const FETCH: &str = "so that git can fetch, a path that ends in `git-upload-pack` passes even \
    beneath a folder named `git-receive-pack`";

/// What one host's hooks allow.
struct Allowed {
    host: HostPattern,
    /// For each method.
    paths: BTreeMap<String, BTreeSet<String>>,
    region: Requests,
}

pub fn lower(cx: &mut Lowering) -> Option<Interception> {
    if cx.options.scope == Scope::Managed {
        cx.close_hosts_with_request_rules();
        return None;
    }
    let (mut held, mut closing, mut hosts) = (Vec::new(), Vec::new(), Vec::new());
    for deny in cx.request_denies() {
        let gives_way = !deny.pattern.has_every_path()
            && !is_about_pushes(deny)
            && cx.may_widen(GapKind::REQUESTS, &deny.origin);
        match named_hosts(cx, deny).filter(|_| !gives_way) {
            Some(named) => {
                held.push(deny);
                hosts.extend(named);
            }
            None => closing.push(deny),
        }
    }
    cx.close_hosts_of(
        &closing,
        "Codex tells requests apart only on hosts that it is given by name, so these are closed",
    );
    hosts.sort_by_cached_key(ToString::to_string);
    hosts.dedup();
    let rules = Rules::narrowed_by(held.iter().copied().cloned().collect());
    let mut hooks = Vec::new();
    for host in hosts {
        let denies = held.iter().copied();
        let denies = Vec::from_iter(denies.filter(|deny| deny.pattern.hosts.overlaps(&host)));
        let allowed = Allowed::on(host, &denies, &rules, cx);
        hooks.extend(allowed.into_hooks(&denies, cx));
    }
    (!hooks.is_empty()).then(|| Interception::of(hooks))
}

/// The allowed hosts that a deny is about. None if a wildcard stands for some.
fn named_hosts(cx: &Lowering, deny: Deny) -> Option<Vec<HostPattern>> {
    let allows = cx.allowed_hosts().into_iter();
    let shared = allows.flat_map(|allow| allow.pattern.intersection(&deny.pattern.hosts));
    shared
        .map(|own| matches!(own.hosts, Hosts::One(Host::Name(_))).then(|| own.on_every_port()))
        .collect()
}

fn is_about_pushes(deny: Deny) -> bool {
    deny.pattern.written_path().to_string() == PUSH
}

fn pattern(method: &str, host: &HostPattern, path: &str) -> Option<RequestPattern> {
    RequestPattern::parse(&format!("{method} {host}{path}"))
        .ok()?
        .pop()
}

fn is_empty(region: &Requests) -> bool {
    matches!(region.example(), Ok(None))
}

impl Allowed {
    fn on(
        host: HostPattern,
        denies: &[Deny],
        rules: &Rules<RequestPattern>,
        cx: &mut Lowering,
    ) -> Self {
        let mut allowed = Self {
            host,
            paths: BTreeMap::new(),
            region: Region::everything().inverted(),
        };
        let exceptions = Vec::from_iter(denies.iter().flat_map(|deny| deny.except.iter()));
        let named = exceptions.iter().filter_map(|own| own.method.as_deref());
        for method in BTreeSet::from_iter(METHODS.into_iter().chain(named)) {
            let paths = exceptions.iter().filter_map(|own| spell_path(own));
            if !allowed.add_if_open(method, "", rules) {
                paths.for_each(|path| _ = allowed.add_if_open(method, &path, rules));
            }
        }
        if denies.iter().copied().any(is_about_pushes) {
            allowed.add_fetches(rules, cx);
        }
        allowed
    }

    /// Says whether the rules allow all at and beneath `path`.
    fn add_if_open(&mut self, method: &str, path: &str, rules: &Rules<RequestPattern>) -> bool {
        let Some(requests) = pattern(method, &self.host, path).map(|own| Region::of(&own)) else {
            return false;
        };
        if !is_empty(&requests.minus(rules.allowed())) {
            return false;
        }
        let spellings = match path {
            "" => vec!["/".to_owned()],
            _ => vec![format!("pattern:{path}"), format!("pattern:{path}/**")],
        };
        self.add(method, spellings, &requests);
        true
    }

    fn add_fetches(&mut self, rules: &Rules<RequestPattern>, cx: &mut Lowering) {
        let Some(pushes) = pattern("POST", &self.host, PUSH) else {
            return;
        };
        for depth in 1..=DEEPEST_REPOSITORY {
            let path = "/*".repeat(depth) + "/git-upload-pack";
            let Some(fetch) = pattern("POST", &self.host, &path) else {
                continue;
            };
            let inside = RequestPattern::new(None, self.host.clone(), beneath(fetch.paths()));
            let fetches = Region::of(&fetch).minus(&Region::of(&inside));
            let denied = fetches.minus(rules.allowed());
            if is_empty(&denied.minus(&Region::of(&pushes.in_any_case()))) {
                cx.limit(Direction::Wider, FETCH, Loss::request(denied));
                self.add("POST", vec![format!("pattern:{path}")], &fetches);
            }
        }
    }

    fn add(&mut self, method: &str, spellings: Vec<String>, requests: &Requests) {
        self.paths
            .entry(method.to_owned())
            .or_default()
            .extend(spellings);
        self.region = self.region.or(requests);
    }

    /// One for each set of paths. Without any hook, Codex would pass every request.
    fn into_hooks(self, denies: &[Deny], cx: &mut Lowering) -> Vec<Hook> {
        if self.paths.is_empty() {
            let detail = "Codex cannot allow all paths but some, so the host is closed";
            cx.close_hosts_of(denies, detail);
            return Vec::new();
        }
        let refused = Region::of(&RequestPattern::to(self.host.clone())).minus(&self.region);
        let usual = Vec::from_iter(
            METHODS
                .iter()
                .filter_map(|own| pattern(own, &self.host, "")),
        );
        let others = refused.minus(&Region::any_of(&usual));
        cx.limit(Direction::Narrower, OTHER_METHODS, Loss::request(others));
        for deny in denies {
            let methods = usual.iter().filter(|own| own.overlaps(&deny.pattern));
            let loss = Loss::request(Region::any_of(methods).minus(&self.region));
            let detail = "Codex cannot allow all paths but some, so with this method only the \
                          exceptions and git's fetches pass";
            cx.narrower(GapKind::REQUESTS, &as_written(&deny.origin), detail, loss);
        }
        let mut methods_by_paths: BTreeMap<_, Vec<String>> = BTreeMap::new();
        for (method, paths) in self.paths {
            methods_by_paths.entry(paths).or_default().push(method);
        }
        let hook = |(paths, methods)| Hook::new(self.host.to_string(), methods, paths);
        methods_by_paths.into_iter().map(hook).collect()
    }
}
