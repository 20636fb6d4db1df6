//! What a policy says, as types, and `resolve`, which makes one from text. Knows no target and no
//! IO.

mod origin;
pub mod resolve;
mod rule;
mod words;

pub use origin::{Layer, Origin, Role, RuleId, Side};
pub use rule::{Entry, Exceptions, GuardRail, Rule, Sections};
pub use words::*;

use std::sync::Arc;

use crate::diagnostic::FileId;
use crate::pattern::{HostPattern, PathPattern, RequestPattern, Wildcard};

/// Everything that the owner file, the policy and `--with` say.
#[derive(Debug, Default)]
pub struct Policy {
    /// The names on the `targets` line.
    pub targets: Vec<&'static str>,
    pub classes: Vec<Class>,
    /// The owner says `owner required`.
    pub requires_owner: bool,
    /// The folder of the owner's `audit`.
    pub audit: Option<Setting<PathPattern>>,
    /// The top level comes first, then each agent.
    pub profiles: Vec<Profile>,
}

impl Policy {
    pub fn class(&self, name: &str) -> Option<&Class> {
        self.classes.iter().find(|class| class.name == name)
    }
}

/// What applies to one agent, or to the top level.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub agent: Option<Agent>,
    /// From the earliest layer to the latest.
    pub blocks: Vec<Arc<Block>>,
}

#[derive(Clone, Debug)]
pub struct Agent {
    pub name: String,
    /// A UUID in lower case.
    pub id: Option<String>,
    /// The owner file has a block for it.
    pub is_owners: bool,
}

impl Profile {
    pub fn name(&self) -> Option<&str> {
        self.agent.as_ref().map(|agent| agent.name.as_str())
    }

    /// In either letter case.
    pub fn has_id(&self, id: &str) -> bool {
        let own = self.agent.as_ref().and_then(|agent| agent.id.as_ref());
        own.is_some_and(|own| own.eq_ignore_ascii_case(id))
    }

    pub fn all<'a, T: 'a>(
        &'a self,
        pick: impl Fn(&'a Block) -> &'a Vec<T>,
    ) -> impl DoubleEndedIterator<Item = &'a T> {
        self.blocks.iter().flat_map(move |block| pick(block))
    }

    /// The path rules of every layer.
    pub fn paths(&self) -> impl Iterator<Item = (Section, &PathRule)> {
        self.blocks.iter().flat_map(|block| block.rules.paths())
    }

    pub fn grants_of(&self, class: &Class) -> impl Iterator<Item = &Grant> {
        self.all(|block| &block.grants)
            .filter(|grant| grant.class == class.name)
    }

    /// The value of the latest layer that states one.
    pub fn stated<T>(&self, pick: Pick<T>) -> Option<&Setting<T>> {
        self.blocks
            .iter()
            .rev()
            .find_map(|block| pick(&block.settings).as_ref())
    }

    /// The same, among the owner file's layers alone.
    pub fn stated_by_owner<T>(&self, pick: Pick<T>) -> Option<&Setting<T>> {
        self.blocks
            .iter()
            .rev()
            .filter_map(|block| pick(&block.settings).as_ref())
            .find(|setting| setting.origin.side == Side::Owner)
    }

    pub fn is_unconfined(&self) -> bool {
        self.stated(|settings| &settings.sandbox)
            .is_some_and(|sandbox| sandbox.value == Sandbox::None)
    }

    /// Without the presets for running an agent itself, for targets that confine only its commands.
    pub fn commands_only(&self) -> Self {
        let blocks = self.blocks.iter().filter(|block| !block.runs_an_agent);
        Self {
            agent: self.agent.clone(),
            blocks: blocks.cloned().collect(),
        }
    }
}

/// The statements of one layer, with those of its includes.
#[derive(Debug, Default)]
pub struct Block {
    pub settings: Settings,
    pub rules: Sections,
    /// Where each section is opened.
    pub sections: Vec<(Section, Arc<Origin>)>,
    pub grants: Vec<Grant>,
    pub listens: Vec<Listen>,
    pub sets: Vec<Set<Value>>,
    pub masks: Vec<Mask>,
    pub tolerances: Vec<Tolerance>,
    pub expectations: Vec<Expectation>,
    pub presets: Vec<&'static str>,
    pub runs_an_agent: bool,
}

#[derive(Clone, Debug)]
pub struct Setting<T> {
    pub value: T,
    pub origin: Arc<Origin>,
}

#[derive(Debug, Default)]
pub struct Settings {
    pub mode: Option<Setting<Mode>>,
    pub sandbox: Option<Setting<Sandbox>>,
    pub prompts: Option<Setting<Prompts>>,
    pub hosts_mode: Option<Setting<HostsMode>>,
    pub default_hosts: Option<Setting<Switch>>,
    pub env_mode: Option<Setting<EnvMode>>,
}

/// Chooses one of the [`Settings`].
pub type Pick<T> = fn(&Settings) -> &Option<Setting<T>>;

#[derive(Debug)]
pub struct Class {
    pub name: String,
    pub owner_only: bool,
    /// As the denies that they are while the class is closed.
    pub members: Sections,
    pub file: FileId,
    pub origin: Arc<Origin>,
}

#[derive(Debug)]
pub struct Grant {
    pub class: String,
    /// Empty for the whole class.
    pub only: Vec<Entry>,
    pub file: FileId,
    pub origin: Arc<Origin>,
}

#[derive(Clone, Debug)]
pub struct Listen {
    /// None for `listen any`.
    pub port: Option<u16>,
    pub origin: Arc<Origin>,
}

#[derive(Clone, Debug)]
pub struct Set<V> {
    pub name: String,
    pub value: V,
    pub origin: Arc<Origin>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Text(String),
    /// What follows `~`.
    InHome(String),
    /// What follows `@cache`.
    InCache(String),
}

#[derive(Clone, Debug)]
pub struct Mask {
    pub name: String,
    pub hosts: Vec<HostPattern>,
    pub file: FileId,
    pub origin: Arc<Origin>,
}

#[derive(Clone, Debug)]
pub struct Tolerance {
    pub direction: ToleratedDirection,
    /// One of [`resolve::Vocabulary::gap_kinds`].
    pub kind: &'static str,
    /// One of [`resolve::Vocabulary::targets`].
    pub target: &'static str,
    pub origin: Arc<Origin>,
}

/// One subject of a `can` or `cannot`, as the verdict that all of it must get.
#[derive(Debug)]
pub struct Expectation {
    pub claims: Claims,
    /// Those named after `expect on`. Without any, every target must keep it.
    pub targets: Arc<[&'static str]>,
    /// The agents named after `expect except`.
    pub exempt: Arc<[(String, Arc<Origin>)]>,
}

#[derive(Debug)]
pub enum Claims {
    Read(Vec<PathRule>),
    Write(Vec<PathRule>),
    Connect(Vec<Rule<HostPattern>>),
    See(Vec<Rule<Wildcard>>),
    Request(Vec<Rule<RequestPattern>>),
}

/// A path rule before it is bound.
pub type PathRule = Rule<PathPattern>;

pub fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}
