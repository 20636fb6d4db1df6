//! Strings to patterns and rules.

use std::sync::Arc;

use super::error::ResolveError;
use super::reader::Reader;
use crate::diagnostic::Report;
use crate::pattern::{HostPattern, PathPattern, PatternError, Wildcard};
use crate::policy::{Entry, Exceptions, Origin, Rule, Section, Sections, Verdict};
use crate::syntax::Text;

/// So many pairs of an entry and an exception count as one entry, since binding compares each pair.
const PAIRS_PER_ENTRY: usize = 100;
/// Each name of a path is kept apart, at a cost beyond its letters.
const BYTES_PER_NAME: usize = 8;

type Entries<'a> = [(&'a Text, Arc<Origin>)];
type Parsed<P> = Result<Vec<P>, PatternError>;

impl Reader<'_> {
    pub fn add_rules(
        &mut self,
        section: Section,
        verdict: Verdict,
        entries: &Entries,
        except: &[Text],
        into: &mut Sections,
    ) {
        let is_built_in = entries.iter().all(|(_, origin)| !origin.is_written);
        let paths = |reader: &mut Self| {
            let mut rules = reader.rules(verdict, entries, except, |text| {
                PathPattern::parse(&text.raw, is_built_in)
            });
            let faulty = rules.extract_if(.., |rule| rule.allows() && rule.pattern.has_any_depth());
            reader.reports.extend(faulty.map(|rule| {
                rule.origin
                    .report(ResolveError::AnyDepthAllow { keyword: "allow" })
            }));
            rules
        };
        match section {
            Section::Reads => into.reads.extend(paths(self)),
            Section::Writes => into.writes.extend(paths(self)),
            Section::Sockets => into.sockets.extend(paths(self)),
            Section::Hosts => into
                .hosts
                .extend(self.rules(verdict, entries, except, |text| {
                    HostPattern::parse(&text.plain())
                })),
            Section::Env => into
                .env
                .extend(self.rules(verdict, entries, except, |text| {
                    Ok(vec![Wildcard::variable(&text.plain())?])
                })),
            Section::Services => {
                into.services
                    .extend(self.rules(verdict, entries, except, |text| {
                        Ok(vec![Wildcard::service(&text.plain())?])
                    }));
            }
        }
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
            if self.spend(
                patterns.len() * except.len() / PAIRS_PER_ENTRY,
                text.span,
                &origin.field,
            ) {
                rules.extend(patterns.into_iter().map(|pattern| Rule {
                    except: except.clone(),
                    ..Rule::new(verdict, pattern, origin)
                }));
            }
        }
        rules
    }

    /// The patterns of a list such as `except`, whose entries are counted under `field` and the list's `name`.
    pub fn clause<P>(
        &mut self,
        texts: &[Text],
        field: &str,
        name: &str,
        parse: impl Fn(&Text) -> Parsed<P>,
    ) -> Vec<P> {
        texts
            .iter()
            .enumerate()
            .flat_map(|(index, text)| {
                self.patterns(text, &format!("{field}.{name}[{index}]"), &parse)
            })
            .collect()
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
        let hosts = HostPattern::parse(&text.plain()).unwrap_or_default();
        let names: Vec<Wildcard> = Wildcard::variable(&text.plain()).into_iter().collect();
        let must_be_path = hosts.is_empty() && names.is_empty();
        let parse = |text: &Text| {
            PathPattern::parse(&text.raw, false).or_else(|error| {
                if must_be_path {
                    Err(error)
                } else {
                    Ok(Vec::new())
                }
            })
        };
        let mut paths = self.patterns(text, &origin.field, parse);
        if paths.iter().any(PathPattern::has_any_depth) {
            paths.clear();
            self.reports.extend(
                must_be_path
                    .then(|| origin.report(ResolveError::AnyDepthAllow { keyword: "only" })),
            );
        }
        (!must_be_path || !paths.is_empty()).then(|| Entry {
            paths,
            hosts,
            names,
            origin: Arc::new(origin),
        })
    }
}
