//! The section `requests`: what it means, and what each target makes of it.

use serde_json::{Value, json};

use crate::common::{World, diagnostics, gaps};

const HOSTS: &str = "hosts { allow \"a.test\", \"b.test\" }\n";
const READ_ONLY: &str = r#"requests { deny "* a.test/**" except "{GET,HEAD} a.test/**" }"#;
const NO_PUSH: &str = r#"requests { deny "POST a.test/**/git-receive-pack" }"#;

fn world(rules: &str) -> World {
    World::with(&format!("{HOSTS}{rules}")).for_linux()
}

#[track_caller]
fn decides(world: &World, flags: &[&str], allowed: &[&str], denied: &[&str]) {
    let ask = |all: &[&str]| Vec::from_iter(all.iter().map(|own| format!("request {own}")));
    let (allowed, denied) = (ask(allowed), ask(denied));
    let [allowed, denied] =
        [&allowed, &denied].map(|all| Vec::from_iter(all.iter().map(String::as_str)));
    world.decides(flags, &allowed, &denied);
}

fn gaps_on(world: &World, target: &str) -> Vec<String> {
    let ran = world.fencec(&["emit", "--target", target, "--diagnostics", "json"]);
    assert_eq!(ran.code, 0, "{}", ran.err);
    let mut found = gaps(&ran.err);
    found.retain(|gap| gap.ends_with("requests"));
    found
}

#[test]
fn they_only_narrow_what_hosts_allows() {
    let world =
        world(r#"requests { deny "* **/**" except "{get, HEAD} **/**", "* b.test:8443/x" }"#);
    decides(
        &world,
        &[],
        &[
            "GET a.test/x?y",
            "head http://a.test",
            "PUT b.test:8443/x/y",
        ],
        &[
            "POST a.test/x",
            "PUT b.test/x",
            "PROPFIND a.test/",
            "GET c.test/x",
        ],
    );
}

#[test]
fn a_path_is_judged_as_servers_read_it() {
    let world = world(r#"requests { deny "POST a.test/admin" except "* a.test/admin/open" }"#);
    let denied = [
        "/admin",
        "/admin/",
        "/admin/x",
        "/%61dmin",
        "//admin",
        "/x/../admin",
        "/x/%2e%2e/admin",
        "/./admin",
        "/ADMIN",
        "/admin/OPEN",
        "/admin/open/..",
        "/x%2f..%2fadmin",
        "/%2561dmin",
        "/admin;x",
        "/x\\..\\admin",
        "/admin.",
        "/admin%20",
        "/admin%00",
        "/%ef%bd%81dmin",
    ];
    let denied = denied.map(|path| format!("POST a.test{path}"));
    decides(
        &world,
        &[],
        &[
            "POST a.test/admins",
            "POST a.test/admin/open/x",
            "POST a.test/admin/../x",
            "POST a.test/caf%C3%A9",
            "GET a.test/@a%2fb",
        ],
        &denied.each_ref().map(String::as_str),
    );
    let ran = world.fencec(&["explain", "request", "POST a.test/a%2fb"]);
    assert!(ran.code == 1 && ran.out.contains("in two ways"), "{ran:?}");
}

#[test]
fn the_denies_of_all_layers_add_up() {
    let world = world(&format!(
        "{NO_PUSH}\nagent ci {{ requests {{ deny \"* a.test/**\" except \"POST a.test/**\" }} }}"
    ));
    let push = "POST a.test/r/git-receive-pack";
    decides(&world, &[], &["GET a.test/", "POST a.test/"], &[push]);
    decides(
        &world,
        &["--agent", "ci"],
        &["POST a.test/"],
        &["GET a.test/", push],
    );
}

#[test]
fn the_preset_refuses_pushes_to_the_default_hosts() {
    decides(
        &world("use no-push"),
        &[],
        &[
            "POST github.com/o/r.git/git-upload-pack",
            "GET github.com/o/r.git/info/refs",
        ],
        &[
            "POST github.com/o/r.git/git-receive-pack",
            "POST gist.github.com/1/git-receive-pack",
        ],
    );
    assert_eq!(
        gaps_on(&world("use no-push"), "claude"),
        ["narrower requests"]
    );
}

#[test]
fn a_target_that_cannot_tell_requests_apart_closes_the_host() {
    let closed = world(READ_ONLY);
    assert_eq!(gaps_on(&closed, "claude"), ["narrower requests"]);
    for via in ["commands", "tools"] {
        let flags = ["--target", "claude", "--via", via];
        closed.decides(
            &flags,
            &["connect b.test"],
            &["connect a.test", "request GET a.test/"],
        );
    }
    let open = world(&format!(
        "{READ_ONLY}\ntolerate wider requests on claude because \"x\""
    ));
    assert_eq!(gaps_on(&open, "claude"), ["wider requests"]);
    decides(
        &open,
        &["--target", "claude"],
        &["POST a.test/"],
        &["GET c.test/"],
    );
}

#[test]
fn an_open_network_does_not_outlast_a_rule_on_requests() {
    let world = World::with(&format!("hosts {{ mode open }}\n{READ_ONLY}")).for_linux();
    decides(&world, &["--target", "bwrap"], &[], &["POST a.test/"]);
    let control = World::with("hosts { mode open }").for_linux();
    decides(&control, &["--target", "bwrap"], &["POST a.test/"], &[]);
}

#[test]
fn srt_and_codex_hold_what_they_can() {
    for target in ["srt", "codex"] {
        let flags = ["--target", target];
        assert_eq!(gaps_on(&world(READ_ONLY), target), [""; 0]);
        decides(
            &world(READ_ONLY),
            &flags,
            &["GET a.test/x", "POST b.test/"],
            &["POST a.test/x"],
        );
        assert_eq!(gaps_on(&world(NO_PUSH), target), ["narrower requests"]);
        decides(
            &world(NO_PUSH),
            &flags,
            &[
                "GET a.test/o/r/info/refs",
                "POST a.test/o/r/git-upload-pack",
            ],
            &[
                "POST a.test/o/r/git-receive-pack",
                "POST a.test/git-upload-pack/r/git-receive-pack",
            ],
        );
    }
}

#[test]
fn expectations_hold_for_the_policy_and_each_target() {
    let messages = |rules: &str| {
        let ran = world(rules).fencec(&["check", "--format", "json"]);
        let mut all = diagnostics(&ran.out);
        all.retain(|own| own["code"] == "expectation");
        Vec::from_iter(all.iter().map(|own| {
            own["message"]
                .as_str()
                .unwrap()
                .lines()
                .next()
                .unwrap()
                .to_owned()
        }))
    };
    let kept = r#"expect { cannot request "{POST,PUT} a.test/**", "* c.test"; can request "GET a.test/x" }"#;
    assert_eq!(
        messages(&format!(
            "targets bwrap, seatbelt, srt, codex\n{READ_ONLY}\n{kept}"
        )),
        [""; 0]
    );
    for (rules, difference) in [
        (
            format!("{NO_PUSH}\n{kept}"),
            "the policy allows POST a.test/",
        ),
        (
            format!("targets claude\n{READ_ONLY}\n{kept}"),
            "does not let a command send `GET a.test/x`",
        ),
        (
            format!(
                "targets claude\ntolerate wider requests on claude because \"x\"\n{READ_ONLY}\n{kept}"
            ),
            "lets a command send `POST a.test/`",
        ),
    ] {
        let found = messages(&rules);
        assert!(
            found.iter().any(|own| own.contains(difference)),
            "{found:?}"
        );
    }
}

#[test]
fn a_lost_rule_is_wider_and_needs_an_approval() {
    let world = world(READ_ONLY);
    world.fencec(&["approve", "--yes"]).ok();
    world.file("old.fence", world.read("policy.fence"));
    world.file("policy.fence", format!("{HOSTS}{NO_PUSH}"));
    let ran = world.fencec(&["diff", "old.fence", "policy.fence", "--format", "json"]);
    let diff: Value = ran.out.parse().unwrap();
    let change = &diff["changes"][0];
    assert_eq!(
        json!([
            ran.code,
            diff["verdict"],
            change["action"],
            change["example"],
            change["after"]
        ]),
        json!([1, "wider", "request", "POST a.test/", "allow"])
    );
    let refused = world.fencec(&["apply", "--target", "srt", "--scope", "user"]);
    assert!(
        refused.code != 0 && refused.err.contains("approve"),
        "{refused:?}"
    );
}

#[test]
fn they_show_in_status_and_come_back_from_an_import() {
    let world = world(READ_ONLY);
    let status = world.fencec(&["status"]).ok();
    assert!(
        status.contains("requests deny * a.test/** (except GET a.test/**, HEAD a.test/**)"),
        "{status}"
    );
    for target in ["srt", "codex"] {
        world.file(
            "artifact",
            world
                .fencec(&["emit", "--portable", "--target", target])
                .ok(),
        );
        world.file(
            "back.fence",
            world.fencec(&["import", "--from", target, "artifact"]).ok(),
        );
        decides(
            &world,
            &["-p", "back.fence"],
            &["GET a.test/x", "PUT b.test/"],
            &["PUT a.test/x"],
        );
    }
}
