//! The built-in classes grow, and that changes no older policy but by closing what it left unsaid.

use crate::common::{World, diagnostics};

const PORTABLE: [&str; 2] = ["--portable", "--os=linux"];

fn codes(world: &World) -> Vec<String> {
    let json = world.fencec(&["check", "--format", "json"]).ok();
    let all = diagnostics(&json);
    let codes = all.iter().map(|one| one["code"].as_str().unwrap());
    codes.map(str::to_owned).collect()
}

#[test]
fn later_members_are_closed_and_their_neighbours_are_not() {
    let denied = [
        "read ~/.m2/settings.xml",
        "read ~/.pgpass",
        "read ~/.vault-token",
        "read ~/.terraform.d/credentials.tfrc.json",
        "read ~/.local/share/opencode/auth.json",
        "read ~/.codex/.env",
        "read ~/.mozilla/firefox/a/logins.json",
        "read ~/.config/google-chrome/Default/Cookies",
        "read /mnt/c/Users/me/.ssh/id",
        "write .cursor/mcp.json",
        "write .gemini/settings.json",
        "write .devcontainer/devcontainer.json",
        "write .github/hooks/a.json",
        "write .pre-commit-config.yaml",
        "write .husky/pre-commit",
        "see VAULT_TOKEN",
    ];
    let allowed = [
        "read ~/.m2/repository",
        "read ~/.terraform.d/plugins",
        "read /mnt/c/Windows",
        "read .husky/pre-commit",
        "write .github/workflows/ci.yml",
    ];
    World::with("").decides(&PORTABLE, &allowed, &denied);
}

#[test]
fn each_agent_keeps_its_own_login_and_cannot_plant_variables() {
    World::with("use codex").decides(
        &PORTABLE,
        &["read ~/.codex/.env", "write ~/.codex/log"],
        &["write ~/.codex/.env"],
    );
    World::with("mode strict\nuse opencode").decides(
        &PORTABLE,
        &["write ~/.local/share/opencode/auth.json"],
        &["read ~/.codex/.env"],
    );
}

#[test]
fn variables_name_credentials_and_one_of_them_is_a_list() {
    let mut world = World::with("");
    let questions = ["read /srv/a", "read /srv/b", "read /srv/key.json"];
    world.decides(&[], &questions, &[]);
    world.set("KUBECONFIG", "/srv/a:/dev/null:/srv/b");
    world.set("GOOGLE_APPLICATION_CREDENTIALS", "/srv/key.json");
    world.decides(&[], &["read /srv/c", "read /dev/null"], &questions);
}

#[test]
fn an_older_allow_holds_with_a_warning_and_opens_no_more() {
    let world = World::with(
        r#"mode strict
reads { allow "~/.mozilla/firefox", "~/.m2"; deny "~/.mozilla/firefox/logins.json" }
writes { allow ".devcontainer/Dockerfile" }
env { allow "VAULT_TOKEN" }"#,
    );
    world.decides(
        &PORTABLE,
        &[
            "read ~/.mozilla/firefox/profiles.ini",
            "read ~/.m2/repository",
            "write .devcontainer/Dockerfile",
            "see VAULT_TOKEN",
        ],
        &[
            "read ~/.mozilla/firefox/logins.json",
            "read ~/.mozilla/other",
            "write ~/.mozilla/firefox/profiles.ini",
            "read ~/.m2/settings.xml",
            "write .devcontainer/devcontainer.json",
        ],
    );
    assert_eq!(codes(&world), ["allow-in-later-member"; 3]);
}

#[test]
fn an_allow_to_read_does_not_open_a_later_member_for_writing() {
    let world = World::with(r#"reads { allow "./.husky" }"#);
    world.decides(&PORTABLE, &["read .husky/a"], &["write .husky/a"]);
}

#[test]
fn an_older_grant_allows_no_later_member() {
    let (old, new) = ("read ~/.kube/config", "read ~/.config/chromium/a");
    World::with("grant credentials").decides(&PORTABLE, &[old, new], &[]);
    World::with("mode strict\ngrant credentials").decides(&PORTABLE, &[old], &[new]);
    World::with("mode strict\ngrant credentials only \"~/.config\"").decides(
        &PORTABLE,
        &["read ~/.config/gh"],
        &[new],
    );
    World::with("mode strict\ngrant credentials only \"~/.config/chromium\"").decides(
        &PORTABLE,
        &[new],
        &[old],
    );
}

#[test]
fn a_users_class_keeps_its_name_and_no_preset_opens_it() {
    let class = "class opencode-login { reads \"~/mine\" }\n";
    let (mine, login) = ("read ~/mine", "read ~/.local/share/opencode/auth.json");
    World::with(&format!("{class}grant opencode-login")).decides(&PORTABLE, &[mine], &[login]);
    World::with(&format!("{class}use opencode")).decides(&PORTABLE, &[login], &[mine]);
}

#[test]
fn a_workspace_in_the_windows_home_stays_open() {
    let flags = [
        "--portable",
        "--os=linux",
        "--workspace=/mnt/c/Users/me/code",
    ];
    World::with("").decides(
        &flags,
        &["write /mnt/c/Users/me/code/a"],
        &["read /mnt/c/Users/me/.ssh/id"],
    );
}

#[test]
fn only_a_later_member_turns_a_failed_can_into_a_warning() {
    let world = World::with(r#"expect { can write ".husky/a" }"#);
    assert_eq!(codes(&world), ["expectation-in-later-member"]);
    let world = World::with("writes { deny \"./.husky\" }\nexpect { can write \".husky/a\" }");
    assert_eq!(world.fencec(&["check"]).code, 1);
}
