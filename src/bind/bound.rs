//! One agent's policy on one machine, with every question of precedence settled.

use std::sync::Arc;

use super::decide::Rules;
use super::expected::Expected;
use super::guard_rails::GuardRails;
use crate::host::Link;
use crate::pattern::{
    AbsPath, Case, Endpoint, Glob, HostPattern, Pattern, Request, RequestPattern, Wildcard,
};
use crate::policy::{Listen, Mask, Origin, Prompts, Rule, Set, Tolerance, Verdict};

#[derive(Clone, Debug)]
pub struct Bound {
    /// The `sandbox none` that opens everything, if there is one.
    pub unconfined: Option<Arc<Origin>>,
    pub prompts: Prompts,
    pub reads: Rules<Glob>,
    /// Whatever this list allows, `reads` allows too.
    pub writes: Rules<Glob>,
    /// In these four, every deny comes before every allow, and the fallback is the section's mode.
    pub sockets: Rules<Glob>,
    pub hosts: Rules<HostPattern>,
    pub env: Rules<Wildcard>,
    pub services: Rules<Wildcard>,
    /// It narrows what `hosts` allows. In a policy it has denies alone.
    pub requests: Rules<RequestPattern>,
    pub guard_rails: GuardRails,
    pub listens: Vec<Listen>,
    pub sets: Vec<Set<String>>,
    pub masks: Vec<Mask>,
    /// The grant of `nested-sandbox`, if there is one.
    pub nesting: Option<Arc<Origin>>,
    /// The grant of `shared-memory`, if there is one. It means something on macOS alone.
    pub shared_memory: Option<Arc<Origin>>,
    pub expected: Expected,
    pub tolerances: Vec<Tolerance>,
    /// What the wildcards of the path rules match on the machine.
    pub matches: Vec<AbsPath>,
    /// Folders that a wildcard reaches and that could not be searched.
    pub unsearched: Vec<AbsPath>,
    /// The links through which an allow or an exception leads.
    pub links: Vec<Link>,
    /// The links that a wildcard matches.
    pub crossed: Vec<AbsPath>,
    /// The paths that were written with a trailing slash.
    pub folders: Vec<AbsPath>,
}

/// Something that a command may try.
#[derive(Clone, Debug)]
pub enum Question {
    Read(AbsPath),
    Write(AbsPath),
    Connect(Endpoint),
    See(String),
}

impl Bound {
    /// One verdict on everything, to be refined field by field.
    pub fn uniform(verdict: Verdict, origin: &Arc<Origin>, case: Case) -> Self {
        let paths = Rules::new(
            Vec::new(),
            Rule::new(verdict, Glob::plain(AbsPath::root(), case), origin),
            case,
        );
        let names = Rules::new(
            Vec::new(),
            Rule::new(verdict, Wildcard::any(), origin),
            Case::Sensitive,
        );
        Self {
            unconfined: None,
            prompts: Prompts::Keep,
            reads: paths.clone(),
            writes: paths.clone(),
            sockets: paths,
            hosts: Rules::new(
                Vec::new(),
                Rule::new(verdict, HostPattern::ANY, origin),
                Case::Sensitive,
            ),
            env: names.clone(),
            services: names,
            requests: Rules::narrowed_by(Vec::new()),
            guard_rails: GuardRails::default(),
            listens: Vec::new(),
            sets: Vec::new(),
            masks: Vec::new(),
            nesting: None,
            shared_memory: None,
            expected: Expected::default(),
            tolerances: Vec::new(),
            matches: Vec::new(),
            unsearched: Vec::new(),
            links: Vec::new(),
            crossed: Vec::new(),
            folders: Vec::new(),
        }
    }

    /// The rules on requests and those on hosts, as one list.
    pub fn requests_that_pass(&self) -> Rules<RequestPattern> {
        self.requests.within(&self.hosts)
    }

    /// The verdict and origin of each rule that answers the question: the winner, then those it
    /// beat.
    pub fn answers(&self, question: &Question) -> Vec<Rule<()>> {
        match question {
            Question::Read(path) => ask(&self.reads, path),
            Question::Write(path) => ask(&self.writes, path),
            Question::Connect(endpoint) => ask(&self.hosts, endpoint),
            Question::See(name) => ask(&self.env, name),
        }
    }

    /// The same for a request.
    pub fn answers_to(&self, request: &Request) -> Vec<Rule<()>> {
        ask(&self.requests_that_pass(), request)
    }
}

fn ask<P: Pattern>(rules: &Rules<P>, subject: &P::Subject) -> Vec<Rule<()>> {
    let all = rules.candidates(subject).chain([rules.fallback()]);
    all.map(|rule| Rule::new(rule.verdict, (), &rule.origin))
        .collect()
}
