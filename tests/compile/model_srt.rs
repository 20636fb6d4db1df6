//! Hand-written settings of srt, read back. `tests/enforce` holds the same model to the real tool.

use serde_json::{Value, json};

use crate::common::{Ran, World};

const FILE: [&str; 4] = ["--target", "srt", "--artifact", "srt.json"];

/// The settings, with the lists that srt requires.
fn with(mut settings: Value) -> World {
    for (block, key) in [
        ("network", "allowedDomains"),
        ("network", "deniedDomains"),
        ("filesystem", "denyRead"),
        ("filesystem", "allowWrite"),
        ("filesystem", "denyWrite"),
    ] {
        if settings[block][key].is_null() {
            settings[block][key] = json!([]);
        }
    }
    let world = World::with("");
    world.file("srt.json", settings.to_string());
    world
}

fn ask(world: &World) -> Ran {
    world.fencec(&[&["explain", "--os=linux", "read", "a"][..], &FILE].concat())
}

#[test]
fn what_srt_passes_over_is_named() {
    let world = with(json!({
        "allowAppleEvents": true,
        "denyRead": ["~/key"],
        "filesystem": {
            "denyRead": ["/**/*.pem", "$HOME/key"],
            "allowWrite": ["."],
            "denyWrite": ["*.lock", "d/**"],
        },
        "network": {
            "deniedDomain": [],
            "allowLocalBinding": true,
            "allowUnixSockets": ["/run/a"],
            "askWrite": ["a.test/x"],
        },
    }));
    let notes = ask(&world).err;
    let mut keys: Vec<&str> = notes
        .lines()
        .map(|line| line.split(": ").nth(1).unwrap())
        .collect();
    keys.sort_unstable();
    let expected = "allowAppleEvents denyRead filesystem.denyRead[0] filesystem.denyRead[1] \
        filesystem.denyWrite[0] \
                    network.allowLocalBinding network.allowUnixSockets[0] network.askWrite \
                    network.deniedDomain";
    assert_eq!(keys.join(" "), expected, "{notes}");
    let dropped = ["read a.pem", "write a.lock"];
    world.decides(
        &[&FILE[..], &["--os=linux"]].concat(),
        &[&dropped[..], &["read ~/key"]].concat(),
        &["write d/f"],
    );
    world.decides(
        &[&FILE[..], &["--os=macos", "--portable"]].concat(),
        &["write a", "connect localhost"],
        &dropped,
    );
}

#[test]
fn a_file_that_srt_refuses_is_refused_with_the_cause() {
    let cases = [
        (
            json!({"network": {"allowedDomains": ["a.test", "*"]}}),
            "`network.allowedDomains[1]` must be a host",
        ),
        (
            json!({"network": {"deniedDomains": ["*.test"]}}),
            "`network.deniedDomains[0]` must be",
        ),
        (
            json!({"filesystem": {"denyRead": [{"path": "a"}]}}),
            "`filesystem.denyRead[0]` must be a path",
        ),
        (
            json!({"credentials": {"envVar": []}}),
            "`credentials` has no key `envVar`",
        ),
        (
            json!({"credentials": {"envVars": [{"name": "A", "mode": "mask"}]}}),
            "a mask needs",
        ),
        (json!({"default": "allow"}), "only on macOS"),
    ];
    let worlds = cases
        .into_iter()
        .map(|(settings, cause)| (with(settings), cause));
    let texts = [
        ("{}", "it needs a `network`"),
        ("\u{feff}{}", "byte-order mark"),
        ("{,}", "not JSON"),
        ("[]", "one object"),
    ];
    for (world, cause) in worlds.chain(texts.map(|(text, cause)| {
        let world = World::with("");
        world.file("srt.json", text);
        (world, cause)
    })) {
        let ran = ask(&world);
        assert!(ran.code == 2 && ran.err.contains(cause), "{cause}: {ran:?}");
    }
}

fn status_of_diff(old: &World, new: &World) -> i32 {
    old.fencec(&[
        "diff",
        "--os=linux",
        "srt:srt.json",
        &format!("srt:{}", new.text("srt.json")),
    ])
    .code
}

#[test]
fn each_way_round_is_wider() {
    let mask = json!([{"name": "A", "mode": "mask", "injectHosts": ["a.test"]}]);
    let ways = [
        json!({"allowNestedUserNamespaces": true}),
        json!({"enableWeakerNestedSandbox": true}),
        json!({"filesystem": {"disabled": true}}),
        json!({"filesystem": {"default": "allow"}}),
        json!({"network": {"httpProxyPort": 8080}}),
        json!({"network": {"allowRead": ["a.test"]}}),
        json!({"network": {"allowedDomains": ["127.0.0.1"], "deniedDomains": ["localhost"]}}),
        json!({"network": {"tlsTerminate": {}}, "credentials": {"envVars": mask}}),
    ];
    let tight = with(json!({}));
    assert_eq!(status_of_diff(&tight, &tight), 0);
    for way in ways {
        assert_eq!(status_of_diff(&tight, &with(way.clone())), 1, "{way}");
    }
}

#[test]
fn a_hidden_temp_folder_takes_srts_own_with_it() {
    let flags = ["--target", "srt", "--portable", "--os=linux"];
    World::with("").decides(&flags, &["read /tmp/claude/f"], &[]);
    World::with("reads { deny \"/tmp\" }").decides(&flags, &[], &["read /tmp/claude/f"]);
}

#[test]
fn the_presets_of_agents_count() {
    let world = World::with("use claude");
    world.decides(
        &["--target", "srt"],
        &["see ANTHROPIC_API_KEY"],
        &["see GH_TOKEN"],
    );
    world.decides(&["--target", "claude"], &[], &["see ANTHROPIC_API_KEY"]);
}

#[test]
fn a_shown_folder_covers_what_is_writable_in_it() {
    let lists =
        json!({"denyRead": ["~/h"], "allowRead": ["~/h/a"], "allowWrite": ["~/h/a/w", "~/h/b"]});
    let world = with(json!({"filesystem": lists}));
    world.file("~/h/a/w/f", "").file("~/h/b/f", "");
    world.decides(
        &[&FILE[..], &["--os=linux"]].concat(),
        &["write ~/h/b/f", "read ~/h/a/w/f"],
        &["write ~/h/a/w/f"],
    );
}
