//! From a file that a backend can model. The draft starts empty, and takes one of the file's rules
//! for each difference in meaning that is left. So it holds no rule without effect, and ends no
//! wider than the file.

use std::borrow::Borrow;
use std::collections::BTreeSet;

use super::Result;
use super::draft::{Compiled, Draft, SourceMap};
use super::entry::{Entry, Keyword, Text, literal};
use super::spelling::Spell;
use super::trim::trim;
use crate::backend::Model;
use crate::bind::{Bound, Rules};
use crate::host::{Layout, Machine, Portable};
use crate::policy::{Prompts, Role, Rule, Section, Set, Verdict};
use crate::region::Shape;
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

/// One comparison of the compiled draft with a part of the file's model.
struct Round<'a> {
    source: &'a Bound,
    own: &'a Compiled,
    /// The draft must deny all that the source denies, and not only what its written rules do.
    is_ceiling: bool,
    takes_allows: bool,
}

pub fn draft(source: &Model, machine: &Portable) -> Result<Draft> {
    let commands = &source.commands;
    let layout = machine.layout();
    let mut draft = fitted(source, layout)?;
    trim(&mut draft, layout)?;
    draft.top.gather_implied_denies();
    let changes =
        of_commands(commands, &draft.compile(layout)?.bound).map_err(|error| error.to_string())?;
    match changes.into_iter().find(|change| change.opens) {
        Some(open) => Err(format!(
            "no policy was found that denies as much: `{} {}` stays open",
            open.topic, open.example
        )),
        None => Ok(draft),
    }
}

/// Takes the file's rules until a round changes nothing.
fn fitted(model: &Model, layout: &Layout) -> Result<Draft> {
    let mut draft = settings(&model.commands, layout);
    for remark in &model.remarks {
        draft.lose(&remark.key, &remark.text);
    }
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
                takes_allows: model.commands.unconfined.is_some(),
            })?;
        }
    }
    Ok(fitter.draft)
}

/// A draft of all that is not an allow or a deny.
fn settings(source: &Bound, layout: &Layout) -> Draft {
    let mut draft = Draft::default();
    let top = &mut draft.top;
    if source.prompts == Prompts::Never {
        top.settings.push("prompts never");
    }
    let is_open = source.hosts.fallback().allows() && source.unconfined.is_none();
    let hosts = if is_open { "mode open" } else { "defaults off" };
    top.section_settings.push((Section::Hosts, hosts));

    let mut denied_names = source.env.list().iter().filter(|rule| rule.denies());
    let ignores_case =
        denied_names.any(|rule| rule.pattern.spell_for(Verdict::Deny, layout).is_none());
    if ignores_case || source.env.fallback().denies() {
        top.section_settings.push((Section::Env, "mode allowlist"));
    }
    if ignores_case && source.env.fallback().allows() {
        draft.lose(
            "the excluded variables",
            "they are matched in any letter case, so this is an allowlist; add what you need",
        );
    }
    for set in &source.sets {
        add_set(&mut draft, set);
    }
    for listen in &source.listens {
        draft.lose(&listen.origin.field, "name the ports with `listen`");
    }
    draft
}

fn add_set(draft: &mut Draft, set: &Set<String>) {
    let name = set.name.to_uppercase();
    let is_secret = SECRET_WORDS.iter().any(|word| name.contains(word));
    let needs_escapes = set.value.starts_with(['~', '@']) || set.value.contains(['"', '\\']);
    if is_secret || needs_escapes {
        draft.lose(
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
        let differences = source
            .differences_beyond_baseline(own)
            .map_err(|error| error.to_string())?;
        let mut still_open = None;
        for difference in &differences {
            let theirs = difference.left;
            let is_rule = !std::ptr::eq(theirs, source.fallback());
            let is_written = is_rule && theirs.origin.role == Role::Statement;
            if theirs.allows() {
                if is_written && round.takes_allows {
                    self.take(section, theirs, None);
                }
            } else if round.is_ceiling || is_written {
                let is_hidden =
                    reads.is_some_and(|reads| reads.decide(difference.example.borrow()).denies());
                let section = if is_hidden { Section::Reads } else { section };
                let because = (!is_written).then(|| implied(section));
                let is_taken = is_rule && self.take(section, theirs, because);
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
            self.draft.lose(&printed.entry.describe(), &why);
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
                    .lose(&rule.origin.text, "no allow can say just this");
            }
            return false;
        };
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
