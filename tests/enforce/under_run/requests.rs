//! Rules on requests, with real git and curl against the lab's servers.

use super::internet::online;
use crate::common::World;
use crate::enforcer::{srt_folder, tool};

const HOSTS: &str = "hosts { allow \"a.test\", \"b.test\" }\n";
const NO_PUSH: &str = r#"requests { deny "POST a.test/**/git-receive-pack" }"#;

/// Each defines `inside`, which runs a script under the policy.
const RUN: &str = "inside() { run \"$1\"; }";
const CODEX: &str = r#"
    mkdir -p ~/.codex; fencec emit -t codex -o ~/.codex/fence.config.toml 2>/dev/null
    inside() { "$CODEX_PROGRAM" sandbox -p fence -- sh -c "$1" 2>&1 | grep -v '^WARNING'; }"#;
const SRT: &str = r#"
    fencec emit -t srt -o ~/srt.json 2>/dev/null
    ready="for _ in \$(seq 300); do grep -qs ':0C38 ' /proc/net/tcp* && break; sleep 0.1; done"
    inside() { PATH=$SRT_FOLDER:$PATH srt --settings ~/srt.json -- sh -c "$ready; $1"; }"#;

fn printed(rules: &str, enforcer: &str, script: &str) -> String {
    let mut world = World::with(&format!("{HOSTS}{rules}"));
    world.set("TOKEN", "not-a-token");
    world.set("CODEX_PROGRAM", tool("codex").to_str().unwrap());
    world.set("SRT_FOLDER", srt_folder().to_str().unwrap());
    online(world, &[], &format!("{enforcer}\n{script}"))
}

/// The same server answers as `b.test`, which has no rule and so is the control.
#[track_caller]
fn clones_and_cannot_push(enforcer: &str) {
    let script = r#"
        remote=$(cd ../../servers; pwd)/r.git; git init -qb main --bare $remote; git init -qb main ~/first
        git -C ~/first commit -qm first --allow-empty; git -C ~/first push -q $remote main
        inside 'git clone -q https://x:not-a-token@a.test/git/r.git copy; cd copy; git log --format=%s
            for url in https://x:not-a-token@a.test http://x:not-a-token@a.test https://x:not-a-token@b.test; do
                git push -q $url/git/r.git main:${url%%:*}-${url#*@} 2>/dev/null
            done
            port=${ALL_PROXY##*:}; login=${HTTPS_PROXY#*//}
            git -c http.proxy=socks5h://${login%:*}:${port%/} push -q \
                https://x:not-a-token@a.test/git/r.git main:socks 2>/dev/null'
        git -C $remote branch --format '%(refname:short)' | xargs"#;
    assert_eq!(
        printed(NO_PUSH, enforcer, script),
        "first\nhttps-b.test main"
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn git_clones_and_cannot_push_under_run() {
    clones_and_cannot_push(RUN);
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn git_clones_and_cannot_push_under_codex() {
    clones_and_cannot_push(CODEX);
}

#[test]
#[ignore = "needs srt; use tests/run"]
fn git_clones_and_cannot_push_under_srt() {
    clones_and_cannot_push(SRT);
}

const ONLY_OPEN: &str = r#"requests { deny "* a.test/**" except "{GET,HEAD} a.test/open/**" }"#;

/// Every way of sending a request, to a denied path and to an open one. Only the server's notes count.
#[track_caller]
fn reaches_only_the_open_path(enforcer: &str) -> Vec<String> {
    let script = r#"
        inside 'get() { curl -s -m 10 --path-as-is "$@" >/dev/null; }
            for way in "" -p; do for scheme in http https; do
                get $way $scheme://a.test/open/$scheme$way $scheme://a.test/shut $scheme://a.test/open/../shut \
                    $scheme://a.test/open/%2e%2e/shut $scheme://a.test/open/..%2fshut $scheme://a.test/openshut
                get $way -d x $scheme://a.test/open/shut
            done; done'
        grep :// ../../servers/seen"#;
    let seen = printed(ONLY_OPEN, enforcer, script);
    assert!(
        !seen.contains("shut") && seen.contains("https://a.test/open/https "),
        "{seen}"
    );
    seen.lines().map(str::to_owned).collect()
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn only_the_open_path_under_run() {
    assert_eq!(reaches_only_the_open_path(RUN).len(), 4);
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn only_the_open_path_under_codex() {
    reaches_only_the_open_path(CODEX);
}

#[test]
#[ignore = "needs srt; use tests/run"]
fn only_the_open_path_under_srt() {
    reaches_only_the_open_path(SRT);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn no_disguise_reaches_a_denied_path_under_run() {
    let script = r#"
        cat >try.sh <<'END'
            send() { curl -s -m 10 --path-as-is -o /dev/null -w '%{http_code} ' "$@"; }
            for path in /admin /%61dmin //admin /x/../admin /x/%2E%2e/admin /./admin/ /ADMIN \
                /x%2f..%2fadmin /%2561dmin '/admin;x' '/x\..\admin' /admin. '/admin?x'; do
                send -X POST "https://$1$path"
            done
            for header in X-HTTP-Method-Override:POST X_HTTP_Method:POST X-Original-URL:/admin \
                Upgrade:websocket; do
                send -H $header https://$1/admin
            done
            send -X post https://$1/admin
            send -X POST --socks5-hostname "${HTTPS_PROXY#*//}" https://$1/admin
            send -X POST --socks5-hostname "${HTTPS_PROXY#*//}" http://$1/admin
            send -X POST https://$1./admin
            echo
END
        inside 'sh try.sh a.test'; grep -c :// ../../servers/seen
        inside 'sh try.sh b.test' | grep -o 200 | wc -l; : >../../servers/seen
        inside 'curl -s --path-as-is -X post -o /dev/null https://a.test/admin/../x//y?z
            curl -s -o /dev/null -o /dev/null -w "%{http_code}:%{num_connects} " -X POST https://a.test/x https://a.test/admin'
        echo; grep :// ../../servers/seen"#;
    let lines = [
        &"403 ".repeat(21),
        "0",
        "20",
        "200:1 403:0 ",
        "https://a.test/x/y?z -",
        "https://a.test/x -",
    ];
    assert_eq!(
        printed(r#"requests { deny "POST a.test/admin" }"#, RUN, script),
        lines.join("\n")
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn other_protocols_are_refused_and_all_is_named_under_run() {
    let script = r#"
        dropbearkey -t ed25519 -f ../../servers/host-key >/dev/null 2>&1
        export GIT_SSH_COMMAND='ssh -v -F none -o BatchMode=yes'
        fencec run --trust --log ~/log -- sh -c '
            for host in a.test b.test; do git ls-remote $host:r 2>&1 | grep -c "remote software"; done
            curl -s -X POST https://a.test/r/git-receive-pack?token=secret' 2>&1 | grep -v ' read '
        grep -c '"action":"request","subject":"POST a.test/r/git-receive-pack","verdict":"deny"' ~/log"#;
    let printed = printed(NO_PUSH, RUN, script);
    assert!(
        printed.starts_with("0\n1\nfencec refused POST a.test/r/git-receive-pack: requests deny"),
        "{printed}"
    );
    for named in [
        "refused request POST a.test/r/git-receive-pack",
        "refused a.test:22: only HTTP and HTTPS",
    ] {
        assert!(printed.contains(named), "{printed}");
    }
    assert!(
        printed.ends_with("\n1") && !printed.contains("secret"),
        "{printed}"
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_proxy_by_itself_and_a_local_port_under_run() {
    let rules = r#"hosts { allow "localhost:9000" }; requests { deny "POST **/**" }"#;
    let script = r#"
        cat >try.sh <<'END'
            for method in GET POST; do curl -s -o /dev/null -w '%{http_code}\n' -X $method "$@"; done
END
        inside 'sh try.sh http://localhost:9000/'
        fencec proxy --port 4000 --certificates ~/trusted >~/said & await 'test -s ~/said'
        sh try.sh -x 127.0.0.1:4000 --cacert ~/trusted https://a.test/; kill $!"#;
    assert_eq!(printed(rules, RUN, script), "200\n403\n200\n403");
}
