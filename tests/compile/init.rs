//! `fencec init`, with stand-ins for the package managers, so that nothing is fetched.

use std::os::unix::fs::PermissionsExt;

use crate::common::World;

/// Only git, and these programs, are on the PATH.
fn machine(programs: &[(&str, &str)]) -> World {
    let mut world = World::new();
    world.sh("mkdir ~/bin; ln -s \"$(command -v git)\" ~/bin; git init -q");
    for (name, script) in programs {
        world.file(&format!("~/bin/{name}"), format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(
            world.path(&format!("~/bin/{name}")),
            PermissionsExt::from_mode(0o755),
        )
        .unwrap();
    }
    world.set("PATH", &world.text("~/bin"));
    world
}

#[track_caller]
fn init(world: &World) -> String {
    let text = world.fencec(&["init"]).ok();
    assert_eq!(
        std::fs::read_to_string(world.path("policy.fence")).unwrap(),
        text
    );
    world.fencec(&["check", "--deny-warnings"]).ok();
    world.fencec(&["fmt", "--check"]).ok();
    assert_eq!(
        world.fencec(&["approve"]).ok(),
        "this policy is already approved\n"
    );
    text
}

#[test]
fn an_empty_project_gets_no_host() {
    let world = machine(&[]);
    assert!(init(&world).contains("defaults off"));
    world.decides(&[], &["write a"], &["connect github.com"]);
}

fn connect_to_each(hosts: &str) -> Vec<String> {
    hosts
        .split(' ')
        .map(|host| format!("connect {host}"))
        .collect::<Vec<_>>()
}

#[test]
fn hosts_come_from_the_package_managers_and_the_lock_files() {
    let pip = r#"case $* in
        *--help) printf '%s\n' '-i, --index-url <url> Base URL (default' \
            ' https://py.test/simple). See https://docs.test';;
        *--report*)
            echo '{"install": [{"download_info": {"url": "https://files.test/pip.whl"}}]}';; esac"#;
    let npm = "case $* in *userconfig*) echo https://public.test/;; \
        *) echo https://me:secret@mirror.test/npm/;; esac";
    let go = "case $2 in GOPROXY) echo https://go.test,direct;; *) echo sums.test;; esac";
    let mvn = "echo '[ERROR] Cannot access central (https://central.test/m) in offline mode'; \
        echo https://docs.test";
    let world = machine(&[
        ("npm", npm),
        ("python3", pip),
        ("go", go),
        ("mvn", mvn),
        ("claude", ""),
    ]);
    world
        .file("~/.npmrc", "")
        .file("web/package.json", "{}")
        .file("pyproject.toml", "")
        .file("Cargo.toml", "")
        .file("go.mod", "");
    world.file(
        "web/package-lock.json",
        "\"resolved\": \"http://localhost:4873/a.tgz\",\r\n\"url\": \"https://funding.test\"",
    );
    world.file(
        "~/.cargo/registry/index/index.test-1949/config.json",
        r#"{"dl": "https://crates.test/c"}"#,
    );
    world.file(
        "pom.xml",
        "<project><url>https://home.test</url>\
         <repository><id>a</id><url>https://maven.test/r</url></repository></project>",
    );
    world.file("node_modules/a/uv.lock", "url = \"https://theirs.test\"");
    world.file(
        ".git/config",
        "[remote \"origin\"]\nurl = git@forge.test:a/b.git\n",
    );

    let text = init(&world);
    assert!(
        text.contains("use node, python, rust, go, java")
            && text.contains("\"https://mirror.test/npm/\""),
        "{text}"
    );
    assert!(!text.contains("secret"));
    let allowed = "mirror.test py.test files.test index.test crates.test go.test sums.test \
        maven.test central.test forge.test:22 localhost:4873";
    assert_eq!(world.explain(&[], &connect_to_each(allowed)), [true; 11]);
    let denied = "public.test docs.test funding.test home.test theirs.test localhost:22 claude.ai";
    assert_eq!(world.explain(&[], &connect_to_each(denied)), [false; 7]);
    world.decides(&["--agent", "claude"], &["connect claude.ai"], &[]);
}

#[test]
fn env_files_are_hidden_but_not_their_templates() {
    let world = machine(&[]);
    world
        .file(".env.test", "")
        .command("git")
        .args(["add", "."])
        .status()
        .unwrap();
    world
        .file(".env", "")
        .file("api/.env.local", "")
        .file(".env.example", "")
        .file(".env.\"", "");
    init(&world);
    world.decides(
        &[],
        &["read .env.example", "read .env.test"],
        &["read .env", "read api/.env.local", "read new/.env"],
    );
}

#[test]
fn nothing_is_overwritten_or_shadowed() {
    let world = machine(&[]);
    world.file("policy.fence", "mine").file("sub/a", "");
    for arguments in [&["init"][..], &["init", "--workspace", "sub"]] {
        let ran = world.fencec(arguments);
        assert!(
            ran.code == 2 && ran.err.contains("exists already"),
            "{ran:?}"
        );
    }
    assert_eq!(
        std::fs::read_to_string(world.path("policy.fence")).unwrap(),
        "mine"
    );
    assert!(!world.path("sub/policy.fence").exists());
}
