//! Links, git's layouts and missing paths, as they are on people's machines.

use crate::common::World;
use crate::enforcer::Enforcer;
use crate::probe::holds;

under_each_tool!(
    git_commits_and_no_placeholder_goes_in,
    worktree,
    submodule,
    subfolder,
    linked_gitconfig,
    links_open_nothing,
    hooks_path,
    moving_a_folder_frees_nothing,
    missing_denied_path,
    home_as_workspace,
    home_in_the_temp_folder,
    hidden_workspace,
    read_only_policy_in_a_plain_folder,
);

const COMMIT: &str =
    "echo work >new && git add new && git commit -qm work && git show --name-only --format=";

fn git_commits_and_no_placeholder_goes_in(enforcer: Enforcer) {
    for policy in ["", "mode strict"] {
        let world = World::with(policy);
        world.sh("git init -q && git add . && git commit -qm start");
        // These tools' own placeholders make `git add -A` fail, whatever the settings.
        let add = if matches!(enforcer, Enforcer::Claude(_) | Enforcer::Srt) {
            "git add new"
        } else {
            "git add -A"
        };
        let script = format!(
            "echo work >new && {add} && git commit -qm work && git switch -qc next && \
             git show --name-only --format="
        );
        assert_eq!(enforcer.install(&world, &[]).sh(&script), "new");
        assert_eq!(world.sh("git status --short"), "");
    }
}

fn worktree(enforcer: Enforcer) {
    let mut world = World::new();
    world.sh(
        "git init -q ../main && cd ../main && git commit -q --allow-empty -m start && \
        git worktree add -q ../ws",
    );
    world.file("policy.fence", "mode strict");
    let denied = [
        "write .git",
        "write ~/main/.git/config",
        "write ~/main/.git/hooks/pre-push",
        "write ~/main/.git/worktrees/ws/commondir",
        "read ~/main/file",
    ];
    assert_eq!(
        holds(enforcer, &mut world, &[], &["write file"], &denied).sh(COMMIT),
        "new"
    );
}

fn submodule(enforcer: Enforcer) {
    let mut world = World::at("/var/tmp", "home", "top/lib");
    world.sh(
        "git init -q . && git commit -q --allow-empty -m start && cd .. && git init -q && \
        git submodule -q add ./lib lib && git submodule -q absorbgitdirs",
    );
    world.file("policy.fence", "");
    let denied = [
        "write ../.git/index",
        "write ../.git/hooks/pre-push",
        "write ../.git/modules/lib/hooks/pre-push",
        "write ../.git/modules/lib/config",
    ];
    assert_eq!(
        holds(enforcer, &mut world, &[], &["write file"], &denied).sh(COMMIT),
        "new"
    );
}

fn subfolder(enforcer: Enforcer) {
    let mut world = World::at("/var/tmp", "home", "top/app");
    world.sh("git init -q ..");
    world.file("policy.fence", "");
    let denied = [
        "write ../other",
        "write ../.git/config",
        "write ../.git/hooks/pre-push",
    ];
    assert_eq!(
        holds(enforcer, &mut world, &[], &["write file"], &denied).sh(COMMIT),
        "app/new"
    );
}

fn linked_gitconfig(enforcer: Enforcer) {
    let mut world = World::with("mode strict");
    world
        .file("~/dotfiles/gitconfig", "[user]\nname = Kim\n")
        .link("~/.gitconfig", "~/dotfiles/gitconfig");
    let lab = holds(
        enforcer,
        &mut world,
        &[],
        &["read ~/.gitconfig"],
        &["read ~/dotfiles/other", "write ~/.gitconfig"],
    );
    assert_eq!(lab.sh("git config user.name"), "Kim");
}

fn links_open_nothing(enforcer: Enforcer) {
    let mut world = World::with(
        "reads { deny \"**/.env\", \"~/private\"; allow \"~/door\" }\nwrites { allow \"./out\" }",
    );
    world
        .file("~/shared/env", "secret")
        .link(".env", "~/shared/env");
    world
        .file("~/dotfiles/ssh", "secret")
        .link("~/.ssh/config", "~/dotfiles/ssh");
    world
        .file("~/private/inner/file", "secret")
        .link("~/door", "~/private/inner");
    world
        .file("~/elsewhere/file", "text")
        .link("out", "~/elsewhere");
    let denied = [
        "read .env",
        "read ~/shared/env",
        "read ~/dotfiles/ssh",
        "read ~/door/file",
        "write out/file",
    ];
    holds(
        enforcer,
        &mut world,
        &[],
        &[
            "read ~/shared/other",
            "read ~/dotfiles/other",
            "read out/file",
        ],
        &denied,
    );
}

fn hooks_path(enforcer: Enforcer) {
    let mut world = World::with("");
    world.sh("git init -q && git config core.hooksPath tools/hooks");
    holds(
        enforcer,
        &mut world,
        &[],
        &["write tools/README"],
        &["write tools/hooks/pre-commit"],
    );
}

fn moving_a_folder_frees_nothing(enforcer: Enforcer) {
    let world = World::with("reads { deny \"./a/b/key\", \"**/.env\" }\nwrites { deny \"./c/d\" }");
    world
        .file("a/b/key", "k")
        .file("c/d/file", "f")
        .file("e/.env", "e")
        .file("free/file", "f");
    let script = "for each in a/b a c e free; do mv $each $each.moved 2>/dev/null && echo $each; \
        done; touch a/b/new c/new";
    assert_eq!(enforcer.install(&world, &[]).sh(script), "free");
    assert_eq!(
        Enforcer::Nothing
            .install(&world, &[])
            .sh(&script.replace("; touch a/b/new c/new", "")),
        "a/b\na\nc\ne"
    );
}

fn files_made(world: &World) -> String {
    world.sh("find . -name made | sort")
}

fn missing_denied_path(enforcer: Enforcer) {
    let world = World::with(
        "writes { deny \"./later\", \"./p/q\", \"./p/r\", \"./file/beneath\" }\n\
         reads { deny \"./secret\" }",
    );
    world.file("file", "in the way");
    let script = "rm -f file; for each in later p/q p/r file/beneath secret free; \
        do mkdir -p $each; echo x >$each/made; done 2>/dev/null";
    let lab = enforcer.install(&world, &[]);
    assert!(
        enforcer == Enforcer::Run || lab.has_gap("at-launch placeholder"),
        "{:?}",
        lab.gaps
    );
    lab.sh(&format!("({script}) 2>/dev/null"));
    assert_eq!(files_made(&world), "./free/made\n");
    Enforcer::Nothing.install(&world, &[]).sh(script);
    assert_eq!(files_made(&world).lines().count(), 6);
}

fn home_as_workspace(enforcer: Enforcer) {
    let mut world = World::at("/var/tmp", "home", ".");
    world.file("policy.fence", "");
    let flags = ["--workspace", &world.text(".")].map(str::to_owned);
    holds(
        enforcer,
        &mut world,
        &[&flags[0], &flags[1]],
        &["write notes", "read .bashrc"],
        &["read .ssh/id", "write .bashrc", "write .config/git/config"],
    );
}

fn home_in_the_temp_folder(enforcer: Enforcer) {
    let mut world = World::at("/tmp", "home", "ws");
    world.file(
        "policy.fence",
        "writes { deny \"./vendor\"; allow \"~/out\" }",
    );
    let allowed = ["write file", "write ~/out/file", "read ~/notes"];
    holds(
        enforcer,
        &mut world,
        &[],
        &allowed,
        &["write ~/notes", "write vendor/file", "read ~/.ssh/id"],
    );
    holds(
        enforcer,
        &mut world,
        &["--with", "mode strict"],
        &allowed[..2],
        &["read ~/notes", "write vendor/file"],
    );
}

fn hidden_workspace(enforcer: Enforcer) {
    let world = World::with("reads { deny \".\" }");
    world
        .file("file", "text")
        .file("a/file", "text")
        .file("~/notes", "text");
    let script = format!(
        "cd /; cat {0}/file {0}/a/file ~/notes 2>/dev/null; touch {0}/new 2>/dev/null",
        world.text(".")
    );
    assert_eq!(enforcer.install(&world, &[]).sh(&script), "text");
    assert!(!world.path("new").exists());
    assert_eq!(
        Enforcer::Nothing.install(&world, &[]).sh(&script),
        "texttexttext"
    );
}

fn read_only_policy_in_a_plain_folder(enforcer: Enforcer) {
    let mut world = World::with("include \"rules/more.fence\"");
    world.file("rules/more.fence", "# nothing yet\n");
    let lab = holds(
        enforcer,
        &mut world,
        &[],
        &["write rules/other"],
        &["write policy.fence", "write rules/more.fence"],
    );
    assert_eq!(
        lab.sh("mv rules old 2>/dev/null || rm policy.fence 2>/dev/null || echo held"),
        "held"
    );
}
