//! What a rule means for the places that links lead to.

use crate::common::World;

#[test]
fn a_rule_on_a_link_covers_its_target() {
    let world = World::with(
        "mode strict\nreads { allow \"~/docs\"; deny \"~/docs/private\", \"./*/key\" }",
    );
    world
        .file("~/sync/docs/a", "")
        .link("~/docs", "~/sync/docs")
        .link("dir", "../../outside");
    world
        .file("~/dotfiles/gitconfig", "")
        .link("~/.gitconfig", "~/dotfiles/gitconfig")
        .file("../../outside/key", "");
    let allowed = [
        "read ~/docs/a",
        "read ~/sync/docs/a",
        "read ~/.gitconfig",
        "read ../../outside/other",
    ];
    world.decides(
        &[],
        &allowed,
        &[
            "read ~/sync/other",
            "read ~/sync/docs/private/a",
            "read ~/dotfiles/other",
            "read ../../outside/key",
        ],
    );
}

#[test]
fn no_allow_follows_a_link_that_any_agent_could_have_made() {
    let policy = "writes { allow \"~/links/out\" }\n";
    for (other_agent, is_followed) in [
        ("", true),
        ("agent other { writes { allow \"~/links\" } }", false),
    ] {
        let world = World::with(&format!("{policy}{other_agent}"));
        world.file("~/target/a", "").link("~/links/out", "~/target");
        assert_eq!(
            world.explain(&[], &["write ~/target/a", "write ~/links/out/a"]),
            [is_followed; 2]
        );
    }
}

#[test]
fn a_link_loop_is_no_trouble() {
    let world = World::with("reads { deny \"./a\", \"**/key\" }");
    world
        .link("a", "b")
        .link("b", "a")
        .link("up", ".")
        .link("key", "key");
    world.decides(&[], &["read c"], &["read a", "read key"]);
}

#[test]
fn a_name_or_a_star_crosses_a_link_and_two_stars_do_not() {
    let world = World::with(r#"reads { deny "./*/**/key", "./docs/**/old/draft" }"#);
    world.sh("mkdir ~/starred ~/passed ~/named ~/deep");
    world
        .link("a", "~/starred")
        .link("b/c", "~/passed")
        .link("docs/x/old", "~/named")
        .link("docs/w/x/y/z", "~/deep");
    world.decides(
        &[],
        &[
            "read ~/passed/key",
            "read ~/deep/key",
            "read ~/named/x/old/draft",
        ],
        &[
            "read ~/starred/key",
            "read ~/starred/x/key",
            "read ~/named/draft",
        ],
    );
}

#[test]
fn only_a_class_reaches_out_through_the_links_in_a_closed_folder() {
    let world = World::with(r#"reads { deny "./*.d", "**/private" }"#);
    world
        .link("a.d/link", "~/first")
        .link("private/link", "~/second")
        .link("~/.ssh/key", "~/bin/key")
        .link("~/.ssh/other", "/usr/share/fencec-key")
        .link("~/.ssh/tool", "/usr/bin/fencec-tool");
    world.decides(
        &[],
        &["read ~/first", "read ~/second", "read /usr/bin/fencec-tool"],
        &["read ~/bin/key", "read /usr/share/fencec-key"],
    );
}

/// `~/link` leads to `~/real/inner`.
fn linked(policy: &str) -> World {
    let world = World::with(&format!("mode strict\n{policy}"));
    world
        .file("~/real/inner/a", "")
        .link("~/link", "~/real/inner");
    world
}

#[test]
fn an_allow_does_not_get_past_a_deny_through_a_link() {
    let (read, write) = ("read ~/real/inner/a", "write ~/real/inner/a");
    let warns = |world: &World| {
        let said = world.fencec(&["emit", "--target", "bwrap"]).err;
        said.contains("its target is denied")
    };
    for (deny, allowed, denied) in [
        ("", &[read, write][..], &[][..]),
        (r#"reads { deny "~/real/*.pem" }"#, &[read, write], &[]),
        (r#"writes { deny "~/real" }"#, &[read], &[write]),
        (r#"reads { deny "~/real" }"#, &[], &[read, write]),
    ] {
        let world = linked(&format!("writes {{ allow \"~/link\" }}\n{deny}"));
        world.decides(&[], allowed, denied);
        assert_eq!(warns(&world), !denied.is_empty(), "{deny}");
    }
    assert!(!warns(&linked(
        r#"reads { allow "~/link" }; writes { deny "~/real" }"#
    )));
}

#[test]
fn a_link_that_can_be_replaced_breaks_a_cannot_write() {
    let emit = |claim: &str| {
        let world = World::with(&format!(
            r#"reads {{ deny "./link" }}; writes {{ deny "./link" }}
            tolerate wider link on codex because "a test"
            expect {{ {claim} }}"#
        ));
        world.file("~/real/a", "").link("link", "~/real");
        world.for_linux().fencec(&["emit", "--target", "codex"])
    };
    for claim in [r#"cannot write "./link""#, r#"cannot write "./link/a""#] {
        let ran = emit(claim);
        let failure = "this expectation fails: Codex lets a command replace the link `link`";
        assert!(ran.code == 1 && ran.err.contains(failure), "{ran:?}");
    }
    emit(r#"cannot read "./link/a""#).ok();
    emit(r#"cannot write "~/real""#).ok();
}
