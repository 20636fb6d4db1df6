//! One more backend, to show what one takes: this file, and its line in the list.
//!
//! Its tool reads lines of `read|write allow|deny PATH`, of which the first that fits decides. It
//! knows no wildcards, and refuses all that is no file.

use crate::backend::lowering::Lowering;
use crate::backend::{Artifact, Backend, Direction, GapKind, Loss, Model, Scope, Syntax};
use crate::bind::{Bound, Rules};
use crate::host::{Machine, Os};
use crate::pattern::{AbsPath, Glob};
use crate::policy::{Origin, Role, Rule, Verdict, Word};
use crate::region::{Region, Shape};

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
        &[FILES_ONLY]
    }

    fn lower<'a>(&self, cx: &mut Lowering<'a>) -> Box<dyn Artifact + 'a> {
        let bound = cx.bound;
        refuse_all(cx, &bound.hosts, Loss::connect);
        cx.report_lost_guard_rails(&bound.guard_rails.commands, "it sees no arguments");
        cx.report_lost_tool_rules();
        refuse_all(cx, &bound.env, Loss::see);
        refuse_all(cx, &bound.sockets, Loss::socket);
        if cx.layout.os == Os::Macos {
            refuse_all(cx, &bound.services, Loss::service);
        }
        cx.limit(
            Direction::Narrower,
            "nothing is given outright",
            Loss::provisions(bound.provisions()),
        );
        Box::new(Lines(
            lines(cx, "read", &bound.reads, Loss::read)
                + &lines(cx, "write", &bound.writes, Loss::write),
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
}

fn lines(
    cx: &mut Lowering,
    action: &str,
    rules: &Rules<Glob>,
    lose: fn(Region<Glob>) -> Loss,
) -> String {
    let mut text = String::new();
    for rule in rules.list().iter().chain([rules.fallback()]) {
        let path = rule.pattern.base();
        let is_plain = rule.pattern.is_plain() && rule.except.is_empty();
        if !is_plain && rule.allows() {
            let loss = lose(Region::from(rule));
            cx.limit(
                Direction::Narrower,
                "an allow with a wildcard is left out",
                loss,
            );
            continue;
        }
        if !is_plain {
            let folder = Region::of(&rule.pattern.with_tail(&[]));
            cx.limit(
                Direction::Narrower,
                "a deny with a wildcard takes its whole folder",
                lose(folder),
            );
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

fn refuse_all<P: Shape>(cx: &mut Lowering, rules: &Rules<P>, lose: fn(Region<P>) -> Loss) {
    for rule in rules
        .list()
        .iter()
        .chain([rules.fallback()])
        .filter(|rule| rule.allows())
    {
        cx.narrower(
            FILES_ONLY,
            &rule.origin,
            "only files can be allowed",
            lose(rules.scope_of(rule)),
        );
    }
}
