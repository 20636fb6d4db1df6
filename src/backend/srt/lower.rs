//! A bound policy to the artifact, with its gaps and the baseline.

use std::sync::Arc;

use super::settings::Settings;
use super::{files, network, variables};
use crate::backend::lists::Lists;
use crate::backend::lowering::{Form, Lowering};
use crate::backend::{Artifact, GapKind, Loss};
use crate::bind::{Bound, Provision};
use crate::host::Os;
use crate::policy::Origin;
use crate::region::Region;

const LIMITS: &[&str] = &[
    "when one of two runs in a workspace ends, it takes its placeholders away, and the other \
     can then make the missing paths that they denied",
    "a denied file that is replaced from outside is open until srt starts again",
    "a write into a hidden folder may seem to succeed, and is lost",
    "a wildcard also hides what it reaches through a link, and `?` matches an emoji only in a \
     name that existed when the settings were emitted",
    "a hard link to a denied file that exists already is not denied",
    "commands reach hosts through srt's proxy, by clients that use one, and never the machine's \
     own addresses",
    "on Linux commands cannot open a Unix socket, even of their own, but can send datagrams to \
     one that they see",
];

pub fn lower(cx: &mut Lowering) -> Box<dyn Artifact> {
    let Bound {
        unconfined,
        listens,
        nesting,
        shared_memory,
        guard_rails,
        expected: _,
        // srt asks nobody.
        prompts: _,
        // Taken by `files`, `network` and `variables`.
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
    if let Some(origin) = unconfined {
        cx.narrower(
            GapKind::HOST_LIST,
            origin,
            "srt cannot open the whole network, so there is none; leave srt out",
            Loss::connect(Region::everything()),
        );
        return Box::new(Settings::unconfined());
    }
    cx.limits(LIMITS);
    let detail = "srt does not see what a command starts; `apply` the policy to the agent as well";
    cx.report_lost_guard_rails(&guard_rails.commands, detail);
    cx.report_lost_tool_rules();
    cx.report_shared_memory(shared_memory.as_ref());
    if cx.layout.os == Os::Macos {
        cx.limits(&[
            "srt's behaviour was measured on Linux only; on macOS its sandbox reaches the keychain",
        ]);
    }
    let lists = files::lower(cx);
    let mut settings = Settings {
        filesystem: files::spell_lists(&lists),
        network: network::lower(cx),
        ..Settings::default()
    };
    settings.credentials.files = files::hidden_temp(cx).map(|folder| [folder]);
    settings.credentials.env_vars = variables::lower(cx);

    for listen in listens {
        cx.narrower(
            GapKind::LISTEN,
            &listen.origin,
            "the machine cannot reach a port inside srt's sandbox",
            Loss::provisions([Provision::Listen(listen.port)]),
        );
    }
    if let Some(grant) = nesting {
        settings.allow_nested_user_namespaces = allows_nesting(cx, grant, &lists);
    }
    Box::new(settings)
}

fn allows_nesting(cx: &mut Lowering, grant: &Arc<Origin>, lists: &Lists) -> bool {
    let refused = Loss::provisions([Provision::NestedSandbox]);
    if cx.layout.os == Os::Macos {
        let detail = "on macOS srt has no setting that lets another sandbox start inside its own";
        cx.narrower(GapKind::NESTED_SANDBOX, grant, detail, refused);
        return false;
    }
    let narrower = Form {
        detail: "srt's write denies do not hold against a user namespace, so commands get none",
        loss: refused,
    };
    let wider = Form {
        detail: "a command with a user namespace of its own can shed the write denies",
        loss: Loss::write(files::held_by_write_denies(cx, lists)).later(),
    };
    cx.widens(GapKind::NESTED_SANDBOX, &[grant], narrower, wider)
}
