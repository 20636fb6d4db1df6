//! The language's closed sets of words.

/// An enum with one word for each value.
pub trait Word: Copy + PartialEq + 'static {
    const ALL: &[Self];

    fn word(self) -> &'static str;

    fn parse(text: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|value| value.word() == text)
    }

    fn words() -> Vec<&'static str> {
        Self::ALL.iter().map(|value| value.word()).collect()
    }
}

macro_rules! words {
    ($(
        $(#[$meta:meta])*
        $name:ident { $($(#[$inner:meta])* $value:ident = $word:literal),+ $(,)? }
    )+) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$inner])* $value),+ }

        impl Word for $name {
            const ALL: &[Self] = &[$(Self::$value),+];

            fn word(self) -> &'static str {
                match self { $(Self::$value => $word),+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.word())
            }
        }
    )+};
}
pub(crate) use words;

// A setting that the owner can hold tight lists its values from the tightest to the loosest.
words! {
    #[derive(Default)]
    Mode { Strict = "strict", #[default] Blocklist = "blocklist" }
    #[derive(Default)]
    HostsMode { None = "none", #[default] Allowlist = "allowlist", Open = "open" }
    #[derive(Default)]
    EnvMode { Allowlist = "allowlist", #[default] Blocklist = "blocklist" }
    #[derive(Default)]
    Switch { Off = "off", #[default] On = "on" }
    #[derive(Default)]
    Sandbox { #[default] Os = "os", None = "none" }
    #[derive(Default)]
    Prompts { #[default] Keep = "keep", Never = "never" }
    Requirement { Required = "required" }

    Verdict { Deny = "deny", Allow = "allow" }
    /// From the strictest to the loosest. No rule says `default`: it leaves the matter to the agent.
    Ruling { Deny = "deny", Ask = "ask", Default = "default", Allow = "allow" }
    /// Something that a command may try.
    #[non_exhaustive]
    Action {
        /// Read a file, or list a folder.
        Read = "read",
        /// Make, change or remove a path.
        Write = "write",
        /// Connect to a host and port.
        Connect = "connect",
        /// Get the inherited value of a variable.
        See = "see",
        /// Send an HTTP request, such as `POST a.test/x`.
        Request = "request",
        /// Run a command line. Guard rails decide on it.
        Run = "run",
        /// Use an MCP tool, as `SERVER/TOOL`. Guard rails decide on it.
        Use = "use",
    }
    Section {
        Hosts = "hosts",
        Reads = "reads",
        Writes = "writes",
        Env = "env",
        Sockets = "sockets",
        Services = "services",
        Requests = "requests",
        Commands = "commands",
        Tools = "tools",
    }

    ToleratedDirection { Narrower = "narrower", Wider = "wider" }
}

impl Section {
    /// Those of which a class can have members.
    pub const OF_CLASSES: &[Self] = &[
        Self::Hosts,
        Self::Reads,
        Self::Writes,
        Self::Env,
        Self::Sockets,
        Self::Services,
    ];
}

impl Ruling {
    /// Whether the command or the tool goes ahead without anyone's word.
    pub fn lets_pass(self) -> bool {
        self >= Self::Default
    }
}

impl From<Verdict> for Ruling {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Deny => Self::Deny,
            Verdict::Allow => Self::Allow,
        }
    }
}
