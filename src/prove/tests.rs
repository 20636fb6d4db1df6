//! The proof can fail. Each test reads back an artifact that is broken, and expects to hear of it.

use super::*;
use crate::backend::Input;
use crate::backend::Scope;
use crate::bind::bind;
use crate::host::Os;
use crate::host::{Layout, Portable};
use crate::policy::resolve::{Document, Inputs, NoIncludes, resolve};

const RULES: [&str; 7] = [
    "reads { deny \"~/private\" }",
    "reads { deny \"**/*.pem\" }",
    "writes { deny \"./vendor\" }",
    "writes { allow \"~/out\" }",
    "hosts { deny \"gist.github.com\" }",
    "env { deny \"SECRET\" }",
    "prompts never",
];

fn bound(text: &str, machine: &Portable) -> Bound {
    let resolved = resolve(
        &Inputs {
            policy: Document::in_memory("policy", text),
            owner: None,
            with: Vec::new(),
        },
        &NoIncludes,
        crate::backend::vocabulary(),
    );
    assert!(resolved.reports.is_empty());
    bind(&resolved.policy, &resolved.policy.profiles[0], machine).bound
}

/// What the proof of `policy` says of the artifact of `actual`, after `damage` to its text where that can be read back.
fn failure(
    target: Target,
    options: Options,
    policy: &str,
    actual: &str,
    damage: Option<(&str, &str)>,
) -> Option<String> {
    let machine = Portable::new(Layout::portable(
        target.backend().only_os().unwrap_or(Os::Linux),
        None,
        None,
    ));
    let (policy, actual) = (bound(policy, &machine), bound(actual, &machine));
    let lowered = target.lower(Input::new(&policy, &machine), options);
    let broken = target
        .lower(Input::new(&actual, &machine), options)
        .artifact;
    let model = match damage {
        None => broken.model(Scope::Flag, &machine),
        Some((old, new)) => {
            assert!(broken.print().contains(old), "{old}");
            target.read_settings(&broken.print().replace(old, new), Scope::Flag, &machine)
        }
    };
    Proof::new(target, &policy, &lowered, &machine, options)
        .failure(&model.unwrap())
        .map(|report| report.message)
}

fn forms() -> impl Iterator<Item = (Target, Options)> {
    let as_json = (
        Target::Bwrap,
        Options {
            as_json: true,
            ..Options::default()
        },
    );
    Target::ALL
        .iter()
        .filter(|target| **target != Target::Toy)
        .map(|target| (*target, Options::default()))
        .chain([as_json])
}

#[test]
fn a_dropped_rule_is_caught() {
    let whole = RULES.join("\n");
    for (target, options) in forms() {
        assert_eq!(
            failure(target, options, &whole, &whole, None),
            None,
            "{target}"
        );
        // These artifacts hold no hosts; Seatbelt holds no variables, and JSON only what is present.
        let is_held = |rule: &&str| match rule.split(' ').next() {
            Some("hosts") => target.backend().only_os().is_none(),
            Some("env") => target != Target::Seatbelt && !options.as_json,
            Some("prompts") => target == Target::Claude,
            _ => !(options.as_json && rule.contains('*')),
        };
        for rule in RULES.into_iter().filter(is_held) {
            assert!(
                failure(target, options, &whole, &whole.replace(rule, ""), None).is_some(),
                "{target} without {rule}"
            );
        }
    }
}

#[test]
fn two_swapped_rules_are_caught() {
    let (policy, swapped) = (
        "writes { deny \"./a\"; allow \"./a\" }",
        "writes { allow \"./a\" }",
    );
    let (nested, inside_out) = (
        "reads { deny \"~/a/b\" }\nwrites { allow \"~/a\" }",
        "reads { deny \"~/a\" }\nwrites { allow \"~/a/b\" }",
    );
    for (target, options) in forms() {
        assert!(
            failure(target, options, policy, swapped, None)
                .is_some_and(|message| message.contains("write /")),
            "{target}"
        );
        assert!(
            failure(target, options, nested, inside_out, None).is_some(),
            "{target}"
        );
    }
}

#[test]
fn damage_that_the_tool_would_pass_over_in_silence_is_caught() {
    let whole = RULES.join("\n");
    let damages = [
        (
            Target::Codex,
            "network_proxy = true",
            "network_proxi = true",
        ),
        (Target::Codex, "\"/home/user/private\"", "\":home/private\""),
        (
            Target::Claude,
            "\"Read(//home/user/private)\"",
            "\"Read(/home/user/private)\"",
        ),
        (
            Target::Claude,
            "\"Edit(//home/user/workspace/vendor)\"",
            "\"Write(//home/user/workspace/vendor)\"",
        ),
        (Target::Claude, "\"enabled\"", "\"enable\""),
        (Target::Srt, "\"/home/user/private\"", "\"$HOME/private\""),
        (
            Target::Srt,
            "\"/home/user/workspace/vendor\"",
            "\"/home/user/workspace/vendo?\"",
        ),
        (
            Target::Srt,
            "\"/home/user/.npm/_logs\"",
            "\"/home/user/.npm/logs\"",
        ),
    ];
    for (target, old, new) in damages {
        assert!(
            failure(target, Options::default(), &whole, &whole, Some((old, new))).is_some(),
            "{old}"
        );
    }
}
