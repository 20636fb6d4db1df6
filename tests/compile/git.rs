//! All that git reads and runs: what is read-only for its sake, and what `mode strict` shows.

use crate::approvals::passes;
use crate::common::{GIT_SETTINGS, World};

fn repository(policy: &str, set_up: &str) -> World {
    let world = World::with(policy);
    world.sh(&format!("git init -qb main\n{set_up}"));
    world
}

#[test]
fn the_file_that_any_setting_runs_is_read_only() {
    let world = repository("", "");
    let mut questions = Vec::new();
    for key in GIT_SETTINGS.lines() {
        let name = format!("tools/{}", questions.len());
        let start = match key {
            "alias.x" | "submodule.x.update" => "!./",
            _ if key.starts_with("include") => "../",
            _ => "./",
        };
        let set = [
            "config",
            "--file",
            ".git/config",
            key,
            &format!("{start}{name}"),
        ];
        assert!(world.command("git").args(set).status().unwrap().success());
        questions.push(format!("write {name}"));
    }
    let questions = Vec::from_iter(questions.iter().map(String::as_str));
    world.decides(&[], &["write tools/other"], &questions);
    world.decides(&["--with", "grant project-hooks"], &questions, &[]);
}

#[test]
fn includes_are_followed_whatever_their_condition() {
    let world = repository(
        "",
        "git config includeIf.onbranch:other.path ../team.gitconfig
        git config --file team.gitconfig include.path more/deeper
        mkdir more; git config --file more/deeper filter.x.clean 'python3 -u clean.py data.json'
        git config --file more/deeper include.path ../team.gitconfig",
    );
    world.decides(
        &[],
        &["write more/other", "write data.json"],
        &[
            "write team.gitconfig",
            "write more/deeper",
            "write clean.py",
        ],
    );
}

#[test]
fn the_scripts_of_hooks_and_their_managers_are_read_only() {
    let world = repository(
        "",
        r#"mkdir -p scripts web/.husky/_ node_modules/.bin; touch scripts/lint.sh scripts/push.sh a.js
        touch node_modules/.bin/tool; chmod +x scripts/push.sh node_modules/.bin/tool
        echo 'sh scripts/lint.sh a.js && node_modules/.bin/tool; lefthook run' >.git/hooks/pre-commit
        git config core.hooksPath web/.husky/_; echo 'exec ./scripts/push.sh' >web/.husky/pre-push"#,
    );
    world.decides(
        &[],
        &[
            "write a.js",
            "write scripts/new",
            "write node_modules/.bin/tool",
        ],
        &[
            "write scripts/lint.sh",
            "write scripts/push.sh",
            "write web/.husky/pre-commit",
            "write lefthook-local.yml",
        ],
    );
}

const OTHERS: &str = "git init -q vendor/lib; git -C vendor/lib config core.hooksPath hooks
    git init -q ~/code/other; git init -q --bare ~/code/bare.git; git init -q node_modules/a
    git config include.path ../team.gitconfig";

#[test]
fn every_repository_in_a_writable_place_keeps_its_hooks_and_settings() {
    let world = repository("writes { allow \"~/code\" }", OTHERS);
    let closed = [
        "write vendor/lib/.git/config",
        "write vendor/lib/.git/hooks/a",
        "write vendor/lib/.git/commondir",
        "write vendor/lib/hooks/a",
        "write ~/code/other/.git/hooks/a",
        "write ~/code/bare.git/hooks/a",
        "write ~/code/bare.git/.git",
    ];
    let open = [
        "write vendor/lib/.git/index",
        "write ~/code/bare.git/refs/a",
        "write node_modules/a/.git/config",
    ];
    world.decides(&[], &open, &closed);
    world.decides(&["--with", "grant project-hooks"], &closed, &[]);
    for target in ["bwrap", "seatbelt", "codex", "claude", "srt"] {
        world.fencec(&["emit", "--target", target]).ok();
    }
}

#[test]
fn an_older_policy_that_counts_on_writing_there_still_holds() {
    let policy = "writes { allow \"./vendor/lib/.git/hooks\" }\n\
                  expect { can write \"./team.gitconfig\" }";
    let world = repository(policy, OTHERS);
    world.decides(
        &[],
        &["write vendor/lib/.git/hooks/a"],
        &["write vendor/lib/.git/config"],
    );
    world.fencec(&["emit", "--target", "bwrap"]).ok();
}

#[test]
fn another_repository_gets_only_the_rules_of_the_classes() {
    let policy = r#"writes { deny "./.git/mine" }; reads { allow "./vendor/lib/.git/hooks" }"#;
    repository(policy, OTHERS).decides(
        &[],
        &["write vendor/lib/.git/mine"],
        &["write .git/mine", "write vendor/lib/.git/hooks/a"],
    );
}

#[test]
fn no_setting_makes_the_whole_workspace_read_only() {
    let set_up = "git config core.editor \"$PWD\"; git config core.pager ./pager
        git init -q lib; git -C lib config core.hooksPath \"$PWD\"";
    repository("", set_up).decides(&[], &["write a"], &["write pager"]);
}

#[test]
fn a_file_that_the_users_settings_name_is_opened_with_those() {
    let set_up = "ln -s \"$PWD\" ~/way; git config --global include.path ~/way/mine";
    let world = repository("", set_up);
    world.decides(&[], &["write other"], &["write mine"]);
    world.decides(&["--with", "grant project-hooks"], &[], &["write mine"]);
    world.decides(&["--with", "grant persistence"], &["write mine"], &[]);
}

#[test]
fn harmless_settings_are_recorded_only_where_the_class_alone_forbids_them() {
    let records = |world: &World, os: &str| {
        let status = world.fencec(&["status", "--os", os]).ok();
        status.contains("records tracking branches")
    };
    assert!(records(&repository("", ""), "linux"));
    assert!(!records(&repository("", ""), "macos"));
    let unrelated = r#"expect { cannot write "~/.ssh" }"#;
    assert!(records(&repository(unrelated, ""), "linux"));
    for (policy, set_up) in [
        ("grant nested-sandbox", ""),
        ("grant project-hooks", ""),
        (r#"expect { cannot write "./.git/config" }"#, ""),
        (r#"writes { deny "./.git/config" }"#, ""),
        (r#"writes { deny "./.git/config.lock" }"#, ""),
        ("", "rm .git/config"),
        ("", "mv .git/config real; ln -s ../real .git/config"),
    ] {
        assert!(
            !records(&repository(policy, set_up), "linux"),
            "{policy}{set_up}"
        );
    }
    let nested = World::at("/var/tmp", "home", "top/app");
    nested.file("policy.fence", "").sh("git init -q ..");
    assert!(records(&nested, "linux"));
    nested.file("policy.fence", r#"expect { cannot write "./.git/config" }"#);
    assert!(!records(&nested, "linux"));
}

#[test]
fn a_repository_that_was_once_found_stays_protected_in_a_large_tree() {
    let world = repository("", "git init -q z/lib");
    assert!(passes(&world, &["--trust"]));
    world.sh("mkdir $(seq 200); git init -q z/deep/down/lib");
    let (known, deep) = (
        "write z/lib/.git/config",
        "write z/deep/down/lib/.git/config",
    );
    world.decides(&[], &[deep], &[known]);
    world.fencec(&["approve", "--yes"]).ok();
    world.decides(&[], &[], &[known, deep]);
}

const PERSONAL: &str = "mkdir ~/.ssh ~/hooks ~/private
    touch ~/.ssh/more ~/private/more ~/.ignored ~/passwords ~/notes
    git config --file ~/.gitconfig.local core.excludesFile '~/.ignored'
    for file in .gitconfig.local .ssh/more private/more; do
        git config --global --add include.path $file
    done
    git config --global core.hooksPath '~/hooks'
    git config --global credential.helper 'store --file ~/passwords'";

#[test]
fn strict_mode_shows_what_the_settings_name_unless_a_rule_closes_it() {
    let world = repository("mode strict\nreads { deny \"~/private\" }", PERSONAL);
    world.decides(
        &[],
        &[
            "read ~/.gitconfig.local",
            "read ~/.ignored",
            "read ~/hooks/a",
        ],
        &[
            "read ~/.ssh/more",
            "read ~/private/more",
            "read ~/passwords",
            "read ~/notes",
        ],
    );
    let expectation = ["--with", "expect { cannot read \"~/.ignored\" }"];
    world.decides(&expectation, &["read ~/hooks/a"], &["read ~/.ignored"]);
}

#[test]
fn nothing_that_an_agent_can_write_opens_more() {
    let world = repository(
        "mode strict",
        "touch ~/a ~/b ~/c; git config core.excludesFile ~/a
        git config include.path ../team; git config --file team commit.template ~/b
        git init -q lib; git -C lib config core.excludesFile ~/c
        git init -q ~/other; echo ~/other/.git/objects >.git/objects/info/alternates",
    );
    let never = ["read ~/b", "read ~/c", "read ~/other/.git/objects/a"];
    world.decides(&[], &["read ~/a"], &never);
    world.file(
        "policy.fence",
        "mode strict\nagent other { grant project-hooks }",
    );
    world.decides(&[], &[], &["read ~/a"]);
}

#[test]
fn settings_that_an_agent_can_write_through_a_link_open_nothing() {
    let set_up = "mkdir ~/dotfiles; touch ~/a ~/dotfiles/git; ln -s dotfiles/git ~/more
        git config --global include.path ~/more; git config --file ~/more core.excludesFile ~/a";
    let world = repository("mode strict", set_up);
    world.decides(&[], &["read ~/a"], &[]);
    world.file(
        "policy.fence",
        "mode strict\nagent other { writes { allow \"~/dotfiles\" } }",
    );
    world.decides(&[], &[], &["read ~/a"]);
}

#[test]
fn no_setting_shows_a_folder_that_holds_much_else() {
    for (folder, is_shown) in [("~/hooks", true), ("~/.local", false)] {
        let set_up = format!("mkdir {folder}; git config --global core.hooksPath {folder}");
        let world = repository("mode strict", &set_up);
        assert_eq!(
            world.explain(&[], &[format!("read {folder}/a")]),
            [is_shown]
        );
    }
}

#[test]
fn a_planted_repository_vouches_for_no_link() {
    let world = repository(
        "mode strict\nreads { allow \"./docs/more\" }",
        "mkdir docs ~/private; ln -s ~/private docs/more
        git init -q lib; rm -r lib/.git/hooks; ln -s ../../docs lib/.git/hooks",
    );
    world.decides(&[], &["read docs/a"], &["write docs/a", "read ~/private/a"]);
}

#[test]
fn guard_knows_the_same_files() {
    let world = repository(
        "grant project-hooks",
        "git config include.path ../team; git config --file team diff.x.textconv ./show
        touch show other; git add team show other",
    );
    let ran = world.fencec(&["guard"]);
    let refused = Vec::from_iter(ran.out.lines().filter_map(|line| line.split_once(": ")));
    let refused = Vec::from_iter(refused.iter().map(|(path, _)| *path));
    assert_eq!((ran.code, refused), (1, vec!["show", "team"]), "{ran:?}");
}

#[test]
fn strict_mode_shows_what_a_variable_names_if_the_variable_passes() {
    let mut world = World::with("mode strict");
    world.sh("mkdir -p ~/certs ~/envs/a ~/.local; touch ~/certs/company.pem ~/certs/key.pem");
    for (name, path) in [
        ("SSL_CERT_FILE", "~/certs/company.pem"),
        ("VIRTUAL_ENV", "~/envs/a"),
        ("CONDA_PREFIX", "~/.local"),
        ("JAVA_HOME", "~/missing"),
        ("KEY_FILE", "~/certs/key.pem"),
    ] {
        world.set(name, &world.text(path));
    }
    let named = ["read ~/certs/company.pem", "read ~/envs/a/bin"];
    let hidden = ["read ~/certs/key.pem", "read ~/.local/a", "read ~/missing"];
    world.decides(&[], &named, &hidden);
    world.decides(&["--with", "env { mode allowlist }"], &[], &named);
}

#[test]
fn what_a_preset_has_gained_gives_way_to_the_policy() {
    let world = World::with("mode strict\nuse python");
    world.file("~/.config/mise/config.toml", "");
    let settings = ["read ~/.config/mise/config.toml"];
    world.decides(&[], &settings, &["see UV_LINK_MODE"]);
    world.decides(
        &["--with", "env { allow \"OTHER\" }"],
        &[],
        &["see UV_LINK_MODE"],
    );
    let exempting = World::with(
        r#"mode strict; use python; agent a {}; agent b {}
        expect except a { cannot read "~/.config/mise" }"#,
    );
    exempting.file("~/.config/mise/config.toml", "");
    exempting.decides(&["--agent", "a"], &settings, &[]);
    exempting.decides(&["--agent", "b"], &[], &settings);
    for older in [
        "reads { deny \"~/.config\" }",
        "expect { cannot read \"~/.config/mise\" }",
    ] {
        world.decides(&["--with", older], &[], &settings);
    }
    for older in [
        "env { allow \"UV_*\" }",
        "expect { can see \"UV_LINK_MODE\" }",
    ] {
        world.decides(&["--with", older], &["see UV_LINK_MODE"], &[]);
    }
}
