//! A bound policy to the artifact, with its gaps and the baseline.

use super::settings::Settings;
use super::{bash, guard_rails, nesting, network, settings, spelling, tools, variables};
use crate::backend::Loss;
use crate::backend::lowering::Lowering;
use crate::backend::{Artifact, GapKind, Scope, lists};
use crate::bind::{Bound, Provision};
use crate::host::Os;
use crate::policy::Prompts;

const LIMITS: &[&str] = &[
    "only Bash and the file and web tools are confined: not hooks, MCP servers or Claude Code \
     itself",
    "other settings files add their own allows; `--setting-sources=` shuts them out",
    "the folder in which Claude Code starts is writable unless denied, so start it in the \
     workspace",
    "a write into a hidden folder may seem to succeed, and is lost",
    "a hard link to a denied file that exists already is not denied",
];

pub fn lower(cx: &mut Lowering) -> Box<dyn Artifact> {
    let Bound {
        unconfined,
        prompts,
        listens,
        nesting: nesting_grant,
        shared_memory,
        guard_rails: rails,
        expected: _,
        // Taken by `bash`, `tools`, `network` and `variables`.
        reads: _,
        writes: _,
        matches: _,
        links: _,
        crossed: _,
        hosts: _,
        requests: _,
        sockets: _,
        services: _,
        env: _,
        sets: _,
        masks: _,
        unsearched: _,
        folders: _,
        tolerances: _,
    } = cx.bound;
    let mut settings = Settings::default();
    if unconfined.is_some() {
        return Box::new(settings::unconfined(*prompts));
    }
    cx.limits(LIMITS);
    cx.limits(limits_of_scope(cx.options.scope));
    if *prompts == Prompts::Never {
        settings.never_ask();
    }
    if cx.options.scope == Scope::Managed {
        settings.sandbox.allow_managed_excluded_commands_only = Some(true);
        settings.sandbox.network.allow_managed_domains_only = Some(true);
        settings.sandbox.filesystem.allow_managed_read_paths_only = Some(true);
    }
    // On macOS the permission rules carry these to Bash.
    if cx.layout.os == Os::Linux {
        cx.report_fresh_denies();
    }
    cx.report_replaceable_links();
    cx.report_closed_devices();
    cx.report_shared_gaps(spelling::is_personal);
    let places = bash::lower(cx, &mut settings);
    let opened_for_tools = tools::lower(cx, &places, &mut settings);
    network::lower(cx, &mut settings);
    variables::lower(cx, &mut settings);
    guard_rails::lower(cx, rails, &mut settings.permissions);

    for listen in listens {
        cx.narrower(
            GapKind::LISTEN,
            &listen.origin,
            "the machine cannot reach a port inside Claude Code's sandbox",
            Loss::provisions([Provision::Listen(listen.port)]),
        );
    }
    if let Some(grant) = nesting_grant {
        let is_allowed = nesting::is_allowed(cx, grant, &places, opened_for_tools);
        settings.sandbox.allow_nested_user_namespaces = is_allowed.then_some(true);
    }
    cx.report_shared_memory(shared_memory.as_ref());
    if cx.layout.os == Os::Macos {
        cx.limits(&[
            "Claude Code's behaviour was measured on Linux only; on macOS its sandbox reaches \
             the keychain",
        ]);
        settings.sandbox.network.allow_mach_lookup = lists::services(cx);
    }
    Box::new(settings.finish())
}

fn limits_of_scope(scope: Scope) -> &'static [&'static str] {
    match scope {
        Scope::Flag => &[],
        Scope::User => &["a project's own settings outrank these, and can switch the sandbox off"],
        Scope::Project => &[
            "the project's local settings and the command line outrank these",
            "allow rules count only once the user trusts the project",
            "a host that is not listed is asked about, not refused, unless the session's mode \
             is dontAsk",
        ],
        Scope::Managed => {
            &["paths in the workspace are taken from the folder in which Claude Code starts"]
        }
    }
}
