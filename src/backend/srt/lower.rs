//! A bound policy to the artifact, with its gaps and the baseline.

use super::settings::Settings;
use super::{files, network};
use crate::backend::Loss;
use crate::backend::lists::variables::{self, NEEDED};
use crate::backend::lowering::Form;
use crate::backend::lowering::Lowering;
use crate::backend::{Artifact, GapKind};
use crate::bind::Bound;
use crate::host::Os;
use crate::policy::Set;

const LIMITS: &[&str] = &[
    "srt keeps its own list of names read-only, in the folder in which it starts and two levels \
     below; its placeholders for them make `git add -A` fail",
    "srt sets the proxy variables, and `TMPDIR` to /tmp/claude, which it does not make",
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
        sets,
        masks,
        nesting,
        // srt asks nobody.
        prompts: _,
        // Taken by `files`, `network` and `variables`.
        reads: _,
        writes: _,
        matches: _,
        links: _,
        crossed: _,
        hosts: _,
        sockets: _,
        services: _,
        env: _,
        unsearched: _,
        folders: _,
        tolerances: _,
    } = cx.bound;
    if let Some(origin) = unconfined {
        cx.narrower(
            GapKind::HOST_LIST,
            origin,
            "srt cannot open the whole network, so there is none; leave srt out",
            Loss::unstated(),
        );
        return Box::new(Settings::unconfined());
    }
    cx.limits(LIMITS);
    if cx.layout.os == Os::Macos {
        cx.limits(&[
            "srt's behaviour was measured on Linux only; on macOS its sandbox reaches the keychain",
        ]);
    }
    let mut settings = Settings {
        filesystem: files::lower(cx),
        network: network::lower(cx),
        ..Settings::default()
    };
    settings.credentials.files = files::hidden_temp(cx).map(|folder| [folder]);
    settings.credentials.env_vars = variables::withheld(cx, |_| false);

    report_sets(cx, sets);
    for mask in masks {
        cx.narrower(
            GapKind::MASK,
            &mask.origin,
            "fencec does not mask through srt, so the variable is dropped",
            Loss::unstated(),
        );
    }
    for listen in listens {
        cx.narrower(
            GapKind::LISTEN,
            &listen.origin,
            "the machine cannot reach a port inside srt's sandbox",
            Loss::unstated(),
        );
    }
    if let Some(grant) = nesting
        && cx.layout.os == Os::Linux
    {
        settings.allow_nested_user_namespaces = cx.widens(GapKind::NESTED_SANDBOX, &[grant], Form { detail: "srt's write denies do not hold against a user namespace, so commands get none", loss: Loss::unstated() }, Form { detail: "a command with a user namespace of its own can shed the write denies", loss: Loss::unstated() });
    }
    Box::new(settings)
}

fn report_sets(cx: &mut Lowering, sets: &[Set<String>]) {
    for set in sets {
        if NEEDED.contains(&set.name.as_str()) {
            cx.wider(
                GapKind::ENV_SET,
                &set.origin,
                "srt cannot set a variable, and this one keeps its inherited value",
                Loss::unstated(),
            );
        } else {
            cx.narrower(
                GapKind::ENV_SET,
                &set.origin,
                "srt cannot set a variable, so it is dropped instead",
                Loss::unstated(),
            );
        }
    }
}
