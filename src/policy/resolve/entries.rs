//! Strings to patterns and rules.

use std::sync::Arc;

use super::error::ResolveError;
use super::reader::Reader;
use crate::diagnostic::Report;
use crate::pattern::{
    CommandPattern, HostPattern, PathPattern, PatternError, RequestPattern, ToolPattern, Wildcard,
};
use crate::policy::{
    Entry, Exceptions, GuardRail, Origin, PathRule, Rule, Ruling, Section, Sections, Verdict,
};
use crate::syntax::Text;

/// So many pairs of an entry and an exception count as one entry, since binding compares each pair.
const PAIRS_PER_ENTRY: usize = 100;
/// Each name of a path is kept apart, at a cost beyond its letters.
const BYTES_PER_NAME: usize = 8;

/// The strings of one statement.
pub type Entries<'a> = [(&'a Text, Arc<Origin>)];
type Parsed<P> = Result<Vec<P>, PatternError>;

pub fn parse_paths(text: &Text) -> Parsed<PathPattern> {
    PathPattern::parse(&text.raw, false)
}

pub fn parse_hosts(text: &Text) -> Parsed<HostPattern> {
    HostPattern::parse(&text.plain())
}

pub fn parse_variable(text: &Text) -> Parsed<Wildcard> {
    Ok(vec![Wildcard::variable(&text.plain())?])
}

pub fn parse_requests(text: &Text) -> Parsed<RequestPattern> {
    RequestPattern::parse(&text.raw)
}

fn parse_service(text: &Text) -> Parsed<Wildcard> {
    Ok(vec![Wildcard::service(&text.plain())?])
}

impl Reader<'_> {
    pub fn add_rules(
        &mut self,
        section: Section,
        verdict: Verdict,
        entries: &Entries,
        except: &[Text],
        into: &mut Sections,
    ) {
        match section {
            Section::Reads => into.reads.extend(self.path_rules(verdict, entries, except)),
            Section::Writes => into
                .writes
                .extend(self.path_rules(verdict, entries, except)),
            Section::Sockets => into
                .sockets
                .extend(self.path_rules(verdict, entries, except)),
            Section::Hosts => into
                .hosts
                .extend(self.rules(verdict, entries, except, parse_hosts)),
            Section::Env => into
                .env
                .extend(self.rules(verdict, entries, except, parse_variable)),
            Section::Services => {
                into.services
                    .extend(self.rules(verdict, entries, except, parse_service))
            }
            Section::Requests => {
                into.requests
                    .extend(self.rules(verdict, entries, except, parse_requests))
            }
            Section::Commands | Section::Tools => {
                self.add_guard_rails(section, verdict.into(), entries, into)
            }
        }
    }

    pub fn add_guard_rails(
        &mut self,
        section: Section,
        ruling: Ruling,
        entries: &Entries,
        into: &mut Sections,
    ) {
        if section == Section::Commands {
            let rails = self.guard_rails(ruling, entries, CommandPattern::parse);
            into.commands.extend(rails);
        } else {
            let rails = self.guard_rails(ruling, entries, ToolPattern::parse);
            into.tools.extend(rails);
        }
    }

    fn guard_rails<P>(
        &mut self,
        ruling: Ruling,
        entries: &Entries,
        parse: fn(&str) -> Result<P, PatternError>,
    ) -> Vec<GuardRail<P>> {
        let mut rails = Vec::new();
        for (text, origin) in entries {
            let parsed = self.patterns(text, &origin.field, |text| Ok(vec![parse(&text.plain())?]));
            rails.extend(
                parsed
                    .into_iter()
                    .map(|own| GuardRail::new(ruling, own, origin)),
            );
        }
        rails
    }

    fn path_rules(
        &mut self,
        verdict: Verdict,
        entries: &Entries,
        except: &[Text],
    ) -> Vec<PathRule> {
        let is_built_in = entries.iter().all(|(_, origin)| !origin.is_written);
        let mut rules = self.rules(verdict, entries, except, |text| {
            PathPattern::parse(&text.raw, is_built_in)
        });
        for rule in rules.extract_if(.., |rule| rule.allows() && rule.pattern.has_any_depth()) {
            let error = ResolveError::AnyDepthAllow { keyword: "allow" };
            self.reports.push(rule.origin.report(error));
        }
        rules
    }

    pub fn rules<P: Clone>(
        &mut self,
        verdict: Verdict,
        entries: &Entries,
        except: &[Text],
        parse: impl Fn(&Text) -> Parsed<P>,
    ) -> Vec<Rule<P>> {
        let field = entries.first().map_or("", |(_, origin)| &origin.field);
        let except = Exceptions::from_iter(self.clause(except, field, "except", &parse));
        let mut rules = Vec::new();
        for (text, origin) in entries {
            let patterns = self.patterns(text, &origin.field, &parse);
            let cost = patterns.len() * except.len() / PAIRS_PER_ENTRY;
            if self.spend(cost, text.span, &origin.field) {
                rules.extend(patterns.into_iter().map(|pattern| Rule {
                    except: except.clone(),
                    ..Rule::new(verdict, pattern, origin)
                }));
            }
        }
        rules
    }

    /// The patterns of a list such as `except`, whose entries are counted under `field` and the
    /// list's `name`.
    pub fn clause<P>(
        &mut self,
        texts: &[Text],
        field: &str,
        name: &str,
        parse: impl Fn(&Text) -> Parsed<P>,
    ) -> Vec<P> {
        let mut patterns = Vec::new();
        for (index, text) in texts.iter().enumerate() {
            patterns.extend(self.patterns(text, &format!("{field}.{name}[{index}]"), &parse));
        }
        patterns
    }

    /// Empty if the string has a fault, which is then reported.
    pub fn patterns<P>(
        &mut self,
        text: &Text,
        field: &str,
        parse: impl Fn(&Text) -> Parsed<P>,
    ) -> Vec<P> {
        if !self.spend(1, text.span, field) || !self.accept(text, field) {
            return Vec::new();
        }
        match parse(text) {
            Ok(patterns) => {
                let copies = patterns.len().saturating_sub(1);
                let bytes =
                    copies * (text.raw.len() + BYTES_PER_NAME * text.raw.matches('/').count());
                if self.spend(copies, text.span, field) && self.spend_bytes(bytes, text.span, field)
                {
                    return patterns;
                }
            }
            Err(error) => {
                let fix = error.fix().map(|fixed| format!("\"{fixed}\""));
                self.reports
                    .push(Report::new(error, text.span).in_field(field).with_fix(fix));
            }
        }
        Vec::new()
    }

    /// An entry of `only`. What it is shows only beside the members, so it is read in every way.
    pub fn entry(&mut self, text: &Text, origin: Origin) -> Option<Entry> {
        let hosts = parse_hosts(text).unwrap_or_default();
        let names = parse_variable(text).unwrap_or_default();
        let must_be_path = hosts.is_empty() && names.is_empty();
        let mut paths = self.patterns(text, &origin.field, |text| match parse_paths(text) {
            Err(_) if !must_be_path => Ok(Vec::new()),
            parsed => parsed,
        });
        if paths.iter().any(PathPattern::has_any_depth) {
            paths.clear();
            if must_be_path {
                self.reports
                    .push(origin.report(ResolveError::AnyDepthAllow { keyword: "only" }));
            }
        }
        if must_be_path && paths.is_empty() {
            return None;
        }
        Some(Entry {
            paths,
            hosts,
            names,
            origin: Arc::new(origin),
        })
    }
}
