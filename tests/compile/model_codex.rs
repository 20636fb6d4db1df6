//! Hand-written Codex files, read back through `explain --artifact`.

use crate::common::{Ran, World, assert_answers};

const PROFILE: &str = "default_permissions = 'p'\n[permissions.p.filesystem]\n";
const PROXY: &str = "default_permissions = 'p'\nfeatures.network_proxy = true\n\
    [permissions.p.network]\nenabled = true\n";

fn ask(world: &World, flags: &[&str], text: &str, questions: &[&str]) -> Ran {
    world.file("~/codex.toml", text);
    let file = world.text("~/codex.toml");
    world.feed(
        &[
            &["explain", "--batch", "-t", "codex", "--artifact", &file],
            flags,
        ]
        .concat(),
        &questions.join("\n"),
    )
}

/// Returns the remarks.
#[track_caller]
fn enforces_with(
    world: &World,
    flags: &[&str],
    text: &str,
    allowed: &[&str],
    denied: &[&str],
) -> String {
    let questions = [allowed, denied].concat();
    let ran = ask(world, flags, text, &questions);
    let remarks = ran.err.clone();
    let answers: Vec<bool> = ran.ok().lines().map(|line| line == "allow").collect();
    assert_answers("the file", &questions, &answers, allowed.len());
    remarks
}

#[track_caller]
fn enforces(world: &World, text: &str, allowed: &[&str], denied: &[&str]) -> String {
    enforces_with(world, &[], text, allowed, denied)
}

fn world_of(files: &[&str]) -> World {
    let world = World::with("").for_linux();
    for file in files {
        world.file(file, "text");
    }
    world
}

#[test]
fn the_deepest_entry_wins_but_read_cannot_reopen_a_deny() {
    let world = world_of(&["~/a/r/f", "~/a/w/r/f", "~/b/f", "~/c/f"]);
    let text = format!(
        "{PROFILE}':root' = 'read'\n'~/a' = 'deny'\n'~/a/r' = 'read'\n'~/a/w' = 'write'\n\
         '~/a/w/r' = 'read'\n\
         '~/b' = 'read'\n'~/b/' = 'write'\n'~/c/' = 'none'\n'~/c' = 'write'"
    );
    let allowed = [
        "read /etc/hosts",
        "write ~/a/w/f",
        "read ~/a/w/r/f",
        "write ~/b/f",
    ];
    let remarks = enforces(
        &world,
        &text,
        &allowed,
        &["read ~/a/r/f", "write ~/a/w/r/f", "read ~/c/f", "write f"],
    );
    assert_eq!(
        remarks,
        "note: permissions.p.filesystem.\"~/a/r\": `read` beneath a denied folder has no effect\n"
    );
}

#[test]
fn an_answer_quotes_the_entry() {
    let world = world_of(&["~/a/f"]);
    world.file(
        "~/codex.toml",
        format!("\u{feff}{PROFILE}'~' = {{ a = 'deny' }}\n").replace('\n', "\r\n"),
    );
    let ran = world.fencec(&[
        "explain",
        "-t",
        "codex",
        "--artifact",
        &world.text("~/codex.toml"),
        "read",
        "~/a/f",
    ]);
    assert_eq!(
        ran.out,
        format!(
            "deny read {}\n  by    \"~\".a = \"deny\"\n",
            world.text("~/a/f")
        )
    );
}

#[test]
fn four_names_are_protected_unless_named() {
    let world = world_of(&[".git/config", "a/.git/config"]);
    let text = format!("{PROFILE}':workspace_roots' = {{ '.' = 'write', '.aws' = 'write' }}");
    let allowed = [
        "read .git/config",
        "write a/.git/config",
        "write .aws/x",
        "write .claude/x",
    ];
    assert_eq!(
        enforces(
            &world,
            &text,
            &allowed,
            &["write .git/config", "write .codex/x", "read ~/x"]
        ),
        ""
    );
}

#[test]
fn a_child_wins_key_by_key_and_roots_repeat_the_workspace_table() {
    let world = world_of(&["~/a/f", "~/b/f", "~/more/key", "key"]);
    let parent = "default_permissions = 'child'\n[permissions.parent]\nextends = ':workspace'\n\
                  filesystem = { '~/a' = 'deny', '~/b' = 'deny', \
                  ':workspace_roots' = { key = 'deny' } }\n\
                  [permissions.child]\nextends = 'parent'\nworkspace_roots = { '~/more' = true }\n";
    let text = format!("{parent}filesystem = {{ '~/a' = 'read' }}");
    let allowed = ["read ~/a/f", "write ~/more/f", "write /tmp/f"];
    enforces(
        &world,
        &text,
        &allowed,
        &["read ~/b/f", "read key", "read ~/more/key"],
    );
    enforces(
        &world,
        &format!("{parent}filesystem = {{ ':workspace_roots' = 'write' }}"),
        &["write key"],
        &[],
    );
}

#[test]
fn the_older_modes_hold_where_no_profile_does() {
    let world = world_of(&["~/more/f"]);
    assert_eq!(
        enforces(
            &world,
            "model = 'm'",
            &["read ~/x", "see API_KEY"],
            &["write f", "connect a.test"]
        ),
        ""
    );
    let text = "sandbox_mode = 'workspace-write'\n[sandbox_workspace_write]\n\
        writable_roots = ['~/more']\n\
                exclude_slash_tmp = true\nnetwork_access = true";
    enforces(
        &world,
        text,
        &["write f", "write ~/more/f", "connect a.test"],
        &["write /tmp/f", "write .git/x"],
    );
    let open = "sandbox_mode = 'danger-full-access'\n";
    let remarks = enforces(&world, open, &["write ~/x", "connect a.test"], &[]);
    assert_eq!(
        remarks,
        "wider: sandbox_mode: commands run without a sandbox\n"
    );
    assert!(
        enforces(&world, &format!("{open}{PROFILE}"), &[], &["read f"])
            .starts_with("wider: sandbox_mode:")
    );
}

#[test]
fn missing_paths_count_only_on_a_real_machine() {
    let world = world_of(&[]);
    let text = format!(
        "{PROFILE}'~/new' = 'write'\n':workspace_roots' = {{ '.' = 'write', 'p/q' = 'deny' }}"
    );
    enforces(
        &world,
        &text,
        &["write f"],
        &["write ~/new/f", "write p/other", "read p/q"],
    );
    enforces_with(
        &world,
        &["--portable"],
        &text,
        &["write ~/new/f", "write p/other"],
        &["read p/q"],
    );
}

#[test]
fn a_glob_hides_files_but_no_folder_or_link() {
    let world = world_of(&[
        "a/.env",
        "venv/.env/python",
        "venv/.env/x/.env",
        "keys/deep/k",
        "plain",
    ]);
    world
        .link("b/.env", "plain")
        .link("keys/deep/link", "plain");
    let text = format!(
        "{PROFILE}':workspace_roots' = {{ '.' = 'write', '**/.env' = 'deny', 'keys/**' = 'deny' }}"
    );
    let allowed = [
        "write venv/.env/python",
        "read b/.env",
        "read keys/deep/link",
    ];
    enforces(
        &world,
        &text,
        &allowed,
        &[
            "read a/.env",
            "write new/.env",
            "read venv/.env/x/.env",
            "read keys/deep/k",
        ],
    );
}

#[test]
fn globs_have_classes_braces_bytes_and_a_depth() {
    let world = world_of(&["[id]/f", "~/[id]/f"]);
    let text = format!(
        "{PROFILE}glob_scan_max_depth = 2\n':root' = 'read'\n'~/[id]' = {{ '.' = 'deny' }}\n\
         [permissions.p.filesystem.':workspace_roots']\n\
         'x[!a-c]*' = 'deny'\n'?.{{pem,key}}' = 'deny'\n'[id]' = 'deny'\n'**/deep' = 'deny'"
    );
    let allowed = ["read xb", "read é.pem", "read [id]/f", "read a/b/deep"];
    enforces(
        &world,
        &text,
        &allowed,
        &[
            "read xd",
            "read xé",
            "read a.key",
            "read i",
            "read a/deep",
            "read ~/[id]/f",
        ],
    );
}

fn showing_the_link(deny: &str) -> String {
    format!("{PROFILE}'~/link' = 'read'\n'{deny}' = 'deny'")
}

#[test]
fn a_readable_link_shows_its_target_past_denies_on_the_real_name() {
    let world = world_of(&["~/real/open", "~/real/secret"]);
    world.link("~/link", "~/real");
    for deny in ["~/link/secret", "~/link/sec*"] {
        assert_eq!(
            enforces(
                &world,
                &showing_the_link(deny),
                &["read ~/link/open"],
                &["read ~/link/secret"]
            ),
            ""
        );
    }
    let remarks = enforces(
        &world,
        &showing_the_link("~/real/secret"),
        &["read ~/link/secret"],
        &["write ~/link/open"],
    );
    assert!(
        remarks.starts_with("wider: permissions.p.filesystem.\"~/real/secret\": what this denies"),
        "{remarks}"
    );
    enforces(
        &world,
        &format!("{PROFILE}'~/link' = 'write'"),
        &["write ~/real/open"],
        &["read ~/link/open"],
    );
}

#[test]
fn hosts_need_the_proxy_and_know_no_ports() {
    let world = world_of(&[]);
    let domains = "domains = { '*.a.test' = 'allow', 'x.a.test' = 'deny', '**.b.test' = 'allow', \
        'C.test:80' = 'allow' }";
    let allowed = ["connect y.z.a.test", "connect b.test", "connect c.test:22"];
    let denied = ["connect a.test", "connect x.a.test", "connect localhost"];
    assert!(
        enforces(&world, &format!("{PROXY}{domains}"), &allowed, &denied).contains("on every port")
    );
    let without =
        format!("{PROXY}{domains}").replace("network_proxy = true", "network_proxy.mode = 'full'");
    assert!(enforces(&world, &without, &denied, &[]).contains("the host list is ignored"));
    enforces(
        &world,
        &format!("{PROXY}{domains}").replace("enabled = true", ""),
        &[],
        &allowed,
    );
    enforces(
        &world,
        &format!("{PROXY}domains = {{ '*' = 'allow' }}"),
        &allowed,
        &["connect localhost"],
    );
    enforces(
        &world,
        &format!("{PROXY}domains = {{ '*' = 'allow', localhost = 'allow' }}"),
        &denied,
        &[],
    );
}

#[test]
fn variables_are_inherited_excluded_set_and_included_in_any_case() {
    let world = world_of(&[]);
    let text = "[shell_environment_policy]\nignore_default_excludes = false\n\
        set = { APP_MODE = 'x' }\n\
                filters = { 'APP_*' = 'include', 'app_?' = 'exclude' }";
    let denied = ["see APP_X", "see APP_MODE", "see APP_KEY", "see HOME"];
    enforces(&world, text, &["see APP_NAME", "see app_mode"], &denied);
    let text = "[shell_environment_policy]\ninherit = 'core'\ninclude_only = ['PATH', 'TERM']";
    assert!(
        enforces(&world, text, &["see PATH"], &["see TERM", "see HOME"])
            .contains("include_only[1]")
    );
}

#[test]
fn a_managed_file_holds_only_what_it_forces() {
    let world = world_of(&["~/a/f"]);
    let flags = ["--scope", "managed"];
    let text = "default_permissions = 'p'\nallowed_permission_profiles.p = true\n\
                permissions.filesystem.deny_read = ['~/a']\n\
                [permissions.p]\nextends = ':workspace'\nnetwork = { enabled = true, \
                domains = { 'b.test' = 'allow' } }\n\
                [experimental_network]\nenabled = true\nmanaged_allowed_domains_only = true\n\
                domains.'a.test' = 'allow'";
    let remarks = enforces_with(
        &world,
        &flags,
        text,
        &["write f", "connect a.test"],
        &["read ~/a/f", "connect b.test"],
    );
    assert_eq!(remarks, "");
    assert!(enforces_with(&world, &flags, "", &["write ~/a/f"], &[]).contains("without a sandbox"));
}

#[test]
fn what_codex_ignores_or_fails_on_gets_a_remark() {
    let world = world_of(&["file", "~/a/file"]);
    world.link("~/link", "~/a");
    let cases = [
        (
            "sandbox_mod = 'read-only'".to_owned(),
            "did you mean `sandbox_mode`?",
        ),
        (
            "features.network_proxi = true".to_owned(),
            "did you mean `network_proxy`?",
        ),
        (
            "shell_environment_policy.exclud = []".to_owned(),
            "did you mean `exclude`?",
        ),
        (
            PROFILE.replace("filesystem", "filesytem"),
            "did you mean `filesystem`?",
        ),
        (
            PROFILE.replace("filesystem", "shell_environment_policy"),
            "move it to the top",
        ),
        (
            format!("{PROFILE}':home' = 'deny'"),
            "unknown: permissions.p.filesystem.\":home\": fencec does not know the token",
        ),
        (
            format!("{PROXY}domains.'.a.test' = 'deny'"),
            "matches no host; did you mean `*.a.test`?",
        ),
        (
            format!("{PROXY}dangerously_allow_all_unix_sockets = true"),
            "wider: permissions.p.network.dangerously",
        ),
        (
            format!("{PROFILE}'~/ws/file' = 'write'"),
            "every command fails: a writable file",
        ),
        (
            format!("{PROFILE}'~/link' = 'deny'"),
            "every command fails: a link",
        ),
        (
            format!("{PROFILE}'/**/x' = 'deny'"),
            "every command fails: a glob",
        ),
        (
            format!("{PROFILE}'~/a' = 'deny'\n'~/*/fil?' = 'deny'"),
            "a match beneath a denied folder",
        ),
        (
            format!("{PROFILE}'~/a' = 'deny'\n'~/a/**' = 'deny'"),
            "a match beneath a denied folder",
        ),
        (
            format!("{PROFILE}'~/a' = {{ '.' = 'write', 'p/q' = 'deny', 'p/r' = 'read' }}"),
            "share the missing folder",
        ),
    ];
    for (text, remark) in cases {
        let remarks = enforces(&world, &text, &[], &[]);
        assert!(remarks.contains(remark), "{text}\n{remarks}");
    }
}

#[test]
fn what_codex_refuses_is_an_error() {
    let world = world_of(&[]);
    let cases = [
        ("a = 1\nb =".to_owned(), "line 2"),
        ("[permissions.p]".to_owned(), "needs `default_permissions`"),
        (
            "default_permissions = ':workspac'".to_owned(),
            "did you mean `:workspace`?",
        ),
        (
            "default_permissions = 'p'\npermissions.p.extends = 'p'".to_owned(),
            "extends itself",
        ),
        (
            format!("{PROFILE}'~/a' = 'rw'"),
            "must be `read`, `write`, `deny` or `none`",
        ),
        (format!("{PROFILE}'src' = 'read'"), "must start with"),
        (format!("{PROFILE}'~' = {{ '../a' = 'read' }}"), "sub-table"),
        (format!("{PROFILE}'~/*.md' = 'read'"), "can only be denied"),
        (format!("{PROFILE}'~/[é' = 'deny'"), "not closed"),
        (
            format!("{PROXY}domains.'*' = 'deny'"),
            "can only be allowed",
        ),
        (format!("{PROXY}domains.'https://a.test' = 'allow'"), "URL"),
        (
            "[shell_environment_policy]\nexclude = []\nfilters = {}".to_owned(),
            "cannot stand beside",
        ),
    ];
    for (text, why) in cases {
        let ran = ask(&world, &[], &text, &[]);
        assert!(ran.code == 2 && ran.err.contains(why), "{text}\n{ran:?}");
    }
}

fn changes(world: &World, os: &str) -> String {
    world
        .fencec(&["diff", "policy.fence", "codex:codex.toml", os])
        .out
}

#[test]
fn single_sockets_count_on_macos_alone() {
    let world = World::with("");
    let text = format!("{PROXY}unix_sockets = {{ '/opt/a' = 'allow', '/opt/b' = 'deny' }}");
    world.file("codex.toml", text);
    let macos = changes(&world, "--os=macos");
    let linux = changes(&world, "--os=linux");
    assert!(
        macos.contains("/opt/a") && !macos.contains("/opt/b") && !linux.contains(" /opt/a"),
        "{macos}{linux}"
    );
}

const MACOS: [&str; 2] = ["--portable", "--os=macos"];

#[test]
fn on_macos_a_glob_leaves_a_folders_contents_open_and_minimal_beats_a_deny() {
    let text = format!(
        "{PROFILE}':minimal' = 'read'\n'/etc/secret' = 'deny'\n'~/a' = 'read'\n\
         '~/a/**/secrets' = 'deny'\n'~/a/**/keys/**' = 'deny'"
    );
    let allowed = [
        "read ~/a/b/secrets/f",
        "read /etc/secret",
        "write /var/tmp/f",
    ];
    let denied = [
        "read ~/a/b/secrets",
        "read ~/a/b/keys/f",
        "read /usr/local/bin/f",
    ];
    enforces_with(&World::with(""), &MACOS, &text, &allowed, &denied);
}

#[test]
fn on_macos_the_profile_hides_a_matching_folder_whole_and_needs_no_minimal() {
    let world = World::with("mode strict\nreads { deny \"**/secrets\", \"/etc/secret\" }");
    let flags = [&["--target=codex"], &MACOS[..]].concat();
    let denied = [
        "read a/secrets/f",
        "write a/secrets/f",
        "read /etc/secret",
        "write /var/tmp/f",
    ];
    world.decides(&flags, &["read ~/.gitconfig", "write a/f"], &denied);
}

#[test]
fn on_macos_a_glob_leaves_no_gap_to_the_other_rules_that_it_covers() {
    let flags = [&["--target=codex"], &MACOS[..]].concat();
    for policy in [
        "reads { deny \"./*\"; allow \"./src\" }",
        "reads { deny \"**/*.pem\" }\nwrites { deny \"**/a.pem\" }",
        "reads { deny \"./?*.pem\", \"/**/?.pem\" }",
    ] {
        let world = World::with(policy);
        world.fencec(&[&["emit"], &flags[..]].concat()).ok();
        world.decides(&flags, &[], &["read a.pem", "write a.pem"]);
    }
}
