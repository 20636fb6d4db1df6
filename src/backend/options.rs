//! The choices that shape an artifact, beside the policy.

/// Where an artifact is installed, for a tool that reads settings from several places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// A file named on the tool's command line
    #[default]
    Flag,
    /// The user's own settings
    User,
    /// Settings that are committed with the project
    Project,
    /// An administrator's settings for the whole machine
    Managed,
}

impl Scope {
    pub(crate) const ALL: &[Self] = &[Self::Flag, Self::User, Self::Project, Self::Managed];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Flag => "flag",
            Self::User => "user",
            Self::Project => "project",
            Self::Managed => "managed",
        }
    }

    pub(crate) fn meaning(self) -> &'static str {
        match self {
            Self::Flag => "A file named on the tool's command line",
            Self::User => "The user's own settings",
            Self::Project => "Settings that are committed with the project",
            Self::Managed => "An administrator's settings for the whole machine",
        }
    }

    /// Whether the artifact must fit everyone's machine.
    pub(crate) fn is_shared(self) -> bool {
        matches!(self, Scope::Project | Scope::Managed)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub scope: Scope,
    /// A launcher filters the environment and carries an egress proxy.
    pub has_launcher: bool,
    /// The launcher finds that the kernel lets it supervise no system calls.
    pub lacks_supervisor: bool,
    /// Where the user's own proxy listens.
    pub proxy_port: Option<u16>,
    /// The JSON form, instead of the usual one.
    pub as_json: bool,
    /// A script that starts the tool, instead of the tool's own file.
    pub as_script: bool,
}

impl Options {
    /// As `run` lowers a policy.
    pub fn for_launcher() -> Self {
        Self {
            has_launcher: true,
            ..Self::default()
        }
    }

    pub fn for_scope(scope: Scope) -> Self {
        Self {
            scope,
            ..Self::default()
        }
    }
}
