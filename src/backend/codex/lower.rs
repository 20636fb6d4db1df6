//! A bound policy to the artifact, with its gaps and the baseline.

use super::config::{Config, Features, File, ManagedNetwork, Permissions, Requirements};
use super::{files, guard_rails, network, variables};
use crate::backend::lowering::Lowering;
use crate::backend::{Artifact, Direction, GapKind, Loss, Scope};
use crate::bind::{Bound, Provision, Rules};
use crate::host::Os;
use crate::pattern::Wildcard;
use crate::policy::{Listen, Mask, Prompts};

/// Profiles of one name merge across Codex's layers, so ours is not a name that people choose.
const PROFILE: &str = "fencec";

/// Codex refuses to start if a managed profile shares its name with one of the user's.
const MANAGED_PROFILE: &str = "fencec-managed";

const LIMITS: &[&str] = &[
    "only commands are confined: not MCP servers, connectors, hooks, or what the user approves to \
     run outside",
    "`sandbox_mode` in a higher layer, `-s`, a trusted project's .codex/config.toml or \
     /etc/codex/managed_config.toml overrides the profile",
    "a hard link to a denied file that exists already is not denied",
];

pub fn lower(cx: &mut Lowering) -> Box<dyn Artifact> {
    let Bound {
        unconfined,
        prompts,
        listens,
        services,
        nesting,
        shared_memory,
        expected: _,
        masks,
        // Taken by `files`, `network`, `guard_rails` and `variables`.
        reads: _,
        writes: _,
        matches: _,
        unsearched: _,
        links: _,
        crossed: _,
        hosts: _,
        requests: _,
        guard_rails: _,
        sockets: _,
        env: _,
        sets: _,
        folders: _,
        tolerances: _,
    } = cx.bound;
    let is_managed = cx.options.scope == Scope::Managed;
    let mut header = cx.header("#", usage(cx.options.scope));
    let approval_policy = (*prompts == Prompts::Never).then_some("never");
    if unconfined.is_some() {
        let config = Config {
            default_permissions: ":danger-full-access",
            approval_policy,
            ..Config::default()
        };
        return if is_managed {
            File::boxed(header, &toml::Table::new())
        } else {
            File::boxed(header, &config)
        };
    }
    cx.limits(LIMITS);
    cx.report_shared_memory(shared_memory.as_ref());
    if cx.layout.os == Os::Macos {
        report_macos(cx, services);
    }
    report_nesting(cx, nesting.is_some());
    report_unsupported(cx, listens, masks);
    let permissions = Permissions {
        filesystem: files::lower(cx),
        network: network::lower(cx),
    };
    if permissions.filesystem.hides_a_links_target {
        header += super::versions::LINK_NOTICE;
    }
    // The hosted search tool is outside the host rules.
    let web_search = (!cx.is_network_open()).then_some("disabled");
    if !is_managed {
        let rules = guard_rails::rules_file(cx);
        if rules.is_some() {
            header +=
                "# The rules on commands are in a second file, which `--format rules` prints.\n";
        }
        let mut file = File::boxed(
            header,
            &Config {
                default_permissions: PROFILE,
                approval_policy,
                web_search,
                // Without the proxy the host list is ignored, and the network is open.
                features: Some(Features {
                    network_proxy: true,
                }),
                permissions: [(PROFILE, permissions)].into(),
                shell_environment_policy: Some(variables::lower(cx)),
                mcp_servers: guard_rails::servers(cx),
            },
        );
        file.rules = rules;
        return file;
    }
    variables::report_unmanaged(cx);
    File::boxed(
        header,
        &Requirements {
            default_permissions: MANAGED_PROFILE,
            allowed_approval_policies: approval_policy.map(|policy| [policy]),
            allowed_web_search_modes: web_search.map(|mode| [mode]),
            allowed_permission_profiles: [(MANAGED_PROFILE, true)].into(),
            experimental_network: ManagedNetwork {
                enabled: true,
                managed_allowed_domains_only: true,
                domains: permissions.network.domains.clone(),
            },
            permissions: [(MANAGED_PROFILE, permissions)].into(),
            rules: guard_rails::managed_rules(cx),
        },
    )
}

fn usage(scope: Scope) -> &'static str {
    match scope {
        Scope::Managed => "Use: save as /etc/codex/requirements.toml",
        Scope::User => "Use: merge into $CODEX_HOME/config.toml",
        Scope::Flag | Scope::Project => {
            "Use: save as $CODEX_HOME/fence.config.toml, then run `codex -p fence`"
        }
    }
}

/// Commands can make user namespaces on Linux. On macOS no sandbox starts inside another.
fn report_nesting(cx: &mut Lowering, is_granted: bool) {
    let direction = match (cx.layout.os, is_granted) {
        (Os::Linux, true) => return,
        (Os::Linux, false) => Direction::Wider,
        (Os::Macos, _) => Direction::Narrower,
    };
    let text = "Codex decides on system calls and nested sandboxes itself";
    cx.limit(
        direction,
        text,
        Loss::provisions([Provision::NestedSandbox]),
    );
}

fn report_macos(cx: &mut Lowering, services: &Rules<Wildcard>) {
    cx.limits(&[
        "Codex's behaviour was measured on Linux only; on macOS it reaches the keychain and \
         trustd while the network is on",
    ]);
    for rule in services.list().iter().filter(|rule| rule.allows()) {
        cx.narrower(
            GapKind::SERVICE,
            &rule.origin,
            "Codex has no setting for Mach services",
            Loss::service(rule),
        );
    }
}

fn report_unsupported(cx: &mut Lowering, listens: &[Listen], masks: &[Mask]) {
    for listen in listens {
        cx.narrower(
            GapKind::LISTEN,
            &listen.origin,
            "the machine cannot reach a port inside Codex's sandbox",
            Loss::provisions([Provision::Listen(listen.port)]),
        );
    }
    for mask in masks {
        let uses = mask.hosts.iter().map(|host| Provision::Mask {
            name: mask.name.clone(),
            host: host.clone(),
        });
        cx.narrower(
            GapKind::MASK,
            &mask.origin,
            "Codex's masking passes the real value when it fails, so the variable is dropped",
            Loss::provisions(uses),
        );
    }
}
