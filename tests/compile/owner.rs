//! The owner's authority.

use crate::common::{World, diagnostics};

const ID: &str = "3f0c2a54-7b1e-4c8d-9a66-0d5e8b7c1f22";

fn under(owner: &str, policy: &str) -> World {
    let world = World::with(policy);
    world.file("~/.config/fencec/owner.fence", owner);
    world
}

fn errors(world: &World, flags: &[&str]) -> Vec<String> {
    let found = diagnostics(
        &world
            .fencec(&[&["check", "--format=json"], flags].concat())
            .out,
    );
    found
        .iter()
        .filter(|found| found["severity"] == 1)
        .map(|found| found["code"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn the_owners_denies_are_final() {
    let owner = "reads { deny \"~/a\"; allow \"~/a/open\" }\nwrites { deny \"./b\" }\n\
        hosts { deny \"*.a.test\" }";
    let world = under(
        owner,
        "reads { allow \"~/a/deep\" }\nwrites { allow \"./b/deep\", \"~/a/open/w\" }\n\
         hosts { allow \"x.a.test\" }",
    );
    let final_denies = ["read ~/a/deep", "write b/deep", "connect x.a.test"];
    world.decides(
        &[],
        &["read ~/a/open"],
        &[&final_denies[..], &["write ~/a/open/w"]].concat(),
    );
    world.decides(&["--no-owner"], &final_denies, &[]);
}

#[test]
fn the_owners_mode_leaves_room_for_named_exceptions() {
    under("mode strict", "reads { allow \"~/docs\" }").decides(
        &[],
        &["read ~/docs/a", "write a"],
        &["read ~/other"],
    );
}

#[test]
fn loosening_is_an_error_by_any_road() {
    let owner = "mode strict\nhosts { mode allowlist; defaults off }\nenv { mode allowlist }";
    let roads = [
        "mode blocklist",
        "agent a { mode blocklist }",
        "hosts { mode open }",
        "hosts { defaults on }",
        "env { mode blocklist }",
        "reads { allow \"~\" }",
        "writes { allow \"~/*\" }",
        "reads { allow \"..\" }",
        "hosts { allow \"**:443\" }",
        "env { allow \"*\" }",
        "class c { reads \"~/*\" }; grant c",
    ];
    for road in roads {
        assert_eq!(
            errors(&under(owner, road), &[]),
            ["loosens-owner"],
            "{road}"
        );
        assert_eq!(errors(&under("", road), &[]), [""; 0], "{road}");
    }
    assert_eq!(
        errors(&under(owner, ""), &["--with", "mode blocklist"]),
        ["loosens-owner"]
    );
    assert_eq!(errors(&under(owner, "hosts { mode none }"), &[]), [""; 0]);
}

#[test]
fn only_the_owner_has_the_owners_powers() {
    let powers = [
        "grant credentials",
        "sandbox none",
        "sockets { allow \"/run/a\" }",
        "services { allow \"a.b\" }",
        "delegate credentials",
        "env { mask \"GH_TOKEN\" for \"github.com\" }",
        "class mine { sockets \"/run/a\" }; grant mine",
    ];
    for power in powers {
        assert_eq!(errors(&World::with(power), &[]), [""; 0], "{power}");
        assert_eq!(errors(&under(power, ""), &[]), [""; 0], "{power}");
        assert_eq!(errors(&under("", power), &[]), ["owner-only"], "{power}");
        assert_eq!(
            errors(&under("", ""), &["--with", power]),
            ["owner-only"],
            "{power}"
        );
        assert_eq!(
            errors(
                World::with("include \"more.fence\"").file("more.fence", power),
                &[]
            ),
            ["owner-only"],
            "{power}"
        );
    }
}

#[test]
fn a_class_is_granted_by_its_declarer_or_after_delegate() {
    let class = "owner-only class c { reads \"~/c\" }\n";
    under("", &format!("{class}grant c")).decides(&[], &["read ~/c"], &[]);
    under(&format!("{class}delegate c"), "grant c").decides(&[], &["read ~/c"], &[]);
    assert_eq!(errors(&under(class, "grant c"), &[]), ["owner-only"]);
    assert_eq!(
        errors(
            under(&format!("{class}delegate c"), "include \"more.fence\"")
                .file("more.fence", "grant c"),
            &[]
        ),
        ["owner-only"]
    );
    assert_eq!(errors(&under("grant c", class), &[]), ["unknown-name"]);
}

fn ask_for_key(world: &World, agent: &str) -> crate::common::Ran {
    world.fencec(&["explain", "read", "~/.ssh/id", "--agent", agent])
}

#[test]
fn an_unconfined_agent_is_selected_by_its_id_alone() {
    let world = under(
        &format!("agent ops id \"{ID}\" {{ sandbox none }}"),
        "agent ops { use rust }",
    );
    let by_id = ask_for_key(&world, &ID.to_uppercase());
    assert!(
        by_id.code == 0 && by_id.err.contains("without any sandbox"),
        "{by_id:?}"
    );
    assert_eq!(
        (
            ask_for_key(&world, "ops").code,
            ask_for_key(&world, "nobody").code
        ),
        (2, 2)
    );
    let unlisted = ask_for_key(&world, &ID.replace('3', "4"));
    assert!(
        unlisted.code == 1 && unlisted.err.contains("the top level applies"),
        "{unlisted:?}"
    );
    assert_eq!(
        errors(
            &under(
                "agent ops { grant credentials }",
                &format!("agent ops id \"{ID}\" {{}}")
            ),
            &[]
        ),
        ["owner-only"]
    );
}

fn shares_the_network(world: World) -> bool {
    world
        .fencec(&["emit", "--target", "bwrap"])
        .ok()
        .contains("--share-net")
}

#[test]
fn only_the_owner_tolerates_a_wider_gap_in_the_owners_rules() {
    let rule = "hosts { deny \"b.test\" }\n";
    let tolerate = "tolerate wider host-list on bwrap because \"x\"\n";
    assert!(shares_the_network(under("", &format!("{rule}{tolerate}"))));
    assert!(!shares_the_network(under(rule, tolerate)));
    assert!(shares_the_network(under(&format!("{rule}{tolerate}"), "")));
}

#[test]
fn an_owner_file_that_cannot_be_used_stops_the_command() {
    let world = under("mode strct", "");
    assert_eq!(
        (
            world.fencec(&["check"]).code,
            world.fencec(&["explain", "read", "a"]).code
        ),
        (1, 2)
    );
    assert_eq!(world.fencec(&["snapshot"]).code, 0);
    world.sh("rm ~/.config/fencec/owner.fence; ln -s nowhere ~/.config/fencec/owner.fence");
    assert_eq!(
        (
            world.fencec(&["check"]).code,
            world.fencec(&["check", "--no-owner"]).code
        ),
        (2, 0)
    );
}
