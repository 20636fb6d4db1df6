//! Where a rule came from. Precedence, authority and every message hang on it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::diagnostic::{Label, Report, Span};

/// From the earliest to the latest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    #[default]
    Defaults,
    Preset,
    OwnerTop,
    PolicyTop,
    OwnerAgent,
    PolicyAgent,
    With,
}

impl Layer {
    /// Whether it is an agent's block.
    pub fn is_agents(self) -> bool {
        matches!(self, Self::OwnerAgent | Self::PolicyAgent)
    }
}

/// The file that brought a rule in, directly or through an include or a preset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Side {
    #[default]
    Neither,
    Owner,
    Policy,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Default,
    /// Protects fencec's own files.
    OwnFile,
    /// A member of a closed class.
    Member,
    Mode,
    Grant,
    /// An `allow`, a `deny` or any other statement.
    Statement,
    /// What a target's tool does whatever its settings say, as its baseline lists.
    Baseline,
}

/// Tells one rule from every other. All that is derived from a rule keeps its id: the members of a
/// brace list, its copy under a link's real name, and its gaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RuleId(usize);

impl Default for RuleId {
    /// An id that no rule has had.
    fn default() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Only `id` says which rule this is. `field` and `text` are for showing, and decide nothing.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub id: RuleId,
    pub span: Option<Span>,
    pub field: String,
    /// The rule as a person would quote it, such as `reads deny "~/.ssh"`.
    pub text: String,
    /// Of a written `allow`: what stands between its quotes, for help that suggests a grant.
    pub allowed: Option<String>,
    pub because: Option<String>,
    pub role: Role,
    /// The class of which the rule is a member.
    pub class: Option<Arc<str>>,
    /// A built-in class, a member of one or a rule of a preset that the first release did not have.
    pub is_added_later: bool,
    pub layer: Layer,
    pub side: Side,
    /// It stands in a user's text, not in a default, a preset or a built-in class.
    pub is_written: bool,
    /// It stands in the owner's own file.
    pub has_authority: bool,
    /// In a model: the rule is gone for a path or a variable that appears after the command starts.
    pub holds_only_at_launch: bool,
}

impl Origin {
    pub fn built_in(role: Role, text: &str) -> Arc<Self> {
        Arc::new(Self {
            role,
            text: text.to_owned(),
            ..Self::default()
        })
    }

    /// Whether a user wrote the rule itself, and not a class, a grant or a mode that leads to it.
    pub fn is_written_statement(&self) -> bool {
        self.is_written && self.role == Role::Statement
    }

    /// The rule and its reason, as a person is told of them.
    pub fn with_reason(&self) -> String {
        match &self.because {
            Some(reason) => format!("{} because \"{reason}\"", self.text),
            None => self.text.clone(),
        }
    }

    pub fn only_at_launch(&self) -> Arc<Self> {
        Arc::new(Self {
            holds_only_at_launch: true,
            ..self.clone()
        })
    }

    pub fn is_owners(&self) -> bool {
        self.has_authority || self.side == Side::Owner
    }

    pub fn report(&self, problem: impl miette::Diagnostic) -> Report {
        Report::new(problem, self.span).in_field(&self.field)
    }

    /// Points here from another report, if there is a place to point at.
    pub fn label(&self, text: &str) -> Option<Label> {
        self.span.map(|span| Label {
            span,
            text: text.to_owned(),
        })
    }
}
