//! The keys of Copilot's settings, and their types.

use std::net::{Ipv4Addr, Ipv6Addr};

use serde_json::Value;

use crate::backend::Scope;
use crate::backend::keys::Names;
use crate::backend::lists::model::file::File;
use crate::backend::lists::model::schema::Shape::{
    Anything, Checked, Flag, List, Number, Object, Text, Unmodelled,
};
use crate::backend::lists::model::schema::{Keys, Schema, Shape, TEXTS, block};

const HOSTS: Shape = List(&Checked(
    |host| host.as_str().is_some_and(is_host),
    "a name, `*.NAME` or an address, without a port, a scheme or a range",
));

const FILESYSTEM: Keys = &[
    ("readonlyPaths", TEXTS),
    ("readwritePaths", TEXTS),
    ("deniedPaths", TEXTS),
    ("clearPolicyOnExit", Flag),
];
const NETWORK: Keys = &[
    ("allowOutbound", Flag),
    ("allowLocalNetwork", Flag),
    ("allowedHosts", HOSTS),
    ("blockedHosts", HOSTS),
    ("proxy", Unmodelled(&Object)),
];
const POLICY: Keys = &[
    ("filesystem", block(FILESYSTEM)),
    ("network", block(NETWORK)),
    ("seatbelt", block(&[("keychainAccess", Flag)])),
    ("experimental", Unmodelled(&Object)),
];
const MASKS: Shape = Checked(
    |masks| all_values(masks, is_mask),
    "an object in which each variable has `injectHosts`, a list of one or more names",
);
const SANDBOX: Keys = &[
    ("enabled", Flag),
    ("failIfUnavailable", Flag),
    ("addCurrentWorkingDirectory", Flag),
    ("allowBypass", Flag),
    ("allowDevToolAccess", Flag),
    ("sandboxMcpServers", Flag),
    ("sandboxLspServers", Flag),
    ("auth", block(&[("git", Flag), ("gh", Flag)])),
    ("credentials", block(&[("envVars", MASKS)])),
    ("userPolicy", block(POLICY)),
];
const PERMISSIONS: Keys = &[
    ("allow", TEXTS),
    ("ask", TEXTS),
    ("deny", TEXTS),
    ("limitTo", Unmodelled(&TEXTS)),
    ("defaultMode", Text),
    ("disableBypassPermissionsMode", Text),
    ("disableAssistedPermissionsMode", Flag),
];
const HOOKS: Shape = Checked(
    |events| {
        all_values(events, |own| {
            own.as_array().is_some_and(|all| all.iter().all(is_hook))
        })
    },
    "an object of lists of hooks, each with something to run",
);
const TOP: Keys = &[
    ("sandbox", block(SANDBOX)),
    ("permissions", block(PERMISSIONS)),
    ("hooks", HOOKS),
    ("disableAllHooks", Flag),
    ("disabledHooks", Unmodelled(&TEXTS)),
    ("disabledMcpServers", TEXTS),
    ("policyHelper", Unmodelled(&Object)),
];

const FLAGS: Names = Names(
    "askUser autoUpdate bashEnv beep beepOnSchedule compactPaste continueOnAutoMode copyOnSelect \
     enableAllGithubMcpTools experimental githubMcpInsiders includeCoAuthoredBy inlineImages memory \
     mouse notifications remoteExport renderHexColors renderMarkdown respectGitignore screenReader \
     scrollbar showReasoning showTimestamps showTipsOnStartup showToolDurations stayInAutopilot \
     storeTokenPlaintext stream streamerMode taskbarPresence terminalNotifications \
     terminalProgress updateTerminalTitle",
);
const LISTS: Names = Names(
    "allowedUrls companyAnnouncements deniedUrls disabledSkills enabledMcpServers githubMcpTools \
     githubMcpToolsets ignoredSkillsLocations powershellFlags skillDirectories",
);
const WORDS: Names = Names(
    "$schema assistedApprovalInstructions autoUpdatesChannel banner bannerStyle copilotUrl \
     defaultMode defaultPermissionMode editorMode keepAlive logLevel mergeStrategy modelProviderId \
     planModel planModelProviderId proxyKerberosServicePrincipal proxyUrl theme worktreeBaseRef \
     worktreePathTemplate",
);
const NUMBERS: Names = Names("commandHistoryMaxSize inlineImageLiveWindow");
const BLOCKS_OF_FLAGS: Names =
    Names("builtInAgents customAgents enabledPlugins footer ide sidebar");
const BLOCKS: Names = Names(
    "ahpEnvironment dynamicRetrieval enabledFeatureFlags extensions extraKnownMarketplaces \
     feature_flags statusLine subagents tabs telemetry voice workflows",
);
/// Their types differ by scope, or were not measured.
const OTHERS: Names = Names(
    "allowManagedHooksOnly allowManagedMcpServersOnly allowedMcpServers autoTier connectors \
     contextManagementTools contextTier deniedMcpServers effortLevel forceLoginOrgs imageGeneration \
     imageGenerationWatermark model pinnedPrompts planContextTier planEffortLevel remoteControl \
     remoteSessions shellShortcut strictKnownMarketplaces toolSearch transcriptView",
);

const SCHEMA: Schema = Schema {
    top: block(TOP),
    blocks: &[
        ("sandbox", SANDBOX),
        ("sandbox.userPolicy", POLICY),
        ("sandbox.userPolicy.filesystem", FILESYSTEM),
        ("sandbox.userPolicy.network", NETWORK),
    ],
    harmless: &[
        (FLAGS, Flag),
        (LISTS, TEXTS),
        (WORDS, Text),
        (NUMBERS, Number),
        (
            BLOCKS_OF_FLAGS,
            Checked(
                |own| all_values(own, Value::is_boolean),
                "an object of true or false",
            ),
        ),
        (BLOCKS, Object),
        (OTHERS, Anything),
    ],
};

pub fn check(file: &File) -> Result<(), String> {
    SCHEMA.check(file)?;
    let (ignored, text): (&[&str], _) = match file.scope {
        Scope::Managed => (
            &["sandbox.credentials"],
            "a managed file cannot hold this key",
        ),
        _ => (
            &["permissions.allow", "permissions.ask", "permissions.deny"],
            "this key counts only in a managed file",
        ),
    };
    for key in ignored.iter().filter(|key| file.get(key).is_some()) {
        file.passes_over(key, text);
    }
    Ok(())
}

fn all_values(object: &Value, passes: impl Fn(&Value) -> bool) -> bool {
    object
        .as_object()
        .is_some_and(|all| all.values().all(passes))
}

fn is_mask(mask: &Value) -> bool {
    let is_name = |host: &Value| host.as_str().is_some_and(|own| own != "*" && is_host(own));
    let hosts = mask["injectHosts"].as_array();
    hosts.is_some_and(|hosts| !hosts.is_empty() && hosts.iter().all(is_name))
}

fn is_hook(hook: &Value) -> bool {
    let keys = ["bash", "powershell", "command", "exec", "url", "prompt"];
    keys.iter().any(|key| hook[key].is_string()) || hook["hooks"].is_array()
}

fn is_host(text: &str) -> bool {
    let bare = text.strip_prefix('[').and_then(|own| own.strip_suffix(']'));
    let name = text.trim_end_matches('.');
    if text == "*" || name.parse::<Ipv4Addr>().is_ok() {
        return true;
    }
    let mut labels = name.strip_prefix("*.").unwrap_or(name).split('.');
    let is_label = |label: &str| {
        !label.is_empty()
            && label
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    let is_number = |label: &str| label.chars().all(|c| c.is_ascii_digit());
    bare.unwrap_or(text).parse::<Ipv6Addr>().is_ok()
        || (labels.clone().all(is_label) && !labels.next_back().is_some_and(is_number))
}
