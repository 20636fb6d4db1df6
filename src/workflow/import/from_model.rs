//! From a file that a backend can model. The draft starts empty, and takes one of the file's rules
//! for each difference in meaning that is left. So it holds no rule without effect, and ends no
//! wider than the file.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::fmt::Display;

use super::Result;
use super::draft::{Compiled, Draft, SourceMap};
use super::entry::{Entry, Keyword, Text, literal};
use super::shorten::shorten;
use super::spelling::{Spell, in_upper_case};
use super::trim::trim;
use super::{guard_rails, requests};
use crate::backend::{Import, MeantDeny};
use crate::bind::{Bound, Difference, ENV, HOSTS, List, READS, Rules, SERVICES, SOCKETS, WRITES};
use crate::host::{Layout, Machine, Portable};
use crate::pattern::Wildcard;
use crate::policy::{Prompts, Role, Rule, Section, Set, Verdict};
use crate::region::Shape;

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

/// One comparison of the compiled draft with a part of the file's model.
struct Round<'a> {
    source: &'a Bound,
    own: &'a Compiled,
    /// The draft must deny all that the source denies, and not only what its written rules do.
    is_ceiling: bool,
    takes_allows: bool,
}

pub fn draft(source: &Import, machine: &Portable) -> Result<Draft> {
    let commands = &source.model.commands;
    let layout = machine.layout();
    let mut draft = fitted(source, layout)?;
    add_meant_denies(&mut draft, &source.meant_denies, layout);
    trim(&mut draft, layout)?;
    add_excluded_variables(&mut draft, commands, layout);
    shorten(&mut draft.top.entries);
    requests::add(&mut draft, &commands.requests);
    guard_rails::add(&mut draft, &commands.guard_rails);
    let own = draft.compile(layout)?.bound;
    for list in [READS, WRITES, SOCKETS] {
        require_no_wider(list, commands, &own)?;
    }
    for list in [ENV, SERVICES] {
        require_no_wider(list, commands, &own)?;
    }
    require_no_wider(HOSTS, commands, &own)?;
    Ok(draft)
}

fn require_no_wider<P: Shape<Subject: Display>>(
    list: &List<P>,
    source: &Bound,
    own: &Bound,
) -> Result<()> {
    let opened = opened((list.of)(source), (list.of)(own))?;
    let Some(example) = opened
        .first()
        .map(|open| -> &P::Subject { open.example.borrow() })
    else {
        return Ok(());
    };
    Err(format!(
        "no policy was found that denies as much: `{} {example}` stays open",
        list.topic
    ))
}

/// What the tool does whatever its file says is no difference.
fn opened<'a, P: Shape>(source: &'a Rules<P>, own: &'a Rules<P>) -> Result<Vec<Difference<'a, P>>> {
    let opened = source.opened_by(own, |rule| rule.origin.role != Role::Baseline);
    opened.map_err(|error| error.to_string())
}

/// Takes the file's rules until a round changes nothing.
fn fitted(source: &Import, layout: &Layout) -> Result<Draft> {
    let model = &source.model;
    let mut draft = Draft::default();
    let meant = BTreeSet::from_iter(source.meant_denies.iter().map(|deny| &deny.key));
    for remark in model.remarks.iter().filter(|own| !meant.contains(&own.key)) {
        draft.notes.add(&remark.key, &remark.text);
    }
    add_settings(&mut draft, &model.commands, layout);
    let mut fitter = Fitter {
        draft,
        layout,
        tried: BTreeSet::new(),
        has_changed: true,
    };
    while std::mem::take(&mut fitter.has_changed) {
        let own = &fitter.draft.compile(layout)?;
        fitter.fit(&Round {
            source: &model.commands,
            own,
            is_ceiling: true,
            takes_allows: true,
        })?;
        if let Some(tools) = &model.tools {
            fitter.fit(&Round {
                source: tools,
                own,
                is_ceiling: false,
                takes_allows: source.is_unconfined,
            })?;
        }
    }
    Ok(fitter.draft)
}

/// If they leave no valid policy, they stay out, since the tool does without them too.
fn add_meant_denies(draft: &mut Draft, denies: &[MeantDeny], layout: &Layout) {
    let mut with = draft.clone();
    for deny in denies {
        let pattern = deny.pattern.spell_for(Verdict::Deny, layout);
        let entry = pattern.map(|pattern| Entry::new(deny.section, Keyword::Deny, &pattern));
        with.top.entries.extend(entry);
    }
    let why = if denies.is_empty() || with.compile(layout).is_ok() {
        *draft = with;
        "kept as meant, though the tool may not enforce it so"
    } else {
        "the tool may not enforce it as meant, and no policy was found that does"
    };
    for deny in denies {
        draft.notes.add(&deny.key, why);
    }
}

/// The denies of a file that passes every other variable, where they match in any letter case.
fn excluded_in_any_case<'a>(source: &'a Bound, layout: &Layout) -> Vec<&'a Rule<Wildcard>> {
    let denies = source.env.list().iter().filter(|rule| rule.denies());
    denies
        .filter(|rule| rule.pattern.spell_for(Verdict::Deny, layout).is_none())
        .filter(|_| source.env.fallback().allows())
        .collect()
}

/// The allowlist covers them, but they are what the author wrote.
fn add_excluded_variables(draft: &mut Draft, source: &Bound, layout: &Layout) {
    for rule in excluded_in_any_case(source, layout) {
        let entry = Entry::new(Section::Env, Keyword::Deny, &in_upper_case(&rule.pattern));
        let name = &entry.pattern.0;
        if Wildcard::variable(name).is_ok() {
            draft.top.entries.insert(entry);
        }
        draft.notes.add(
            "the excluded variables",
            "the file drops them in any letter case; without `mode allowlist`, other spellings pass",
        );
    }
}

/// All that is not an allow or a deny.
fn add_settings(draft: &mut Draft, source: &Bound, layout: &Layout) {
    let top = &mut draft.top;
    if source.prompts == Prompts::Never {
        top.settings.push("prompts never");
    }
    if source.unconfined.is_none() {
        let is_open = source.hosts.fallback().allows();
        let hosts = if is_open { "mode open" } else { "defaults off" };
        top.section_settings.push((Section::Hosts, hosts));
    }
    if source.env.fallback().denies() || !excluded_in_any_case(source, layout).is_empty() {
        top.section_settings.push((Section::Env, "mode allowlist"));
    }
    // A file that hides all else may ask for the system's folders by a word of its tool's.
    for rule in source.reads.list().iter().filter(|rule| rule.allows()) {
        if rule.origin.role == Role::Baseline && !rule.origin.field.is_empty() {
            let folder = rule.pattern.spell_for(Verdict::Allow, layout);
            top.entries
                .extend(folder.map(|folder| Entry::new(Section::Reads, Keyword::Allow, &folder)));
        }
    }
    for set in &source.sets {
        add_set(draft, set);
    }
    for listen in &source.listens {
        let key = &listen.origin.field;
        if !draft.notes.speaks_of(key) {
            draft.notes.add(key, "name the ports with `listen`");
        }
    }
}

fn add_set(draft: &mut Draft, set: &Set<String>) {
    let name = set.name.to_uppercase();
    let may_hold_a_login = set.value.contains("://") && set.value.contains('@');
    let is_secret = may_hold_a_login || SECRET_WORDS.iter().any(|word| name.contains(word));
    let needs_escapes = set.value.starts_with(['~', '@']) || set.value.contains(['"', '\\']);
    if is_secret || needs_escapes {
        draft.notes.add(
            &set.origin.field,
            "the value may be a secret or need escapes; `set` it by hand",
        );
    } else {
        draft.top.entries.insert(Entry {
            value: Some(Text(set.value.clone())),
            ..Entry::new(Section::Env, Keyword::Set, &literal(&set.name))
        });
    }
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
    fn fit(&mut self, round: &Round) -> Result<()> {
        let reads = &round.source.reads;
        self.fit_section(round, Section::Writes, |bound| &bound.writes, Some(reads))?;
        self.fit_section(round, Section::Reads, |bound| &bound.reads, None)?;
        self.fit_section(round, Section::Hosts, |bound| &bound.hosts, None)?;
        self.fit_section(round, Section::Env, |bound| &bound.env, None)?;
        self.fit_section(round, Section::Sockets, |bound| &bound.sockets, None)?;
        self.fit_section(round, Section::Services, |bound| &bound.services, None)
    }

    /// What `reads` denies is denied in that section, which covers writing too.
    fn fit_section<P: Shape + Spell>(
        &mut self,
        round: &Round,
        section: Section,
        rules_of: fn(&Bound) -> &Rules<P>,
        reads: Option<&Rules<P>>,
    ) -> Result<()> {
        let source = rules_of(round.source);
        let own = rules_of(&round.own.bound);
        let is_rule = |rule: &Rule<P>| !std::ptr::eq(rule, source.fallback());
        if round.takes_allows {
            let closed = own.opened_by(source, |rule| {
                rule.denies() || rule.origin.role == Role::Statement
            });
            for difference in closed.map_err(|error| error.to_string())? {
                if is_rule(difference.right) {
                    self.take(section, difference.right, None);
                }
            }
        }
        let mut still_open = None;
        for difference in opened(source, own)? {
            let theirs = difference.left;
            let is_written = is_rule(theirs) && theirs.origin.role == Role::Statement;
            if round.is_ceiling || is_written {
                let is_hidden =
                    reads.is_some_and(|reads| reads.decide(difference.example.borrow()).denies());
                let section = if is_hidden { Section::Reads } else { section };
                let because = (!is_written).then(|| implied(section));
                let is_taken = is_rule(theirs) && self.take(section, theirs, because);
                if !is_taken && round.is_ceiling {
                    still_open.get_or_insert(difference);
                }
            }
        }
        // What a round adds may settle other differences too, so this waits for one that adds none.
        if let Some(open) = still_open
            && !self.has_changed
        {
            self.close(section, open.right, open.left, &round.own.source_map);
        }
        Ok(())
    }

    /// Undoes an allow that no rule of the file beats: an entry goes, and a default gets a deny.
    fn close<P: Spell + Clone>(
        &mut self,
        section: Section,
        allow: &Rule<P>,
        files_deny: &Rule<P>,
        source_map: &SourceMap,
    ) {
        if let Some(printed) = source_map.entry_at(allow.origin.span)
            && printed.entry.keyword == Keyword::Allow
        {
            self.has_changed = self.draft.top.entries.remove(&printed.entry);
            let why = format!("here it would beat {}", files_deny.origin.text);
            self.draft.notes.add(&printed.entry.describe(), &why);
            return;
        }
        let pattern = allow.pattern.spell_for(Verdict::Deny, self.layout);
        let is_temp = pattern.as_deref() == Some(self.layout.temp().as_str());
        let why = if is_temp {
            NO_TEMP
        } else {
            "the file does not allow it"
        };
        let deny = Rule::new(Verdict::Deny, allow.pattern.clone(), &allow.origin);
        self.take(section, &deny, Some(why));
    }

    /// Adds a rule to the draft. Returns whether this was its first try.
    fn take<P: Spell>(
        &mut self,
        section: Section,
        rule: &Rule<P>,
        because: Option<&'static str>,
    ) -> bool {
        let Some(entry) = self.entry(section, rule) else {
            if rule.allows() {
                self.draft
                    .notes
                    .add(&rule.origin.text, "no allow can say just this");
            }
            return false;
        };
        // What may be written may be read.
        if entry
            .as_write_allow()
            .is_some_and(|write| self.draft.top.entries.contains(&write))
        {
            return false;
        }
        let is_new = self.tried.insert(entry.clone());
        if is_new {
            self.has_changed |= self.draft.top.entries.insert(Entry { because, ..entry });
        }
        is_new
    }

    fn entry<P: Spell>(&self, section: Section, rule: &Rule<P>) -> Option<Entry> {
        if rule.allows() && !rule.except.is_empty() {
            return None;
        }
        let pattern = rule.pattern.spell_for(rule.verdict, self.layout)?;
        let except = rule
            .except
            .iter()
            .filter_map(|except| except.spell_for(Verdict::Allow, self.layout))
            // An exception that is all stars is a tool's limit on depth, which nobody meant.
            .filter(|text| !text.ends_with("/*/*"));
        Some(Entry {
            except: except.map(Text).collect(),
            ..Entry::new(section, rule.verdict.into(), &pattern)
        })
    }
}
