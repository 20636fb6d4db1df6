//! The statements inside a section, such as `hosts` or `reads`.

use std::sync::Arc;

use super::authority::owner_only;
use super::entries::{parse_hosts, parse_variable};
use super::error::ResolveError;
use super::habits;
use super::placement::Place;
use super::reader::Reader;
use super::scope::Scope;
use super::unit::Unit;
use crate::diagnostic::Span;
use crate::pattern::PatternError;
use crate::policy::{
    Block, Listen, Mask, Origin, Role, Ruling, Section, Set, Value, Verdict, Word,
};
use crate::syntax::{self, Kind, Statement, Text};

impl Reader<'_> {
    pub fn section(
        &mut self,
        section: Section,
        span: Span,
        body: &[Statement],
        outer: &Scope,
        unit: &mut Unit,
    ) {
        let origin = outer.origin(Role::Mode, span, outer.field(section.word()), String::new());
        unit.block.sections.push((section, Arc::new(origin)));
        let scope = &outer.inside(Place::Section(section), section.word());
        for statement in body {
            let Some(keyword) = self.admit(statement, scope) else {
                continue;
            };
            let block = &mut unit.block;
            let settings = &mut block.settings;
            match (&statement.kind, section, keyword) {
                (Kind::Rule { .. }, ..) => self.rule(section, statement, scope, block),
                (Kind::Setting(value), Section::Hosts, "mode") => {
                    self.setting(statement, value, scope, &mut settings.hosts_mode)
                }
                (Kind::Setting(value), Section::Hosts, _) => {
                    self.setting(statement, value, scope, &mut settings.default_hosts)
                }
                (Kind::Setting(value), ..) => {
                    self.setting(statement, value, scope, &mut settings.env_mode)
                }
                (Kind::Listen(ports), ..) => self.listen(statement, ports, scope, block),
                (Kind::Set { name, value }, ..) => self.set(name, value, scope, unit),
                (Kind::Mask { name, hosts }, ..) => {
                    block.masks.extend(self.mask(name, hosts, scope))
                }
                _ => {}
            }
        }
    }

    fn rule(&mut self, section: Section, statement: &Statement, scope: &Scope, block: &mut Block) {
        let Kind::Rule {
            entries: texts,
            except,
            because,
        } = &statement.kind
        else {
            return;
        };
        let Some(ruling) = Ruling::parse(&statement.keyword.text) else {
            return;
        };
        // Each entry keeps its own copy of the reason.
        let copies = because.as_ref().map_or(0, |because| {
            because.raw.len() * texts.len().saturating_sub(1)
        });
        if !self.spend_bytes(copies, statement.span, scope.own_field()) {
            return;
        }
        let mut entries = Vec::with_capacity(texts.len());
        for text in texts {
            let field = self.next_field(scope, ruling.word());
            let shown = format!("{section} {ruling} \"{}\"", text.raw);
            let mut origin = scope.origin(Role::Statement, text.span, field, shown);
            origin.because = because.as_ref().map(Text::plain);
            if ruling == Ruling::Allow && origin.is_written {
                origin.allowed = Some(text.raw.clone());
            }
            entries.push((text, Arc::new(origin)));
        }
        let Some((_, first)) = entries.first() else {
            return;
        };
        if let Some(because) = because {
            self.accept(because, &format!("{}.because", first.field));
        }
        if matches!(section, Section::Commands | Section::Tools) {
            let help = "no agent's own rules have exceptions, so name what is meant one by one";
            self.refuse_except(except, &format!("in `{section}`"), help, &first.field);
            return self.add_guard_rails(section, ruling, &entries, &mut block.rules);
        }
        let Some(verdict) = Verdict::parse(ruling.word()) else {
            return;
        };
        if matches!(section, Section::Reads | Section::Writes) {
            let keyword = Some(statement.keyword.span);
            self.reports
                .extend(habits::in_paths(verdict, keyword, &entries, except));
        }
        if verdict == Verdict::Deny {
            return self.add_rules(section, verdict, &entries, except, &mut block.rules);
        }
        let help = "write a `deny` for what is to stay closed";
        self.refuse_except(except, "after `allow`", help, &first.field);
        if matches!(section, Section::Sockets | Section::Services) && !scope.has_authority {
            for (_, origin) in &entries {
                self.reports
                    .push(origin.report(owner_only(&format!("allow {section}"))));
            }
            return;
        }
        self.add_rules(section, verdict, &entries, &[], &mut block.rules);
    }

    fn refuse_except(&mut self, except: &[Text], place: &str, help: &str, field: &str) {
        if let Some(text) = except.first() {
            let error = ResolveError::Misplaced {
                what: "`except`".to_owned(),
                place: place.to_owned(),
                help: help.to_owned(),
            };
            self.fail(error, text.span, field);
        }
    }

    fn listen(
        &mut self,
        statement: &Statement,
        ports: &[syntax::Word],
        scope: &Scope,
        block: &mut Block,
    ) {
        let any = ports.is_empty().then(|| syntax::Word {
            text: "any".to_owned(),
            span: statement.span,
        });
        for word in ports.iter().chain(&any) {
            let Some(field) = self.next_entry(scope, "listen", word.span) else {
                return;
            };
            let origin = Arc::new(scope.origin(
                Role::Statement,
                word.span,
                field,
                format!("hosts listen {}", word.text),
            ));
            match word.text.parse() {
                Ok(port @ 1..) => block.listens.push(Listen {
                    port: Some(port),
                    origin,
                }),
                _ if any.is_some() => block.listens.push(Listen { port: None, origin }),
                _ => self.reports.push(origin.report(PatternError::BadPort {
                    port: word.text.clone(),
                })),
            }
        }
    }

    fn set(&mut self, name: &Text, value: &Text, scope: &Scope, unit: &mut Unit) {
        let variable = self.variable("set", name, scope);
        let field = variable
            .as_ref()
            .map_or_else(|| scope.field("set"), |(_, origin)| origin.field.clone());
        if !self.accept(value, &field) {
            return;
        }
        let Some((name, origin)) = variable else {
            return;
        };
        let text = value.plain();
        let value = match (text.strip_prefix('~'), text.strip_prefix("@cache")) {
            (Some(rest), _) if rest.starts_with('/') => Value::InHome(rest.to_owned()),
            (_, Some(rest)) if rest.is_empty() || rest.starts_with('/') => {
                Value::InCache(rest.to_owned())
            }
            _ => Value::Text(text),
        };
        let sets = &mut unit.block.sets;
        let first = *unit.first_sets.entry(name.clone()).or_insert(sets.len());
        match sets.get(first).filter(|first| first.value != value) {
            Some(first) => self.reports.push(origin.report(ResolveError::Conflict {
                what: format!("`{name}`"),
                first: first.origin.span,
            })),
            None => sets.push(Set {
                name,
                value,
                origin,
            }),
        }
    }

    fn mask(&mut self, name: &Text, hosts: &[Text], scope: &Scope) -> Option<Mask> {
        let file = self.speaker(scope, name.span);
        let (name, origin) = self.variable("mask", name, scope)?;
        let hosts = self.clause(hosts, &origin.field, "for", parse_hosts);
        Some(Mask {
            name,
            hosts,
            file,
            origin,
        })
    }

    /// The one variable that a `set` or `mask` is about.
    fn variable(
        &mut self,
        keyword: &str,
        name: &Text,
        scope: &Scope,
    ) -> Option<(String, Arc<Origin>)> {
        let field = self.next_field(scope, keyword);
        let pattern = self.patterns(name, &field, parse_variable).pop()?;
        if pattern.as_literal().is_none() {
            self.fail(
                ResolveError::NotSingle {
                    keyword: keyword.to_owned(),
                    noun: "variable",
                },
                name.span,
                &field,
            );
        }
        let origin = scope.origin(
            Role::Statement,
            name.span,
            field,
            format!("env {keyword} \"{}\"", name.raw),
        );
        Some((pattern.as_literal()?, Arc::new(origin)))
    }
}
