//! Classes: the built-in ones, and those that users declare.

use std::sync::Arc;

use super::builtin;
use super::error::ResolveError;
use super::habits;
use super::placement::Place;
use super::reader::Reader;
use super::scope::Scope;
use super::unit::Unit;
use crate::policy::{Class, Origin, Role, Section, Sections, Side, Verdict, Word};
use crate::syntax::{self, Kind, Statement};

/// The name of a later built-in class where a user's class has its own. No policy can spell it.
fn displaced(name: &str) -> String {
    format!("{name} (built in)")
}

impl Reader<'_> {
    pub fn built_in_classes(&mut self) -> Unit {
        let (mut unit, mut later) = (Unit::default(), Unit::default());
        self.read_built_in("classes", builtin::CLASSES, Side::Neither, &mut unit);
        self.read_built_in(
            builtin::LATER_MEMBERS_NAME,
            builtin::LATER_MEMBERS,
            Side::Neither,
            &mut later,
        );
        for class in later.classes {
            match unit.classes.iter_mut().find(|own| own.name == class.name) {
                Some(first) => first.members.append(class.members),
                None => unit.classes.push(class),
            }
        }
        unit
    }

    /// A preset always means the built-in class.
    pub fn class_meant(&self, name: &str, scope: &Scope) -> String {
        if scope.built_in.is_some() && self.displaced.iter().any(|own| own == name) {
            displaced(name)
        } else {
            name.to_owned()
        }
    }

    pub fn class(&mut self, name: &syntax::Word, body: &[Statement], scope: &Scope) -> Class {
        let field = format!("classes.{}", name.text);
        let title = format!("class {}", name.text);
        self.spend(1, name.span, &field);
        let inside = scope.inside(Place::Class, &field);
        let class: Arc<str> = name.text.as_str().into();
        let mut members = Sections::default();
        for statement in body {
            let section = self.admit(statement, &inside).and_then(Section::parse);
            let (Some(section), Kind::Members(texts)) = (section, &statement.kind) else {
                continue;
            };
            let mut entries = Vec::with_capacity(texts.len());
            for text in texts {
                let field = self.next_field(&inside, section.word());
                let shown = format!("{title}: {section} \"{}\"", text.raw);
                let origin = Origin {
                    class: Some(Arc::clone(&class)),
                    ..inside.origin(Role::Member, text.span, field, shown)
                };
                entries.push((text, Arc::new(origin)));
            }
            if matches!(section, Section::Reads | Section::Writes) {
                self.reports
                    .extend(habits::in_paths(Verdict::Deny, None, &entries, &[]));
            }
            self.add_rules(section, Verdict::Deny, &entries, &[], &mut members);
        }
        let origin = Arc::new(scope.origin(Role::Member, name.span, field, title));
        Class {
            name: name.text.clone(),
            owner_only: false,
            members,
            file: self.speaker(scope, name.span),
            origin,
        }
    }

    pub fn add_classes(&mut self, new: Vec<Class>, classes: &mut Vec<Class>) {
        for class in new {
            match classes.iter_mut().find(|first| first.name == class.name) {
                None => classes.push(class),
                // One file that both the owner and the policy include.
                Some(first) if first.origin.span == class.origin.span => {}
                Some(first) if first.origin.is_added_later => {
                    first.name = displaced(&first.name);
                    self.displaced.push(class.name.clone());
                    classes.push(class);
                }
                Some(first) => {
                    let error = ResolveError::Duplicate {
                        what: format!("a class named `{}`", class.name),
                        first: first.origin.span,
                    };
                    self.reports.push(class.origin.report(error));
                }
            }
        }
    }
}
