//! A bound policy to the artifact, with its gaps and the baseline.

use super::settings::Settings;
use super::{files, guard_rails, network, variables};
use crate::backend::lowering::Lowering;
use crate::backend::{Direction, GapKind, Loss, Scope};
use crate::bind::{Bound, Provision};
use crate::host::Os;

const LIMITS: &[&str] = &[
    "the shell, the file tools and local MCP servers are confined: not remote servers or Copilot \
     itself, and what `web_fetch` reaches was not measured",
    "the folder in which Copilot starts is writable unless denied, so start it in the workspace",
    "Copilot's own questions come on top; `--allow-all` spares them, and keeps the sandbox",
    "a write into a hidden folder may seem to succeed, and is lost",
    "a hidden file that git does not ignore makes `git add -A` fail",
    "where a hidden path has gone, Copilot makes a folder of that name, which stays",
    "a hard link to a denied file that exists already is not denied",
];

const OF_USER: &[&str] = &[
    "`--no-sandbox` sets these settings aside, and so does one bad value anywhere in the file, in \
     silence; `fencec doctor` finds that",
];

const OF_MANAGED: &[&str] = &[
    "a managed file neither grants paths nor limits what a user's settings grant, but for the \
     denies that the policy writes; apply the user scope too",
    "paths in the workspace are taken from the folder in which Copilot starts",
    "a folder above a hidden path can be renamed, which shows that path to the next command",
];

pub fn lower(cx: &mut Lowering) -> Settings {
    let Bound {
        unconfined,
        listens,
        nesting,
        shared_memory,
        expected: _,
        // Taken by `files`, `network`, `guard_rails` and `variables`, and below.
        reads: _,
        writes: _,
        matches: _,
        links: _,
        crossed: _,
        folders: _,
        sockets: _,
        hosts: _,
        requests: _,
        guard_rails: _,
        prompts: _,
        env: _,
        sets: _,
        masks: _,
        services: _,
        unsearched: _,
        tolerances: _,
    } = cx.bound;
    if unconfined.is_some() {
        return Settings::unconfined();
    }
    let is_managed = cx.options.scope == Scope::Managed;
    cx.limits(LIMITS);
    cx.limits(if is_managed { OF_MANAGED } else { OF_USER });

    let hook_program = guard_rails::program_of_hook(cx);
    let filesystem = files::lower(cx, hook_program.as_ref());
    let mut settings = Settings::new(&filesystem, &network::lower(cx));
    variables::lower(cx, &mut settings);
    if is_managed {
        settings.make_mandatory();
        guard_rails::as_managed_rules(cx, &mut settings);
    } else {
        guard_rails::as_hook(cx, hook_program.as_ref(), &mut settings);
    }

    for listen in listens {
        cx.narrower(
            GapKind::LISTEN,
            &listen.origin,
            "the machine cannot reach a port inside Copilot's sandbox",
            Loss::provisions([Provision::Listen(listen.port)]),
        );
    }
    cx.report_shared_memory(shared_memory.as_ref());
    let nested = Loss::provisions([Provision::NestedSandbox]);
    match (cx.layout.os, nesting) {
        (Os::Linux, None) => cx.limit(
            Direction::Wider,
            "commands can make user namespaces",
            nested,
        ),
        (Os::Macos, Some(_)) => {
            let text = "on macOS no sandbox starts inside another";
            cx.limit(Direction::Narrower, text, nested);
        }
        _ => {}
    }
    if cx.layout.os == Os::Macos {
        report_macos(cx);
    }
    settings
}

fn report_macos(cx: &mut Lowering) {
    cx.limits(&[
        "Copilot's behaviour was measured on Linux only; on macOS it chooses the Mach services and \
         the system's folders itself",
    ]);
    let services = cx.bound.services.list().iter();
    for rule in services.filter(|rule| rule.allows()) {
        let detail = "no setting names a Mach service";
        cx.narrower(GapKind::SERVICE, &rule.origin, detail, Loss::service(rule));
    }
}
