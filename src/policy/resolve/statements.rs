//! The statements of the top level and of an agent.

use std::sync::Arc;

use super::authority::owner_only;
use super::builtin::PRESETS;
use super::entries::parse_paths;
use super::error::ResolveError;
use super::expectations::is_one_path;
use super::placement::Place;
use super::reader::Reader;
use super::scope::Scope;
use super::unit::Unit;
use crate::pattern::Anchor;
use crate::policy::{Class, Grant, Origin, Role, Sandbox, Section, Setting, Tolerance, Word};
use crate::syntax::{self, Kind, Statement, Text};

impl Reader<'_> {
    pub fn statement(&mut self, statement: &Statement, scope: &Scope, unit: &mut Unit) {
        let Some(keyword) = self.admit(statement, scope) else {
            return;
        };
        let settings = &mut unit.block.settings;
        match (&statement.kind, keyword) {
            (Kind::Names(names), _) => {
                for name in names {
                    self.listed_name(keyword, name, scope, unit);
                }
            }
            (Kind::Include(path), _) => self.include(path, scope, unit),
            (Kind::Audit(_), _) | (Kind::Setting(_), "owner") if !scope.has_authority => {
                let error = owner_only(&format!("write `{keyword}`"));
                self.fail(error, statement.span, &scope.field(keyword));
            }
            (Kind::Audit(folder), _) => self.audit(folder, scope, unit),
            (Kind::Setting(value), "owner") => {
                self.setting(statement, value, scope, &mut unit.owner)
            }
            (Kind::Setting(value), "mode") => {
                self.setting(statement, value, scope, &mut settings.mode)
            }
            (Kind::Setting(value), "prompts") => {
                self.setting(statement, value, scope, &mut settings.prompts)
            }
            (Kind::Setting(value), _) => {
                self.setting(statement, value, scope, &mut settings.sandbox);
                if value.text == Sandbox::None.word() && !scope.has_authority {
                    self.fail(
                        owner_only("write `sandbox none`"),
                        statement.span,
                        &scope.field(keyword),
                    );
                }
            }
            (Kind::Agent { name, id, body }, _) => self.agent(name, id.as_ref(), body, scope, unit),
            (
                Kind::Class {
                    name,
                    owner_only,
                    body,
                },
                _,
            ) => {
                let class = Class {
                    owner_only: *owner_only,
                    ..self.class(name, body, scope)
                };
                unit.classes.push(class);
            }
            (Kind::Grant { class, only }, _) => {
                unit.block.grants.extend(self.grant(class, only, scope))
            }
            (Kind::Tolerate { .. }, _) => unit
                .block
                .tolerances
                .extend(self.tolerance(statement, scope)),
            (Kind::Expect { on, except, body }, _) => {
                self.expect(on, except, body, scope, &mut unit.block)
            }
            (Kind::Section(body), _) => self.block(statement, keyword, body, scope, unit),
            // The inside of a broken block is read as what was likely meant, for its own errors.
            (
                Kind::Broken {
                    name,
                    body: Some(body),
                    ..
                },
                _,
            ) => match (keyword, name) {
                ("expect", _) => self.expect(&[], &[], body, scope, &mut unit.block),
                ("agent", Some(name)) => self.agent(name, None, body, scope, unit),
                ("class" | "owner-only", Some(name)) => {
                    unit.classes.push(self.class(name, body, scope))
                }
                _ => self.block(statement, keyword, body, scope, unit),
            },
            _ => {}
        }
    }

    fn block(
        &mut self,
        statement: &Statement,
        keyword: &str,
        body: &[Statement],
        scope: &Scope,
        unit: &mut Unit,
    ) {
        if let Some(section) = Section::parse(keyword) {
            self.section(section, statement.keyword.span, body, scope, unit);
        }
    }

    fn audit(&mut self, text: &Text, scope: &Scope, unit: &mut Unit) {
        let field = scope.field("audit");
        let mut folders = self.patterns(text, &field, parse_paths);
        let Some(folder) = folders.pop() else { return };
        if !folders.is_empty()
            || !is_one_path(&folder)
            || !matches!(folder.anchor, Anchor::Root | Anchor::Home)
            || folder.segments.is_empty()
        {
            return self.fail(ResolveError::BadAudit, text.span, &field);
        }
        if let Some(first) = unit.audit.as_ref().filter(|first| first.value != folder) {
            let (what, first) = ("`audit`".to_owned(), first.origin.span);
            return self.fail(ResolveError::Conflict { what, first }, text.span, &field);
        }
        let shown = format!("audit \"{}\"", text.raw);
        unit.audit = Some(Setting {
            value: folder,
            origin: Arc::new(scope.origin(Role::OwnFile, text.span, field, shown)),
        });
    }

    /// One name after `targets`, `use` or `delegate`.
    fn listed_name(&mut self, keyword: &str, name: &syntax::Word, scope: &Scope, unit: &mut Unit) {
        let Some(field) = self.next_entry(scope, keyword, name.span) else {
            return;
        };
        match keyword {
            "targets" => {
                unit.targets
                    .extend(self.known(name, "target", &self.vocabulary.targets, &field))
            }
            "use" => {
                let presets: Vec<&str> = PRESETS.iter().map(|preset| preset.name).collect();
                unit.block
                    .presets
                    .extend(self.known(name, "preset", &presets, &field));
            }
            _ if !scope.has_authority => {
                self.fail(owner_only("delegate a class"), name.span, &field)
            }
            _ => {
                let origin = scope.origin(
                    Role::Statement,
                    name.span,
                    field,
                    format!("delegate {}", name.text),
                );
                unit.delegates.push((name.text.clone(), Arc::new(origin)));
            }
        }
    }

    pub fn setting<W: Word>(
        &mut self,
        statement: &Statement,
        value: &syntax::Word,
        scope: &Scope,
        slot: &mut Option<Setting<W>>,
    ) {
        let keyword = &statement.keyword.text;
        let field = scope.field(keyword);
        let Some(value) = self.word::<W>(value, &format!("`{keyword}` value"), &field) else {
            return;
        };
        let section = if let Place::Section(section) = scope.place {
            format!("{section} ")
        } else {
            String::new()
        };
        match slot {
            Some(first) if first.value == value => {}
            Some(first) => {
                let error = ResolveError::Conflict {
                    what: format!("`{section}{keyword}`"),
                    first: first.origin.span,
                };
                self.fail(error, statement.span, &field);
            }
            None => {
                let text = format!("{section}{keyword} {}", value.word());
                *slot = Some(Setting {
                    value,
                    origin: Arc::new(scope.origin(Role::Mode, statement.span, field, text)),
                });
            }
        }
    }

    fn grant(&mut self, class: &syntax::Word, only: &[Text], scope: &Scope) -> Option<Grant> {
        let field = self.next_entry(scope, "grant", class.span)?;
        let title = format!("grant {}", class.text);
        let mut entries = Vec::new();
        for (index, text) in only.iter().enumerate() {
            let field = format!("{field}.only[{index}]");
            let shown = format!("{title} only \"{}\"", text.raw);
            entries.extend(self.entry(text, scope.origin(Role::Grant, text.span, field, shown)));
        }
        // A grant whose every entry is faulty must not turn into a grant of the whole class.
        if entries.is_empty() && !only.is_empty() {
            return None;
        }
        Some(Grant {
            class: self.class_meant(&class.text, scope),
            only: entries,
            file: self.speaker(scope, class.span),
            origin: Arc::new(scope.origin(Role::Grant, class.span, field, title)),
        })
    }

    fn tolerance(&mut self, statement: &Statement, scope: &Scope) -> Option<Tolerance> {
        let Kind::Tolerate {
            direction,
            kind,
            target,
            because,
        } = &statement.kind
        else {
            return None;
        };
        let field = self.next_entry(scope, "tolerate", statement.span)?;
        let text = format!(
            "tolerate {} {} on {}",
            direction.text, kind.text, target.text
        );
        let direction = self.word(direction, "direction", &field);
        let kind = self.known(kind, "gap kind", &self.vocabulary.gap_kinds, &field);
        let target = self.known(target, "target", &self.vocabulary.targets, &field);
        self.accept(because, &field);
        let origin = Origin {
            because: Some(because.plain()),
            ..scope.origin(Role::Statement, statement.span, field, text)
        };
        Some(Tolerance {
            direction: direction?,
            kind: kind?,
            target: target?,
            origin: Arc::new(origin),
        })
    }
}
