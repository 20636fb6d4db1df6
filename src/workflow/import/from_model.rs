//! From a file that fencec can read back. The draft starts empty, and takes one of the file's rules for each
//! difference in meaning that is left. So it holds no idle rule, and ends no wider than the file.

use std::collections::BTreeSet;

use super::Result;
use super::draft::{Draft, Entry, literal};
use crate::backend::Model;
use crate::bind::{Bound, Rules};
use crate::compare::{Compare, Difference};
use crate::host::{Layout, Machine, Portable};
use crate::pattern::{Glob, HostPattern, Segment, Token, Wildcard};
use crate::policy::{Prompts, Role, Rule, Section, Verdict, Word};
use crate::workflow::diff::changes::of_commands;

const SECRET_WORDS: [&str; 6] = ["KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL"];
const NO_TEMP: &str =
    "the file does not open it; most builds need it, and under `run` it is private";

struct Fitter<'a> {
    draft: Draft,
    layout: &'a Layout,
    /// No entry gets a second try, so the work ends.
    tried: BTreeSet<Entry>,
    has_changed: bool,
}

/// What a source asks of the draft.
#[derive(Clone, Copy)]
struct Demands {
    /// All that it denies, and not only what its rules do.
    is_ceiling: bool,
    takes_allows: bool,
}

pub fn draft(source: &Model, machine: &Portable) -> Result<Draft> {
    let (commands, layout) = (&source.commands, machine.layout());
    let mut fitter = Fitter {
        draft: settings(commands),
        layout,
        tried: BTreeSet::new(),
        has_changed: true,
    };
    source
        .remarks
        .iter()
        .for_each(|remark| fitter.draft.lose(&remark.key, &remark.text));
    while std::mem::take(&mut fitter.has_changed) {
        let own = fitter.draft.compile(layout)?;
        let mut fit = |source: &Bound, demands| -> Result<()> {
            fitter.fit(
                Section::Writes,
                &source.writes,
                &own.writes,
                Some(&source.reads),
                demands,
            )?;
            fitter.fit(Section::Reads, &source.reads, &own.reads, None, demands)?;
            fitter.fit(Section::Hosts, &source.hosts, &own.hosts, None, demands)?;
            fitter.fit(Section::Env, &source.env, &own.env, None, demands)?;
            fitter.fit(
                Section::Sockets,
                &source.sockets,
                &own.sockets,
                None,
                demands,
            )?;
            fitter.fit(
                Section::Services,
                &source.services,
                &own.services,
                None,
                demands,
            )
        };
        fit(
            commands,
            Demands {
                is_ceiling: true,
                takes_allows: true,
            },
        )?;
        if let Some(tools) = &source.tools {
            fit(
                tools,
                Demands {
                    is_ceiling: false,
                    takes_allows: commands.unconfined.is_some(),
                },
            )?;
        }
    }
    let own = fitter.draft.compile(layout)?;
    trim(&mut fitter.draft, &own, layout);
    fitter.draft.top.gather();
    let changes =
        of_commands(commands, &fitter.draft.compile(layout)?).map_err(|error| error.to_string())?;
    match changes.into_iter().find(|change| change.opens) {
        Some(open) => Err(format!(
            "no policy was found that denies as much: `{} {}` stays open",
            open.topic, open.example
        )),
        None => Ok(fitter.draft),
    }
}

/// Takes out each entry without which the meaning is the same.
fn trim(draft: &mut Draft, meaning: &Bound, layout: &Layout) {
    /// Each try compiles the whole draft.
    const MOST_TRIES: usize = 300;
    for entry in draft.top.entries.clone().into_iter().take(MOST_TRIES) {
        let mut without = draft.clone();
        without.top.entries.remove(&entry);
        if without
            .compile(layout)
            .is_ok_and(|own| of_commands(meaning, &own).is_ok_and(|changes| changes.is_empty()))
        {
            *draft = without;
        }
    }
}

fn settings(source: &Bound) -> Draft {
    let mut draft = Draft::default();
    let is_open = source.hosts.fallback().allows() && source.unconfined.is_none();
    let ignores_case = source
        .env
        .list()
        .iter()
        .any(|rule| rule.denies() && rule.pattern.spelt(false, None).is_none());
    let wanted = [
        (source.prompts == Prompts::Never, None, "prompts never"),
        (
            true,
            Some(Section::Hosts),
            if is_open { "mode open" } else { "defaults off" },
        ),
        (
            ignores_case || source.env.fallback().denies(),
            Some(Section::Env),
            "mode allowlist",
        ),
    ];
    draft.top.settings.extend(
        wanted
            .into_iter()
            .filter(|own| own.0)
            .map(|(_, section, text)| (section, text)),
    );
    if ignores_case && source.env.fallback().allows() {
        draft.lose(
            "the excluded variables",
            "they are matched in any letter case, so this is an allowlist; add what you need",
        );
    }
    for set in &source.sets {
        let is_secret = SECRET_WORDS
            .iter()
            .any(|word| set.name.to_uppercase().contains(word));
        let is_plain = !set.value.starts_with(['~', '@']) && !set.value.contains(['"', '\\']);
        match is_plain && !is_secret {
            true => {
                let text = format!("\"{}\" = \"{}\"", literal(&set.name), set.value);
                draft.top.entries.insert(Entry {
                    section: Section::Env,
                    keyword: "set",
                    because: None,
                    text,
                });
            }
            false => draft.lose(
                &set.origin.field,
                "the value may be a secret or need escapes; `set` it by hand",
            ),
        }
    }
    source
        .listens
        .iter()
        .for_each(|listen| draft.lose(&listen.origin.field, "name the ports with `listen`"));
    draft
}

/// The reason for a deny that nobody wrote in the file.
fn implied(section: Section) -> &'static str {
    match section {
        Section::Hosts => "the file refuses some requests there",
        Section::Writes => "the tool keeps it read-only without being told",
        _ => "the tool hides it without being told",
    }
}

impl Fitter<'_> {
    /// `hiding` is the source's reads, whose denies need no twin among the writes.
    fn fit<P: Compare + Spelt>(
        &mut self,
        section: Section,
        source: &Rules<P>,
        own: &Rules<P>,
        hiding: Option<&Rules<P>>,
        demands: Demands,
    ) -> Result<()> {
        let differences =
            P::compare_beyond_baseline(source, own).map_err(|error| error.to_string())?;
        // What one round adds may settle other differences too, so taking rules away waits for a quiet round.
        let mut stubborn = Vec::new();
        for Difference {
            left: theirs,
            right: ours,
            example,
        } in differences
        {
            let is_rule = !std::ptr::eq(theirs, source.fallback());
            let is_written = is_rule && theirs.origin.role == Role::Statement;
            if theirs.allows() {
                if is_written && demands.takes_allows {
                    self.take(section, theirs, None);
                }
            } else if demands.is_ceiling || is_written {
                let is_hidden = hiding.is_some_and(|reads| {
                    reads.decide(std::borrow::Borrow::borrow(&example)).denies()
                });
                let place = if is_hidden { Section::Reads } else { section };
                let is_taken =
                    is_rule && self.take(place, theirs, (!is_written).then(|| implied(place)));
                stubborn.extend((!is_taken && demands.is_ceiling).then_some((ours, theirs)));
            }
        }
        if let Some((ours, theirs)) = stubborn.first().filter(|_| !self.has_changed) {
            match self
                .draft
                .top
                .entry(&ours.origin.field)
                .filter(|entry| entry.keyword == "allow")
            {
                Some(entry) => {
                    self.has_changed = self.draft.top.entries.remove(&entry);
                    self.draft.lose(
                        &entry.describe(),
                        &format!("here it would beat {}", theirs.origin.text),
                    );
                }
                None => {
                    let is_temp = ours.pattern.spelt(false, Some(self.layout))
                        == Some(self.layout.temp().to_string());
                    let why = if is_temp {
                        NO_TEMP
                    } else {
                        "the file does not allow it"
                    };
                    self.take(
                        section,
                        &Rule::new(Verdict::Deny, ours.pattern.clone(), &ours.origin),
                        Some(why),
                    );
                }
            }
        }
        Ok(())
    }

    /// Returns whether that is new.
    fn take<P: Spelt>(
        &mut self,
        section: Section,
        rule: &Rule<P>,
        because: Option<&'static str>,
    ) -> bool {
        let (allows, layout) = (rule.allows(), Some(self.layout));
        let Some(pattern) = rule
            .pattern
            .spelt(allows, layout)
            .filter(|_| !allows || rule.except.is_empty())
        else {
            if allows {
                self.draft
                    .lose(&rule.origin.text, "no allow can say just this");
            }
            return false;
        };
        let mut entry = Entry::new(section, rule.verdict.word(), &pattern);
        // An exception that is all stars is a tool's limit on depth, which nobody meant.
        let except = rule
            .except
            .iter()
            .filter_map(|except| except.spelt(true, layout));
        let except = Vec::from_iter(except.filter(|text| !text.ends_with("/*/*")));
        if !except.is_empty() {
            entry.text += &format!(" except \"{}\"", except.join("\", \""));
        }
        let is_new = self.tried.insert(entry.clone());
        self.has_changed |= is_new && self.draft.top.entries.insert(Entry { because, ..entry });
        is_new
    }
}

trait Spelt {
    /// As a policy's string: for an allow one that covers no more, else one that covers no less.
    fn spelt(&self, allows: bool, layout: Option<&Layout>) -> Option<String>;
}

impl Spelt for Glob {
    fn spelt(&self, allows: bool, layout: Option<&Layout>) -> Option<String> {
        let has_set = |name: Wildcard| {
            name.tokens()
                .iter()
                .any(|token| matches!(token, Token::Among(_)))
        };
        let base = literal(&layout?.abbreviate(self.base()));
        let tail: String = self
            .tail()
            .iter()
            .map(|segment| format!("/{segment}"))
            .collect();
        let text = if tail.is_empty() {
            base
        } else {
            format!("{}{tail}", base.trim_end_matches('/'))
        };
        let text = text
            .strip_prefix("./")
            .filter(|rest| rest.starts_with("**"))
            .unwrap_or(&text)
            .to_owned();
        (!allows
            || !self
                .tail()
                .iter()
                .filter_map(Segment::wildcard)
                .any(has_set))
        .then_some(text)
    }
}

impl Spelt for HostPattern {
    fn spelt(&self, _: bool, _: Option<&Layout>) -> Option<String> {
        Some(self.to_string())
    }
}

impl Spelt for Wildcard {
    fn spelt(&self, allows: bool, _: Option<&Layout>) -> Option<String> {
        let spell = |token: &Token| match token {
            Token::Char(c) => Some(*c).filter(|c| *c != '*'),
            Token::Many => Some('*'),
            Token::Among(_) if allows => ('A'..='Z').find(|c| token.holds(*c)),
            Token::Among(_) | Token::One => None,
        };
        self.tokens().iter().map(spell).collect()
    }
}
