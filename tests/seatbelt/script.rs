//! The emitted script under real shells, with a stand-in for `sandbox-exec` that confines nothing.

use std::fs;

use crate::common::{Ran, World, example_files, gaps, project};
use crate::profile::Profile;

const STAND_IN: &str = r#"#!/bin/sh
[ "$1 $3" = '-p --' ] || exit 65
printf %s "$2" >"${0%/*}/loaded"
shift 3
exec "$@"
"#;

/// The `sh` of macOS is bash.
const SHELLS: [&[&str]; 2] = [&["/bin/sh"], &["/bin/bash", "--posix"]];

pub struct Script {
    pub world: World,
    pub gaps: Vec<String>,
    temp_folder: String,
}

impl Script {
    pub fn emit(world: World, flags: &[&str]) -> Self {
        world
            .file("~/sandbox-exec", STAND_IN)
            .sh("chmod +x ~/sandbox-exec");
        let emit = [
            "emit",
            "--target=seatbelt",
            "--format=script",
            "--diagnostics=json",
        ];
        let ran = world.fencec(&[&emit, flags].concat());
        let gaps = gaps(&ran.err);
        let text = ran
            .ok()
            .replace("/usr/bin/sandbox-exec", &world.text("~/sandbox-exec"));
        // Only a Mac has `/private`, and there `/var` leads into it.
        let root = if world.root.starts_with("/private") {
            "/private/var/"
        } else {
            "/var/"
        };
        world.file(
            "~/fence.sh",
            text.replace(
                "make_folder '/private/var/",
                &format!("make_folder '{root}"),
            ),
        );
        let temp_folder = text
            .split("make_private_folder '")
            .nth(1)
            .and_then(|rest| rest.split('\'').next());
        Self {
            temp_folder: temp_folder.unwrap_or_default().to_owned(),
            world,
            gaps,
        }
    }

    pub fn run(&self, shell: &[&str], words: &[&str]) -> Ran {
        let mut command = self.world.command(shell[0]);
        Ran::of(
            command
                .args(&shell[1..])
                .arg(self.world.path("~/fence.sh"))
                .args(words),
            b"input",
        )
    }

    /// Each as `NAME=VALUE`.
    pub fn variables(&self, shell: &[&str]) -> Vec<String> {
        let list = "BEGIN { for (name in ENVIRON) printf \"%s=%s\\001\", name, ENVIRON[name] }";
        let printed = self.run(shell, &["/usr/bin/awk", list]).ok();
        printed
            .split_terminator('\u{1}')
            .map(str::to_owned)
            .collect()
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.temp_folder);
    }
}

#[test]
fn variables_are_filtered_and_set() {
    let mut world = World::with(
        r#"env {
             deny "SECRET_*" except "SECRET_NOT"
             set "ODD" = "a'b \"c\" $HOME `id` \\ *"
             set "TMPPREFIX" = "mine"
             mask "KEY" for "a.test"
           }"#,
    );
    for (name, value) in [
        ("SECRET_A", "hidden\nSECRET_NOT=hidden"),
        ("SECRET_$(id) '", "hidden"),
        ("GH_TOKEN", "hidden"),
        ("KEY", "hidden"),
        ("ODD", "hidden"),
        ("TMPDIR", "/hidden"),
        ("SECRET_NOT", "two\nlines"),
        ("SSL_CERT_FILE", "/company.pem"),
        ("JAVA_TOOL_OPTIONS", "-Xmx1g"),
    ] {
        world.set(name, value);
    }
    let script = Script::emit(world, &[]);
    assert_eq!(script.gaps, ["narrower mask"]);
    let temp = &script.temp_folder;
    for shell in SHELLS {
        let variables = script.variables(shell);
        assert!(
            !variables.concat().contains("hidden") && !variables.concat().contains("_fence"),
            "{variables:?}"
        );
        for wanted in [
            "SECRET_NOT=two\nlines",
            r#"ODD=a'b "c" $HOME `id` \ *"#,
            "TMPPREFIX=mine",
            "SSL_CERT_FILE=/company.pem",
            "GODEBUG=x509sslcertoverrideplatform=1",
            &format!("TMPDIR={temp}/"),
        ] {
            assert!(
                variables.iter().any(|own| own == wanted),
                "{wanted}: {variables:?}"
            );
        }
        let java = format!("-Djava.io.tmpdir={temp} -Xmx1g");
        assert!(variables.iter().any(|own| own.ends_with(&java)));
    }
}

#[test]
fn an_allowlist_passes_nothing_else_and_fails_closed() {
    let mut world = World::with(r#"env { mode allowlist; allow "WANTED" }"#);
    for name in [
        "WANTED",
        "OTHER",
        "odd-name",
        "-i",
        "JAVA_TOOL_OPTIONS",
        "GODEBUG",
    ] {
        world.set(name, "outside");
    }
    let mut script = Script::emit(world, &[]);
    for shell in SHELLS {
        let mut passed = script.variables(shell);
        passed.retain(|variable| variable.contains("outside"));
        assert_eq!(passed, ["WANTED=outside"]);
    }
    script.world.set("WANTED\nHOME", "outside");
    assert_eq!(script.run(SHELLS[1], &["true"]).code, 125);
}

#[test]
fn the_command_gets_its_words_its_input_and_a_sound_profile() {
    let world = World::at("/var/tmp", "home", "it's $(a) `b` \"c\"");
    world.file(
        "policy.fence",
        "reads { deny \"./a'b\" because \"it's '; exit 3; '\" }",
    );
    let script = Script::emit(world, &[]);
    for shell in SHELLS {
        let ran = script.run(
            shell,
            &[
                "sh",
                "-c",
                r#"printf '[%s]' "$@"; cat; exit 7"#,
                "",
                "a b",
                "",
                "$*'",
            ],
        );
        assert_eq!((ran.code, &*ran.out), (7, "[a b][][$*']input"));
        assert_eq!(script.run(shell, &[]).code, 125);
        let loaded = script.world.read("~/loaded");
        assert!(Profile::sound(&loaded).is_ok() && loaded.contains("it's $(a) `b` \\\"c\\\"/a'b"));
    }
}

#[test]
fn folders_are_made_but_through_no_link() {
    let script = Script::emit(
        World::with(r#"use rust; writes { allow "~/a/b/", "~/c/file", "~/c/*" }"#),
        &[],
    );
    let world = &script.world;
    assert!(!world.path("~/.cache").exists());
    world.sh("mkdir ~/victim; ln -s victim ~/a");
    let listed = script
        .run(
            SHELLS[0],
            &[
                "sh",
                "-ec",
                "ls -ld $TMPDIR; ls -d ~/.cache/fencec/*/cargo ~/c; ls ~/victim ~/c",
            ],
        )
        .ok();
    assert!(
        listed.starts_with("drwx------") && !listed.contains("\nb") && !listed.contains("file"),
        "{listed}"
    );

    for spoil in [
        "chmod 777 $T",
        "rmdir $T; ln -s ~/victim $T; chmod 700 ~/victim",
    ] {
        world.sh(&format!("T={}; {spoil}", script.temp_folder));
        let ran = script.run(SHELLS[0], &["true"]);
        assert!(
            ran.code == 125 && ran.err.contains("not a folder of yours alone"),
            "{ran:?}"
        );
    }
}

#[test]
fn no_program_is_taken_from_the_path() {
    let mut script = Script::emit(World::with("use rust"), &[]);
    script.world.set("PATH", "/nowhere");
    for shell in SHELLS {
        let ran = script.run(shell, &["/bin/sh", "-c", ":"]);
        assert_eq!((ran.code, &*ran.err), (0, ""));
    }
}

#[test]
#[ignore = "needs shellcheck; use tests/run"]
fn the_examples_scripts_are_clean_under_shellcheck() {
    let world = World::new();
    for (index, file) in example_files().iter().enumerate() {
        let file = project(file.to_str().unwrap());
        let flags = [
            "--no-owner",
            "--format=script",
            "--proxy-port=3128",
            "--with=use java",
            "--policy",
            file.to_str().unwrap(),
        ];
        world.file(
            &format!("{index}.sh"),
            crate::judge::emit(&world, &flags).ok(),
        );
    }
    assert_eq!(world.sh("shellcheck ./*.sh"), "");
}
