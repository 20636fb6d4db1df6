//! A sixth backend, to show what one takes: this file, and its line in the list.
//!
//! Its tool reads lines of `read|write allow|deny PATH`, of which the first that fits decides. It
//! knows no wildcards, and refuses all that is no file.

use crate::backend::lowering::Lowering;
use crate::backend::{Artifact, Backend, GapKind, Model, Scope, Syntax};
use crate::bind::{Bound, Rules};
use crate::host::Machine;
use crate::pattern::{AbsPath, Glob, Pattern};
use crate::policy::{Origin, Role, Rule, Verdict, Word};

/// A fault for the proof to find: a rule on this name is left out, and nothing is said.
pub const FORGOTTEN: &str = "forgotten-by-the-toy";
const FILES_ONLY: GapKind = GapKind::new("files-only");

pub struct Toy;

struct Lines(String);

impl Backend for Toy {
    fn name(&self) -> &'static str {
        "toy"
    }

    fn syntax(&self) -> Syntax {
        Syntax::Lines {
            extension: "toy",
            comment: '#',
        }
    }

    fn gap_kinds(&self) -> &'static [GapKind] {
        &[GapKind::GLOB, FILES_ONLY]
    }

    fn lower<'a>(&self, cx: &mut Lowering<'a>) -> Box<dyn Artifact + 'a> {
        let bound = cx.bound;
        refuse_all(cx, &bound.hosts);
        refuse_all(cx, &bound.env);
        refuse_all(cx, &bound.sockets);
        refuse_all(cx, &bound.services);
        Box::new(Lines(
            lines(cx, "read", &bound.reads) + &lines(cx, "write", &bound.writes),
        ))
    }

    fn reads_settings(&self) -> bool {
        true
    }

    fn model(&self, text: &str, _: Scope, machine: &dyn Machine) -> Result<Model, String> {
        let case = machine.layout().case();
        let mut bound = Bound::uniform(
            Verdict::Deny,
            &Origin::built_in(Role::Default, "the toy's default"),
            case,
        );
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for line in text.lines() {
            let (list, verdict, path) = match Vec::from_iter(line.splitn(3, ' '))[..] {
                ["read", verdict, path] => (&mut reads, verdict, path),
                ["write", verdict, path] => (&mut writes, verdict, path),
                _ => return Err("a line is no rule".to_owned()),
            };
            let verdict = Verdict::parse(verdict).ok_or("a line has no verdict")?;
            let path: String = serde_json::from_str(path).map_err(|_| "a path is not quoted")?;
            list.push(Rule::new(
                verdict,
                Glob::plain(AbsPath::new(&path), case),
                &Origin::built_in(Role::Statement, line),
            ));
        }
        bound.reads = Rules::new(reads, bound.reads.fallback().clone(), case);
        bound.writes = Rules::new(writes, bound.writes.fallback().clone(), case);
        Ok(bound.into())
    }
}

impl Artifact for Lines {
    fn print(&self) -> String {
        self.0.clone()
    }

    fn model(&self, scope: Scope, machine: &dyn Machine) -> Result<Model, String> {
        Toy.model(&self.0, scope, machine)
    }
}

fn lines(cx: &mut Lowering, action: &str, rules: &Rules<Glob>) -> String {
    let mut text = String::new();
    for rule in rules.list().iter().chain([rules.fallback()]) {
        let path = rule.pattern.base();
        if !rule.pattern.is_plain() || !rule.except.is_empty() {
            cx.narrower(
                GapKind::GLOB,
                &rule.origin,
                "a deny takes its whole folder, and an allow is left out",
            );
            cx.narrows_broadly("a deny with a wildcard takes its whole folder");
            if rule.allows() {
                continue;
            }
        }
        if path.name() != FORGOTTEN {
            text += &format!(
                "{action} {} {}\n",
                rule.verdict,
                serde_json::Value::from(path.as_str())
            );
        }
    }
    text
}

fn refuse_all<P: Pattern>(cx: &mut Lowering, rules: &Rules<P>) {
    for rule in rules.list().iter().chain([rules.fallback()]) {
        if rule.allows() || !rule.except.is_empty() {
            cx.narrower(FILES_ONLY, &rule.origin, "only files can be allowed");
        }
    }
}
