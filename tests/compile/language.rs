//! What a policy means.

use crate::common::World;

#[track_caller]
fn decides(policy: &str, allowed: &[&str], denied: &[&str]) {
    World::with(policy).decides(&["--portable", "--os=linux"], allowed, denied);
}

#[test]
fn the_defaults() {
    let allowed = [
        "read /etc/passwd",
        "read .env",
        "write a",
        "write /tmp/a",
        "connect github.com:22",
        "connect raw.githubusercontent.com",
        "see FOO",
    ];
    let denied = [
        "write ~/a",
        "read ~/.ssh/id",
        "write .git/hooks/a",
        "write policy.fence",
        "connect a.test",
        "connect githubusercontent.com",
        "see GH_TOKEN",
    ];
    decides("", &allowed, &denied);
}

#[test]
fn the_deepest_rule_decides() {
    let policy =
        "reads { deny \"~/a\", \"~/a/b/c\"; allow \"~/a/b\" }\nwrites { allow \"~/a/b/c/d\" }";
    decides(
        policy,
        &[
            "read ~/ab",
            "read ~/a/b/x",
            "write ~/a/b/c/d/x",
            "read ~/a/b/c/d",
        ],
        &["read ~/a", "read ~/a/b/c/x", "write ~/a/b/x"],
    );
    decides(
        "reads { deny \"./a\"; allow \"./a/b\" }",
        &["read a/b"],
        &["write a/b"],
    );
}

#[test]
fn a_deny_at_any_depth_beats_every_allow() {
    decides(
        "reads { deny \"**/key\" except \"./a/key\"; allow \"./b/key/c\" }",
        &["read a/key", "read keys"],
        &["read key", "read b/key/c"],
    );
}

#[test]
fn an_allow_with_wildcards_counts_only_its_plain_start() {
    decides(
        "reads { deny \"./key\"; allow \"./*\" }",
        &["read other"],
        &["read key"],
    );
    decides(
        "reads { deny \"~/a\"; allow \"~/a/*/b\" }",
        &["read ~/a/x/b"],
        &["read ~/a/x/c"],
    );
}

#[test]
fn a_tie_goes_to_the_later_layer_then_to_the_plain_name_then_to_deny() {
    let world = World::with(
        "reads { deny \"./a\", \"./b*\", \"./c\"; allow \"./b\", \"./c\" }\n\
         agent x { reads { allow \"./a\" } }",
    );
    world.decides(&[], &["read b"], &["read a", "read bb", "read c"]);
    world.decides(&["--agent", "x"], &["read a"], &[]);
    world.decides(
        &["--agent", "x", "--with", "reads { deny \"./a\" }"],
        &[],
        &["read a"],
    );
}

#[test]
fn strict_hides_home_and_not_the_workspace() {
    decides(
        "mode strict",
        &[
            "write a",
            "read ~/.gitconfig",
            "read ~/.config/git/ignore",
            "read /usr",
        ],
        &["read ~", "read ~/a", "read ~/.config/git/credentials"],
    );
    World::with("mode strict\nagent x { mode blocklist }").decides(
        &["--agent", "x"],
        &["read ~/a"],
        &[],
    );
}

#[test]
fn path_syntax() {
    let policy =
        r#"reads { deny "./{a,b{c,d}}/", "./[x]", "./\*", "./?y/**", "../up", "./$z", "./q\"\\" }"#;
    decides(
        policy,
        &["read x", "read b", "read star", "read y"],
        &[
            "read a/f",
            "read bd",
            "read [x]",
            "read *",
            "read .y",
            "read ~/up",
            "read $z",
            "read q\"\\",
        ],
    );
    decides(
        "writes { allow \"@cache/x\" }",
        &["write @cache/x/f"],
        &["write @cache/y"],
    );
}

#[test]
fn macos_ignores_case_and_normal_form() {
    let world = World::with("reads { deny \"./caf\u{e9}\", \"./*.PEM\", \"/tmp/a\" }");
    let spellings = [
        "read cafe\u{301}",
        "read CAF\u{c9}",
        "read a.pem",
        "read /private/tmp/a",
    ];
    world.decides(
        &["--portable", "--os=linux"],
        &spellings,
        &["read caf\u{e9}"],
    );
    world.decides(
        &["--portable", "--os=macos"],
        &["read cafe", "write /var/folders/a/b/T/x"],
        &spellings,
    );
}

#[test]
fn hosts() {
    let policy = "hosts { defaults off; allow \"*.a.test\", \"**.B.test.\", \"c.test:80\", \
        \"bücher.test\", \"[::1]:5432\"; deny \"*.x.a.test\" except \"ok.x.a.test\" }";
    let allowed = [
        "connect y.z.a.test",
        "connect b.test",
        "connect X.B.TEST.",
        "connect c.test:80",
        "connect xn--bcher-kva.test",
        "connect 127.0.0.1:5432",
        "connect ok.x.a.test",
    ];
    decides(
        policy,
        &allowed,
        &[
            "connect a.test",
            "connect c.test",
            "connect localhost:5433",
            "connect no.x.a.test",
            "connect github.com",
        ],
    );
    let loopback = [
        "connect 127.0.0.1:9000",
        "connect [::1]:9000",
        "connect 127.1:9000",
        "connect [::ffff:7f00:1]:9000",
    ];
    decides(
        "hosts { mode open; deny \"localhost:9000\" }",
        &["connect any.test", "connect localhost:9001"],
        &loopback,
    );
    decides(
        "hosts { mode none; allow \"a.test\" }",
        &[],
        &["connect a.test", "connect github.com"],
    );
}

#[test]
fn variables() {
    decides(
        "env { deny \"*_KEY\" except \"OK_KEY\"; allow \"A_KEY\" }",
        &["see OK_KEY", "see a_key"],
        &["see A_KEY"],
    );
    decides(
        "env { mode allowlist; allow \"GH_*\" }",
        &["see PATH", "see LC_ALL", "see GH_HOST"],
        &["see OTHER", "see GH_TOKEN"],
    );
    decides(
        "env { set \"A\" = \"1\"; mask \"B\" for \"a.test\" }",
        &["see C"],
        &["see A", "see B", "connect a.test"],
    );
}

#[test]
fn a_class_stays_closed_until_granted() {
    let world = World::with(
        r#"class a { reads "~/s", "**/k"; writes "~/w/*.txt"; hosts "**.a.test"; env "A_*" }
        class b { reads "~/s/both" }
        reads { allow "~" }
        agent all { grant a }
        agent part { grant a only "~/s/one", "~/w/n*", "x.a.test", "*_1" }"#,
    );
    let members = [
        "read ~/s/two",
        "read d/k",
        "write ~/w/a.txt",
        "connect a.test",
        "see A_2",
    ];
    let part = [
        "read ~/s/one",
        "write ~/w/new.txt",
        "connect x.a.test",
        "see A_1",
    ];
    world.decides(&[], &["read ~/w/a.txt"], &[&members[..], &part].concat());
    world.decides(
        &["--agent", "all"],
        &[&members[..], &part].concat(),
        &["read ~/s/both", "write ~/s/two"],
    );
    world.decides(
        &["--agent", "part"],
        &part,
        &[&members[..], &["write ~/w/new.md"]].concat(),
    );
}

fn status_of_check(policy: &str) -> i32 {
    World::with(policy).fencec(&["check"]).code
}

#[test]
fn an_allow_inside_a_class_is_an_error_only_if_nobody_is_granted_it() {
    assert_eq!(status_of_check("reads { allow \"~/.kube/config\" }"), 1);
    assert_eq!(
        status_of_check(
            "reads { allow \"~/.kube/config\" }\nagent a { grant credentials only \"~/.aws\" }"
        ),
        1
    );
    assert_eq!(
        status_of_check(
            "reads { allow \"~/.kube/config\" }\nagent a { grant credentials only \"~/.kube\" }"
        ),
        0
    );
    assert_eq!(status_of_check("reads { allow \"~/.bashrc\" }"), 0);
    assert_eq!(status_of_check("writes { allow \"~/.bashrc\" }"), 1);
}

#[test]
fn presets() {
    let policy = "mode strict\nuse node, python, rust, go, java, cabane, codex, opencode";
    let allowed = [
        "read ~/.nvm/a",
        "read ~/.pyenv/a",
        "read ~/.cargo/bin/a",
        "read ~/go/bin/a",
        "read ~/.sdkman/a",
        "write @cache/cargo/a",
        "write ~/.codex/auth.json",
    ];
    decides(
        policy,
        &allowed,
        &[
            "write ~/.cargo/bin/a",
            "read ~/.cargo/credentials.toml",
            "write ~/.codex/config.toml",
            "read ~/.npmrc",
        ],
    );
    decides(
        "use cabane",
        &["read ~/a/b/c/.cabane"],
        &["read ~/a/b/.cabane/key"],
    );
}

#[test]
fn an_include_belongs_to_the_layer_and_folder_that_includes_it() {
    let world = World::with(
        "reads { allow \"./a\" }\nagent x { include \"rules/one.fence\"; \
         include \"rules/two.fence\" }",
    );
    world
        .file("rules/one.fence", "fence 1\ninclude \"two.fence\"")
        .file("rules/two.fence", "reads { deny \"./a\" }");
    world.decides(&[], &["read a"], &["write rules/two.fence"]);
    world.decides(&["--agent", "x"], &[], &["read a"]);
}

fn seatbelt_profile(text: &str) -> String {
    World::new()
        .feed(&["emit", "-", "--portable", "--target", "seatbelt"], text)
        .ok()
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    let policy = "mode strict # why\nreads {\n  deny \"./a\", \
        # one\n    \"./b\",\n    except \"./a/c\"\n    because \"so\"\n}\nhosts\n\
        { allow \"a.test\"; }\n";
    for variant in [
        format!("\u{feff}{policy}"),
        policy.replace('\n', "\r\n"),
        policy.replace("  ", "\t"),
        policy.trim_end().to_owned(),
    ] {
        assert_eq!(seatbelt_profile(&variant), seatbelt_profile(policy));
    }
}

fn artifact_of_agent_a(policy: &str, target: &str) -> String {
    World::new()
        .feed(
            &[
                "emit",
                "-",
                "--portable",
                "--agent",
                "a",
                "--target",
                target,
            ],
            policy,
        )
        .ok()
}

#[test]
fn one_agents_block_does_not_change_anothers_artifact() {
    let own = "agent a { writes { deny \"./a\" } }\n";
    for target in ["seatbelt", "bwrap", "codex", "claude", "srt"] {
        assert_eq!(
            artifact_of_agent_a(
                &format!(
                    "agent b {{ use rust; grant credentials; writes {{ deny \"./b\" }} }}\n{own}"
                ),
                target
            ),
            artifact_of_agent_a(own, target)
        );
    }
}

#[test]
fn a_deny_or_a_set_of_the_variable_beats_its_mask() {
    let is_masked = |other: &str| {
        let policy =
            format!(r#"hosts {{ allow "a.test" }}; env {{ mask "T" for "a.test"; {other} }}"#);
        World::with(&policy)
            .fencec(&["status"])
            .ok()
            .contains("mask")
    };
    assert!(is_masked(r#"deny "U"; set "V" = "1""#));
    assert!(!is_masked(r#"deny "T""#));
    assert!(!is_masked(r#"set "T" = "1""#));
}
