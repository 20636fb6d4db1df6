//! Each example's denials hold and its allowances work.

use crate::common::{World, example};
use crate::enforcer::Enforcer;
use crate::probe::{holds, tools_hold};

under_each_tool!(first, strict, ci);
under_each_tool!(but srt: team, company);

fn repository(name: &str) -> World {
    let world = World::with(&example(name));
    world.sh("git init -q && git add . && git commit -qm start");
    world
}

fn is_claude(enforcer: Enforcer) -> bool {
    matches!(enforcer, Enforcer::Claude(_))
}

pub fn first(enforcer: Enforcer) {
    let mut world = repository("first");
    let allowed = [
        "read src/main.rs",
        "write src/main.rs",
        "read ~/notes",
        "read .env.example",
        "write app/.env.example",
        "read migrations/1.sql",
        "see EDITOR",
        "connect api.example.com",
        "connect api.example.com:8080",
        "connect github.com",
        "connect api.github.com",
    ];
    let denied = [
        "read .env",
        "write .env",
        "read app/deep/.env.local",
        "read .env.e",
        "read .env.examples",
        "write migrations/1.sql",
        "write ~/notes",
        "read ~/.ssh/id",
        "read ~/.netrc",
        "read ~/.config/gh/hosts.yml",
        "write .git/config",
        "write .git/hooks/pre-push",
        "write policy.fence",
        "connect gist.github.com",
        "connect example.com",
        "connect other.test",
        "see GH_TOKEN",
        "write .envrc",
    ];
    // A managed file can neither filter Codex's variables nor know which files exist.
    let skipped = match enforcer {
        Enforcer::Codex("managed") => &["see GH_TOKEN", "write .envrc", "write policy.fence"][..],
        _ => &[],
    };
    let denied: Vec<_> = denied
        .into_iter()
        .filter(|probe| !skipped.contains(probe))
        .collect();
    let mut lab = holds(enforcer, &mut world, &[], &allowed, &denied);
    if is_claude(enforcer) {
        let denied = [
            "read .env",
            "read app/deep/.env.local",
            "read .env.examples",
            "write migrations/1.sql",
            "read ~/.netrc",
            "write .envrc",
            "connect gist.github.com",
        ];
        tools_hold(
            &mut lab,
            &[
                "read src/main.rs",
                "read .env.example",
                "connect api.example.com",
            ],
            &denied,
        );
    }
}

pub fn strict(enforcer: Enforcer) {
    let mut world = repository("strict");
    let allowed = [
        "write src/lib.rs",
        "read ~/docs/guide",
        "read ~/.gitconfig",
        "read ~/.cargo/bin/cargo",
        "read ~/.nvm/nvm.sh",
        "read /etc/passwd",
        "see EDITOR",
        "see LC_PAPER",
        "connect git.example.com",
        "connect eu.packages.example.com",
    ];
    let denied = [
        "read ~/notes",
        "read ~/other/src/lib.rs",
        "write ~/notes",
        "write ~/docs/guide",
        "write ~/.gitconfig",
        "write ~/.cargo/bin/cargo",
        "read ~/.cargo/credentials.toml",
        "read ~/.config/git/credentials",
        "read a/.env",
        "see DATABASE_URL",
        "see editor",
        "see GH_TOKEN",
        "connect github.com",
        "connect packages.example.com",
    ];
    // Codex ignores case, so there `editor` takes `EDITOR` with it; its own test shows that.
    let denied: Vec<_> = denied
        .into_iter()
        .filter(|probe| *probe != "see editor" || !matches!(enforcer, Enforcer::Codex(_)))
        .collect();
    let mut lab = holds(enforcer, &mut world, &[], &allowed, &denied);
    if enforcer.can_set_variables() {
        assert_eq!(
            lab.sh("touch \"$CARGO_HOME/index\" \"$(mktemp -d)/file\" && echo done"),
            "done"
        );
    }
    if is_claude(enforcer) {
        let denied = [
            "read ~/notes",
            "write ~/notes",
            "write ~/docs/guide",
            "read a/.env",
        ];
        tools_hold(
            &mut lab,
            &[
                "read src/lib.rs",
                "read ~/docs/guide",
                "read /etc/passwd",
                "connect git.example.com",
            ],
            &denied,
        );
    }
}

fn team(enforcer: Enforcer) {
    let mut world = repository("team");
    let production = [
        "connect db.prod.example.com",
        "read ~/.config/prod/key",
        "see PROD_TOKEN",
        "read ~/.kube/config",
    ];
    let everyday = [
        "write src/a",
        "write docs/a",
        "connect example.com",
        "connect www.example.com",
    ];
    holds(
        enforcer,
        &mut world,
        &[],
        &everyday,
        &[&production[..], &["read .env"]].concat(),
    );
    holds(
        enforcer,
        &mut world,
        &["--agent", "reviewer"],
        &["read src/a"],
        &[&everyday[..], &production, &["connect github.com"]].concat(),
    );
    holds(
        enforcer,
        &mut world,
        &["--agent", "docs"],
        &["write docs/a", "read src/a"],
        &["write src/a", "see PROD_TOKEN"],
    );
    holds(
        enforcer,
        &mut world,
        &["--agent", "deploy"],
        &production,
        &["read ~/.ssh/id", "write ~/.kube/config", "see GH_TOKEN"],
    );
    if enforcer != Enforcer::Arguments && !is_claude(enforcer) {
        let ops = ["--agent", "3f0c2a54-7b1e-4c8d-9a66-0d5e8b7c1f22"];
        holds(
            enforcer,
            &mut world,
            &ops,
            &["read ~/.ssh/id", "write ~/notes", "see PROD_TOKEN"],
            &[],
        );
    }
}

fn company(enforcer: Enforcer) {
    let mut world = repository("company/project");
    world.file("~/.config/fencec/owner.fence", example("company/owner"));
    let allowed = [
        "write app.py",
        "read vendor/lib.py",
        "read ~/notes",
        "connect git.example.com",
        "connect wiki.example.com",
    ];
    let denied = [
        "write vendor/lib.py",
        "read ~/customers/list",
        "read fixtures/live/key",
        "read ~/customers/samples/one",
        "read ~/.config/staging/key",
        "connect paste.example.com",
        "connect app.staging.example.com",
        "connect github.com",
    ];
    let mut lab = holds(enforcer, &mut world, &[], &allowed, &denied);
    if is_claude(enforcer) {
        tools_hold(
            &mut lab,
            &["connect wiki.example.com"],
            &["read ~/customers/samples/one", "connect paste.example.com"],
        );
    }
    holds(
        enforcer,
        &mut world,
        &["--with", "grant staging"],
        &[
            "read ~/.config/staging/key",
            "connect app.staging.example.com",
        ],
        &["read ~/customers/list"],
    );
}

pub fn ci(enforcer: Enforcer) {
    let mut world = repository("ci");
    let allowed = [
        "write src/a",
        "write ~/reports/today",
        "read .github/job.yml",
        "read ~/.gitconfig",
        "read /etc/passwd",
        "connect git.example.com",
    ];
    let denied = [
        "write .github/job.yml",
        "read ~/notes",
        "write ~/.gitconfig",
        "connect github.com",
        "connect other.test",
    ];
    let seen = ["see BUILD_ID"];
    let unseen = ["see DEPLOY_KEY", "see APP_SECRET", "see CI"];
    let mut lab = holds(
        enforcer,
        &mut world,
        &[],
        &[&allowed[..], &seen].concat(),
        &[&denied[..], &unseen].concat(),
    );
    assert_eq!(
        lab.sh("echo $CI"),
        if enforcer.can_set_variables() {
            "1"
        } else {
            ""
        }
    );
    if is_claude(enforcer) {
        tools_hold(&mut lab, &allowed, &denied);
    }
}
