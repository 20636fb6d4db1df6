//! A bound policy to the artifact, with its gaps and the baseline.

use super::settings::Settings;
use super::{bash, network, settings, spelling, tools, variables};
use crate::backend::Loss;
use crate::backend::lowering::Lowering;
use crate::backend::{Artifact, GapKind, Scope, lists};
use crate::bind::Bound;
use crate::host::Os;
use crate::policy::Prompts;

const LIMITS: &[&str] = &[
    "only Bash and the file and web tools are confined: not hooks, MCP servers or Claude Code \
     itself",
    "other settings files add their own allows; `--setting-sources=` shuts them out",
    "the folder in which Claude Code starts is writable unless denied, so start it in the \
     workspace",
    "Claude Code keeps its own list of names read-only, and its placeholders for them make `git \
     add -A` fail",
    "a write into a hidden folder may seem to succeed, and is lost",
    "permission rules ignore letter case",
    "a hard link to a denied file that exists already is not denied",
    "WebFetch reaches a few documentation hosts of Claude Code's own choosing unless they are \
     denied",
    "Bash reaches hosts through Claude Code's proxy, by clients that use one, and never the \
     machine's own addresses",
];

pub fn lower(cx: &mut Lowering) -> Box<dyn Artifact> {
    let Bound {
        unconfined,
        prompts,
        listens,
        nesting,
        // Taken by `bash`, `tools`, `network` and `variables`.
        reads: _,
        writes: _,
        matches: _,
        links: _,
        crossed: _,
        hosts: _,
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
    match prompts {
        Prompts::Keep => cx.limits(&[
            "the user is asked about what the policy neither allows nor denies in writing",
        ]),
        Prompts::Never => settings.never_ask(),
    }
    if cx.options.scope == Scope::Managed {
        settings.sandbox.network.allow_managed_domains_only = Some(true);
        settings.sandbox.filesystem.allow_managed_read_paths_only = Some(true);
    }
    cx.report_mount_gaps();
    cx.report_closed_devices();
    cx.report_shared_gaps(spelling::is_personal);
    let places = bash::lower(cx, &mut settings.sandbox.filesystem);
    tools::lower(cx, &places, &mut settings);
    if settings
        .permissions
        .deny
        .iter()
        .any(|rule| rule.contains('\\') || rule.contains("(./"))
    {
        cx.narrows_broadly(
            "a permission rule with an escape, or one that starts at the current folder, may \
             deny more than it names",
        );
    }
    network::lower(cx, &mut settings);
    variables::lower(cx, &mut settings);

    for listen in listens {
        cx.narrower(
            GapKind::LISTEN,
            &listen.origin,
            "the machine cannot reach a port inside Claude Code's sandbox",
            Loss::unstated(),
        );
    }
    if let Some(grant) = nesting {
        cx.narrower(
            GapKind::NESTED_SANDBOX,
            grant,
            "Claude Code has no setting that lets another sandbox start inside its own",
            Loss::unstated(),
        );
    }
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
