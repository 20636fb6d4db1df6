//! The names under which gaps are reported and tolerated.

use std::fmt;

pub const EMIT_WHERE_IT_RUNS: &str = "emit in the environment in which the tool will run";

/// What a target cannot express. The book's page on each target says when each one arises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GapKind {
    /// As `tolerate` spells it.
    pub name: &'static str,
    /// It can arise from a machine's files or variables, which `check` does not look at.
    pub depends_on_the_machine: bool,
    /// How to avoid it, where it holds only at launch.
    pub advice: &'static str,
}

/// The kinds that several backends have. A backend declares those that are its own in its folder.
impl GapKind {
    pub const DEVICES: Self = Self::new("devices");
    pub const ENV_FILTER: Self = Self::new("env-filter");
    pub const ENV_GLOB: Self = Self::new("env-glob").with_advice(EMIT_WHERE_IT_RUNS);
    pub const ENV_SET: Self = Self::new("env-set");
    pub const GLOB: Self = Self::new("glob");
    pub const GLOB_EXCEPT: Self = Self::new("glob-except");
    /// It is only ever a warning, since a guard rail is no boundary.
    pub const GUARD_RAIL: Self = Self::new("guard-rail");
    pub const HOST_DENY: Self = Self::new("host-deny");
    pub const HOST_EXCEPT: Self = Self::new("host-except");
    pub const HOST_LIST: Self = Self::new("host-list");
    pub const HOST_PORT: Self = Self::new("host-port");
    pub const LINK: Self = Self::new("link")
        .depending_on_the_machine()
        .with_advice("a deny of the folder that holds the link has no such limit");
    pub const LISTEN: Self = Self::new("listen");
    pub const LOOPBACK: Self = Self::new("loopback");
    pub const MASK: Self = Self::new("mask");
    pub const MISSING_PATH: Self = Self::new("missing-path")
        .depending_on_the_machine()
        .with_advice("once the path exists, the rule holds");
    pub const NESTED_SANDBOX: Self = Self::new("nested-sandbox");
    pub const PATH_TEXT: Self = Self::new("path-text").depending_on_the_machine();
    pub const PLACEHOLDER: Self = Self::new("placeholder")
        .with_advice("once the path exists, nothing has to stand in for it");
    pub const READ_IN_DENY: Self = Self::new("read-in-deny");
    pub const REQUESTS: Self = Self::new("requests");
    pub const SERVICE: Self = Self::new("service");
    pub const SHARED_PATH: Self = Self::new("shared-path");
    pub const SIZE: Self = Self::new("size");
    pub const SOCKET: Self = Self::new("socket");
    pub const TOOL_PROTECTED: Self = Self::new("tool-protected");
    pub const WRITE_IN_DENY: Self = Self::new("write-in-deny");
}

impl GapKind {
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            depends_on_the_machine: false,
            advice: "a rule that names a folder without wildcards has no such limit",
        }
    }

    pub const fn depending_on_the_machine(self) -> Self {
        Self {
            depends_on_the_machine: true,
            ..self
        }
    }

    pub const fn with_advice(self, advice: &'static str) -> Self {
        Self { advice, ..self }
    }
}

impl fmt::Display for GapKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
